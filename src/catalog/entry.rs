//! One module or function, and what can be asked about it.

use super::definition::Rules;
use super::given::Given;
use super::{Randomness, Signature};
use crate::value::{Answer, Args, DType, Kind, Mode, State, Value};

/// Its methods take arguments bound or not, and read no floating tensor's elements. Their `dtype` is the
/// case's: that of floating state, and PyTorch's default type.
#[derive(Debug)]
pub(crate) struct Entry {
    pub name: &'static str,
    pub kind: Kind,
    /// The name of its file in `layers/`.
    pub family: &'static str,
    /// Empty for a function.
    pub constructor: Signature,
    /// A function's own signature, or that of a module's `forward`.
    pub call: Signature,
    /// The number of spatial axes that its name gives, else zero.
    pub rank: usize,
    pub(super) calls: Option<&'static str>,
    pub(super) rules: Rules,
}

impl Entry {
    /// The state as placeholders, in the order of `state_dict`.
    pub fn state(&self, constructor: &Args, dtype: DType) -> Answer<State> {
        self.state_after(constructor, &Args::default(), dtype)
    }

    /// The same after a call, from which an optimiser's state takes its shape.
    pub fn state_after(&self, constructor: &Args, call: &Args, dtype: DType) -> Answer<State> {
        Given::new(self, constructor, call, dtype)?.state()
    }

    /// The output's structure, with placeholders for tensors. `Rejected` where the shapes or options
    /// do not fit, and `Unsupported` where the shape depends on data.
    pub fn output(&self, constructor: &Args, call: &Args, dtype: DType) -> Answer<Value> {
        Given::new(self, constructor, call, dtype)?.output()
    }

    /// The one function call that this module is, if it is one when built with these options and
    /// called with the arguments of these names.
    #[cfg(feature = "script")]
    pub fn function_call(
        &self,
        constructor: &Args,
        arguments: &[&str],
    ) -> Answer<Option<super::FunctionCall>> {
        // Which arguments are there matters, but not what they are.
        let call = Args::new([], arguments.iter().map(|&name| (name.to_owned(), true.into())).collect());
        let given = Given::new(self, constructor, &call, DType::F64)?;
        let more = self.rules.more_than_the_call.map_or(Ok(false), |rule| rule(&given))?;
        if more { Ok(None) } else { given.function_call() }
    }

    /// How this call is random; `None` if it is not, if its input is empty, or if it is invalid.
    pub fn randomness(&self, constructor: &Args, call: &Args, mode: Mode) -> Option<Randomness> {
        let given = Given::new(self, constructor, call, DType::F64).ok()?;
        let empty = |name: &&str| given.tensor(name).is_ok_and(|tensor| tensor.numel() == 0);
        given.randomness(mode).ok()?.filter(|_| !["input", "logits"].iter().any(empty))
    }

    /// The submodule at `path` with its constructor's arguments, if it is a dropout. Only a call of that alone
    /// shows the rate at which its layer drops.
    pub fn dropout_at(&self, path: &str, constructor: &Args) -> Option<(&'static Self, Args)> {
        let is_custom = constructor.iter().any(|(name, _)| name.starts_with("custom_"));
        (self.family == "transformer" && !is_custom && path.rsplit('.').next()?.starts_with("dropout"))
            .then_some(())?;
        let rate = Given::new(self, constructor, &Args::default(), DType::F64).ok()?.get("dropout").ok()?;
        Some((super::find(Kind::Module, "Dropout")?, Args::new([], [("p".to_owned(), rate)].into())))
    }

    /// Whether PyTorch can be trusted with the constructor's and the call's arguments that `arguments` makes.
    #[cfg(feature = "cli")]
    pub fn is_in_domain(&self, arguments: impl FnOnce() -> [Args; 2]) -> bool {
        let function =
            self.calls.and_then(|call| super::find(Kind::Function, super::definition::split_heading(call).0));
        let Some(rule) = function.unwrap_or(self).rules.domain else { return true };
        let [constructor, call] = arguments();
        let given = Given::new(self, &constructor, &call, DType::F64);
        given.and_then(|given| rule(&given.function(Mode::Eval)?.unwrap_or(given))).unwrap_or(false)
    }

    /// False where PyTorch defines another gradient than the derivative, here or in a module inside,
    /// so that finite differences say nothing about it.
    pub fn gradient_is_derivative(&self, constructor: &Args, call: &Args) -> bool {
        let given = Given::new(self, constructor, call, DType::F64);
        !given.and_then(|given| given.has_surrogate_gradient()).unwrap_or(false)
    }
}
