# Images grow along one axis and shrink along the other, by ratios that are not whole.
defaults: {each: [Upsample, interpolate, upsample], options: {size: [7, 4]}, input_size: [2, 2, 4, 5]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16]}
  - {desc: bilinear, options: {size: [7, 4], mode: bilinear}, mode: eval, layout: [transposed, offset]}
  - {matrix: {mode: [nearest-exact, area]}}
  - {matrix: {mode: [bilinear, bicubic], align_corners: [null, true]}}
  - {desc: doubled, options: {scale_factor: 2}}
  - {desc: scaled, options: {scale_factor: {tuple: [1.7, 0.7]}}}
  - {desc: no_size, options: {}, raises: true}
  - {desc: size_and_scale, options: {size: 4, scale_factor: 2}, raises: true}
  # An axis that keeps its length is copied, whatever its factor.
  - {desc: line_kept, options: {scale_factor: 1.1, mode: linear}, input_size: [2, 2, 4]}
  - {desc: rows_kept, options: {scale_factor: {tuple: [1.1, 2]}, mode: bilinear}}
  - {desc: planes_kept, options: {scale_factor: {tuple: [1.1, 2, 2]}, mode: trilinear}, input_size: [1, 2, 4, 2, 3]}
  # Both products are 7, but fall short of it with factors in f32.
  - each: [Upsample, UpsamplingBilinear2d, UpsamplingNearest2d, interpolate, upsample]
    desc: whole_product
    options: {scale_factor: {tuple: [1.4, 0.7]}}
    input_size: [1, 2, 5, 10]
---
defaults: {each: [Upsample, interpolate], options: {size: [7, 4]}, input_size: [2, 2, 4, 5]}
cases:
  - {desc: bilinear, options: {size: [7, 4], mode: bilinear}, dtype: [f32, f16, bf16]}
  - {desc: bicubic, options: {size: [7, 4], mode: bicubic}, dtype: [f32, bf16]}
  # Positions follow the given factor, unless it is recomputed from the rounded size.
  - desc: scaled
    options: {scale_factor: {tuple: [1.7, 0.7]}}
    matrix: {mode: [nearest, bilinear, bicubic], recompute_scale_factor: [null, true]}
  - {desc: one_pixel, options: {size: 1, mode: bilinear}, matrix: {align_corners: [false, true]}}
  - {desc: line, options: {size: 7}, input_size: [2, 3, 5], matrix: {mode: [nearest, nearest-exact, linear, area]}}
  - {desc: line_aligned, options: {scale_factor: 1.5, mode: linear, align_corners: true}, input_size: [2, 3, 5]}
  - desc: volume
    options: {size: [3, 2, 5]}
    input_size: &volume [2, 2, 2, 3, 4]
    matrix: {mode: [nearest, nearest-exact, trilinear, area]}
  - desc: volume_aligned
    options: {scale_factor: {tuple: [2, 0.7, 1.3]}, mode: trilinear, align_corners: true}
    input_size: *volume
  - {desc: empty, input_size: [0, 2, 4, 5]}
  - {desc: nearest_aligned, options: {size: 4, align_corners: true}, raises: true}
  - {desc: mode_of_another_rank, options: {size: 4, mode: linear}, raises: true}
  - {desc: three_sizes, options: {size: [4, 4, 4]}, raises: true}
  - {desc: size_recomputed, options: {size: 4, recompute_scale_factor: true}, raises: true}
  - {desc: wrong_rank, options: {size: 4}, input_size: [4, 5], raises: true}

  - each: [interpolate]
    desc: antialiased
    options: {size: [3, 9], antialias: true}
    input_size: [2, 2, 8, 5]
    matrix: {mode: [bilinear, bicubic], align_corners: [null, true]}
  - each: [interpolate]
    desc: antialiased_by_scale
    options: {scale_factor: 0.45, mode: bilinear, antialias: true}
    input_size: [2, 2, 8, 7]
  - {each: [interpolate], desc: nearest_antialiased, options: {size: 3, antialias: true}, raises: true}

  # Where a factor rounds to the same or the double size, PyTorch's two passes read different inputs.
  - {desc: line_rounded, options: {}, input_size: [1, 2, 7], matrix: {scale_factor: [1.1, 2.1]}}
  - {each: [interpolate], desc: small_rounded, options: {scale_factor: [1.1, 2.1]}, input_size: [1, 1, 7, 7]}
  - {each: [interpolate], desc: large_rounded, options: {scale_factor: [1.1, 2.01]}, input_size: [1, 1, 7, 70]}
  - {each: [interpolate], desc: volume_rounded, options: {scale_factor: [1.1, 1.5, 2.1]}, input_size: [1, 1, 7, 2, 4]}
  - {desc: bicubic_rounded, options: {scale_factor: 1.1, mode: bicubic}}
  - each: [interpolate]
    desc: antialiased_rounded
    options: {scale_factor: [1.1, 0.6], antialias: true}
    matrix: {mode: [bilinear, bicubic, lanczos]}
  # Output 23 lies on the border between two inputs, so the precision decides.
  - {desc: line_on_border, options: {size: 46}, input_size: [1, 1, 14], dtype: [f64, f32]}
