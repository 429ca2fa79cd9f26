//! Runs graphs on any side, by asking it for one layer or function at a time.

mod executor;
mod tape;
#[cfg(all(test, feature = "cli"))]
mod tests;

use std::collections::HashMap;

pub(crate) use executor::Executor;
use tape::Tape;

use super::live_calls::LiveCalls;
use super::{Build, Call, CallId, Called, Description, Gradients, Host, InstanceId, Side};
use crate::script::{Invocation, Program};
use crate::value::{Answer, Fault, Map, State, Tensor, TensorId};

/// Graphs' instances and calls are numbered from here, far above the inner side's own.
const FIRST_ID: u64 = 1 << 48;

/// A side that also takes [`Build::graph`].
pub(crate) struct WithGraphs<'a> {
    inner: Box<dyn Side + 'a>,
    instances: HashMap<InstanceId, Instance>,
    calls: LiveCalls<Recorded>,
    next_id: u64,
}

struct Instance {
    program: Program,
    /// Without its graph and state.
    build: Build,
    /// The inner side's instances, which backward passes still need.
    layers: Vec<InstanceId>,
}

struct Recorded {
    tape: Tape,
    outputs: Vec<Tensor>,
    arguments: Map<Tensor>,
    parameters: Map<Tensor>,
}

impl<'a> WithGraphs<'a> {
    pub fn new(inner: impl Side + 'a) -> Self {
        Self {
            inner: Box::new(inner),
            instances: HashMap::new(),
            calls: LiveCalls::default(),
            next_id: FIRST_ID,
        }
    }

    fn fresh_id(&mut self) -> u64 {
        self.next_id += 1;
        self.next_id
    }
}

fn untracked(tensor: &Tensor) -> Tensor {
    tensor.clone().with_requires_grad(false)
}

/// Makes one leaf of the tape for each distinct tensor that wants a gradient.
struct Leaves {
    wanted: bool,
    /// Each original with its leaf. Holding the original keeps its identity from being reused.
    made: HashMap<TensorId, (Tensor, Tensor)>,
}

impl Leaves {
    fn of(&mut self, tensor: &Tensor) -> Tensor {
        if !self.wanted || !tensor.requires_grad() {
            return untracked(tensor);
        }
        let (_, leaf) =
            self.made.entry(tensor.identity()).or_insert_with(|| (tensor.clone(), tensor.relocated()));
        leaf.clone()
    }
}

impl Side for WithGraphs<'_> {
    fn describe(&mut self) -> Answer<Description> {
        Ok(Description { graphs: true, ..self.inner.describe()? })
    }

    fn build(&mut self, build: &Build) -> Answer<InstanceId> {
        let Some(graph) = &build.graph else { return self.inner.build(build) };
        let mut program = Program::decode(graph)?;
        if let Some(state) = &build.state {
            program.set_state(state)?;
        }
        build.delegated.iter().try_for_each(|path| program.delegate(path))?;
        let build =
            Build { case_dtype: build.case_dtype, ..Build::new(build.kind, &build.name, build.dtype) };
        let id = InstanceId(self.fresh_id());
        self.instances.insert(id, Instance { program, build, layers: Vec::new() });
        Ok(id)
    }

    fn call(&mut self, id: InstanceId, call: &Call, host: &mut dyn Host) -> Answer<Called> {
        let Some(instance) = self.instances.get_mut(&id) else { return self.inner.call(id, call, host) };
        let mut leaves = Leaves { wanted: call.grad, made: HashMap::new() };
        let mut parameters = instance.program.state()?;
        parameters.values_mut().for_each(|tensor| *tensor = leaves.of(tensor));
        instance.program.load(&parameters)?;
        let args = call.args.map_tensors(&mut |tensor| Ok(leaves.of(tensor)))?;

        let mut executor = Executor::for_call(&mut *self.inner, host, &instance.build, call);
        let invocation = Invocation { path: &call.path, args: &args, mode: call.mode, trace: call.trace };
        let result = instance.program.call(&mut executor, &invocation);
        let tape = executor.into_tape();
        instance.layers.extend(tape.instances());
        let (output, mut changed) = result?;

        changed.values_mut().for_each(|tensor| *tensor = untracked(tensor));
        let outputs = output.floating_tensors().into_iter().cloned().collect();
        let arguments = args.tensors().into_iter().map(|(name, tensor)| (name, tensor.clone())).collect();
        let call_id = CallId(self.fresh_id());
        if call.grad {
            self.calls.insert(id, call_id, Recorded { tape, outputs, arguments, parameters });
        }
        Ok(Called {
            changed,
            ..Called::new(call_id, output.map_tensors(&mut |tensor| Ok(untracked(tensor)))?)
        })
    }

    fn backward(
        &mut self,
        id: CallId,
        upstream: &[Tensor],
        host: &mut dyn Host,
    ) -> Answer<Option<Gradients>> {
        let Some((_, call)) = self.calls.remove(id) else { return self.inner.backward(id, upstream, host) };
        if !upstream.iter().map(Tensor::shape).eq(call.outputs.iter().map(Tensor::shape)) {
            return Err(Fault::broke("the upstream gradients do not have the output's shapes"));
        }
        let Some(mut sums) = call.tape.backward(&call.outputs, upstream, &mut *self.inner, host)? else {
            return Ok(None);
        };
        // Each gradient is removed as it is read, so a tied tensor reports under its first name only.
        let mut take = |leaves: Map<Tensor>| {
            leaves.into_iter().filter_map(|(name, leaf)| Some((name, sums.take(&leaf)?))).collect()
        };
        Ok(Some(Gradients {
            arguments: take(call.arguments),
            parameters: take(call.parameters),
            frozen: Vec::new(),
        }))
    }

    fn state(&mut self, id: InstanceId) -> Answer<Option<State>> {
        match self.instances.get_mut(&id) {
            Some(instance) => instance.program.state().map(Some),
            None => self.inner.state(id),
        }
    }

    fn release(&mut self, id: InstanceId) -> Answer<()> {
        let Some(instance) = self.instances.remove(&id) else { return self.inner.release(id) };
        self.calls.release(id);
        instance.layers.into_iter().try_for_each(|layer| self.inner.release(layer))
    }
}
