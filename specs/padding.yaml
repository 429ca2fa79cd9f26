# Padding is listed from the last axis backwards. Every side gets its own amount, and a negative one crops.
defaults:
  each: [ZeroPad1d, ReflectionPad1d, ReplicationPad1d, CircularPad1d]
  constructor_args: [[3, 1]]
  input_size: [2, 3, 5]
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16, c64]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {desc: one_number, constructor_args: [2]}
  - {desc: cropped, constructor_args: [[-1, 2]]}
  - {each: [ReflectionPad1d], desc: cropped_to_nothing, constructor_args: [[-2, -3]], raises: true}
  - {desc: unbatched, input_size: [3, 5]}
  - {desc: empty, input_size: [0, 3, 5]}
  # Reflection reaches one less than the length, wrapping reaches the length, and the others have no limit.
  - {each: [ZeroPad1d, ReplicationPad1d], desc: wide, constructor_args: [[7, 0]]}
  - {each: [CircularPad1d], desc: wide, constructor_args: [5]}
  - {each: [CircularPad1d], desc: too_wide, constructor_args: [6], raises: true}
  - {each: [ReflectionPad1d], desc: too_wide, constructor_args: [5], raises: true}
  - {each: [ReflectionPad1d, ReplicationPad1d, CircularPad1d], desc: wrong_rank, input_size: [2, 3, 4, 5], raises: true}
---
defaults:
  each: [ZeroPad2d, ReflectionPad2d, ReplicationPad2d, CircularPad2d]
  constructor_args: [[3, 1, 0, 2]]
  input_size: [2, 2, 3, 5]
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16, c128]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {desc: one_number, constructor_args: [2]}
  - {desc: cropped, constructor_args: [[-1, 2, 1, -1]]}
  - {desc: unbatched, input_size: [2, 3, 5]}
  - {desc: empty, input_size: [0, 2, 3, 5]}
  - {each: [ReflectionPad2d, CircularPad2d], desc: too_wide, constructor_args: [4], raises: true}
  - {each: [ReflectionPad2d, ReplicationPad2d, CircularPad2d], desc: wrong_rank, input_size: [3, 5], raises: true}
---
defaults:
  each: [ZeroPad3d, ReflectionPad3d, ReplicationPad3d, CircularPad3d]
  constructor_args: [[3, 1, 0, 2, 1, 0]]
  input_size: [2, 2, 2, 3, 4]
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16, c64]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {desc: one_number, constructor_args: [1]}
  - {desc: cropped, constructor_args: [[-1, 2, 1, -1, 0, 1]]}
  - {desc: unbatched, input_size: [2, 2, 3, 4]}
  - {each: [ReflectionPad3d, CircularPad3d], desc: too_wide, constructor_args: [3], raises: true}
---
defaults: {each: [ConstantPad1d, ConstantPad2d, ConstantPad3d], constructor_args: [1, -2.5], input_size: [2, 2, 3, 4]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16, c64]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {desc: empty, input_size: [0, 2, 3, 4]}
  - {desc: cropped_to_less_than_nothing, constructor_args: [-3, 1], raises: true}
  - {each: [ConstantPad1d], desc: uneven, constructor_args: [[3, -1], 0.5]}
  - {each: [ConstantPad2d], desc: uneven, constructor_args: [[3, -1, 0, 2], 0.5]}
  - {each: [ConstantPad3d], desc: uneven, constructor_args: [[3, -1, 0, 2, 1, 0], 0.5]}
---
x-modes: &modes {mode: [constant, reflect, replicate, circular]}

defaults: {functional_name: pad, input_size: [2, 2, 3, 5], extra_args: [[3, 1, 0, 2]]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16, c64]}
  - {layout: [transposed, offset], matrix: *modes}
  - {desc: one_axis, input_size: [2, 3, 5], extra_args: [[2, -1]], matrix: *modes}
  - {desc: three_axes, input_size: [2, 2, 3, 4], extra_args: [[1, 3, 2, 0, 0, 1]], matrix: *modes}
  - {matrix: {value: [-2.5]}}
  - {desc: every_axis, extra_args: [[1, 0, 0, 1, 2, 0, 0, 1]]}
  - {desc: odd_count, extra_args: [[1, 2, 1]], raises: true}
  - {desc: too_many_axes, input_size: [5], raises: true}
  - {desc: reflect_with_value, kwargs: {mode: reflect, value: 1}, raises: true}
  - {desc: unknown_mode, kwargs: {mode: wrap}, raises: true}
---
- {each: [ZeroPad1d, ZeroPad2d, ZeroPad3d, ReplicationPad3d], desc: scalar, constructor_args: [1], input_size: [], raises: true}
- {each: [CircularPad3d, ReflectionPad3d], desc: cube, constructor_args: [[0, 1, 2, 0, 1, 2]], input_size: [2, 3, 3, 3]}
