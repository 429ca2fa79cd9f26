//! The Rust implementation: a tape, tensor operations, and the modules made of them.
