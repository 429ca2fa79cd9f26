defaults: {functional_name: polar, inputs: [{shape: [3, 4], fill: rand, low: 0.1, high: 2}, {shape: [3, 4], std: 4}]}
cases:
  - {desc: default}
  - {dtype: [f32]}
  - {layout: [transposed, offset]}
  - {desc: broadcast, inputs: [{shape: [3, 1], fill: rand, low: 0.1}, {shape: [4]}]}
  - {desc: one_tensor_twice, inputs: [{shape: [3, 4], fill: rand, low: 0.1}, {same_as: inputs.0}]}
  - {desc: empty, inputs: [{shape: [0, 4]}, {shape: [0, 4]}]}
  - {desc: nan, inputs: [{values: [1, .nan, 2]}, {values: [.nan, 1, 2]}], no_grad: true}
  - {desc: unequal_shapes, inputs: [{shape: [3]}, {shape: [4]}], raises: true}

  - {each: &pack [view_as_complex], desc: default, input_size: [3, 4, 2]}
  - {each: *pack, input_size: [3, 4, 2], dtype: [f32]}
  - {each: *pack, input_size: [3, 4, 2], layout: [transposed, offset]}
  - {each: *pack, desc: empty, input_size: [0, 2]}
  - {each: *pack, desc: nan, inputs: [{values: [[1, .nan], [3, 4]]}], no_grad: true}
  - {each: *pack, desc: not_pairs, input_size: [2, 3], raises: true}
  - {each: &unpack [view_as_real], desc: default, input_size: [3, 4], dtype: c128}
  - {each: *unpack, input_size: [3, 4], dtype: [c64]}
  - {each: *unpack, input_size: [3, 4], dtype: c128, layout: [transposed, offset]}
  - {each: *unpack, desc: empty, input_size: [0, 4], dtype: c128}
  - {each: *unpack, desc: nan, inputs: [{values: [1, .nan]}], dtype: c128, no_grad: true}
  - {each: *unpack, desc: real, input_size: [3, 2], raises: true}
---
defaults: {functional_name: fft.rfft, input_size: [3, 8]}
cases:
  - {desc: default}
  - {dtype: [f32]}
  - {layout: [transposed, offset]}
  - {desc: odd, input_size: [3, 7]}
  # PyTorch cannot transform an empty batch.
  - {desc: empty_signal, input_size: [3, 0], kwargs: {n: 4}}
  - {desc: long, input_size: [2, 400], dtype: [f32]}
  - {matrix: {n: [1, 5, 12]}}
  - {input_size: [4, 5, 6], matrix: {dim: [0, -2]}}
  - {kwargs: {n: 11}, matrix: {norm: [forward, ortho, backward]}}
  - {desc: nan, inputs: [{values: [[1, .nan, 3], [2, 0, 1]]}], no_grad: true}
  - {desc: no_points, kwargs: {n: 0}, raises: true}
  - {desc: unknown_norm, kwargs: {norm: both}, raises: true}
  - {desc: complex, dtype: c128, raises: true}
---
# The imaginary parts of the first bin, and of the last at an even length, do not count.
defaults: {functional_name: fft.irfft, input_size: [3, 5], dtype: c128}
cases:
  - {desc: default}
  - {dtype: [c64]}
  - {desc: real, dtype: [f64, f32]}
  - {desc: empty_spectrum, input_size: [3, 0], kwargs: {n: 4}}
  - {layout: [transposed, offset]}
  - {desc: long, input_size: [2, 201], dtype: [c64]}
  - {matrix: {n: [1, 4, 5, 9, 14]}}
  - {input_size: [4, 5, 6], matrix: {dim: [0, -2]}}
  - {kwargs: {n: 11}, matrix: {norm: [forward, ortho, backward]}}
  - {desc: nan, inputs: [{values: [[.nan, 1], [2, 3]]}], no_grad: true}
  - {desc: no_points, input_size: [3, 1], raises: true}
  - {desc: unknown_norm, kwargs: {norm: both}, raises: true}
---
x-frames: &frames
  {n_fft: 12, hop_length: 5, window: {shape: [12], fill: rand, requires_grad: true}, return_complex: true}

defaults: {functional_name: stft, input_size: [2, 41], kwargs: *frames}
cases:
  - {desc: default, kwargs: {n_fft: 12, return_complex: true}}
  - {dtype: [f64, f32, c64]}
  - {layout: [transposed, offset]}
  - {desc: plain, kwargs: {n_fft: 12, return_complex: true}, layout: [transposed, offset]}
  - {desc: one_signal, input_size: [30]}
  - {desc: odd, kwargs: {n_fft: 9, hop_length: 4, window: {shape: [9]}, return_complex: true}}
  - {desc: speech, input_size: [800], kwargs: {n_fft: 400, hop_length: 160, window: {shape: [400], fill: rand}, return_complex: true}, dtype: f32}
  # A shorter window is centred in the frame, with the spare point on the right.
  - {desc: short_window, kwargs: {<<: *frames, win_length: 7, window: {shape: [7]}}}
  - {desc: short_plain_window, kwargs: {n_fft: 12, win_length: 7, return_complex: true}}
  - desc: aligned
    kwargs: {<<: *frames, win_length: 6, window: {shape: [6]}, center: false}
    matrix: {align_to_window: [false, true]}
  - {matrix: {center: [false]}}
  - {desc: short_window_uncentred, kwargs: {<<: *frames, win_length: 6, window: {shape: [6]}, center: false}}
  - {desc: other_length, kwargs: {n_fft: 16, return_complex: true}}
  - {matrix: {pad_mode: [constant, replicate, circular]}}
  - {matrix: {normalized: [true]}}
  - {desc: short_window_normalized, kwargs: {<<: *frames, win_length: 7, window: {shape: [7]}, normalized: true}}
  - {matrix: {onesided: [false, true]}}
  - {desc: pairs, kwargs: {<<: *frames, return_complex: false}, dtype: [f64, c128]}
  - {desc: complex, kwargs: {n_fft: 12}, dtype: c128}
  - {desc: empty_signal, input_size: [2, 0], kwargs: {<<: *frames, pad_mode: constant}}
  - {desc: one_tensor_twice, input_size: [12], kwargs: {<<: *frames, window: {same_as: inputs.0}}}
  - {desc: nan, inputs: [{values: [1, .nan, 3]}], kwargs: {n_fft: 1, hop_length: 1, return_complex: true}, no_grad: true}
  - {desc: nan_everywhere, inputs: [{shape: [9], fill: .nan}], kwargs: {n_fft: 4, return_complex: true}, no_grad: true}
  - {desc: too_short_to_mirror, input_size: [5], kwargs: {n_fft: 12, return_complex: true}, raises: true}
  - {desc: short_signal, input_size: [8], kwargs: {<<: *frames, center: false}, raises: true}
  - {desc: wrong_window, kwargs: {<<: *frames, window: {shape: [7]}}, raises: true}
  - {desc: no_hop, kwargs: {<<: *frames, hop_length: 0}, raises: true}
---
defaults: {functional_name: hann_window, inputs: [8]}
cases:
  - {desc: default}
  - {dtype: [f32]}
  - {desc: typed, matrix: {dtype: [f32, f64]}}
  - {desc: symmetric, kwargs: {periodic: false}}
  - {desc: odd, inputs: [7], matrix: {periodic: [false, true]}}
  - {desc: speech, inputs: [400], dtype: [f32]}
  - {desc: one_point, inputs: [1], matrix: {periodic: [false, true]}}
  - {desc: empty, inputs: [0]}
  - {desc: negative_length, inputs: [-1], raises: true}
