//! What a function sees while it runs.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ops::Deref;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::module::Held;
use super::var::count;
use super::{Module, Operand, Operands, Var};
use crate::value::{Answer, DType, Map, join_path};

/// Stands in for every call of a submodule, to watch it or to run it elsewhere.
pub(crate) trait Interceptor {
    /// `module.forward(path, args, context)` is the call itself.
    fn call(&self, module: &Module, path: &str, args: &Operands, context: &Context) -> Answer<Operand>;
}

/// What the whole of one forward pass shares.
pub(crate) struct Context<'a> {
    /// The type of a floating tensor that is made from nothing.
    pub dtype: DType,
    /// The type that defaults such as RMSNorm's `eps` follow.
    pub case_dtype: DType,
    pub training: Cell<bool>,
    pub interceptor: Option<&'a dyn Interceptor>,
    random: RefCell<ChaCha8Rng>,
    /// Variables are immutable, so an in-place change is a note of the old and the new one.
    /// The key is the old one's address, and then the number of the change.
    changes: RefCell<BTreeMap<(usize, usize), (Var, Var)>>,
    /// What a module that makes its state in calls holds after this one.
    pub(super) left_state: RefCell<Map<Held>>,
}

impl Context<'_> {
    pub fn new(dtype: DType, case_dtype: DType, training: bool, seed: u64) -> Self {
        Self {
            dtype: dtype.real(),
            case_dtype,
            training: training.into(),
            interceptor: None,
            random: ChaCha8Rng::seed_from_u64(seed).into(),
            changes: RefCell::default(),
            left_state: RefCell::default(),
        }
    }

    pub(super) fn leave_state(&self, name: &str, var: &Var, is_parameter: bool) {
        self.left_state.borrow_mut().insert(name.to_owned(), Held { var: var.clone(), is_parameter });
    }

    /// Changes a variable, and every view of its elements, in place.
    pub(super) fn overwrite(&self, old: &Var, new: &Var) {
        if !old.shares_elements(new) {
            let mut changes = self.changes.borrow_mut();
            let number = changes.len();
            changes.insert((old.address(), number), (old.clone(), new.clone()));
        }
    }

    /// What a variable has become, if it was changed in place.
    pub fn changed(&self, var: &Var) -> Option<Var> {
        let changes = self.changes.borrow();
        let (mut latest, mut next) = (None, (var.address(), 0));
        while let Some(((_, number), (_, new))) = changes.range(next..(next.0, usize::MAX)).next() {
            (latest, next) = (Some(new), (new.address(), number + 1));
        }
        latest?.cast(var.dtype()).reshape(var.shape()).ok()
    }

    pub fn current(&self, var: &Var) -> Var {
        self.changed(var).unwrap_or_else(|| var.clone())
    }

    /// A tensor of `transform(u)`, for independent `u` that are uniform in [0, 1).
    pub(super) fn draw(&self, dtype: DType, shape: &[usize], transform: &dyn Fn(f64) -> f64) -> Answer<Var> {
        let mut random = self.random.borrow_mut();
        Ok(Var::from_reals(dtype, shape, (0..count(shape)?).map(|_| transform(random.random())).collect()))
    }
}

/// One call of a function. For a module, its options, its state and `training` are arguments too.
pub(super) struct Call<'a> {
    pub args: Operands,
    pub context: &'a Context<'a>,
    pub module: &'a Module,
    pub path: &'a str,
    /// The type that the floating arguments had, if they were widened from a half one.
    pub half: Option<DType>,
}

impl Deref for Call<'_> {
    type Target = Operands;

    fn deref(&self) -> &Operands {
        &self.args
    }
}

impl Call<'_> {
    /// The same call with other arguments.
    pub fn with_args(&self, args: Operands) -> Self {
        Self { args, ..*self }
    }

    /// The same call with a tensor added or replaced.
    pub fn with_tensor(&self, name: &str, var: Var) -> Self {
        self.with_args(self.args.clone().with(name, var))
    }

    /// The number as the type that `x` was given in would hold it.
    pub fn rounded_like(&self, x: &Var, number: f64) -> f64 {
        self.rounding_like(x)(number)
    }

    /// The same as a function, for a backward rule to keep.
    pub fn rounding_like(&self, x: &Var) -> impl Fn(f64) -> f64 + use<> {
        let dtype = self.half.unwrap_or(x.dtype());
        move |number| Var::scalar(dtype, number).reals()[0]
    }

    pub fn has_child(&self, name: &str) -> bool {
        self.module.children.contains_key(name)
    }

    pub fn call_child(&self, name: &str, args: &Operands) -> Answer<Operand> {
        self.module.descendant(name)?.call(&join_path(self.path, name), args, self.context)
    }

    /// Calls a submodule that takes these tensors by position and returns one.
    pub fn apply_child(&self, name: &str, inputs: &[&Var]) -> Answer<Var> {
        let args =
            self.module.descendant(name)?.positional(inputs.iter().map(|&input| input.clone().into()))?;
        self.call_child(name, &args)?.tensor()
    }

    /// A submodule's parameter, for a module that uses it without calling the submodule.
    pub fn child_state(&self, child: &str, name: &str) -> Answer<Option<Var>> {
        Ok(self.module.descendant(child)?.state.get(name).map(|held| self.context.current(&held.var)))
    }
}
