//! A graph as `nnparity graph` prints it.

use std::fmt::Write;

use super::Listing;
use crate::script::entry::Invocation;
use crate::script::files::LINES_PER_FILE;
use crate::script::graph::{Graph, Node, Op, Operand, Program, Register};
use crate::script::heap::{Cell, Item};
use crate::script::interpreter::Interpreter;
use crate::script::shapes::{Shapes, depends_on_data, placeholders};
use crate::value::{Answer, DType, Fault};

impl Program {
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
        Ok((Text { values, unknown, ..Text::new(self, &graph) }.text(), stopped))
    }

    /// The script's own functions as they were compiled, which is without shapes.
    pub fn fresh_listing(&self) -> String {
        let own = self.graphs.iter().filter(|graph| graph.is_from_script());
        own.map(|graph| Text::new(self, graph).text()).collect()
    }
}

struct Text<'a> {
    listing: Listing<'a>,
    graph: &'a Graph,
    values: Vec<Item>,
    /// What marks a value that inference did not reach.
    unknown: &'static str,
}

impl<'a> Text<'a> {
    fn new(program: &'a Program, graph: &'a Graph) -> Self {
        Self { listing: Listing::new(program, graph), graph, values: Vec::new(), unknown: "" }
    }

    /// `None` for what has no short description.
    fn describe(&self, item: &Item, depth: usize) -> Option<String> {
        let heap = &self.listing.program.heap;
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
                self.describe(item, 3).unwrap_or_else(|| match &*self.listing.callee_name(item) {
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
        let (name, operands) = self.listing.spelling(node);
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
        for node in self.graph.nodes.iter().filter(|node| !self.listing.is_hidden(node)) {
            if node.op != Op::End {
                let place = match node.line {
                    0 => String::new(),
                    line @ ..LINES_PER_FILE => format!("  # line {line}"),
                    line => format!("  # {}", self.listing.program.place(line)),
                };
                let _ = writeln!(text, "{}{}{place}", "  ".repeat(depth), self.statement(node));
            }
            depth = depth + usize::from(node.op.opens()) - usize::from(node.op == Op::End);
        }
        text
    }
}
