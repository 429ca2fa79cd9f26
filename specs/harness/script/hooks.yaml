# A constructor's arguments are the module to hook, its pre-hooks and its hooks.
defaults: {script: hooks.py, constructor: hooked}

cases:
  - desc: returning_nothing
    constructor_args: ["", [silent], [silent]]
    inputs: [a]
    expect: {output: "outer:inner(a)"}

  - desc: returning_nothing_on_a_submodule
    constructor_args: [inner, [silent], [silent]]
    inputs: [a, b]
    expect: {output: "outer:inner(a,b)"}

  - desc: returning_a_bare_value
    constructor_args: ["", [bare], [counted]]
    inputs: [a, b]
    expect: {output: "outer:inner(bare2)/Outer1"}

  - desc: returning_a_bare_value_on_a_submodule
    constructor_args: [inner, [bare], [counted]]
    inputs: [a]
    expect: {output: "outer:inner(bare1)/Inner1"}

  - desc: returning_a_tuple
    constructor_args: ["", [each], [paired]]
    inputs: [a, b]
    expect: {output: ["outer:inner(a',b')", ["a'", "b'"]]}

  - desc: returning_a_tuple_on_a_submodule
    constructor_args: [inner, [each], []]
    inputs: [a, b]
    expect: {output: "outer:inner(a',b')"}

  - desc: several_in_order
    constructor_args: ["", [bare, each], [counted, paired]]
    inputs: [a]
    expect: {output: ["outer:inner(bare1')/Outer1", ["bare1'"]]}

  - desc: prepended
    constructor_args: [inner, [bare, each], [], true]
    inputs: [a]
    expect: {output: "outer:inner(bare1)"}

  - desc: the_same_twice
    constructor_args: [inner, [each, each], [counted, counted]]
    inputs: [a]
    expect: {output: "outer:inner(a'')/Inner1/Inner1"}

  - desc: with_no_input
    constructor_args: [inner, [each], [counted]]
    inputs: []
    expect: {output: "outer:inner()/Inner0"}

  - desc: with_a_tuple_as_the_input
    constructor_args: ["", [boxed], [counted]]
    inputs: [{tuple: [a, b]}]
    expect: {output: "outer:inner(a+b+more)/Outer1"}

  - desc: not_seeing_keywords
    constructor_args: [inner, [each], [counted]]
    inputs: [a]
    kwargs: {ending: "!"}
    expect: {output: "outer:inner(a')!/Inner1"}

  - desc: run_by_a_direct_call
    constructor_args: [inner, [each], [counted]]
    call: inner
    inputs: [a]
    expect: {output: "inner(a')/Inner1"}

  - desc: not_run_by_a_submodules_forward
    constructor_args: [inner, [each], [counted]]
    call: inner.forward
    inputs: [a]
    expect: {output: "inner(a)"}

  - desc: not_run_by_forward
    constructor_args: ["", [each], [counted]]
    call: forward
    inputs: [a]
    expect: {output: "outer:inner(a)"}

  - constructor: removed
    inputs: [a]
    expect: {output: "outer:inner(a')"}

  - constructor: scaled
    desc: with_gradients
    save_load: true
    constructor_args: [1.5]
    input_size: [2, 3]
