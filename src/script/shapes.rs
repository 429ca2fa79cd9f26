//! Shape inference: the interpreter on placeholders, with the catalog's rules for layers.

use std::collections::HashMap;

use super::array::{Backend, DEPENDS_ON_DATA, Layer, Ran};
use super::entry::Invocation;
use super::graph::Program;
use crate::catalog::{self, Entry};
use crate::value::{Answer, Args, DType, Fault, FaultKind, Kind, State, Tensor, Value};

/// Holds the case's type.
pub(crate) struct Shapes(pub DType);

fn entry(kind: Kind, name: &str) -> Answer<&'static Entry> {
    catalog::find(kind, name).ok_or_else(|| Fault::unsupported("it is not in the catalog"))
}

impl Backend for Shapes {
    fn computes(&self) -> bool {
        false
    }

    fn function(&mut self, name: &str, args: Args) -> Answer<Ran> {
        let output = entry(Kind::Function, name)?.output(&Args::default(), &args, self.0)?;
        Ok(Ran { output, ..Ran::default() })
    }

    fn module(&mut self, layer: Layer, args: Args) -> Answer<Ran> {
        let output = entry(Kind::Module, &layer.name)?.output(&layer.options, &args, self.0)?;
        Ok(Ran { output, ..Ran::default() })
    }

    fn initial_state(&mut self, name: &str, options: Args) -> Answer<State> {
        entry(Kind::Module, name)?.state(&options, self.0)
    }
}

/// Whether inference stopped because it would have to know a tensor's elements.
pub(crate) fn depends_on_data(fault: &Fault) -> bool {
    fault.kind == FaultKind::Unsupported && fault.message.contains(DEPENDS_ON_DATA)
}

pub(super) fn placeholders(args: &Args) -> Answer<Args> {
    let mut made = HashMap::new();
    args.map_tensors(&mut |tensor| {
        let placeholder = Tensor::placeholder(tensor.dtype(), tensor.shape())?;
        Ok(made.entry(tensor.identity()).or_insert(placeholder).clone())
    })
}

impl Program {
    /// The output of a call, with placeholders for tensors. The program's state is of no use afterwards.
    pub fn infer(&mut self, call: &Invocation, dtype: DType) -> Answer<Value> {
        Ok(self.call(&mut Shapes(dtype), &Invocation { args: &placeholders(call.args)?, ..*call })?.0)
    }
}
