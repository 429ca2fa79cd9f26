x-indices:
  # Along axis 1 of a [3, 4] input. No row names a place twice, and one place of each row is left out.
  - &distinct {values: [[3, 0, 2], [1, 3, 0], [2, 1, 3]], dtype: i64}
  - &repeated {values: [[3, 0, 3, 3, 1], [1, 1, 0, 2, 1], [2, 0, 2, 0, 3]], dtype: i64}
  - &down {values: [[2, 0, 1, 2], [0, 1, 2, 1]], dtype: i64}
  - &smaller {values: [[3, 1], [0, 2]], dtype: i64}
  - &deep {values: [[[2, 0], [1, 2]], [[0, 1], [2, 0]]], dtype: i64}
  - &beyond {values: [[4], [0], [1]], dtype: i64}
  - &negative {values: [[-1], [0], [1]], dtype: i64}
  - &none {shape: [0, 2], fill: 0, dtype: i64}
x-input: &input {shape: [3, 4]}

defaults: {functional_name: gather, inputs: [*input, 1, *repeated]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16, c64]}
  - {layout: [transposed, offset]}
  - {desc: first_axis, inputs: [*input, 0, *down]}
  - {desc: negative_axis, inputs: [*input, -2, *down]}
  - {desc: smaller_index, inputs: [*input, 1, *smaller]}
  - {desc: middle_axis, inputs: [{shape: [2, 3, 4]}, 1, *deep]}
  - {desc: fewer_rows, inputs: [{shape: [2, 3, 4]}, 2, *deep]}
  - {desc: long, inputs: [{shape: [1, 2]}, 1, {shape: [1, 8], fill: 1, dtype: i64}], dtype: [f16, bf16]}
  - {desc: empty, inputs: [{shape: [0, 4]}, 1, *none]}
  - {desc: nan, inputs: [{values: [[1, .nan, 3, 4], [.inf, 6, 7, 8]]}, 1, *smaller], no_grad: true}
  - {desc: place_too_large, inputs: [*input, 1, *beyond], raises: true}
  - {desc: negative_place, inputs: [*input, 1, *negative], raises: true}
  - {desc: index_too_large, inputs: [{shape: [2, 4]}, 1, *repeated], raises: true}
  - {desc: wrong_rank, inputs: [*input, 1, *deep], raises: true}

  - {each: &writes [scatter, scatter_add], desc: default, inputs: &written [*input, 1, *distinct, {shape: [3, 3]}]}
  - {each: *writes, inputs: *written, dtype: [f32, f16, bf16, c64]}
  - {each: *writes, inputs: *written, layout: [transposed, offset]}
  - {each: *writes, desc: first_axis, inputs: [*input, 0, *down, {shape: [2, 4]}]}
  - {each: *writes, desc: negative_axis, inputs: [*input, -2, *down, {shape: [2, 4]}]}
  - {each: *writes, desc: smaller_index, inputs: [*input, 1, *smaller, {shape: [2, 2]}]}
  - {each: *writes, desc: larger_source, inputs: [*input, 1, *smaller, {shape: [3, 3]}], no_grad: true}
  - {each: *writes, desc: middle_axis, inputs: [{shape: [2, 3, 4]}, 1, *deep, {shape: [2, 2, 2]}]}
  - {each: *writes, desc: fewer_rows, inputs: [{shape: [2, 3, 4]}, 2, *deep, {shape: [2, 2, 2]}]}
  - {each: *writes, desc: one_tensor_twice, inputs: [{shape: [2, 2]}, 1, {values: [[1, 0], [0, 1]], dtype: i64}, {same_as: inputs.0}]}
  - {each: *writes, desc: empty, inputs: [{shape: [0, 4]}, 1, *none, {shape: [0, 2]}]}
  - each: *writes
    desc: nan
    inputs: [{values: [[.nan, .nan, 3, 4], [5, 6, 7, 8]]}, 1, *smaller, {values: [[1, 2], [.nan, 4]]}]
    no_grad: true
  - {each: *writes, desc: place_too_large, inputs: [*input, 1, *beyond, {shape: [3, 1]}], raises: true}
  - {each: *writes, desc: negative_place, inputs: [*input, 1, *negative, {shape: [3, 1]}], raises: true}
  - {each: *writes, desc: source_too_small, inputs: [*input, 1, *distinct, {shape: [3, 2]}], raises: true}
  - {each: [scatter], desc: number, inputs: [*input, 1, *distinct, -2.5]}
  - {each: [scatter], inputs: [*input, 1, *distinct], matrix: {value: [0.7, 3]}}
  - {each: [scatter], inputs: *written, matrix: {reduce: [add, multiply]}, no_grad: true}
  - {each: [scatter_add], desc: repeats, inputs: [*input, 1, *repeated, {shape: [3, 5]}]}
