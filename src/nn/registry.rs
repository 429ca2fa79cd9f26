//! Functions and modules by name.

use std::sync::LazyLock;

use super::call::Call;
use super::module::Builder;
use super::{Initializer, Module, Operand, Operands, Var, layers};
use crate::value::{Answer, Fault, Map};

type OfTensor = fn(&Call) -> Answer<Var>;
type OfAnything = fn(&Call) -> Answer<Operand>;
type Constructor = fn(&mut Builder) -> Answer<()>;

#[derive(Clone, Copy)]
pub(super) enum Function {
    /// Returns one tensor.
    Tensor(OfTensor),
    General(OfAnything),
}

impl Function {
    pub fn run(self, call: &Call) -> Answer<Operand> {
        match self {
            Self::Tensor(function) => function(call).map(Operand::Tensor),
            Self::General(function) => function(call),
        }
    }
}

/// How to make a module.
pub(super) struct Class {
    forward: Function,
    constructor: Constructor,
    inputs: &'static [&'static str],
}

impl Class {
    /// Sets what checks the options and makes the state.
    pub fn built_by(&mut self, constructor: Constructor) -> &mut Self {
        self.constructor = constructor;
        self
    }

    /// Names the leading parameters of `forward`, if they are not just `input`.
    pub fn taking(&mut self, inputs: &'static [&'static str]) -> &mut Self {
        self.inputs = inputs;
        self
    }
}

#[derive(Default)]
pub(super) struct Registry {
    functions: Map<Function>,
    classes: Map<Class>,
}

impl Registry {
    pub fn function(&mut self, name: &str, function: OfTensor) {
        self.functions.insert(name.to_owned(), Function::Tensor(function));
    }

    pub fn general_function(&mut self, name: &str, function: OfAnything) {
        self.functions.insert(name.to_owned(), Function::General(function));
    }

    pub fn module(&mut self, class: &str, forward: OfTensor) -> &mut Class {
        self.class(class, Function::Tensor(forward))
    }

    pub fn general_module(&mut self, class: &str, forward: OfAnything) -> &mut Class {
        self.class(class, Function::General(forward))
    }

    /// A function, and the module that passes its options and state to it.
    pub fn layer(&mut self, class: &str, name: &str, function: OfTensor) -> &mut Class {
        self.function(name, function);
        self.module(class, function)
    }

    pub fn general_layer(&mut self, class: &str, name: &str, function: OfAnything) -> &mut Class {
        self.general_function(name, function);
        self.general_module(class, function)
    }

    fn class(&mut self, name: &str, forward: Function) -> &mut Class {
        let class = Class { forward, constructor: |_| Ok(()), inputs: &["input"] };
        self.classes.entry(name.to_owned()).insert_entry(class).into_mut()
    }
}

static REGISTRY: LazyLock<Registry> = LazyLock::new(layers::registry);

pub(crate) fn module_names() -> impl Iterator<Item = &'static String> {
    REGISTRY.classes.keys()
}

pub(crate) fn function_names() -> impl Iterator<Item = &'static String> {
    REGISTRY.functions.keys()
}

fn missing(name: &str) -> Fault {
    Fault::unsupported(format_args!("`{name}` is not implemented"))
}

pub(crate) fn build_module(
    name: &str,
    mut options: Operands,
    initializer: &mut Initializer,
) -> Answer<Module> {
    let class = REGISTRY.classes.get(name).ok_or_else(|| missing(name))?;
    // The type of state is the case's, and `dtype` means something else to a function.
    options.0.shift_remove("dtype");
    let module = Module { inputs: class.inputs, ..Module::of(class.forward) };
    let mut builder = Builder { options, module, initializer };
    (class.constructor)(&mut builder)?;
    Ok(Module { options: Some(builder.options), ..builder.module })
}

/// A function or tensor operation, as a module with no options and no state.
pub(crate) fn build_function(name: &str) -> Answer<Module> {
    REGISTRY.functions.get(name).copied().map(Module::of).ok_or_else(|| missing(name))
}
