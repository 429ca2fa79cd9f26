//! What PyTorch defines for each module and function: argument names, state and output shape.
