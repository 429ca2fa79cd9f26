//! Sends a trial to a side as one list of operations, and collects the replies.

use std::time::Instant;

use super::results::{Results, Stage, StepResults, sum_of_gradients};
use super::taps::Listener;
use crate::plan::{Keyed, Part, Step, Trial, first_names};
use crate::side::{Called, Gradients, Host, InstanceId, Observer, Operation, Reply, Side};
use crate::value::{Answer, Fault, Map, State, Tensor, Value, did_you_mean};

/// What becomes of the instance after a run.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Afterwards {
    Keep,
    Release,
}

pub(super) struct Run<'a> {
    /// It must be laid out already. With no steps, the run only reads the state that the module is built with.
    pub trial: &'a Trial,
    /// An instance to build anew, instead of making another.
    pub reused: Option<InstanceId>,
    /// The side goes on from each tap with the replacement of that name, if there is one.
    pub replacements: Option<&'a Map<Value>>,
    pub afterwards: Afterwards,
}

/// The end of a run.
pub(super) struct Finished {
    pub results: Results,
    /// Of a trial with no steps.
    pub built_state: Option<State>,
    /// The instance, if it was to be kept and nothing went wrong.
    pub kept: Option<InstanceId>,
}

impl Run<'_> {
    pub fn on(self, side: &mut dyn Side) -> Finished {
        let operations = self.operations();
        let mut collector = Collector {
            trial: self.trial,
            pending: &operations,
            listener: Listener::new(self.replacements),
            clock: Instant::now(),
            finished: Finished { results: Results::default(), built_state: None, kept: None },
            step: None,
        };
        if let Err(fault) = side.perform(self.reused, &operations, &mut collector) {
            collector.fail(fault);
        }
        let mut finished = collector.finished;
        if let Some(instance) = finished.kept.take_if(|_| finished.results.fault.is_some())
            && let Err(fault) = side.release(instance)
        {
            finished.results.fail(Stage::Release, fault);
        }
        finished
    }

    fn operations(&self) -> Vec<Operation> {
        let (trial, reads_state) = (self.trial, self.trial.reads_state());
        let mut operations = vec![Operation::Build(trial.build.clone())];
        operations.extend(trial.steps.is_empty().then_some(Operation::State));
        for step in &trial.steps {
            operations.push(Operation::Call(step.call.clone()));
            operations.extend(reads_state.then_some(Operation::State));
            operations.extend(step.upstream.clone().map(Operation::Backward));
        }
        operations.extend((self.afterwards == Afterwards::Release).then_some(Operation::Release));
        operations
    }
}

struct Collector<'a> {
    trial: &'a Trial,
    /// The operations that have had no reply yet.
    pending: &'a [Operation],
    listener: Listener<'a>,
    /// When the last reply came.
    clock: Instant,
    finished: Finished,
    /// The step whose forward pass is done, and whose state or gradients may still come.
    step: Option<StepResults>,
}

impl Host for Collector<'_> {
    fn tap(&mut self, name: &str, value: &Value) -> Answer<Option<Value>> {
        self.listener.tap(name, value)
    }
}

impl Observer for Collector<'_> {
    fn reply(&mut self, reply: Reply) {
        let stage = self.stage();
        self.pending = self.pending.get(1..).unwrap_or_default();
        match reply {
            Reply::Built(instance) => self.finished.kept = Some(instance),
            Reply::Released => self.finished.kept = None,
            _ if self.finished.results.fault.is_some() => {}
            reply => {
                if matches!(stage, Stage::Forward | Stage::Backward) {
                    self.finished.results.seconds += self.clock.elapsed().as_secs_f64();
                }
                if let Err(fault) = self.add(reply) {
                    self.finished.results.fail(stage, fault);
                }
            }
        }
        if !matches!(self.stage(), Stage::State | Stage::Backward) {
            self.end_step();
        }
        self.clock = Instant::now();
    }
}

