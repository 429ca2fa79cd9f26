//! Resolves a case, draws its tensors, runs both sides and compares their results.
