//! Two sides as one: the backend runs a submodule, and the subject the rest.
//!
//! Each holds the whole module and all its state, unless the backend has a port of the submodule. So a
//! weight that is tied across the boundary just gets a gradient from both.

use std::collections::HashMap;

use super::compile_spec;
use crate::execute::sum_of_gradients;
use crate::plan::Plan;
use crate::script::Program;
use crate::side::{Build, Call, CallId, Called, Description, Gradients, Host, InstanceId, NoHost, Side};
use crate::spec::Lower;
use crate::value::{Answer, Args, Fault, Kind, Map, Mode, State, Tensor, Value, join_path};
use crate::variants::Adapter;

/// The backend.
pub(super) struct Part<'a> {
    pub side: Adapter<'a>,
    pub lower: &'a Lower,
    /// Whether it builds the submodule alone, by the name of its class.
    pub is_port: bool,
    /// Whether the submodule is a layer with `inplace`, whose output the subject itself writes back.
    pub may_work_in_place: bool,
}

impl Part<'_> {
    /// A path as the submodule knows it, if it is inside.
    fn inside<'p>(&self, path: &'p str) -> Option<&'p str> {
        let rest = path.strip_prefix(&self.lower.at)?;
        if rest.is_empty() { Some(rest) } else { rest.strip_prefix('.') }
    }

    /// The backend's state or gradients, under their names in the whole module.
    fn named_in_whole(&self, tensors: Map<Tensor>) -> Map<Tensor> {
        let prefix = if self.is_port { self.lower.at.as_str() } else { "" };
        tensors.into_iter().map(|(name, tensor)| (join_path(prefix, name), tensor)).collect()
    }

    fn blamed(&self, fault: Fault) -> Fault {
        fault.about(format_args!("`{}` on `{}`", self.lower.at, self.lower.to))
    }
}

pub(super) struct Split<'a> {
    rest: Adapter<'a>,
    part: Part<'a>,
    plan: &'a Plan,
    /// By the id of the rest's instance.
    instances: HashMap<InstanceId, Instance>,
}

struct Instance {
    part: InstanceId,
    /// The last that was asked for, perhaps in a call that did not reach the submodule.
    mode: Option<Mode>,
    calls: usize,
    crossings: u64,
}

impl<'a> Split<'a> {
    pub fn new(rest: Adapter<'a>, part: Part<'a>, plan: &'a Plan) -> Self {
        Self { rest, part, plan, instances: HashMap::new() }
    }

    fn build_part(&mut self, build: &Build, rest: InstanceId) -> Answer<InstanceId> {
        // Each side would draw other initial values.
        let state = if build.state.is_some() { build.state.clone() } else { self.rest.state(rest)? };
        let mut own = Build { state, ..build.clone() };
        if self.part.is_port {
            let mut whole =
                build.graph.as_ref().map_or_else(|| self.plan.target.program(build), Program::decode)?;
            let module = whole.module_at(&self.part.lower.at)?;
            let inside =
                |(name, tensor): (String, Tensor)| Some((self.part.inside(&name)?.to_owned(), tensor));
            let state = own.state.map(|state| state.into_iter().filter_map(inside).collect());
            own = Build {
                kind: Kind::Module,
                name: module.name,
                args: module.args,
                state,
                script: None,
                ..own
            };
        }
        self.part.side.build(&own).map_err(|fault| self.part.blamed(fault))
    }
}

fn unknown_instance() -> Fault {
    Fault::broke("there is no such instance")
}

