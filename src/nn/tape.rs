//! Reverse-mode differentiation. An operation notes how its result's gradient reaches each input,
//! and one pass over the notes, last first, adds the gradients up.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use super::Var;
use crate::value::{Answer, DType, Value};

/// What the backward rule of a custom operation can ask of whoever started the pass.
pub(crate) trait Outside {
    /// Shows a value; another may come back to replace it.
    fn tap(&mut self, name: &str, value: &Value) -> Answer<Option<Value>>;
}

/// From the gradient of each output to that of each input. `None` is zero.
type CustomRule = dyn FnOnce(Vec<Option<Var>>, &mut dyn Outside) -> Answer<Vec<Option<Var>>>;
type Rule = dyn FnOnce(&Var) -> Answer<Var>;

enum Step {
    Edge { output: usize, input: usize, rule: Box<Rule> },
    Custom { outputs: Vec<Option<usize>>, inputs: Vec<Option<usize>>, rule: Box<CustomRule> },
}

/// The record of one forward pass.
#[derive(Default)]
pub(crate) struct Tape {
    /// The type and shape of each slot's gradient.
    slots: RefCell<Vec<(DType, Vec<usize>)>>,
    steps: RefCell<Vec<Step>>,
    /// Set by the backward pass, so that its own arithmetic is not recorded.
    closed: Cell<bool>,
}

/// A variable's place on a tape. The link is weak because the tape's rules hold variables.
#[derive(Clone)]
pub(super) struct Slot {
    tape: Weak<Tape>,
    index: usize,
}

impl Tape {
    /// The same values as a new variable whose gradient is wanted, if it is of a floating type.
    pub fn watch(self: &Rc<Self>, var: &Var) -> Var {
        let mut watched = var.detach();
        if var.dtype().is_floating() {
            let mut slots = self.slots.borrow_mut();
            watched.slot = Some(Slot { tape: Rc::downgrade(self), index: slots.len() });
            slots.push((var.dtype(), var.shape.clone()));
        }
        watched
    }

    fn index(self: &Rc<Self>, var: &Var) -> Option<usize> {
        var.slot.as_ref().filter(|slot| slot.tape.as_ptr() == Rc::as_ptr(self)).map(|slot| slot.index)
    }

    /// Records an operation with any number of inputs and outputs, and returns the outputs to go on
    /// with. The rule runs if a gradient reaches any of them.
    pub fn custom(self: &Rc<Self>, inputs: &[Var], outputs: &[Var], rule: Box<CustomRule>) -> Vec<Var> {
        let watched: Vec<Var> = outputs.iter().map(|output| self.watch(output)).collect();
        let indices = |vars: &[Var]| vars.iter().map(|var| self.index(var)).collect();
        let step = Step::Custom { outputs: indices(&watched), inputs: indices(inputs), rule };
        self.steps.borrow_mut().push(step);
        watched
    }

    /// The gradient of each wanted variable, given pairs of an output and its gradient. Uses the tape up.
    pub fn backward(
        self: &Rc<Self>,
        upstream: Vec<(Var, Var)>,
        wanted: &[Var],
        outside: &mut dyn Outside,
    ) -> Answer<Vec<Option<Var>>> {
        self.closed.set(true);
        let slots = self.slots.take();
        let mut gradients: Vec<Option<Var>> = vec![None; slots.len()];
        // Summing to the input's shape here undoes broadcasting for every rule.
        let accumulate = |gradients: &mut [Option<Var>], index: usize, gradient: Var| -> Answer<()> {
            let (dtype, shape) = &slots[index];
            let gradient = gradient.sum_to(shape)?.cast(*dtype);
            gradients[index] = Some(match &gradients[index] {
                Some(earlier) => earlier.add(&gradient)?,
                None => gradient,
            });
            Ok(())
        };
        let known = |var: &Var| self.index(var).filter(|&index| index < slots.len());
        for (output, gradient) in upstream {
            if let Some(index) = known(&output) {
                accumulate(&mut gradients, index, gradient)?;
            }
        }
        for step in self.steps.take().into_iter().rev() {
            match step {
                Step::Edge { output, input, rule } => {
                    if let Some(gradient) = gradients[output].as_ref().map(rule) {
                        accumulate(&mut gradients, input, gradient?)?;
                    }
                }
                Step::Custom { outputs, inputs, rule } => {
                    let incoming: Vec<_> = outputs.iter().map(|&index| gradients[index?].clone()).collect();
                    if incoming.iter().any(Option::is_some) {
                        for pair in inputs.into_iter().zip(rule(incoming, outside)?) {
                            if let (Some(index), Some(gradient)) = pair {
                                accumulate(&mut gradients, index, gradient)?;
                            }
                        }
                    }
                }
            }
        }
        Ok(wanted.iter().map(|var| gradients[known(var)?].clone()).collect())
    }
}

impl Var {
    fn tape(&self) -> Option<(Rc<Tape>, usize)> {
        let slot = self.slot.as_ref()?;
        slot.tape.upgrade().filter(|tape| !tape.closed.get()).map(|tape| (tape, slot.index))
    }

    /// Whether a gradient flows through this variable.
    pub fn requires_grad(&self) -> bool {
        self.tape().is_some()
    }

    /// Notes that this new result depends on `input`; the rule turns its gradient into the input's.
    pub(super) fn backward(self, input: &Var, rule: impl FnOnce(&Var) -> Answer<Var> + 'static) -> Self {
        self.record(input, Box::new(rule))
    }

    /// Notes that this new result's gradient is also that of `input`.
    pub(super) fn passing_to(self, input: &Var) -> Self {
        self.backward(input, |g| Ok(g.clone()))
    }

    fn record(self, input: &Var, rule: Box<Rule>) -> Self {
        let Some((tape, input)) = input.tape() else { return self };
        let result = if self.slot.is_some() { self } else { tape.watch(&self) };
        if let Some(output) = tape.index(&result) {
            tape.steps.borrow_mut().push(Step::Edge { output, input, rule });
        }
        result
    }
}
