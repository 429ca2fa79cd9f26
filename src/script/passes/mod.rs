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

#[derive(Clone, Copy)]
pub(crate) struct Pass {
    pub name: &'static str,
    run: fn(&mut Rewriter),
}

pub(crate) const PASSES: [Pass; 7] = [
    Pass { name: "inline", run: inline::run },
    Pass { name: "constant_propagation", run: constant_propagation::run },
    Pass { name: "eliminate_lists", run: eliminate_lists::run },
    Pass { name: "loop_unrolling", run: loop_unrolling::run },
    Pass { name: "lift_parameters", run: lift_parameters::run },
    Pass { name: "dead_code", run: dead_code::run },
    Pass { name: "peephole", run: peephole::run },
];

/// Recursion could otherwise be inlined for ever.
const MAX_ROUNDS: usize = 200;

impl Program {
    /// The program with a graph for calls that have this one's path and argument names, after the passes
    /// have run until they change nothing.
    pub fn optimised(mut self, call: &Invocation, passes: &[Pass]) -> Answer<Self> {
        let mut rewriter = Rewriter::new(&mut self, call)?;
        for _ in 0..MAX_ROUNDS {
            passes.iter().for_each(|pass| (pass.run)(&mut rewriter));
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
            Some(Cell::Dict(entries)) => entries.iter().find(|(key, _)| key.is(&path.into())),
            _ => None,
        };
        let function = found.and_then(|(_, function)| self.heap.function(function));
        Ok(self.graphs[function.ok_or_else(|| Fault::broke("the call was not optimised"))?.graph].clone())
    }

    fn entry_attribute(&self, name: &str) -> Answer<Item> {
        let found = self.heap.own(&self.entry, name).cloned();
        found.ok_or_else(|| Fault::broke(format_args!("the program has no `{name}`")))
    }
}
