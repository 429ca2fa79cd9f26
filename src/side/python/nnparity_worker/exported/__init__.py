"""The `onnx:FILE.onnx` side: an exported model under ONNX Runtime."""