impl Collector<'_> {
    fn stage(&self) -> Stage {
        match self.pending.first() {
            Some(Operation::Build(_)) => Stage::Build,
            Some(Operation::Call(_)) => Stage::Forward,
            Some(Operation::State) => Stage::State,
            Some(Operation::Backward(_)) => Stage::Backward,
            Some(Operation::Release) | None => Stage::Release,
        }
    }

    /// Notes the fault of the operation that is next.
    fn fail(&mut self, fault: Fault) {
        let stage = self.stage();
        if stage == Stage::Release {
            self.finished.kept = None;
        }
        self.end_step();
        self.finished.results.fail(stage, fault);
    }

    fn end_step(&mut self) {
        if let Some(step) = self.step.take() {
            self.finished.results.steps.push(StepResults { taps: self.listener.take(), ..step });
        }
    }

    fn add(&mut self, reply: Reply) -> Answer<()> {
        let (results, given) = (&mut self.finished.results, self.trial.build.state.as_ref());
        match (reply, self.trial.steps.get(results.steps.len()), &mut self.step) {
            (Reply::Called(Called { output, changed, unread_args, unread_state, .. }), Some(step), None) => {
                (results.unread_args, results.unread_state) = (unread_args, unread_state);
                let changed =
                    by_label(step, changed)?.into_iter().map(|(label, _, now)| (label, now)).collect();
                self.step = Some(StepResults { output, changed, ..StepResults::default() });
            }
            (Reply::State(state), _, None) => self.finished.built_state = state,
            (Reply::State(state), _, Some(found)) => found.state = state,
            (Reply::Gradients(gradients), Some(step), Some(found)) => {
                let state = given.or(found.state.as_ref());
                found.grads = gradients.map(|gradients| by_key(gradients, step, state)).transpose()?;
            }
            _ => return Err(Fault::broke("it gave a reply to something that it was not asked")),
        }
        Ok(())
    }
}

/// For tensors under the names that sides give to arguments: the first label of each argument, whether its
/// gradient is wanted, and the tensor.
fn by_label(step: &Step, tensors: Map<Tensor>) -> Answer<Vec<(String, bool, Tensor)>> {
    if tensors.is_empty() {
        return Ok(Vec::new());
    }
    let arguments = step.arguments();
    let firsts = first_names(&arguments);
    let labelled = |(name, tensor): (String, Tensor)| {
        let Some((label, argument)) = step.labels.get(&name).and_then(|it| arguments.get_key_value(it))
        else {
            let known: Vec<&str> = step.labels.keys().map(String::as_str).collect();
            let hint = did_you_mean(&name, known.iter().copied());
            return Err(Fault::broke(format_args!(
                "it named `{name}`, but the tensor arguments are {known:?}{hint}"
            )));
        };
        Ok((firsts[label.as_str()].to_owned(), argument.requires_grad(), tensor))
    };
    tensors.into_iter().map(labelled).collect()
}

/// One gradient for each tensor, under its first name.
fn by_key(gradients: Gradients, step: &Step, state: Option<&State>) -> Answer<Keyed<Tensor>> {
    let arguments = by_label(step, gradients.arguments)?.into_iter().filter(|(_, is_wanted, _)| *is_wanted);
    let arguments = arguments.map(|(label, _, gradient)| (Part::ArgumentGradient.at(label), gradient));
    let firsts = state.map(first_names).unwrap_or_default();
    let parameters = gradients.parameters.into_iter().map(|(name, gradient)| {
        (Part::ParameterGradient.at(*firsts.get(name.as_str()).unwrap_or(&name.as_str())), gradient)
    });
    let mut sums = Keyed::new();
    for (key, gradient) in arguments.chain(parameters) {
        let sum = sum_of_gradients(&key.path, sums.get(&key), gradient)?;
        sums.insert(key, sum);
    }
    Ok(sums)
}
