//! A side that is asked for a case's module by name, and runs it as a graph.

use std::borrow::Cow;
use std::cell::Cell;
use std::rc::Rc;

use super::layers::Layers;
use super::{Variant, needs_graph, require_no_port};
use crate::plan::{Plan, Target};
use crate::script::{Invocation, PASSES};
use crate::side::{
    Build, Call, CallId, Called, Description, Gradients, Host, InstanceId, Observer, Operation, RustSide,
    Side, WithGraphs, perform_each,
};
use crate::value::{Answer, Args, Fault, State, Tensor, Value};

const KEPT_GRAPHS: usize = 3;

/// Who runs the graph, if there is one.
enum Interpreter<'a> {
    Side(&'a mut dyn Side),
    /// With whether the side has run any part.
    Harness(WithGraphs<'a>, Rc<Cell<bool>>),
}

pub(crate) struct Adapter<'a> {
    interpreter: Interpreter<'a>,
    target: &'a Target,
    /// `None` asks the side by name.
    variant: Option<Variant>,
    /// The names of a call's arguments, which an optimised graph is made for.
    arguments: Args,
    description: &'a Description,
    /// The graphs of the last builds, which are listed without their state. A case is built many times over.
    graphs: Vec<(Build, Value)>,
}

impl<'a> Adapter<'a> {
    /// Also gives what the side offers in this form.
    pub fn new(
        side: &'a mut dyn Side,
        description: &'a Description,
        plan: &'a Plan,
        variant: Variant,
    ) -> (Self, Cow<'a, Description>) {
        let variant =
            (variant != Variant::Eager || needs_graph(&plan.target, description)).then_some(variant);
        Self::in_form(side, description, &plan.target, variant)
    }

    pub(super) fn in_form(
        side: &'a mut dyn Side,
        description: &'a Description,
        target: &'a Target,
        variant: Option<Variant>,
    ) -> (Self, Cow<'a, Description>) {
        let interpreter = if variant.is_none() || description.graphs {
            Interpreter::Side(side)
        } else {
            let used = Rc::new(Cell::new(false));
            let layers = Layers { side, description, glue: RustSide::default(), used: used.clone() };
            Interpreter::Harness(WithGraphs::new(layers), used)
        };
        let adapter = Self {
            interpreter,
            target,
            variant,
            arguments: Args::default(),
            description,
            graphs: Vec::new(),
        };
        let mut description = Cow::Borrowed(description);
        if variant.is_some() {
            description.to_mut().changes_arguments = true;
        }
        (adapter, description)
    }

    pub fn for_calls_with(self, arguments: &Args) -> Self {
        Self { arguments: arguments.clone(), ..self }
    }

    fn side(&mut self) -> &mut dyn Side {
        match &mut self.interpreter {
            Interpreter::Side(side) => *side,
            Interpreter::Harness(side, _) => side,
        }
    }

    fn adapted(&mut self, build: &Build) -> Answer<Build> {
        match self.variant {
            Some(variant) => self.as_graph(build, variant),
            None => Ok(Build { graph: None, ..build.clone() }),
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
            require_no_port(self.target, self.description, variant)?;
        }
        let mut program = self.target.program(&build)?;
        if variant == Variant::Scripted {
            let call =
                Invocation { path: &self.target.call, args: &self.arguments, mode: None, trace: false };
            // A layer must not be replaced by a function that the harness would run instead of the side.
            let is_offered =
                |function: &str| self.description.graphs || self.description.functions.contains(function);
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
        let build = self.adapted(build)?;
        self.side().build(&build)
    }

    fn call(&mut self, instance: InstanceId, call: &Call, host: &mut dyn Host) -> Answer<Called> {
        let called = self.side().call(instance, call, host)?;
        match &self.interpreter {
            Interpreter::Harness(_, used) if !used.get() => Err(Fault::unsupported(format_args!(
                "it offers neither `{}` nor anything that its graph calls",
                self.target.name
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
        let hidden = matches!(self.interpreter, Interpreter::Harness(..)) && !self.description.state;
        if hidden { Ok(None) } else { self.side().state(instance) }
    }

    fn release(&mut self, instance: InstanceId) -> Answer<()> {
        self.side().release(instance)
    }

    /// The side gets the whole list, unless the harness must run a graph in between.
    fn perform(
        &mut self,
        instance: Option<InstanceId>,
        operations: &[Operation],
        observer: &mut dyn Observer,
    ) -> Answer<()> {
        let adapt = |operation: &Operation| match operation {
            Operation::Build(build) => self.adapted(build).map(Operation::Build),
            other => Ok(other.clone()),
        };
        match (operations.iter().map(adapt).collect::<Answer<Vec<_>>>(), &mut self.interpreter) {
            (Ok(adapted), Interpreter::Side(side)) => side.perform(instance, &adapted, observer),
            // A graph that cannot be made fails again here, at the operation that needs it.
            _ => perform_each(self, instance, operations, observer),
        }
    }
}