---
# UpsamplingBilinear2d aligns the corners, which Upsample does not.
defaults: {each: [UpsamplingNearest2d, UpsamplingBilinear2d], options: {size: [7, 4]}, input_size: [2, 2, 4, 5]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16]}
  - {desc: eval, mode: eval, layout: [transposed, offset]}
  - {desc: doubled, options: {scale_factor: 2}}
  - {desc: scaled, options: {scale_factor: {tuple: [1.7, 0.7]}}}
  - {desc: empty, input_size: [0, 2, 4, 5]}
  - {desc: no_size, options: {}, raises: true}
---
# The grid reaches well outside the image, where the padding modes differ.
x-image: &image {shape: [2, 2, 4, 5]}
x-grid: &grid {shape: [2, 3, 6, 2], fill: rand, low: -1.6, high: 1.6}
x-paddings: &paddings [zeros, border, reflection]

defaults: {functional_name: grid_sample, inputs: [*image, *grid]}
cases:
  - {desc: default}
  - {dtype: [f32]}
  - {layout: [transposed, offset]}
  - {matrix: {mode: [bilinear, nearest, bicubic], padding_mode: *paddings, align_corners: [false, true]}}
  - {desc: far_outside, inputs: [*image, {<<: *grid, low: -7, high: 7}], kwargs: {padding_mode: reflection}}
  - desc: volume
    inputs: &volumes [{shape: [2, 2, 3, 4, 5]}, {<<: *grid, shape: [2, 2, 3, 4, 3]}]
    matrix: {mode: [bilinear, nearest], padding_mode: *paddings}
  - {desc: volume_aligned, inputs: *volumes, kwargs: {align_corners: true}}
  # Halfway between two pixels, the even one is nearest.
  - desc: ties
    inputs: [{shape: [1, 1, 1, 5]}, {values: [[[[-0.75, 0], [-0.25, 0], [0.25, 0], [0.75, 0]]]]}]
    kwargs: {mode: nearest, align_corners: true}
  - {desc: empty, inputs: [{shape: [0, 2, 4, 5]}, {shape: [0, 3, 6, 2]}]}
  - {desc: bicubic_volume, inputs: *volumes, kwargs: {mode: bicubic}, raises: true}
  - {desc: unequal_batches, inputs: [*image, {shape: [3, 3, 6, 2]}], raises: true}
  - {desc: three_coordinates, inputs: [*image, {shape: [2, 3, 6, 3]}], raises: true}
  - {desc: unknown_padding, kwargs: {padding_mode: circular}, raises: true}
---
defaults: {functional_name: affine_grid, input_size: [2, 2, 3], extra_args: [[2, 3, 4, 5]]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16]}
  - {layout: [transposed, offset]}
  - {matrix: {align_corners: [true]}}
  - {desc: one_row, extra_args: [[2, 3, 1, 5]], matrix: {align_corners: [false, true]}}
  - {desc: volume, input_size: [2, 3, 4], extra_args: [[2, 1, 3, 4, 2]], matrix: {align_corners: [false, true]}}
  - {desc: wrong_matrix, input_size: [2, 3, 3], raises: true}
  - {desc: zero_size, extra_args: [[2, 3, 0, 5]], raises: true}
---
- each: [UpsamplingBilinear2d, UpsamplingNearest2d]
  desc: size_beside_factor
  options: {size: 5, scale_factor: 2}
  input_size: [1, 2, 3, 3]
  raises: true
