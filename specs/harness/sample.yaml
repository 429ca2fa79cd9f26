# SampleModule exists to test the harness: with `has_parity: false`, the Rust side is wrong on purpose.

defaults: {module_name: SampleModule, input_size: [3, 4]}

cases:
  - desc: agrees
    constructor_args: {has_parity: true}
    matrix: {has_submodule: [false, true]}
    dtype: [f64, f32, f16, bf16, c64, c128]

  - desc: differs
    constructor_args: {has_parity: false, has_submodule: true}
    has_parity: false
    only_with: {subject: rust}

  - desc: never_built
    constructor_args: {has_parity: false, has_submodule: true}
    test_cpp_api_parity: false
