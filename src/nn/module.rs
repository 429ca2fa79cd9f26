//! A module is a function with options, state and submodules.

use std::borrow::Cow;
use std::ops::Deref;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use super::call::{Call, Context};
use super::registry::{Function, build_module};
use super::var::count;
use super::{Operand, Operands, Var};
use crate::value::{Answer, DType, Fault, Map, ModuleArg, did_you_mean, join_path, require};

/// A parameter or a buffer.
#[derive(Clone)]
pub(crate) struct Held {
    pub var: Var,
    pub is_parameter: bool,
}

#[derive(Clone)]
pub(crate) struct Module {
    pub(super) function: Function,
    /// The names of the leading parameters of `forward`.
    pub(super) inputs: &'static [&'static str],
    /// What can be called besides `forward`; each takes one `input`.
    pub(super) methods: &'static [(&'static str, Function)],
    /// `None` for a bare function, which is not told whether it is training either.
    pub(super) options: Option<Operands>,
    pub(super) state: Map<Held>,
    /// As an optimiser does, whose state takes its shape from the gradient. It loads whatever it is given.
    pub(super) makes_state_in_calls: bool,
    pub(super) children: Map<Module>,
}

impl Module {
    pub(super) fn of(function: Function) -> Self {
        Self {
            function,
            inputs: &["input"],
            methods: &[],
            options: None,
            state: Map::new(),
            makes_state_in_calls: false,
            children: Map::new(),
        }
    }

    /// The submodule at a dotted path.
    pub fn descendant(&self, path: &str) -> Answer<&Self> {
        path.split('.').filter(|name| !name.is_empty()).try_fold(self, |module, name| {
            module.children.get(name).ok_or_else(|| {
                let hint = did_you_mean(name, module.children.keys().map(String::as_str));
                Fault::rejected(format_args!("there is no submodule `{path}`{hint}"))
            })
        })
    }

    /// What a path names, as a module to call: a submodule, or a method of one. Also gives that submodule's path.
    pub fn callable<'p>(&self, path: &'p str) -> Answer<(Cow<'_, Self>, &'p str)> {
        let (parent, last) = path.rsplit_once('.').unwrap_or(("", path));
        let owner = self.descendant(parent)?;
        Ok(match owner.methods.iter().find(|(name, _)| *name == last) {
            Some(&(_, function)) => {
                (Cow::Owned(Self { function, inputs: &["input"], ..owner.clone() }), parent)
            }
            None if last == "forward" => (Cow::Borrowed(owner), parent),
            None => (Cow::Borrowed(self.descendant(path)?), path),
        })
    }

    /// All state, under its `state_dict` names and in their order.
    pub fn state_mut(&mut self) -> Vec<(String, &mut Held)> {
        let mut all: Vec<_> = self.state.iter_mut().map(|(name, held)| (name.clone(), held)).collect();
        for (prefix, child) in &mut self.children {
            all.extend(child.state_mut().into_iter().map(|(name, held)| (join_path(prefix, name), held)));
        }
        all
    }

    /// Names arguments that are given by position.
    pub fn positional(&self, operands: impl ExactSizeIterator<Item = Operand>) -> Answer<Operands> {
        require!(operands.len() <= self.inputs.len(), "a submodule does not take {} inputs", operands.len());
        Ok(Operands(self.inputs.iter().map(|&name| name.to_owned()).zip(operands).collect()))
    }

    /// Calls the module at `path`, through the context's interceptor if it has one.
    pub fn call(&self, path: &str, args: &Operands, context: &Context) -> Answer<Operand> {
        match context.interceptor {
            Some(interceptor) => interceptor.call(self, path, args, context),
            None => self.forward(path, args, context),
        }
    }

    pub fn forward(&self, path: &str, args: &Operands, context: &Context) -> Answer<Operand> {
        let mut all = match &self.options {
            Some(options) => options.clone().with_value("training", context.training.get()),
            None => Operands::default(),
        };
        all.0.extend(self.state.iter().map(|(name, held)| (name.clone(), context.current(&held.var).into())));
        all.0.extend(args.0.clone());
        let call = Call { args: all, context, module: self, path, half: None };
        let output =
            if self.children.is_empty() { self.as_one_operation(&call) } else { self.function.run(&call) }?;
        if call.get_or("inplace", false)? {
            context.overwrite(&call.tensor("input")?, &output.tensor()?);
        }
        Ok(output)
    }

    /// Computes half types in f32, and rounds only the result and the gradients.
    fn as_one_operation(&self, call: &Call) -> Answer<Operand> {
        let floating: Vec<&Var> =
            call.0.values().flat_map(Operand::vars).filter(|x| x.dtype().is_floating()).collect();
        let half = floating.first().filter(|first| first.is_half()).map(|first| first.dtype());
        let Some(half) = half.filter(|&half| floating.iter().all(|x| x.dtype() == half)) else {
            return self.function.run(call);
        };
        let mut args = call.args.clone();
        args.0.values_mut().for_each(|operand| operand.replace_vars(&mut Var::widened));
        let mut output = self.function.run(&Call { half: Some(half), ..call.with_args(args) })?;
        if call.given("dtype").is_none() {
            output.replace_vars(&mut |y| match y.dtype() {
                DType::F32 if floating.iter().any(|x| x.shares_elements(y)) => {
                    y.relabelled(half).passing_to(y)
                }
                DType::F32 => y.cast(half),
                _ => y.clone(),
            });
        }
        Ok(output)
    }
}