impl Side for Split<'_> {
    fn describe(&mut self) -> Answer<Description> {
        self.rest.describe()
    }

    fn build(&mut self, build: &Build) -> Answer<InstanceId> {
        let delegated = vec![self.part.lower.at.clone()];
        let rest = self.rest.build(&Build { delegated, compile_spec: Map::new(), ..build.clone() })?;
        let part = self.build_part(build, rest).inspect_err(|_| drop(self.rest.release(rest)))?;
        self.instances.insert(rest, Instance { part, mode: None, calls: 0, crossings: 0 });
        Ok(rest)
    }

    fn call(&mut self, id: InstanceId, call: &Call, host: &mut dyn Host) -> Answer<Called> {
        let instance = self.instances.get_mut(&id).ok_or_else(unknown_instance)?;
        instance.mode = call.mode.or(instance.mode);
        instance.calls += 1;
        let mut boundary = Boundary::new(&mut self.part, host, Some((instance, call)));
        let called = self.rest.call(id, call, &mut boundary);
        let called = boundary.fault.map_or(called, Err)?;
        if instance.calls == self.plan.steps && instance.crossings == 0 {
            return Err(Fault::broke(format_args!(
                "nothing called `{}`, so lowering it checks nothing",
                self.part.lower.at
            )));
        }
        Ok(called)
    }

    fn backward(
        &mut self,
        call: CallId,
        upstream: &[Tensor],
        host: &mut dyn Host,
    ) -> Answer<Option<Gradients>> {
        let mut boundary = Boundary::new(&mut self.part, host, None);
        let found = self.rest.backward(call, upstream, &mut boundary);
        let (Some(mut found), Some(crossed)) = (boundary.fault.map_or(found, Err)?, boundary.gradients)
        else {
            return Ok(None);
        };
        for (name, gradient) in crossed {
            let sum = sum_of_gradients(&name, found.parameters.get(&name), gradient)?;
            found.parameters.insert(name, sum);
        }
        Ok(Some(found))
    }

    fn state(&mut self, id: InstanceId) -> Answer<Option<State>> {
        let part = self.instances.get(&id).ok_or_else(unknown_instance)?.part;
        let theirs = self.part.side.state(part).map_err(|fault| self.part.blamed(fault))?;
        let (Some(ours), Some(theirs)) = (self.rest.state(id)?, theirs) else { return Ok(None) };
        let mut theirs = self.part.named_in_whole(theirs);
        theirs.retain(|name, _| self.part.inside(name).is_some());

        let mut state = State::new();
        for (name, tensor) in ours.iter().filter(|(name, _)| self.part.inside(name).is_none()) {
            // A submodule may have a second path, outside.
            let tied = theirs.iter().find(|(other, _)| ours.get(*other).is_some_and(|it| it.is_same(tensor)));
            state.insert(name.clone(), tied.map_or(tensor, |(_, newer)| newer).clone());
        }
        state.extend(theirs);
        state.sort_by_cached_key(|name, _| ours.get_index_of(name));
        Ok(Some(state))
    }

    fn release(&mut self, id: InstanceId) -> Answer<()> {
        let part = self.instances.remove(&id).ok_or_else(unknown_instance)?.part;
        let released = self.part.side.release(part).map_err(|fault| self.part.blamed(fault));
        self.rest.release(id).and(released)
    }
}

/// The subject's host during one pass.
struct Boundary<'b, 'a> {
    part: &'b mut Part<'a>,
    outer: &'b mut dyn Host,
    /// In a forward pass.
    running: Option<(&'b mut Instance, &'b Call)>,
    /// Of the backend's parameters, from each of its calls; `None` if it has no backward pass.
    gradients: Option<Vec<(String, Tensor)>>,
    /// Kept here, as the subject might reword it or go on without.
    fault: Option<Fault>,
}

impl<'b, 'a> Boundary<'b, 'a> {
    fn new(
        part: &'b mut Part<'a>,
        outer: &'b mut dyn Host,
        running: Option<(&'b mut Instance, &'b Call)>,
    ) -> Self {
        Self { part, outer, running, gradients: Some(Vec::new()), fault: None }
    }

    fn keep(&mut self, fault: Fault) -> Fault {
        Fault::broke(self.fault.insert(fault))
    }

    fn cross(&mut self, path: &str, args: &Args) -> Answer<(CallId, Value)> {
        let (Some((instance, outer)), Some(inside)) = (&mut self.running, self.part.inside(path)) else {
            return NoHost.delegate(path, args);
        };
        compile_spec::allow(self.part.lower, inside)?;
        instance.crossings += 1;
        let call = Call {
            precision: None,
            path: if self.part.is_port { inside } else { path }.to_owned(),
            args: args.clone(),
            mode: instance.mode,
            grad: outer.grad,
            trace: false,
            keeps_output: false,
            plain: false,
            seed: outer.seed ^ (instance.crossings << 1),
        };
        let called = self
            .part
            .side
            .call(instance.part, &call, &mut NoHost)
            .map_err(|fault| self.part.blamed(fault))?;
        let is_written_back = self.part.may_work_in_place && inside.is_empty();
        if !called.changed.is_empty() && !is_written_back {
            let why = "it changed an argument in place, and that cannot cross back";
            return Err(self.part.blamed(Fault::unsupported(why)));
        }
        Ok((called.id, called.output))
    }
}

impl Host for Boundary<'_, '_> {
    fn tap(&mut self, name: &str, value: &Value) -> Answer<Option<Value>> {
        self.outer.tap(name, value)
    }

    fn delegate(&mut self, path: &str, args: &Args) -> Answer<(CallId, Value)> {
        self.cross(path, args).map_err(|fault| self.keep(fault))
    }

    fn delegate_backward(&mut self, call: CallId, upstream: &[Tensor]) -> Answer<Map<Tensor>> {
        let found = self.part.side.backward(call, upstream, &mut NoHost);
        let Some(found) = found.map_err(|fault| self.keep(self.part.blamed(fault)))? else {
            self.gradients = None;
            return Ok(Map::new());
        };
        if let Some(gradients) = &mut self.gradients {
            gradients.extend(self.part.named_in_whole(found.parameters));
        }
        Ok(found.arguments)
    }
}