---
x-places:
  - &places {values: [2, 0, 2, 1, 2], dtype: i64}
  - &beyond {values: [4], dtype: i64}
  - &negative {values: [-1], dtype: i64}
  - &none {shape: [0], fill: 0, dtype: i64}
x-input: &input {shape: [3, 4]}

defaults: {functional_name: index_select, inputs: [*input, 1, *places]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16, c64]}
  - {layout: [transposed, offset]}
  - {desc: first_axis, inputs: [*input, 0, *places]}
  - {desc: negative_axis, inputs: [{shape: [2, 3, 4]}, -2, *places]}
  - {desc: scalar_index, inputs: [*input, 1, {values: 2, dtype: i64}]}
  - {desc: empty, inputs: [{shape: [0, 4]}, 1, *places]}
  - {desc: no_places, inputs: [*input, 1, *none]}
  - {desc: nan, inputs: [{values: [1, .nan, 3]}, 0, *places], no_grad: true}
  - {desc: place_too_large, inputs: [*input, 1, *beyond], raises: true}
  - {desc: negative_place, inputs: [*input, 1, *negative], raises: true}

  - {each: &add [index_add], desc: default, inputs: &added [*input, 1, *places, {shape: [3, 5]}]}
  - {each: *add, inputs: *added, dtype: [f32, f16, bf16, c64]}
  - {each: *add, inputs: *added, layout: [transposed, offset]}
  - {each: *add, desc: scaled, inputs: *added, kwargs: {alpha: -1.7}}
  - {each: *add, desc: first_axis, inputs: [*input, 0, *places, {shape: [5, 4]}]}
  - {each: *add, desc: square, inputs: [{shape: [5, 5]}, 0, *places, {shape: [5, 5]}]}
  - {each: *add, desc: negative_axis, inputs: [{shape: [2, 3, 4]}, -2, *places, {shape: [2, 5, 4]}]}
  - {each: *add, desc: one_tensor_twice, inputs: [{shape: [5, 2]}, 0, *places, {same_as: inputs.0}]}
  - {each: *add, desc: empty, inputs: [{shape: [0, 4]}, 1, *places, {shape: [0, 5]}]}
  - {each: *add, desc: nan, inputs: [{values: [1, 2, 3, .nan]}, 0, *places, {values: [1, .nan, 3, 4, 5]}], no_grad: true}
  - {each: *add, desc: place_too_large, inputs: [*input, 1, *beyond, {shape: [3, 1]}], raises: true}
  - {each: *add, desc: wrong_source, inputs: [*input, 1, *places, {shape: [3, 4]}], raises: true}
---
defaults: {functional_name: nonzero, inputs: [{values: [[0, -1.5, 0, 1e-3], [2, 0, -0.0, 0], [0, 0, 3, 4]]}]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16]}
  - {layout: [transposed, offset]}
  - {matrix: {as_tuple: [true]}}
  - {desc: drawn, inputs: [{shape: [3, 4], then: [{functional_name: relu}]}]}
  - {desc: booleans, inputs: [{values: [[[true, false]], [[true, true]]]}]}
  - {desc: imaginary, inputs: [{values: ["0+0j", "0+1j", "1+0j"]}]}
  - {desc: empty, input_size: [0, 3]}
  - {desc: nan, inputs: [{values: [0, .nan, .inf]}], no_grad: true}
