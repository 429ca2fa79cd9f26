//! Taps around the submodules of a built-in Rust module, such as the layers of a `Sequential`.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use super::Host;
use crate::nn::{Context, Interceptor, Module, Operand, Operands, Outside, Tape, Var};
use crate::value::{Answer, Tensor, Value};

pub(super) struct Tracer<'a> {
    host: RefCell<&'a mut dyn Host>,
    tape: Rc<Tape>,
    calls: RefCell<HashMap<String, usize>>,
}

impl<'a> Tracer<'a> {
    pub fn new(host: &'a mut dyn Host, tape: Rc<Tape>) -> Self {
        Self { host: host.into(), tape, calls: RefCell::default() }
    }

    /// The operand to go on with, whose gradient will be tapped too.
    fn tap(&self, name: String, operand: &Operand) -> Answer<Operand> {
        let value = operand.to_value()?;
        let mut result = match self.host.borrow_mut().tap(&name, &value)? {
            Some(replacement) => Operand::from_value(&replacement, &mut Var::from_tensor)?,
            None => operand.clone(),
        };
        let [inputs, outputs] =
            [operand, &result].map(|operand| operand.vars().into_iter().cloned().collect::<Vec<_>>());
        if inputs.iter().any(Var::requires_grad) {
            let rule =
                move |gradients, outside: &mut dyn Outside| tap_gradient(&name, &value, gradients, outside);
            let mut watched = self.tape.custom(&inputs, &outputs, Box::new(rule)).into_iter();
            result.replace_vars(&mut |var| watched.next().unwrap_or_else(|| var.clone()));
        }
        Ok(result)
    }
}

fn tap_gradient(
    name: &str,
    like: &Value,
    gradients: Vec<Option<Var>>,
    outside: &mut dyn Outside,
) -> Answer<Vec<Option<Var>>> {
    let mut each = gradients.iter();
    let shown = like.map_tensors(&mut |tensor| match each.next() {
        Some(Some(gradient)) => gradient.to_tensor(),
        _ => Ok(Tensor::placeholder(tensor.dtype(), tensor.shape())?.duplicate()),
    })?;
    match outside.tap(&format!("{name}:grad"), &shown)? {
        Some(other) => {
            other.tensors("").into_iter().map(|(_, tensor)| Var::from_tensor(tensor).map(Some)).collect()
        }
        None => Ok(gradients),
    }
}

impl Interceptor for Tracer<'_> {
    fn call(&self, module: &Module, path: &str, args: &Operands, context: &Context) -> Answer<Operand> {
        let name = match *self
            .calls
            .borrow_mut()
            .entry(path.to_owned())
            .and_modify(|count| *count += 1)
            .or_default()
        {
            0 => path.to_owned(),
            earlier => format!("{path}#{earlier}"),
        };
        let mut args = args.clone();
        if let Some((_, first)) = args.0.first_mut() {
            *first = self.tap(format!("{name}:in"), first)?;
        }
        self.tap(name, &module.forward(path, &args, context)?)
    }
}
