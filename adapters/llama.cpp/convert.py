#!/usr/bin/env python3
"""Writes a Llama checkpoint as GGUF, of the type that its config names under `ggml_type`.

The file has no tokenizer, since a miniature has none and nnparity gives token numbers.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import safetensors

Config = dict[str, Any]
Weights = dict[str, Any]

# The exit status with which a converter says that it has no way to write a config.
UNSUPPORTED = 3


def read_weights(checkpoint: Path) -> Weights:
    weights = {}
    for file in sorted(checkpoint.glob("*.safetensors")):
        for name, stored in safetensors.deserialize(file.read_bytes()):  # type: ignore[no-untyped-call]
            data = np.frombuffer(stored["data"], np.uint8)
            values = gguf.dequantize(data, gguf.GGMLQuantizationType[stored["dtype"]])
            weights[name] = values.reshape(stored["shape"])
    return weights


def head_size(config: Config) -> int:
    return int(config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"])


def in_pairs(weight: Any, size: int) -> Any:
    """ggml rotates neighbours where transformers rotates halves."""
    return weight.reshape(-1, 2, size // 2, weight.shape[1]).swapaxes(1, 2).reshape(weight.shape)


def for_ggml(weights: Weights, config: Config) -> Weights:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    return {
        str(names.get_name(name, try_suffixes=(".weight", ".bias"))): (
            in_pairs(weight.reshape(len(weight), -1), head_size(config)).reshape(weight.shape)
            if ".q_proj." in name or ".k_proj." in name
            else weight
        )
        for name, weight in weights.items()
    }


def write(path: Path, weights: Weights, config: Config) -> None:
    rope = config.get("rope_parameters") or config.get("rope_scaling") or {}
    if rope.get("rope_type", rope.get("type", "default")) != "default" or config["hidden_act"] != "silu":
        print("the converter writes no scaling of RoPE, and no activation but SiLU", file=sys.stderr)
        sys.exit(UNSUPPORTED)
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_tokenizer_model("none")
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config.get("num_key_value_heads") or config["num_attention_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config.get("rope_theta") or rope.get("rope_theta", 10000.0))
    for add in (writer.add_key_length, writer.add_value_length, writer.add_rope_dimension_count):
        add(head_size(config))
    for name, weight in weights.items():
        writer.add_tensor(name, weight)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path, help="a folder with config.json and safetensors")
    parser.add_argument("out", type=Path, help="the file to write")
    parser.add_argument("quantize", nargs="?", default="llama-quantize", help="the path of that program")
    return parser.parse_args()


def save(weights: Weights, config: Config, given: argparse.Namespace) -> None:
    ggml_type = config.get("ggml_type", "F32")
    if ggml_type == "F32":
        return write(given.out, weights, config)
    with tempfile.TemporaryDirectory() as folder:
        plain, rounded = Path(folder, "plain.gguf"), Path(folder, "rounded.gguf")
        write(plain, weights, config)
        command = [given.quantize, plain, rounded, ggml_type, "1"]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if done.returncode:
            sys.exit(f"llama-quantize failed for the type {ggml_type}:\n{done.stderr[-1000:]}")
        given.out.write_bytes(rounded.read_bytes())


if __name__ == "__main__":
    given = arguments()
    config = json.loads((given.checkpoint / "config.json").read_bytes())
    save(for_ggml(read_weights(given.checkpoint), config), config, given)
