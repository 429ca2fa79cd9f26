//! The graph that the passes work on, and the one walk over it that they share.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use crate::script::entry::Invocation;
use crate::script::graph::{Graph, Node, Op, Operand, Program, Register};
use crate::script::heap::Item;
use crate::script::interpreter::Keywords;
use crate::value::Answer;

/// Inlining and unrolling stop here; what is left of calls and loops still runs.
const MAX_NODES: usize = 30_000;

pub(super) struct Rewriter<'a> {
    pub program: &'a mut Program,
    pub graph: Graph,
    /// The register of each of the graph's parameters.
    pub inputs: Vec<Register>,
    pub defaults: Keywords,
    /// The name of each state tensor, by its cell.
    pub state: HashMap<usize, Rc<str>>,
    /// Attributes that some graph may set during a call. All others are constants.
    pub volatile: HashSet<Rc<str>>,
    /// Whether a layer may be replaced by a call of this function.
    pub has_function: &'a dyn Fn(&str) -> bool,
    pub changed: bool,
    room: usize,
    replacements: HashMap<Register, Operand>,
    definitions: HashMap<Register, usize>,
}

impl<'a> Rewriter<'a> {
    /// Starts from a graph that only makes the call.
    pub fn new(
        program: &'a mut Program,
        call: &Invocation,
        has_function: &'a dyn Fn(&str) -> bool,
    ) -> Answer<Self> {
        let entry = program.entry.clone();
        let target = program.consult(&entry, ".find", &[call.path.into()])?;
        let tensors = program.consult(&entry, ".tensors", &[])?;
        let heap = &program.heap;
        let state = heap.sequence(&tensors).unwrap_or_default().iter().rev().filter_map(|pair| {
            if let [Item::Str(name), Item::Cell(cell)] = heap.sequence(pair)? {
                Some((*cell, name.clone()))
            } else {
                None
            }
        });

        let parameters: Vec<Rc<str>> = call.args.iter().map(|(name, _)| name.into()).collect();
        let (count, positional) = (parameters.len(), call.args.positional().count());
        let operands = [target.into()].into_iter().chain((0..count).map(Operand::Register)).collect();
        let nodes = vec![
            Node {
                keywords: parameters[positional..].to_vec(),
                ..Node::new(Op::Call, vec![count], operands, 0)
            },
            Node::new(Op::Return, Vec::new(), vec![Operand::Register(count)], 0),
        ];
        let name = if call.path.is_empty() { "call" } else { call.path }.to_owned();
        Ok(Self {
            graph: Graph { name, parameters, positional, registers: count + 1, nodes, ..Graph::default() },
            inputs: (0..count).collect(),
            defaults: Vec::new(),
            state: state.collect(),
            volatile: volatile_attributes(program),
            has_function,
            changed: false,
            room: 0,
            replacements: HashMap::new(),
            definitions: HashMap::new(),
            program,
        })
    }

    /// Hands each node to `step`, which puts what should stand in its place.
    pub fn rewrite(&mut self, step: &mut dyn FnMut(&mut Self, Node)) {
        let nodes = std::mem::take(&mut self.graph.nodes);
        self.room = MAX_NODES.saturating_sub(nodes.len());
        self.replacements.clear();
        self.definitions.clear();
        for mut node in nodes {
            self.changed |= substitute(&mut node, &self.replacements);
            step(self, node);
        }
    }

    pub fn put(&mut self, node: Node) {
        self.definitions.extend(node.outputs.iter().map(|output| (*output, self.graph.nodes.len())));
        self.graph.nodes.push(node);
    }

    /// Puts a new node with one output.
    pub fn emit(&mut self, op: Op, inputs: Vec<Operand>, line: usize) -> Operand {
        let output = self.graph.fresh_register();
        self.put(Node::new(op, vec![output], inputs, line));
        Operand::Register(output)
    }

    /// From here on, `value` stands for the register.
    pub fn forward(&mut self, register: Register, value: Operand) {
        self.replacements.insert(register, value);
    }

    /// Drops a node whose outputs are known.
    pub fn resolve(&mut self, node: &Node, values: impl IntoIterator<Item = Operand>) {
        self.replacements.extend(node.outputs.iter().copied().zip(values));
        self.changed = true;
    }

    /// The node, already put, that made a value.
    pub fn definition(&self, operand: &Operand) -> Option<&Node> {
        Some(&self.graph.nodes[*self.definitions.get(&operand.register()?)?])
    }

    /// Whether the graph may grow by this many nodes; if so, it is about to.
    pub fn reserve(&mut self, nodes: usize) -> bool {
        let left = self.room.checked_sub(nodes).inspect(|left| self.room = *left);
        self.changed |= left.is_some();
        left.is_some()
    }

    /// The nodes with new registers for their outputs, and `renamed` applied to their inputs.
    pub fn copy(&mut self, nodes: &[Node], mut renamed: HashMap<Register, Operand>) -> Vec<Node> {
        let mut nodes = nodes.to_vec();
        for node in &mut nodes {
            for input in &mut node.inputs {
                if let Operand::Register(register) = input {
                    *input = renamed.get(register).cloned().unwrap_or(input.clone());
                }
            }
            for output in &mut node.outputs {
                let fresh = self.graph.fresh_register();
                renamed.insert(std::mem::replace(output, fresh), Operand::Register(fresh));
            }
        }
        nodes
    }

    /// How often each register is read.
    pub fn uses(&self) -> HashMap<Register, usize> {
        let mut uses = HashMap::new();
        let read = self.graph.nodes.iter().flat_map(|node| &node.inputs).filter_map(Operand::register);
        read.for_each(|register| *uses.entry(register).or_default() += 1);
        uses
    }

    /// The graph with its registers numbered in order, and the defaults of its parameters.
    pub fn finish(mut self) -> Answer<(Graph, Keywords)> {
        let nodes = std::mem::take(&mut self.graph.nodes);
        let read = nodes.iter().flat_map(|node| &node.inputs).filter_map(Operand::register);
        let mut renamed: HashMap<_, _> = read.map(|register| (register, Item::Unbound.into())).collect();
        renamed.extend(self.inputs.iter().copied().zip((0..).map(Operand::Register)));
        self.graph.registers = self.inputs.len();
        self.graph.nodes = self.copy(&nodes, renamed);
        self.graph.link()?;
        Ok((self.graph, self.defaults))
    }
}

fn substitute(node: &mut Node, replacements: &HashMap<Register, Operand>) -> bool {
    let mut changed = false;
    for input in &mut node.inputs {
        if let Some(value) = input.register().and_then(|register| replacements.get(&register)) {
            (*input, changed) = (value.clone(), true);
        }
    }
    changed
}

/// An `__init__` that sets its own object's attributes changes nothing that exists already, and the
/// library refuses a script's computed names once the module is built.
fn volatile_attributes(program: &Program) -> HashSet<Rc<str>> {
    let in_graph = |graph: &Rc<Graph>| {
        let own = graph.parameters.iter().position(|name| matches!(&**name, "self" | ".self"));
        let own = own.filter(|_| graph.name.ends_with(".__init__"));
        let stores = graph.nodes.iter().filter(|node| node.op == Op::SetAttr);
        let stores = stores.filter(|node| own.is_none() || node.inputs[0].register() != own);
        stores.filter_map(|node| Some(node.inputs.get(1)?.text()?.into())).collect::<Vec<_>>()
    };
    program.graphs.iter().flat_map(in_graph).collect()
}
