//! Everything in a script that is outside the subset, whether a case reaches it or not.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use indexmap::IndexSet;

use super::files::LINES_PER_FILE;
use super::graph::{Node, Op, Operand, Program, Register};
use super::heap::{Cell, Item};
use super::interpreter::Interpreter;
use super::shapes::Shapes;
use crate::value::{DType, FaultKind};

struct Search {
    program: Program,
    /// All of the script's, then those of other files that it leads to.
    graphs: IndexSet<usize>,
    visited: HashSet<usize>,
    /// Every name that anything has, or that a script could give to something.
    names: HashSet<Rc<str>>,
    gaps: BTreeSet<(usize, String)>,
}

impl Program {
    /// Each gap as `file:line: cause`, in order. The top level must have run.
    pub(super) fn gaps(self) -> Vec<String> {
        let in_script = |line: usize| (1..LINES_PER_FILE).contains(&line);
        let own = (0..self.graphs.len())
            .filter(|&at| self.graphs[at].nodes.iter().any(|node| in_script(node.line)));
        let gaps = self.skipped.iter().filter(|(line, _)| in_script(*line)).cloned().collect();
        let mut search = Search {
            graphs: own.collect(),
            visited: HashSet::new(),
            names: self.names(),
            gaps,
            program: self,
        };
        let mut next = 0;
        while let Some(&graph) = search.graphs.get_index(next) {
            search.scan(graph);
            next += 1;
        }
        search.gaps.iter().map(|(line, cause)| format!("{}: {cause}", search.program.place(*line))).collect()
    }

    fn names(&self) -> HashSet<Rc<str>> {
        let objects = self
            .heap
            .cells
            .iter()
            .filter_map(|cell| if let Cell::Object(it) = cell { Some(it) } else { None });
        let mut names: HashSet<_> = objects.flat_map(|object| object.attributes.keys().cloned()).collect();
        for node in self.graphs.iter().flat_map(|graph| &graph.nodes).filter(|node| node.op != Op::GetAttr) {
            names.extend(
                node.inputs.iter().filter_map(Operand::text).map(Rc::from).chain(node.keywords.clone()),
            );
        }
        names
    }
}

impl Search {
    fn scan(&mut self, graph: usize) {
        let graph = self.program.graphs[graph].clone();
        // What ran at the top level has shown its gaps already.
        let has_run = graph.nodes.iter().any(|node| node.op == Op::Attempt);
        let (mut known, mut methods) = (HashMap::<Register, Item>::new(), HashMap::<Register, &str>::new());
        for node in &graph.nodes {
            let value =
                |operand: &Operand| operand.constant().or_else(|| known.get(&operand.register()?)).cloned();
            let inputs: Vec<Option<Item>> = node.inputs.iter().map(value).collect();
            let found = match (node.op, &inputs[..]) {
                (Op::Closure, [Some(Item::Int(inner)), ..]) => {
                    Ok(self.graphs.insert(*inner as usize)).map(|_| None)
                }
                (Op::Fail, [Some(Item::Str(kind)), Some(Item::Str(cause))]) if &**kind == "unsupported" => {
                    Err(cause.to_string())
                }
                (Op::GetAttr, [Some(owner), Some(Item::Str(name))]) if self.is_namespace(owner) => {
                    self.member(owner, name)
                }
                (Op::GetAttr, _) => {
                    Ok(node.inputs[1].text().and_then(|name| methods.insert(node.outputs[0], name)))
                        .map(|_| None)
                }
                (Op::Call | Op::Apply, [None, ..]) => {
                    match node.inputs[0].register().and_then(|it| methods.get(&it)) {
                        Some(name) if !self.names.contains(*name) => {
                            Err(format!("the method `{name}` is outside the subset"))
                        }
                        _ => Ok(None),
                    }
                }
                (Op::Call, _) if !has_run => self.imported(node, &inputs),
                _ => Ok(None),
            };
            match found {
                Ok(Some(item)) => {
                    self.follow(&item);
                    known.insert(node.outputs[0], item);
                }
                Err(cause) if !has_run => drop(self.gaps.insert((node.line, cause))),
                _ => {}
            }
        }
    }

    /// Whether it is a file's or a package's, or a class of the library. Those gain no members later.
    fn is_namespace(&self, item: &Item) -> bool {
        self.program.heap.is_class(item) && self.program.heap.find(item, ".from_script").is_none()
    }

    fn member(&self, owner: &Item, name: &str) -> Result<Option<Item>, String> {
        let heap = &self.program.heap;
        let member = heap.find(owner, name).ok_or_else(|| heap.lacks_attribute(owner, name))?;
        match heap.own(member, ".reason") {
            Some(Item::Str(reason)) => Err(reason.to_string()),
            _ => Ok(Some(member.clone())),
        }
    }

    /// Runs an import that stands inside a function.
    fn imported(&mut self, node: &Node, inputs: &[Option<Item>]) -> Result<Option<Item>, String> {
        let Some(mut inputs) = inputs.iter().cloned().collect::<Option<Vec<Item>>>() else { return Ok(None) };
        let callee = inputs.remove(0);
        let graph = self.program.heap.function(&callee).map(|function| &self.program.graphs[function.graph]);
        if !graph.is_some_and(|graph| graph.name.starts_with("_import") && !graph.is_from_script())
            || node.line == 0
        {
            return Ok(None);
        }
        match Interpreter::new(&mut self.program, &mut Shapes(DType::F64)).call(&callee, inputs, Vec::new()) {
            Err(fault) if fault.kind == FaultKind::Unsupported => Err(fault.message),
            found => Ok(found.ok()),
        }
    }

    /// Adds the functions that a value of the script's holds, such as a class's methods.
    fn follow(&mut self, start: &Item) {
        let mut pending = vec![start.clone()];
        while let Some(item) = pending.pop() {
            let Item::Cell(index) = item else { continue };
            if !self.is_namespace(&item) && self.visited.insert(index) {
                let (heap, graphs) = (&self.program.heap, &self.program.graphs);
                self.graphs.extend(
                    heap.function(&item).map(|it| it.graph).filter(|&at| graphs[at].is_from_script()),
                );
                pending.extend(heap.cells[index].clone().items_mut().into_iter().map(|inner| inner.clone()));
            }
        }
    }
}
