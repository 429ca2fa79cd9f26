//! Runs modules on the harness's tensors: puts them on a tape, and reads results and gradients back.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::module::Held;
use super::{Context, Module, Operand, Operands, Outside, Tape, Var};
use crate::value::{Answer, Args, Fault, Map, State, Tensor, TensorId, Value};

/// Converts tensors so that one that comes twice becomes one variable. The tensors must outlive it.
#[derive(Default)]
struct Aliases(HashMap<TensorId, Var>);

impl Aliases {
    fn var(&mut self, tensor: &Tensor, make: &dyn Fn(Var) -> Var) -> Answer<Var> {
        if let Some(var) = self.0.get(&tensor.identity()) {
            return Ok(var.clone());
        }
        let var = make(Var::from_tensor(tensor)?);
        self.0.insert(tensor.identity(), var.clone());
        Ok(var)
    }
}

/// A module with state that lasts from call to call. Tied tensors share their elements.
pub(crate) struct Instance(pub Module);

impl Instance {
    /// Replaces the state, and returns the given names that the module does not have.
    pub fn load(&mut self, state: &State) -> Answer<Vec<String>> {
        for (name, tensor) in state.iter().filter(|_| self.0.makes_state_in_calls) {
            let held = Held { var: Var::from_tensor(tensor)?, is_parameter: tensor.requires_grad() };
            self.0.state.insert(name.clone(), held);
        }
        let (mut aliases, mut own) = (Aliases::default(), self.0.state_mut());
        for (name, held) in &mut own {
            let given =
                state.get(name).ok_or_else(|| Fault::broke(format_args!("the state lacks `{name}`")))?;
            let var = aliases.var(given, &|var| var)?;
            var.require_shape(name, held.var.shape())?;
            held.var = var;
        }
        let own: HashSet<_> = own.iter().map(|(name, _)| name).collect();
        Ok(state.keys().filter(|name| !own.contains(name)).cloned().collect())
    }

    pub fn state(&mut self) -> Answer<State> {
        let mut shown: HashMap<usize, Tensor> = HashMap::new();
        let mut state = State::new();
        for (name, held) in self.0.state_mut() {
            let tied = shown.get(&held.var.address()).cloned();
            let tensor = tied.map_or_else(|| held.var.to_tensor(), Ok)?;
            shown.insert(held.var.address(), tensor.clone());
            state.insert(name, tensor.with_requires_grad(held.is_parameter));
        }
        Ok(state)
    }

    /// Calls the submodule at `path`, which may end in a method's name.
    pub fn call(&mut self, path: &str, args: &Args, pass: &mut Pass, context: &Context) -> Answer<Operand> {
        for (name, held) in self.0.state_mut() {
            if held.is_parameter {
                held.var = pass.parameter(&name, &held.var);
            }
        }
        let (module, path) = self.0.callable(path)?;
        let mut operands = pass.arguments(args)?;
        // The harness knows no parameter names for a submodule, nor for a module that takes anything.
        let unnamed: Vec<_> = (0..).map_while(|i: usize| operands.0.shift_remove(&i.to_string())).collect();
        operands.0.splice(0..0, module.positional(unnamed.into_iter())?.0).for_each(drop);
        let output = module.forward(path, &operands, context)?;
        for (_, held) in self.0.state_mut() {
            held.var = context.current(&held.var).detach();
        }
        self.0.state.extend(context.left_state.take());
        Ok(output)
    }
}

/// One forward pass, kept for its backward pass.
pub(crate) struct Pass {
    pub tape: Rc<Tape>,
    differentiable: bool,
    arguments: Map<Var>,
    parameters: Map<Var>,
    outputs: Vec<Var>,
}

impl Pass {
    pub fn new(differentiable: bool) -> Self {
        Self {
            tape: Rc::default(),
            differentiable,
            arguments: Map::new(),
            parameters: Map::new(),
            outputs: Vec::new(),
        }
    }

    /// The variable to compute with, whose gradient goes by `name`.
    pub fn parameter(&mut self, name: &str, var: &Var) -> Var {
        let watched = if self.differentiable { self.tape.watch(var) } else { var.detach() };
        self.parameters.insert(name.to_owned(), watched.clone());
        watched
    }

    /// The call's arguments as variables. A tensor that comes twice has its gradient under its first name.
    pub fn arguments(&mut self, args: &Args) -> Answer<Operands> {
        let mut aliases = Aliases::default();
        let operands = Operands::from_args(args, &mut |tensor| {
            let watched = self.differentiable && tensor.requires_grad();
            aliases.var(tensor, &|var| if watched { self.tape.watch(&var) } else { var })
        })?;
        let vars = operands.0.values().flat_map(Operand::vars).cloned();
        self.arguments = args.tensors().into_iter().map(|(name, _)| name).zip(vars).collect();
        Ok(operands)
    }

    /// Ends the forward pass. Returns the output, and the arguments that were changed in place.
    pub fn finish(&mut self, output: &Operand, context: &Context) -> Answer<(Value, Map<Tensor>)> {
        self.outputs = output.vars().into_iter().filter(|var| var.dtype().is_floating()).cloned().collect();
        let changed =
            self.arguments.iter().filter_map(|(name, var)| Some((name.clone(), context.changed(var)?)));
        let changed = changed.map(|(name, var)| Ok((name, var.to_tensor()?))).collect::<Answer<_>>()?;
        Ok((output.to_value()?, changed))
    }

    /// The gradients of the arguments and of the parameters.
    pub fn backward(mut self, upstream: &[Tensor], outside: &mut dyn Outside) -> Answer<[Map<Tensor>; 2]> {
        if !upstream.iter().map(Tensor::shape).eq(self.outputs.iter().map(Var::shape)) {
            return Err(Fault::broke(
                "the upstream gradients do not have the shapes of the floating outputs",
            ));
        }
        let upstream = upstream.iter().map(Var::from_tensor).collect::<Answer<Vec<_>>>()?;
        let mut seen = HashSet::new();
        self.arguments.retain(|_, var| seen.insert(var.address()));
        let wanted: Vec<Var> = self.arguments.values().chain(self.parameters.values()).cloned().collect();
        let seeds = self.outputs.into_iter().zip(upstream).collect();
        let mut gradients = self.tape.backward(seeds, &wanted, outside)?.into_iter();
        let mut named = |vars: Map<Var>| {
            let found =
                vars.into_keys().zip(&mut gradients).filter_map(|(name, gradient)| Some((name, gradient?)));
            found.map(|(name, gradient)| Ok((name, gradient.to_tensor()?))).collect::<Answer<_>>()
        };
        Ok([named(self.arguments)?, named(self.parameters)?])
    }
}
