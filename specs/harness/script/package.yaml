defaults: {script: package/model.py}

cases:
  - {module_name: Mixer, constructor_args: [4], input_size: [2, 3, 4], dtype: [f64, f32], save_load: true}
  - {functional_name: inferred, input_size: [3]}
  - {functional_name: recomputed, input_size: [3]}
  - {functional_name: patterns, input_size: [2, 3, 4]}
  - {functional_name: records}
  - {functional_name: formats}
  - {functional_name: numbers}
