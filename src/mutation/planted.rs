//! A side with a mutant's mistake around it.

use std::collections::HashMap;

use super::example::Example;
use super::mutant::{Change, Mutant};
use crate::side::{Build, Call, CallId, Called, Description, Gradients, Host, InstanceId, Side};
use crate::value::{Answer, FaultKind, State, Tensor, Value};

pub(super) struct Planted<'a> {
    inner: &'a mut dyn Side,
    changes: &'a [Change],
    /// What each instance was asked to be, and what stands for it inside, unless that was rejected.
    instances: Vec<(Build, Option<InstanceId>)>,
    calls: HashMap<CallId, Example>,
}

impl<'a> Planted<'a> {
    pub fn new(inner: &'a mut dyn Side, mutant: &'a Mutant) -> Self {
        Self { inner, changes: &mutant.changes, instances: Vec::new(), calls: HashMap::new() }
    }

    /// `None` in place of a rejection, if the mistake is to make none.
    fn unless_waived<T>(&self, answer: Answer<T>) -> Answer<Option<T>> {
        let accepts = self.changes.iter().any(|change| matches!(change, Change::Accepts));
        match answer {
            Err(fault) if accepts && fault.kind == FaultKind::Rejected => Ok(None),
            answer => answer.map(Some),
        }
    }

    fn build_inside(&mut self, asked: &Build) -> Answer<InstanceId> {
        let mut build = asked.clone();
        for change in self.changes {
            match change {
                Change::Options { constructor: true, change } => change(&mut build.args),
                Change::Build(change) => change(&mut build),
                _ => {}
            }
        }
        // With other options it may have other state. Like a lenient loader, it takes what fits.
        if let Some(given) = build.state.take_if(|_| build.args != asked.args) {
            let bare = self.inner.build(&build)?;
            let own = self.inner.state(bare);
            self.inner.release(bare)?;
            // An optimiser has none until it is given some.
            build.state =
                own?.map(|own| if own.is_empty() { given } else { overlaid(own, &given, |_| true) });
        }
        self.inner.build(&build)
    }
}

/// A state with the chosen tensors of another in place of its own, where they fit.
fn overlaid(mut state: State, other: &State, chosen: impl Fn(&Tensor) -> bool) -> State {
    for (name, tensor) in &mut state {
        if let Some(other) = other.get(name).filter(|other| other.shape() == tensor.shape() && chosen(other))
        {
            *tensor = other.clone();
        }
    }
    state
}

impl Side for Planted<'_> {
    fn describe(&mut self) -> Answer<Description> {
        self.inner.describe()
    }

    fn build(&mut self, build: &Build) -> Answer<InstanceId> {
        let inside = self.build_inside(build);
        self.instances.push((build.clone(), self.unless_waived(inside)?));
        Ok(InstanceId(self.instances.len() as u64 - 1))
    }

    fn call(&mut self, instance: InstanceId, asked: &Call, host: &mut dyn Host) -> Answer<Called> {
        let nothing = Called::new(CallId(u64::MAX), Value::None);
        let (build, Some(mut inside)) = self.instances[instance.0 as usize].clone() else {
            return Ok(nothing);
        };
        let mut call = asked.clone();
        for change in self.changes {
            match change {
                Change::Options { constructor: false, change } => change(&mut call.args),
                Change::Call(change) => change(&mut call),
                Change::Forgets => {
                    self.inner.release(inside)?;
                    inside = self.build_inside(&build)?;
                    self.instances[instance.0 as usize].1 = Some(inside);
                }
                _ => {}
            }
        }
        let answer = self.inner.call(inside, &call, host);
        let Some(mut called) = self.unless_waived(answer)? else { return Ok(nothing) };
        let example = Example { build, call: asked.clone(), upstream: Vec::new() };
        for change in self.changes {
            if let Change::Output(change) = change {
                change(&mut called, &example, self.inner);
            }
        }
        self.calls.insert(called.id, example);
        Ok(called)
    }

    fn backward(
        &mut self,
        call: CallId,
        upstream: &[Tensor],
        host: &mut dyn Host,
    ) -> Answer<Option<Gradients>> {
        let (Some(asked), Some(mut gradients)) =
            (self.calls.remove(&call), self.inner.backward(call, upstream, host)?)
        else {
            return Ok(None);
        };
        let example = Example { upstream: upstream.to_vec(), ..asked };
        for change in self.changes {
            if let Change::Gradients(change) = change {
                change(&mut gradients, &example, self.inner);
            }
        }
        Ok(Some(gradients))
    }

    fn state(&mut self, instance: InstanceId) -> Answer<Option<State>> {
        let (build, Some(inside)) = &self.instances[instance.0 as usize] else { return Ok(None) };
        let Some(mut state) = self.inner.state(*inside)? else { return Ok(None) };
        for change in self.changes {
            match (change, &build.state) {
                // A side that misreads its weights still holds the right ones.
                (Change::Build(_), Some(given)) => state = overlaid(state, given, Tensor::requires_grad),
                (Change::State(change), _) => change(&mut state, build),
                _ => {}
            }
        }
        Ok(Some(state))
    }

    fn release(&mut self, instance: InstanceId) -> Answer<()> {
        self.instances[instance.0 as usize].1.take().map_or(Ok(()), |inside| self.inner.release(inside))
    }
}
