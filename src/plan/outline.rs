//! What shapes alone show of a case, before any tensor is computed.

use super::draw::{Drawer, Purpose};
use super::memory::Footprint;
use super::{Plan, Trial};
use crate::spec::Problem;
use crate::value::{Answer, FaultKind, State, Value};

pub(crate) struct Outline {
    /// The first step's output, as placeholders, if a rule gives it.
    pub output: Option<Answer<Value>>,
    /// How the graph differs from `expect.nodes`.
    pub missing_nodes: Answer<Option<String>>,
    pub footprint: Footprint,
}

impl Plan {
    /// Fails on what is wrong with the case's values whatever the sides do.
    pub fn outline(&self) -> Result<Outline, Problem> {
        let case = &self.case;
        let mut trial = self
            .draw_or_refuse(None, &mut |_| Ok(Value::List(Vec::new())))
            .map_err(|fault| self.problem(fault))??;
        let given = self.given_state(None)?;

        let mut drawer = Drawer::new(case, self.dtype, None);
        let expect = &case.expect;
        let written = expect.output.iter().chain(expect.grads.values()).chain(expect.state.values());
        let upstream = case.grad_output.iter().flat_map(|given| &given.value);
        let written = written.map(|recipe| &recipe.value).chain(upstream);
        let written =
            written.map(|recipe| drawer.value(recipe, "", Purpose::Expected)).collect::<Result<_, _>>()?;

        let is_drawn = !self.calls_functions();
        let output = is_drawn.then(|| self.inferred_outputs(&trial).pop()).flatten().flatten();
        let missing_nodes = if is_drawn { self.missing_nodes(&trial) } else { Ok(None) };
        let is_miniature = case.model.as_ref().is_some_and(|model| model.miniature);
        trial.build.state =
            given.or_else(|| self.target.inferred_state(&trial.build)).or(is_miniature.then(State::new));
        let known_output = output.as_ref().and_then(|output| output.as_ref().ok());
        let footprint = Footprint::of(self, &trial, known_output).with_written(&Value::List(written));
        Ok(Outline { output, missing_nodes, footprint })
    }

    /// A problem with the case as a whole.
    pub fn problem(&self, message: impl std::fmt::Display) -> Problem {
        Problem::at(&self.case.source, self.case.line, message)
    }

    /// For each step, what the catalog's shape rule or the graph says that the reference returns.
    pub fn inferred_outputs(&self, trial: &Trial) -> Vec<Option<Answer<Value>>> {
        let outputs = match self.target.called(trial) {
            _ if self.case.select.is_some() => return vec![None; trial.steps.len()],
            _ if self.target.has_own_graph() => self.target.outputs_of_graph(trial),
            Some((entry, constructor)) => trial
                .steps
                .iter()
                .map(|step| entry.output(&constructor, &step.call.args, trial.build.dtype))
                .collect(),
            None => return vec![None; trial.steps.len()],
        };
        let is_unknown =
            |output: &Answer<Value>| output.as_ref().is_err_and(|fault| fault.kind == FaultKind::Unsupported);
        // No rule knows a result that a step takes, nor what comes of it.
        let known = trial
            .steps
            .iter()
            .take_while(|it| !it.takes_result() && it.call.path == self.target.call)
            .count();
        let each = outputs.into_iter().enumerate();
        each.map(|(i, output)| Some(output).filter(|output| i < known && !is_unknown(output))).collect()
    }

    /// Says which of `expect.nodes` the optimised graph lacks, if any.
    pub fn missing_nodes(&self, trial: &Trial) -> Answer<Option<String>> {
        let Some(wanted) = self.case.expect.nodes.as_ref().map(|nodes| &nodes.value) else { return Ok(None) };
        let found =
            self.target.operations(trial).map_err(|fault| fault.about("`expect.nodes` needs a graph"))?;
        let mut rest = found.iter();
        // `add` also stands for `add_`.
        let missing = wanted
            .iter()
            .position(|name| !rest.any(|other| name == other || name == other.trim_end_matches('_')));
        Ok(missing.map(|place| {
            let after = wanted[..place].last().map_or(String::new(), |before| format!(" after `{before}`"));
            let shown = found[..found.len().min(60)].join(", ") + if found.len() > 60 { ", ..." } else { "" };
            format!("the optimised graph has no `{}`{after}; it holds {shown}", wanted[place])
        }))
    }
}