/// Makes the initial state of a module and its submodules.
pub(crate) struct Initializer {
    dtype: DType,
    random: Option<ChaCha8Rng>,
}

impl Initializer {
    /// With no seed, what would be drawn is zero: for state that is about to be replaced.
    pub fn new(dtype: DType, seed: Option<u64>) -> Self {
        Self { dtype, random: seed.map(ChaCha8Rng::seed_from_u64) }
    }

    /// Builds a module that was given as an argument.
    pub(super) fn given_module(&mut self, operand: &Operand) -> Answer<Module> {
        let given: ModuleArg = operand.to_value()?.to()?;
        build_module(&given.name, Operands::from_args(&given.args, &mut Var::from_tensor)?, self)
    }
}

/// How a parameter or buffer starts.
#[derive(Clone, Copy)]
pub(super) enum Initial {
    Constant(f64),
    /// Between plus and minus this.
    Uniform(f64),
    /// With this standard deviation.
    Normal(f64),
}

impl Initial {
    /// PyTorch's usual choice for a layer in which each output sums this many inputs.
    pub fn for_fan_in(fan_in: usize) -> Self {
        Self::Uniform(if fan_in == 0 { 0.0 } else { (fan_in as f64).sqrt().recip() })
    }
}

/// A module under construction. The constructor's arguments that are left in it become its options.
pub(super) struct Builder<'a> {
    pub options: Operands,
    pub module: Module,
    pub initializer: &'a mut Initializer,
}

impl Deref for Builder<'_> {
    type Target = Operands;

    fn deref(&self) -> &Operands {
        &self.options
    }
}

impl Builder<'_> {
    /// Takes out a switch whose name the state may need, such as `bias`.
    pub fn take_flag(&mut self, name: &str, default: bool) -> Answer<bool> {
        let flag = self.get_or(name, default);
        self.options.0.shift_remove(name);
        flag
    }

    pub fn set(&mut self, name: &str, value: impl Into<crate::value::Value>) {
        self.options = std::mem::take(&mut self.options).with_value(name, value);
    }

    pub fn make(&mut self, shape: &[usize], initial: Initial) -> Answer<Var> {
        let Initializer { dtype, random } = self.initializer;
        let mut next = || match (initial, &mut *random) {
            (Initial::Constant(value), _) => value,
            (Initial::Uniform(bound), Some(random)) => bound * (2.0 * random.random::<f64>() - 1.0),
            (Initial::Normal(deviation), Some(random)) => deviation * random.sample::<f64, _>(StandardNormal),
            (_, None) => 0.0,
        };
        let size = count(shape)?;
        if dtype.is_complex() && !matches!(initial, Initial::Constant(_)) {
            let values = (0..size).map(|_| num_complex::Complex64::new(next(), next())).collect();
            return Ok(Var::from_complexes(*dtype, shape, values));
        }
        Ok(Var::from_reals(*dtype, shape, (0..size).map(|_| next()).collect()))
    }

    pub fn hold(&mut self, name: &str, var: Var, is_parameter: bool) {
        self.module.state.insert(name.to_owned(), Held { var, is_parameter });
    }

    pub fn parameter(&mut self, name: &str, shape: &[usize], initial: Initial) -> Answer<()> {
        let var = self.make(shape, initial)?;
        self.hold(name, var, true);
        Ok(())
    }

    /// Turns a tensor option, if it is given, into a buffer of the same name.
    pub fn buffer_from_option(&mut self, name: &str) -> Answer<()> {
        if let Some(var) = self.optional_tensor(name)? {
            self.hold(name, var, false);
        }
        Ok(())
    }

    /// A submodule that the constructor makes itself.
    pub fn make_child(&mut self, class: &str, options: Operands) -> Answer<Module> {
        build_module(class, options, self.initializer)
    }

    pub fn child(&mut self, name: &str, class: &str, options: Operands) -> Answer<()> {
        let child = self.make_child(class, options)?;
        self.adopt(name, child);
        Ok(())
    }

    pub fn adopt(&mut self, name: &str, child: Module) {
        self.module.children.insert(name.to_owned(), child);
    }

    /// Turns an option that is a module, if it is given, into a submodule of the same name.
    pub fn adopt_option(&mut self, name: &str) -> Answer<()> {
        if let Some(child) = self.take_module(name)? {
            self.adopt(name, child);
        }
        Ok(())
    }

    /// Takes out an argument that is a module, if it is given.
    pub fn take_module(&mut self, name: &str) -> Answer<Option<Module>> {
        let given = self.given(name).cloned();
        self.options.0.shift_remove(name);
        given.map(|operand| self.initializer.given_module(&operand)).transpose()
    }
}
