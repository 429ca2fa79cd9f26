//! What a side can ask of a program.

use std::collections::HashSet;

use super::array::Backend;
use super::encoding::encode_arguments;
use super::graph::Program;
use super::heap::Item;
use super::interpreter::Interpreter;
use super::shapes::Shapes;
use crate::value::{Answer, Args, DType, Fault, Map, Mode, ModuleArg, State, Tensor, Value};

impl Program {
    /// A method of `owner` with its arguments, ready to be called.
    pub(super) fn prepare(
        &mut self,
        owner: &Item,
        method: &str,
        arguments: &[Value],
    ) -> Answer<(Item, Vec<Item>)> {
        let missing = || Fault::broke(format_args!("the program has no `{method}`"));
        let function = self.heap.find(owner, method).ok_or_else(missing)?.clone();
        let arguments = arguments.iter().map(|argument| self.heap.import(argument));
        Ok((function, [owner.clone()].into_iter().chain(arguments).collect()))
    }

    /// Calls a method that runs no layer.
    pub(super) fn consult(&mut self, owner: &Item, method: &str, arguments: &[Value]) -> Answer<Item> {
        let (function, arguments) = self.prepare(owner, method, arguments)?;
        Interpreter::new(self, &mut Shapes(DType::F64)).call(&function, arguments, Vec::new())
    }

    fn ask_entry(&mut self, method: &str, arguments: &[Value]) -> Answer<Value> {
        let result = self.consult(&self.entry.clone(), method, arguments)?;
        self.heap.export(&result)
    }

    pub fn state(&mut self) -> Answer<State> {
        let (mut state, mut seen) = (State::new(), HashSet::new());
        for (name, facts) in &self.ask_entry("state", &[])?.to::<Map<Vec<Value>>>()? {
            let [Value::Tensor(tensor), Value::Bool(trained), Value::Str(first)] = &facts[..] else {
                return Err(Fault::broke("the program's state is misshapen"));
            };
            // A clone holds the same array as its original, but is not tied to it.
            let shared = !seen.insert(tensor.identity());
            let own =
                || if shared { tensor.relocated() } else { tensor.clone() }.with_requires_grad(*trained);
            state.insert(name.clone(), state.get(first).cloned().unwrap_or_else(own));
        }
        Ok(state)
    }

    /// Replaces the state under these names.
    pub fn set_state(&mut self, state: &State) -> Answer<()> {
        self.load(
            &state.iter().map(|(name, x)| (name.clone(), x.clone().with_requires_grad(false))).collect(),
        )
    }

    /// Replaces the state for one call. Gradients are tracked for what requires them.
    pub fn load(&mut self, state: &State) -> Answer<()> {
        self.ask_entry("load", &[state.clone().into()]).map(drop)
    }

    /// From now on, the submodule at `path` goes through [`Backend::delegate`].
    pub fn delegate(&mut self, path: &str) -> Answer<()> {
        self.ask_entry("delegate", &[path.into()]).map(drop)
    }

    /// The name of a submodule's class, and whether the script defines it.
    pub fn class_at(&mut self, path: &str) -> Answer<(String, bool)> {
        match self.ask_entry("class_at", &[path.into()])?.items() {
            Some([Value::Str(name), Value::Bool(is_scripts)]) => Ok((name.clone(), *is_scripts)),
            _ => Err(Fault::broke("the program's class is misshapen")),
        }
    }

    /// How a port of the script's class at `path` is built.
    pub fn module_at(&mut self, path: &str) -> Answer<ModuleArg> {
        self.ask_entry("module_at", &[path.into()])?.to()
    }

    /// The output, and the new values of the arguments that changed.
    pub fn call(&mut self, backend: &mut dyn Backend, call: &Invocation) -> Answer<(Value, Map<Tensor>)> {
        let (function, arguments) = self.prepare(&self.entry.clone(), "call", &call.operands())?;
        let result = Interpreter::new(self, backend).call(&function, arguments, Vec::new())?;
        let result = self.heap.export(&result)?;
        let Some([output, changed]) = result.items() else {
            return Err(Fault::broke("a call gave no result"));
        };
        Ok((output.clone(), changed.to()?))
    }
}

pub(crate) struct Invocation<'a> {
    pub path: &'a str,
    pub args: &'a Args,
    pub mode: Option<Mode>,
    pub trace: bool,
}

impl Invocation<'_> {
    pub(super) fn operands(&self) -> [Value; 4] {
        let training = self.mode.map(|mode| mode == Mode::Train);
        [self.path.into(), encode_arguments(self.args), training.into(), self.trace.into()]
    }
}
