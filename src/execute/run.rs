//! Sends a trial to a side as one list of operations, and collects the replies.

use std::time::Instant;

use super::results::{Results, Stage, StepResults, sum_of_gradients};
use super::taps::Listener;
use crate::plan::{Keyed, Part, Step, Trial, first_names};
use crate::side::{CallId, Called, Gradients, Host, InstanceId, Observer, Operation, Reply, Side, fitted};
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
    /// Whether the side itself gives a step the results that it takes.
    pub keeps_outputs: bool,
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
            latest: None,
        };
        if let Err(fault) = self.perform(side, &operations, &mut collector) {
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

    /// Sends all the operations at once, or else as many as do not depend on an output that is still to come.
    fn perform(
        &self,
        side: &mut dyn Side,
        mut rest: &[Operation],
        collector: &mut Collector<'_>,
    ) -> Answer<()> {
        let waits = |operation: &Operation| match operation {
            Operation::Call(call) => {
                !self.keeps_outputs && call.args.values.values().any(Value::names_result)
            }
            Operation::Backward(_) => self.trial.focus.select.is_some(),
            _ => false,
        };
        let mut instance = self.reused;
        while let [first, later @ ..] = rest {
            let mut count = 1 + later.iter().take_while(|operation| !waits(operation)).count();
            match (first, collector.latest.clone().filter(|_| waits(first))) {
                (Operation::Backward(upstream), Some((call, output))) => {
                    let step = &self.trial.steps[collector.finished.results.steps.len()];
                    let upstream = self
                        .trial
                        .focus
                        .upstream_for(step, &output, upstream)?
                        .and_then(|it| fitted(&it, &output));
                    let gradients =
                        upstream.map(|upstream| side.backward(call, &upstream, collector)).transpose()?;
                    collector.reply(Reply::Gradients(gradients.flatten()));
                    count = 1;
                }
                (Operation::Call(call), Some((_, output))) => {
                    let mut call = call.clone();
                    for value in call.args.values.values_mut() {
                        *value = value.with_results(&output)?;
                    }
                    side.perform(instance, &[&[Operation::Call(call)], &rest[1..count]].concat(), collector)?;
                }
                _ => side.perform(instance, &rest[..count], collector)?,
            }
            (instance, rest) = (collector.finished.kept, &rest[count..]);
            if collector.finished.results.fault.is_some() {
                break;
            }
        }
        Ok(())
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
    /// The last call, with its whole output.
    latest: Option<(CallId, Value)>,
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
            let (focus, steps) = (&self.trial.focus, &mut self.finished.results.steps);
            let mut step = StepResults { taps: self.listener.take(), ..step };
            if let Some(mask) = focus.mask_of(&self.trial.steps[steps.len()]) {
                step.clear_masked(&focus.selected_mask(&mask), &mask);
            }
            steps.push(step);
        }
    }

    fn add(&mut self, reply: Reply) -> Answer<()> {
        let (results, given) = (&mut self.finished.results, self.trial.build.state.as_ref());
        match (reply, self.trial.steps.get(results.steps.len()), &mut self.step) {
            (Reply::Called(Called { id, output, changed, unread_args, unread_state }), Some(step), None) => {
                (results.unread_args, results.unread_state) = (unread_args, unread_state);
                let changed =
                    by_label(step, changed)?.into_iter().map(|(label, _, now)| (label, now)).collect();
                self.latest = Some((id, output.clone()));
                let output = self.trial.focus.selected(step, &output)?;
                self.step = Some(StepResults { output, changed, ..StepResults::default() });
            }
            (Reply::State(state), _, None) => self.finished.built_state = state,
            (Reply::State(state), _, Some(found)) => found.state = state,
            (Reply::Gradients(gradients), Some(step), Some(found)) => {
                let state = given.or(found.state.as_ref());
                let frozen = gradients.iter().flat_map(|it| &it.frozen);
                found.frozen = frozen.map(|name| Part::ParameterGradient.at(name)).collect();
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
    // No gradient flows back through a result that the step takes, and it has no label.
    let is_result = |name: &String| {
        let argument = step.call.args.values.get(name.split('.').next().unwrap_or(name));
        !step.labels.contains_key(name) && argument.is_some_and(Value::names_result)
    };
    tensors.into_iter().filter(|(name, _)| !is_result(name)).map(labelled).collect()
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
