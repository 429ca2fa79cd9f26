# schema.rs adds the definitions `module` and `function`. An enum is what editors offer, and a pattern
# beside it accepts the other spellings.
$schema: http://json-schema.org/draft-07/schema#
title: nnparity spec
if: {type: array}
then: {$ref: "#/definitions/cases"}
else: {$ref: "#/definitions/document"}

definitions:
  document:
    type: [object, "null"]
    additionalProperties: false
    patternProperties: {"^(x-|<<$)": {}}
    properties:
      cases: {description: The list of cases, allOf: [$ref: "#/definitions/cases"]}
      defaults:
        description: Keys for every case of this document. A case's own key replaces one whole
        anyOf: [$ref: "#/definitions/case", type: "null"]
      exclude:
        description: Case name to reason. The case is reported as skipped
        type: [object, "null"]
        additionalProperties: {$ref: "#/definitions/text"}
  cases: {type: [array, "null"], items: {$ref: "#/definitions/case"}}

  case:
    type: object
    additionalProperties: false
    patternProperties: &merge_key {"^<<$": {}}
    properties:
      module_name:
        description: A class in `script`, else a torch.nn module, else a name that a side offers
        $ref: "#/definitions/module"
      functional_name: {description: A function or tensor operation instead of a module, $ref: "#/definitions/function"}
      each:
        description: Several modules and functions, one case each
        type: array
        items: {anyOf: [$ref: "#/definitions/module", $ref: "#/definitions/function"]}
      transformers: {description: "A whole model: a model type, a name on the Hub, or a folder", type: string}
      task: {description: What the whole model does, enum: [causal_lm, encoder, seq2seq, speech, image]}
      config: {description: Options laid over the whole model's config, type: object}
      miniature: {description: The same model at a tiny size with drawn weights, $ref: "#/definitions/flag"}
      script: {description: A Python file with your classes and functions, type: string}
      constructor: {description: A function of `script` that returns the module, type: string}
      load: {description: A module that `nnparity export` saved, type: string}
      custom: {description: The name is your own although PyTorch has it too, $ref: "#/definitions/flag"}
      desc: {description: Ends the case's name, $ref: "#/definitions/text"}
      fullname: {description: The case's whole name, $ref: "#/definitions/text"}
      constructor_args: {description: "Positional values, or a mapping of keywords", $ref: "#/definitions/arguments"}
      constructor_kwargs: {description: Keywords beside positional `constructor_args`, $ref: "#/definitions/keywords"}
      constructor_args_fn: {description: A function of `script` that makes the constructor's arguments, type: string}
      cpp_constructor_args:
        description: What the reference gets instead of `constructor_args` and `constructor_kwargs`
        anyOf: [$ref: "#/definitions/arguments", type: string]
      options:
        description: "Keywords: the constructor's for a module, the call's for a function"
        $ref: "#/definitions/keywords"
      matrix:
        description: "Keyword to list of values: one case for each combination"
        type: object
        additionalProperties: {type: array, minItems: 1, items: {$ref: "#/definitions/value"}}
      state:
        description: Where parameters and buffers come from. A mapping gives every name's tensor, or a `file`
        anyOf:
          - enum: [random, reference, initial]
          - type: object
            properties: {file: {description: A checkpoint or its folder}}
            additionalProperties: {$ref: "#/definitions/tensor"}
      state_map:
        description: The subject's state names, each with how it comes from the reference's
        type: object
        additionalProperties: {anyOf: [$ref: "#/definitions/state_rule", type: string]}
      ignore_state: {description: Names or patterns of state that the subject need not hold, $ref: "#/definitions/names"}

      inputs: {description: The call's first arguments, $ref: "#/definitions/values"}
      input_size: {description: The shape of one drawn input, $ref: "#/definitions/shape"}
      input_fn: {description: A function of `script` that makes the inputs, type: string}
      target: {description: The argument after the inputs, $ref: "#/definitions/value"}
      target_size: {description: The shape of a drawn target, $ref: "#/definitions/shape"}
      target_fn: {description: A function of `script` that makes the target, type: string}
      kwargs_fn: {description: A function of `script` that returns the call's keywords, type: string}
      extra_args: {description: The arguments after the target, $ref: "#/definitions/values"}
      kwargs: {description: The call's keywords, $ref: "#/definitions/keywords"}
      call:
        description: A method or submodule to call, such as `encode` or `stage.forward`. A list gives one case each
        type: [string, integer, array]
      dtype:
        description: The type of floating inputs and state. A list gives one case each
        anyOf: [$ref: "#/definitions/floating", {type: array, items: {$ref: "#/definitions/floating"}}, $ref: "#/definitions/tuple"]
      mode:
        description: Training or evaluation. A list gives one case each
        anyOf: [$ref: "#/definitions/mode", $ref: "#/definitions/modes"]
      layout:
        description: How floating inputs and parameters lie in memory. A list gives one case each
        anyOf: [$ref: "#/definitions/layout", {type: array, items: {$ref: "#/definitions/layout"}}, $ref: "#/definitions/tuple"]
      steps:
        description: How often one instance is called, or the mode or the keys of each call
        anyOf:
          - $ref: "#/definitions/number"
          - $ref: "#/definitions/tuple"
          - {type: array, items: {anyOf: [$ref: "#/definitions/mode", $ref: "#/definitions/step"]}}
      select: {description: "The part of the output that counts, such as `logits[:, -1]`", type: [string, integer]}
      mask: {description: "An argument that is zero where outputs do not count, such as `inputs.1`", type: string}
      seed: {description: Changes what is drawn, $ref: "#/definitions/number"}
      no_grad: {description: Compare the forward pass alone, $ref: "#/definitions/flag"}
      grad_output:
        description: The upstream gradients, one for each floating tensor of the output
        anyOf: [{type: array, items: {$ref: "#/definitions/tensor"}}, $ref: "#/definitions/tensor"]

      expect: {description: Values that both sides must match at the last step, $ref: "#/definitions/expect"}
      raises: {description: Both sides must reject the construction or the call, $ref: "#/definitions/flag"}
      tolerance: {description: "Replaces the default rule with abs(a - b) <= atol + rtol * abs(b)", $ref: "#/definitions/tolerance"}
      precision: {description: "The subject's arithmetic inside, where that is coarser than the type", enum: [tf32, f16, bf16, int8]}
      quantized: {description: "The subject stores its weights coarsely: `true` if it shows them, or its GGUF file", type: [boolean, string]}
      taps: {description: Names that the subject must tap, $ref: "#/definitions/names"}
      gradcheck: {description: "No reference: hold the subject's gradients against finite differences", $ref: "#/definitions/flag"}
      has_parity: {description: "With `false`, the sides must differ", $ref: "#/definitions/flag"}
      skip: {description: "Skips the case, with this reason", $ref: "#/definitions/text"}
      test_cpp_api_parity: {description: "With `false`, the case is skipped", $ref: "#/definitions/flag"}
      only_with: {description: The case is skipped with any other sides or platform, $ref: "#/definitions/only_with"}
      scripted: {description: The subject must also match as an optimised graph, $ref: "#/definitions/flag"}
      save_load: {description: The subject must match again after it is saved and loaded, $ref: "#/definitions/flag"}
      lower: {description: The subject must also match with a submodule run by another side, $ref: "#/definitions/lower"}

  step:
    type: object
    additionalProperties: false
    patternProperties: *merge_key
    properties:
      call: {description: The method or submodule that this step calls, type: [string, integer]}
      mode: {description: Training or evaluation, allOf: [$ref: "#/definitions/mode"]}
      inputs: {description: This call's first arguments, allOf: [$ref: "#/definitions/values"]}
      input_size: {description: The shape of one drawn input, allOf: [$ref: "#/definitions/shape"]}
      target: {description: The argument after the inputs, allOf: [$ref: "#/definitions/value"]}
      extra_args: {description: The arguments after the target, allOf: [$ref: "#/definitions/values"]}
      kwargs: {description: This call's keywords, allOf: [$ref: "#/definitions/keywords"]}
  state_rule:
    type: object
    additionalProperties: false
    patternProperties: *merge_key
    properties:
      from: {description: The reference's name, type: string}
      transpose: {description: "`true` swaps the last two axes, and [a, b] those two"}
      chunk: {description: "[index, count]: one of equal parts along the first axis. {index, count, dim} for another"}
  expect:
    type: object
    additionalProperties: false
    patternProperties: *merge_key
    properties:
      output: {description: The output. Floating types need not agree, allOf: [$ref: "#/definitions/value"]}
      grads:
        description: An argument, such as `inputs.0`, or a parameter, to its gradient
        additionalProperties: {$ref: "#/definitions/tensor"}
      state: {description: State name to tensor, additionalProperties: {$ref: "#/definitions/tensor"}}
      shape: {description: The shape of the output's first tensor, allOf: [$ref: "#/definitions/shape"]}
      nodes: {description: Operations that the optimised graph holds in this order, allOf: [$ref: "#/definitions/names"]}
  tolerance:
    type: object
    additionalProperties: false
    patternProperties: *merge_key
    properties:
      rtol: {description: Relative; 0 if left out, allOf: [$ref: "#/definitions/number"]}
      atol: {description: Absolute; 0 if left out, allOf: [$ref: "#/definitions/number"]}
  only_with:
    type: object
    additionalProperties: false
    patternProperties: *merge_key
    properties:
      subject: {description: A side or a list of them, allOf: [$ref: "#/definitions/names"]}
      reference: {description: A side or a list of them, allOf: [$ref: "#/definitions/names"]}
      platform:
        description: A system or a processor, or a list of them
        anyOf: [enum: [linux, macos, windows, unix, x86_64, aarch64], $ref: "#/definitions/names"]
  lower:
    type: object
    additionalProperties: false
    patternProperties: *merge_key
    properties:
      at: {description: The submodule; all of the module if left out}
      to: {description: The side that runs it, type: string}
      compile_spec: {description: "Each method that may be called from outside, to its options", type: object}

  # A mapping is a dictionary unless a key makes it a tensor or a module.
  value:
    items: {$ref: "#/definitions/value"}
    properties:
      shape: {description: The shape of a drawn tensor}
      values: {description: "A tensor written out, as nested lists"}
      file: {description: A tensor from a .safetensors or .npy file}
      same_as: {description: "An earlier argument again, such as `inputs.0`"}
      module_name: {description: A module}
      tuple: {description: A tuple of these values, allOf: [$ref: "#/definitions/values"]}
      mapping: {description: A dictionary whose keys would read as something else}
    allOf:
      - if: {type: object, anyOf: [required: [shape], required: [values], required: [file], required: [same_as]]}
        then: {$ref: "#/definitions/tensor"}
      - if: {type: object, required: [module_name]}
        then: {$ref: "#/definitions/inner_module"}
  inner_module:
    type: object
    additionalProperties: false
    patternProperties: *merge_key
    properties:
      module_name: {description: The module, allOf: [$ref: "#/definitions/module"]}
      constructor_args: {description: "Positional values, or a mapping of keywords", allOf: [$ref: "#/definitions/arguments"]}
      constructor_kwargs: {description: Keywords beside positional `constructor_args`, allOf: [$ref: "#/definitions/keywords"]}
  tensor:
    type: object
    additionalProperties: false
    patternProperties: *merge_key
    properties:
      shape: {description: The shape. Alone it gives a normal draw, allOf: [$ref: "#/definitions/shape"]}
      fill:
        description: How it is drawn, or one number throughout
        anyOf: [enum: [randn, rand, randint, arange], type: [number, boolean, string]]
      mean: {description: Of a normal draw; 0 if left out, allOf: [$ref: "#/definitions/number"]}
      std: {description: Of a normal draw; 1 if left out, allOf: [$ref: "#/definitions/number"]}
      low: {description: For `rand` and `randint`; 0 if left out, allOf: [$ref: "#/definitions/number"]}
      high: {description: For `rand` and `randint`; it is never drawn, allOf: [$ref: "#/definitions/number"]}
      values: {description: "The elements, as nested lists"}
      file: {description: A .safetensors or .npy file, type: string}
      key: {description: The tensor's name in the file}
      same_as: {description: "An earlier argument again, such as `inputs.0`", type: string}
      dtype:
        description: Its own type, instead of the case's
        anyOf:
          - $ref: "#/definitions/floating"
          - enum: [i64, i32, i16, i8, u64, u32, u16, u8, bool]
          - {type: string, pattern: '^(torch\.)?(u?int(64|32|16|8)|long|int|short|bool)$'}
      requires_grad: {description: Whether its gradient is compared, allOf: [$ref: "#/definitions/flag"]}
      then:
        description: Functions to apply once, in f64, before any side sees it
        anyOf: [{type: array, items: {$ref: "#/definitions/transform"}}, $ref: "#/definitions/transform"]
  transform:
    type: object
    additionalProperties: false
    patternProperties: *merge_key
    properties:
      functional_name: {description: The function, allOf: [$ref: "#/definitions/function"]}
      extra_args: {description: Its arguments after the tensor, allOf: [$ref: "#/definitions/values"]}
      kwargs: {description: Its keywords, allOf: [$ref: "#/definitions/keywords"]}

  values: {anyOf: [{type: array, items: {$ref: "#/definitions/value"}}, $ref: "#/definitions/tuple"]}
  keywords: {type: object, additionalProperties: {$ref: "#/definitions/value"}}
  arguments: {anyOf: [$ref: "#/definitions/values", $ref: "#/definitions/keywords"]}
  shape: {anyOf: [{type: array, items: {$ref: "#/definitions/number"}}, $ref: "#/definitions/number", $ref: "#/definitions/tuple"]}
  floating:
    anyOf:
      - enum: [f64, f32, f16, bf16, c64, c128]
      - {type: string, pattern: '^(torch\.)?(float(16|32|64)?|bfloat16|fp(16|32)|half|c?double|cfloat|complex(64|128))$'}
  mode: {enum: [train, eval]}
  modes: {anyOf: [{type: array, items: {$ref: "#/definitions/mode"}}, $ref: "#/definitions/tuple"]}
  layout: {enum: [contiguous, transposed, offset]}
  names: {anyOf: [$ref: "#/definitions/text", {type: array, items: {$ref: "#/definitions/text"}}]}
  text: {type: [string, number, boolean]}
  number: {type: [number, string], pattern: '^[-+]?\.?\d'}
  flag: {type: [boolean, string], pattern: '^([Tt]rue|[Ff]alse|[Yy]es|[Nn]o|[Oo]n|[Oo]ff|YES|NO|ON|OFF)$'}
  tuple: {type: string, pattern: '^\(.*\)$'}
  none: {type: ["null", string], pattern: ^None$}
