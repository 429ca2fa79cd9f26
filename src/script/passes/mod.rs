//! Passes that simplify the graph of one call, and keep its results.

mod constant_propagation;
mod dead_code;
mod eliminate_lists;
mod inline;
mod lift_parameters;
mod loop_unrolling;
mod peephole;
mod rewriter;

use std::rc::Rc;

use rewriter::Rewriter;

use super::entry::Invocation;
use super::graph::{Graph, Op, Program};
use super::heap::{Cell, Function, Item};
use crate::value::{Answer, Fault};

pub(crate) const PASSES: [&str; 7] = [
    "inline",
    "constant_propagation",
    "eliminate_lists",
    "loop_unrolling",
    "lift_parameters",
    "dead_code",
    "peephole",
];

/// In the order of [`PASSES`].
const RUNS: [fn(&mut Rewriter); 7] = [
    inline::run,
    constant_propagation::run,
    eliminate_lists::run,
    loop_unrolling::run,
    lift_parameters::run,
    dead_code::run,
    peephole::run,
];

/// Recursion could otherwise be inlined for ever.
const MAX_ROUNDS: usize = 200;

impl Program {
    /// The program with a graph for calls that have this one's path and argument names, after the passes
    /// have run until they change nothing.
    pub fn optimised(self, call: &Invocation, passes: &[&str]) -> Answer<Self> {
        self.optimised_for(call, passes, &|_| true)
    }

    /// The same for a side that has only some functions. A layer stays if the side lacks the function
    /// behind it.
    pub fn optimised_for(
        mut self,
        call: &Invocation,
        passes: &[&str],
        has_function: &dyn Fn(&str) -> bool,
    ) -> Answer<Self> {
        let mut rewriter = Rewriter::new(&mut self, call, has_function)?;
        for _ in 0..MAX_ROUNDS {
            let chosen = PASSES.iter().zip(RUNS).filter(|(name, _)| passes.contains(name));
            chosen.for_each(|(_, run)| run(&mut rewriter));
            if !std::mem::take(&mut rewriter.changed) {
                break;
            }
        }
        let (graph, defaults) = rewriter.finish()?;
        self.graphs.push(Rc::new(graph));
        let function = Function { graph: self.graphs.len() - 1, bound: Vec::new(), defaults };
        let function = self.heap.add(Cell::Function(function));
        let table = self.entry_attribute(".optimised")?;
        self.heap.evaluate(Op::SetItem, &[table, call.path.into(), function])?;
        Ok(self.pruned())
    }

    /// The graph that [`Self::optimised`] made for a path.
    pub(super) fn optimised_graph(&self, path: &str) -> Answer<Rc<Graph>> {
        let found = match self.heap.cell(&self.entry_attribute(".optimised")?) {
            Some(Cell::Dict(entries)) => entries.get(&Item::from(path).key()?),
            _ => None,
        };
        let function = found.and_then(|function| self.heap.function(function));
        Ok(self.graphs[function.ok_or_else(|| Fault::broke("the call was not optimised"))?.graph].clone())
    }

    fn entry_attribute(&self, name: &str) -> Answer<Item> {
        let found = self.heap.own(&self.entry, name).cloned();
        found.ok_or_else(|| Fault::broke(format_args!("the program has no `{name}`")))
    }
}
