# Forward and backward at real sizes. The `seconds` of a JSON report say how long each side took.
defaults: {script: models.py, dtype: f32, scripted: false}

cases:
  - {module_name: ResNet18, input_size: [2, 3, 224, 224]}
  - {module_name: GPT2Block, input_size: [1, 128, 768]}
