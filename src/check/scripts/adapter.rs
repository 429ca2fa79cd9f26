//! A side that is asked for a case's module by name, and runs it as a graph.

use std::borrow::Cow;
use std::cell::Cell;
use std::rc::Rc;

use super::layers::Layers;
use super::programs::program;
use super::{Variant, needs_graph, require_no_port};
use crate::check::settle::Party;
use crate::script::{Invocation, PASSES};
use crate::side::{
    Build, Call, CallId, Called, Description, Gradients, Host, InstanceId, RustSide, Side, WithGraphs,
};
use crate::spec::Case;
use crate::value::{Answer, Args, Fault, State, Tensor, Value};

const KEPT_GRAPHS: usize = 3;

enum Runner<'a> {
    Itself(&'a mut dyn Side),
    /// With whether the side has run any part.
    Harness(WithGraphs<'a>, Rc<Cell<bool>>),
}

pub(crate) struct Adapter<'a> {
    runner: Runner<'a>,
    case: &'a Case,
    /// `None` asks the side by name.
    variant: Option<Variant>,
    /// The names of a call's arguments, which an optimised graph is made for.
    arguments: Args,
    offer: &'a Description,
    /// The graphs of the last builds, which are listed without their state. A case is built many times over.
    graphs: Vec<(Build, Value)>,
}

impl<'a> Adapter<'a> {
    /// Also gives what the side offers in this form.
    pub fn new(party: Party<'a>, case: &'a Case, variant: Variant) -> (Self, Cow<'a, Description>) {
        let variant = (variant != Variant::Eager || needs_graph(case, party.offer)).then_some(variant);
        Self::in_form(party, case, variant)
    }

    pub(super) fn in_form(
        Party { side, offer }: Party<'a>,
        case: &'a Case,
        variant: Option<Variant>,
    ) -> (Self, Cow<'a, Description>) {
        let runner = if variant.is_none() || offer.graphs {
            Runner::Itself(side)
        } else {
            let used = Rc::new(Cell::new(false));
            let layers = Layers { side, offer, glue: RustSide::default(), used: used.clone() };
            Runner::Harness(WithGraphs::new(layers), used)
        };
        let adapter = Self { runner, case, variant, arguments: Args::default(), offer, graphs: Vec::new() };
        let mut offer = Cow::Borrowed(offer);
        if variant.is_some() {
            offer.to_mut().changes_arguments = true;
        }
        (adapter, offer)
    }

    pub fn for_calls_with(self, arguments: &Args) -> Self {
        Self { arguments: arguments.clone(), ..self }
    }

    fn side(&mut self) -> &mut dyn Side {
        match &mut self.runner {
            Runner::Itself(side) => *side,
            Runner::Harness(side, _) => side,
        }
    }

    fn as_graph(&mut self, build: &Build, variant: Variant) -> Answer<Build> {
        let (graph, state) = match &build.graph {
            // A graph from a file holds its state, and the side must take it from there.
            Some(loaded) => (loaded.clone(), None),
            None => (self.graph(Build { state: None, ..build.clone() }, variant)?, build.state.clone()),
        };
        Ok(Build { graph: Some(graph), state, script: None, args: Args::default(), ..build.clone() })
    }

    fn graph(&mut self, build: Build, variant: Variant) -> Answer<Value> {
        if let Some((_, graph)) = self.graphs.iter().find(|(known, _)| *known == build) {
            return Ok(graph.clone());
        }
        if variant == Variant::Scripted {
            require_no_port(self.case, self.offer, variant)?;
        }
        let mut program = program(self.case, &build)?;
        if variant == Variant::Scripted {
            let call = Invocation { path: &self.case.call, args: &self.arguments, mode: None, trace: false };
            // A layer must not be replaced by a function that the harness would run instead of the side.
            let is_offered = |function: &str| self.offer.graphs || self.offer.functions.contains(function);
            program = program.optimised_for(&call, &PASSES, &is_offered)?;
        }
        let graph = program.encode();
        self.graphs.truncate(KEPT_GRAPHS - 1);
        self.graphs.insert(0, (build, graph.clone()));
        Ok(graph)
    }
}

impl Side for Adapter<'_> {
    fn describe(&mut self) -> Answer<Description> {
        self.side().describe()
    }

    fn build(&mut self, build: &Build) -> Answer<InstanceId> {
        let build = match self.variant {
            Some(variant) => Cow::Owned(self.as_graph(build, variant)?),
            None if build.graph.is_some() => Cow::Owned(Build { graph: None, ..build.clone() }),
            None => Cow::Borrowed(build),
        };
        self.side().build(&build)
    }

    fn call(&mut self, instance: InstanceId, call: &Call, host: &mut dyn Host) -> Answer<Called> {
        let called = self.side().call(instance, call, host)?;
        match &self.runner {
            Runner::Harness(_, used) if !used.get() => Err(Fault::unsupported(format_args!(
                "it offers neither `{}` nor anything that its graph calls",
                self.case.target.value
            ))),
            _ => Ok(called),
        }
    }

    fn backward(
        &mut self,
        call: CallId,
        upstream: &[Tensor],
        host: &mut dyn Host,
    ) -> Answer<Option<Gradients>> {
        self.side().backward(call, upstream, host)
    }

    fn state(&mut self, instance: InstanceId) -> Answer<Option<State>> {
        // The harness cannot follow the buffers of a side that keeps them to itself.
        let hidden = matches!(self.runner, Runner::Harness(..)) && !self.offer.state;
        if hidden { Ok(None) } else { self.side().state(instance) }
    }

    fn release(&mut self, instance: InstanceId) -> Answer<()> {
        self.side().release(instance)
    }
}
