# Where PyTorch 2.13's C++ frontend differs from its Python one. Paths are below torch/csrc/api/include/torch/nn.

- cases: [MultiheadAttention_masked, MultiheadAttention_both_masks_*, TransformerEncoderLayer_masked]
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
  what: error
  reason: A floating `key_padding_mask` goes to `masked_fill`, which takes only booleans. Python adds it.

- cases: [MultiheadAttention_own_widths, MultiheadAttention_own_value_width]
  what: error
  reason: functional/activation.h asserts that key and value have one shape, so `kdim` must equal `vdim`.

- cases: [MultiheadAttention_empty, TransformerEncoderLayer_empty]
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
  what: error
  reason: These need a batch axis in C++, which Python lets the input leave out.

- cases: MaxUnpool*d_output_size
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
