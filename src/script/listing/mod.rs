//! A graph in the script's own terms.

#[cfg(feature = "cli")]
mod text;

use std::collections::HashMap;

use super::graph::{Graph, Node, Op, Operand, Program, Register};
use super::heap::Item;
use crate::value::Answer;

impl Program {
    /// The operations of an optimised call, in order.
    pub fn operations(&self, path: &str) -> Answer<Vec<String>> {
        let graph = self.optimised_graph(path)?;
        let listing = Listing::new(self, &graph);
        let shown = graph.nodes.iter().filter(|node| !listing.is_hidden(node) && node.op != Op::End);
        Ok(shown.map(|node| listing.spelling(node).0).collect())
    }
}

struct Listing<'a> {
    program: &'a Program,
    /// Each `getattr` that only feeds a call, by its output.
    methods: HashMap<Register, &'a Node>,
}

impl<'a> Listing<'a> {
    fn new(program: &'a Program, graph: &'a Graph) -> Self {
        let reads = graph.nodes.iter().filter(|node| node.op == Op::GetAttr && node.inputs.len() == 2);
        let mut candidates: HashMap<_, _> = reads.map(|node| (node.outputs[0], node)).collect();
        let mut methods = HashMap::new();
        for node in &graph.nodes {
            for (place, register) in node.inputs.iter().map(Operand::register).enumerate() {
                let Some(register) = register else { continue };
                methods.remove(&register);
                let is_callee = place == 0 && matches!(node.op, Op::Call | Op::Apply);
                methods.extend(candidates.remove_entry(&register).filter(|_| is_callee));
            }
        }
        Self { program, methods }
    }

    fn is_hidden(&self, node: &Node) -> bool {
        node.op == Op::GetAttr && self.methods.contains_key(&node.outputs[0])
    }

    /// A node's name, and the operands to show after it.
    fn spelling(&self, node: &Node) -> (String, Vec<Operand>) {
        let method = node.inputs.first().and_then(|callee| self.methods.get(&callee.register()?));
        let rest = node.inputs.get(1..).unwrap_or_default();
        match (node.op, method, node.inputs.first().and_then(Operand::constant)) {
            (_, Some(read), _) => {
                let name = read.inputs[1].text().unwrap_or("call").trim_start_matches('.');
                (name.to_owned(), [&read.inputs[..1], rest].concat())
            }
            (Op::Call | Op::Apply, _, Some(callee)) => (self.callee_name(callee), rest.to_vec()),
            (Op::Div, ..) => ("div".to_owned(), node.inputs.clone()),
            (op, ..) => (op.name().to_owned(), node.inputs.clone()),
        }
    }

    fn callee_name(&self, callee: &Item) -> String {
        let heap = &self.program.heap;
        let function = heap.function(callee);
        let graph = function.and_then(|function| self.program.graphs.get(function.graph));
        let owner = function.map_or(Some(callee), |function| function.bound.last());
        let owner = owner.filter(|owner| !heap.is_class(owner));
        let catalog_name = owner.and_then(|owner| heap.find(owner, ".name")?.text().ok());
        match (catalog_name, graph) {
            (_, Some(graph)) if graph.is_from_script() => graph.name.clone(),
            (Some(name), _) => name.to_string(),
            (_, Some(graph)) => {
                graph.name.rsplit('.').next().unwrap_or_default().trim_matches('_').to_owned()
            }
            _ => heap.type_name(callee).to_owned(),
        }
    }
}
