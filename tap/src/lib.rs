//! Shows nnparity the values inside a model.
