- module_name: FeedForward
  script: own_model.py
  constructor_args: {width: 6, hidden: 10}
  input_size: [2, 3, 6]
  layout: [contiguous, transposed, offset]
  taps: [norm, up, down]
