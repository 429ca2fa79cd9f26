//! What the tensors of a layer's state mean.

use super::Entry;

/// A buffer that a normalisation layer updates while it trains.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Statistic {
    RunningMean,
    RunningVariance,
    /// The number of training calls so far.
    BatchCount,
}

impl Statistic {
    /// The statistic that a name in a `state_dict` stands for, in a module at any depth.
    pub fn at(path: &str) -> Option<Self> {
        let all = [Self::RunningMean, Self::RunningVariance, Self::BatchCount];
        all.into_iter().find(|statistic| path.rsplit('.').next() == Some(statistic.name()))
    }

    pub const fn name(self) -> &'static str {
        match self {
            Self::RunningMean => "running_mean",
            Self::RunningVariance => "running_var",
            Self::BatchCount => "num_batches_tracked",
        }
    }
}

/// Whether a function's argument of this name is what a module would keep as a parameter.
pub(crate) fn is_weight_argument(name: &str) -> bool {
    ["weight", "bias"].contains(&name)
}

/// Whether the state of this name holds all of its module's [gates](Entry::gates), one after another.
pub(crate) fn packs_gates(name: &str) -> bool {
    ["_ih", "_hh", "in_proj"].iter().any(|part| name.contains(part))
}

/// Whether a forward pass with these options changes a parameter, as an embedding's `max_norm` does.
#[cfg(feature = "cli")]
pub(crate) fn changes_parameters(constructor: &crate::value::Args) -> bool {
    constructor.values.contains_key("max_norm")
}

impl Entry {
    /// The gates or projections that share each packed weight, in PyTorch's order.
    pub fn gates(&self) -> Option<&'static [&'static str]> {
        match self.name {
            "LSTM" | "LSTMCell" => Some(&["input", "forget", "cell", "output"]),
            "GRU" | "GRUCell" => Some(&["reset", "update", "new"]),
            "MultiheadAttention" => Some(&["query", "key", "value"]),
            _ => None,
        }
    }

    /// Whether its state starts at fixed values, and is not drawn.
    #[cfg(feature = "cli")]
    pub fn has_fixed_initial_state(&self) -> bool {
        ["normalization", "activation"].contains(&self.family)
    }

    /// Whether the module has no state, unless a tensor is given to its constructor.
    #[cfg(feature = "script")]
    pub fn is_stateless(&self) -> bool {
        let families =
            ["activation", "distance", "dropout", "loss", "padding", "pooling", "resampling", "reshaping"];
        families.contains(&self.family) && self.constructor.parameter("device").is_none()
    }

    /// The state that PyTorch's module keeps as an attribute holding `None` when an option turns it off.
    #[cfg(feature = "script")]
    pub fn optional_state(&self) -> Vec<&'static str> {
        let has = |name| self.constructor.parameter(name).is_some();
        match self.family {
            "normalization" if has("num_features") => {
                vec!["weight", "bias", Statistic::RunningMean.name(), Statistic::RunningVariance.name()]
            }
            "normalization" if self.name == "RMSNorm" => vec!["weight"],
            "normalization" | "convolution" | "linear" if has("bias") => vec!["weight", "bias"],
            _ => Vec::new(),
        }
    }
}
