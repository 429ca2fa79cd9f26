//! A graph as text, in the script's own terms.

use std::collections::HashMap;
use std::fmt::Write;

use super::entry::Invocation;
use super::graph::{Graph, Node, Op, Operand, Program, Register};
use super::heap::{Cell, Item};
use super::interpreter::Interpreter;
use super::shapes::{Shapes, depends_on_data, placeholders};
use crate::value::{Answer, DType, Fault};

impl Program {
    /// The operations of an optimised call, in order.
    pub fn operations(&self, path: &str) -> Answer<Vec<String>> {
        let graph = self.optimised_graph(path)?;
        let listing = Listing::new(self, &graph);
        let shown = graph.nodes.iter().filter(|node| !listing.is_hidden(node) && node.op != Op::End);
        Ok(shown.map(|node| listing.spelling(node).0).collect())
    }

    /// The graph of an optimised call with inferred shapes, and why inference stopped if it did.
    pub fn listing(&mut self, call: &Invocation, dtype: DType) -> Answer<(String, Option<Fault>)> {
        let graph = self.optimised_graph(call.path)?;
        let operands = Invocation { args: &placeholders(call.args)?, ..*call }.operands();
        let (function, arguments) = self.prepare(&self.entry.clone(), "call", &operands)?;
        let backend = &mut Shapes(dtype);
        let mut interpreter = Interpreter::new(self, backend);
        interpreter.watched = Some((graph.clone(), Vec::new()));
        let stopped = interpreter.call(&function, arguments, Vec::new()).err();
        let values = interpreter.watched.take().unwrap_or_default().1;
        let unknown = if stopped.as_ref().is_some_and(depends_on_data) { ": depends on data" } else { "" };
        Ok((Listing { values, unknown, ..Listing::new(self, &graph) }.text(), stopped))
    }

    /// The script's own functions as they were compiled, which is without shapes.
    pub fn fresh_listing(&self) -> String {
        let own = self.graphs.iter().filter(|graph| graph.is_from_script());
        own.map(|graph| Listing::new(self, graph).text()).collect()
    }
}

struct Listing<'a> {
    program: &'a Program,
    graph: &'a Graph,
    /// Each `getattr` that only feeds a call, by its output.
    methods: HashMap<Register, &'a Node>,
    values: Vec<Item>,
    /// What marks a value that inference did not reach.
    unknown: &'static str,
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
        Self { program, graph, methods, values: Vec::new(), unknown: "" }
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

    /// `None` for what has no short description.
    fn describe(&self, item: &Item, depth: usize) -> Option<String> {
        let heap = &self.program.heap;
        let listed = |items: &[Item]| {
            let described = items.iter().take(8).map(|item| self.describe(item, depth.checked_sub(1)?));
            let more = if items.len() > 8 { ", ..." } else { "" };
            Some(described.collect::<Option<Vec<_>>>()?.join(", ") + more)
        };
        Some(match (item, heap.cell(item)) {
            (Item::None, _) => "None".to_owned(),
            (Item::Bool(flag), _) => if *flag { "True" } else { "False" }.to_owned(),
            (_, Some(Cell::Tuple(items))) => format!("({})", listed(items)?),
            (_, Some(Cell::List(items))) => format!("[{}]", listed(items)?),
            (_, Some(Cell::Object(_))) if !heap.is_class(item) => {
                match (heap.own(item, ".array"), heap.own(item, ".path")) {
                    (Some(Item::Array(tensor)), _) => tensor.to_string(),
                    (_, Some(Item::Str(path))) if path.is_empty() => "self".to_owned(),
                    (_, Some(Item::Str(path))) => format!("self.{path}"),
                    _ => return None,
                }
            }
            (_, Some(_)) => return None,
            (plain, None) => heap.export(plain).ok()?.to_string(),
        })
    }

    fn operand(&self, operand: &Operand) -> String {
        match operand {
            Operand::Register(register) => match self.graph.parameters.get(*register) {
                Some(name) => format!("%{}", name.trim_start_matches('.')),
                None => format!("%{register}"),
            },
            Operand::Constant(Item::Unbound) => "unbound".to_owned(),
            Operand::Constant(item) => {
                self.describe(item, 3).unwrap_or_else(|| match &*self.callee_name(item) {
                    "" => "globals".to_owned(),
                    name => name.to_owned(),
                })
            }
        }
    }

    fn typed(&self, register: Register) -> String {
        let name = self.operand(&Operand::Register(register));
        match self.values.get(register) {
            Some(Item::Unbound) => name + self.unknown,
            value => value
                .and_then(|value| self.describe(value, 3))
                .map_or(name.clone(), |shape| format!("{name}: {shape}")),
        }
    }

    fn statement(&self, node: &Node) -> String {
        let (name, operands) = self.spelling(node);
        let names = std::iter::repeat_n(None, operands.len().saturating_sub(node.keywords.len()))
            .chain(node.keywords.iter().map(Some));
        let named = |(operand, name): (&Operand, Option<_>)| {
            name.map_or(String::new(), |name| format!("{name}=")) + &self.operand(operand)
        };
        let operands = operands.iter().zip(names).map(named).collect::<Vec<_>>().join(", ");
        let (label, outputs) = node.outputs.split_at(usize::from(matches!(node.op, Op::Block | Op::Loop)));
        let outputs = outputs.iter().map(|output| self.typed(*output)).collect::<Vec<_>>().join(", ");
        let label = label.first().map_or(String::new(), |label| format!(" %{label}"));
        let assigned = if outputs.is_empty() { outputs } else { outputs + " = " };
        match node.op {
            Op::Block => format!("{assigned}block{label}"),
            Op::If | Op::Jump | Op::Return | Op::Fail => format!("{name} {operands}"),
            _ => format!("{assigned}{name}{label}({operands})"),
        }
    }

    fn text(&self) -> String {
        let inputs: Vec<_> = (0..self.graph.inputs()).map(|register| self.typed(register)).collect();
        let inputs =
            if inputs.len() > 4 { format!("\n    {}\n", inputs.join(",\n    ")) } else { inputs.join(", ") };
        let (mut text, mut depth) = (format!("graph {}({inputs})\n", self.graph.name), 1);
        for node in self.graph.nodes.iter().filter(|node| !self.is_hidden(node)) {
            if node.op != Op::End {
                let place = if node.line > 0 { format!("  # line {}", node.line) } else { String::new() };
                let _ = writeln!(text, "{}{}{place}", "  ".repeat(depth), self.statement(node));
            }
            depth = depth + usize::from(node.op.opens()) - usize::from(node.op == Op::End);
        }
        text
    }
}
