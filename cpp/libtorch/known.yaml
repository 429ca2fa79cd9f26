# Where PyTorch 2.13's C++ frontend differs from its Python one. Paths are below torch/csrc/api/include/torch/nn.

- cases:
    - MultiheadAttention_masked
    - MultiheadAttention_row_fully_masked
    - MultiheadAttention_both_masks_*
    - TransformerEncoderLayer_masked
  class: wrong_value
  reason: >-
    A boolean `attn_mask` masks nothing: functional/activation.h adds it to the scores as 0 and 1, where Python
    turns true into -inf.

- cases: MultiheadAttention_masked_per_head
  what: error
  reason: functional/activation.h puts an axis in front of every `attn_mask`, so a 3-d one no longer fits.

- cases:
    - MultiheadAttention_padded_by_addition
    - TransformerDecoderLayer_target_masks
    - TransformerDecoder_target_masks
    - Transformer_target_masks
    - TransformerDecoderLayer_trained_padding
    - TransformerDecoder_trained_padding
    - Transformer_trained_padding
  what: error
  reason: A floating `key_padding_mask` goes to `masked_fill`, which takes only booleans. Python adds it.

- cases: [MultiheadAttention_own_widths, MultiheadAttention_own_value_width]
  what: error
  reason: functional/activation.h asserts that key and value have one shape, so `kdim` must equal `vdim`.

- cases: [MultiheadAttention_empty, Transformer*_empty]
  what: error
  reason: Attention reshapes its keys with a size of -1, which is ambiguous for an empty batch.

- cases:
    - MultiheadAttention_unbatched*
    - TransformerEncoderLayer_unbatched
    - TransformerDecoderLayer_default
    - TransformerEncoder_unbatched
    - TransformerDecoder_unbatched
    - Transformer_unbatched
    - Transformer_default_depth_and_heads
    - Transformer_default_hidden_units
    - RNN_unbatched_*
    - GRU_unbatched_*
    - LSTM_unbatched_*
    - NLLLoss_unbatched
    - Unfold_unbatched
    - Unfold_other_kernel
    - Transformer_default_heads
    - Transformer_eight_features
    - Transformer*_nan
    - MultiheadAttention_nan
    - RNN_nan
    - GRU_nan
    - LSTM_nan
    - LSTM_one_tensor_twice
    - TransformerDecoderLayer_one_tensor_twice
    - TransformerDecoder_one_tensor_twice
    - Transformer_one_tensor_twice
  what: error
  reason: These need a batch axis in C++, which Python lets the input leave out.

- cases: [RNNCell_bare_unbatched, GRUCell_bare_unbatched, LSTMCell_bare_unbatched]
  what: error
  reason: Given one sample and no hidden state, a cell makes its zeros for a batch as large as the sample has features.

- cases: [ConvTranspose2d_lopsided_size, ConvTranspose3d_lopsided_size]
  what: error
  reason: The length of `output_size` is checked as if the input always had a batch axis.

- cases: AdaptiveAvgPool*d_global_no_channels
  what: error
  reason: >-
    The options turn one `output_size` into a list, and a list needs a channel axis. Python passes the number on.

- cases: [MaxUnpool*d_output_size, MaxUnpool2d_lopsided_size, MaxUnpool3d_lopsided_size]
  what: error
  reason: >-
    `_unpool_output_size` in functional/pooling.h drops an `output_size` that has only the spatial sizes, and
    then complains that it is empty.

- cases: Sequential_no_layers
  what: error
  reason: An empty Sequential refuses to run, where Python's returns its input.

- cases:
    - BatchNorm1d_zero_eps
    - InstanceNorm*d_one_value
    - TripletMarginLoss_zero_margin
    - TripletMarginWithDistanceLoss_zero_margin
    - TripletMarginWithDistanceLoss_unequal_ranks
  what: raises
  class: convention
  reason: The check is written in Python, above the kernel that both frontends share.

- cases: [Dropout2d_drawn, Dropout2d_drawn_f32, Dropout2d_drawn_bf16, Dropout2d_drawn_rate]
  what: output*
  class: convention
  reason: >-
    functional/dropout.h takes a 3-d input for one image, and drops along its first axis. Python takes it for a
    batch of sequences, and drops each channel of each.
