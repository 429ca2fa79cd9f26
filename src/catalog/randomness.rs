//! The ways in which a call can be random.

/// What holds of a random call's result, whatever the generator.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Randomness {
    /// Each element of `input` is dropped with probability `p`, and the others are scaled.
    Dropout {
        p: f64,
        /// One draw is made for each index into this many leading axes; the rest fall together.
        drawn_axes: usize,
        /// Whether it is the kind that keeps the mean and variance of SELU's output.
        alpha: bool,
    },
    /// Each element of `input` that is not positive gets a slope of its own, uniform between the two.
    Slopes { lower: f64, upper: f64 },
    /// The maxima of windows that start at evenly spread places, from one uniform offset for each axis
    /// of each plane of `input`.
    Windows { kernel: Vec<usize> },
    /// The softmax along `dim` of `(logits + Gumbel noise) / tau`; if `hard`, its largest as one-hot.
    Gumbel { tau: f64, hard: bool, dim: i64 },
    /// Something random happens inside, and cannot be told from the output.
    Buried,
}

impl Randomness {
    /// For a layer with dropout inside it. Dropping none or all is not random.
    pub(super) fn buried_dropout(p: f64, active: bool) -> Option<Self> {
        (active && p > 0.0 && p < 1.0).then_some(Self::Buried)
    }
}
