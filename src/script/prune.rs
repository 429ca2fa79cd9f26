//! Leaves out of a program what its entry cannot reach.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use super::files::File;
use super::graph::{Graph, Node, Op, Operand, Program};
use super::heap::{Cell, Heap, Item, TYPES};

/// The methods of the entry that sides and the harness call.
const ENTRY_POINTS: [&str; 7] = ["retype", "class_at", "module_at", "state", "load", "delegate", "call"];

/// A member of one of the library's classes or namespaces counts as reached once its name is.
#[derive(Default)]
struct Reach {
    cells: BTreeSet<usize>,
    graphs: BTreeSet<usize>,
    names: HashSet<Rc<str>>,
    waiting: HashMap<Rc<str>, Vec<Item>>,
    pending: Vec<Item>,
    pending_graphs: Vec<usize>,
}

fn closure_graph(node: &Node) -> Option<usize> {
    match node.inputs.first()? {
        Operand::Constant(Item::Int(graph)) if node.op == Op::Closure => Some(*graph as usize),
        _ => None,
    }
}

impl Reach {
    fn keeps(&self, heap: &Heap, owner: &Item, name: &str) -> bool {
        let is_library_class = heap.is_class(owner) && heap.own(owner, ".from_script").is_none();
        !is_library_class || name.starts_with("__") || self.names.contains(name)
    }

    fn visit(&mut self, heap: &Heap, item: Item) {
        match &item {
            Item::Str(name) if self.names.insert(name.clone()) => {
                self.pending.extend(self.waiting.remove(name).unwrap_or_default());
            }
            Item::Cell(index) if self.cells.insert(*index) => match &heap.cells[*index] {
                Cell::Object(object) => {
                    self.pending.extend(object.parent.map(Item::Cell));
                    for (name, member) in &object.attributes {
                        if self.keeps(heap, &item, name) {
                            self.pending.push(member.clone());
                        } else {
                            self.waiting.entry(name.clone()).or_default().push(member.clone());
                        }
                    }
                }
                Cell::Dict(entries) => {
                    self.pending.extend(entries.iter().flat_map(|(key, value)| [key.item(), value.clone()]));
                }
                cell => {
                    self.pending_graphs.extend(heap.function(&item).map(|function| function.graph));
                    self.pending.extend(cell.clone().items_mut().into_iter().map(|item| item.clone()));
                }
            },
            _ => {}
        }
    }

    fn of(program: &Program) -> Self {
        let mut reach = Self { pending: vec![TYPES, program.entry.clone()], ..Self::default() };
        reach.pending.extend(ENTRY_POINTS.map(Item::from));
        loop {
            if let Some(item) = reach.pending.pop() {
                reach.visit(&program.heap, item);
            } else if let Some(index) = reach.pending_graphs.pop() {
                for node in
                    reach.graphs.insert(index).then(|| &program.graphs[index].nodes).into_iter().flatten()
                {
                    reach.pending_graphs.extend(closure_graph(node));
                    reach.pending.extend(node.inputs.iter().filter_map(Operand::constant).cloned());
                }
            } else {
                return reach;
            }
        }
    }
}

impl Program {
    pub fn pruned(&self) -> Self {
        let reach = Reach::of(self);
        let renumbering =
            |kept: &BTreeSet<usize>| kept.iter().copied().zip(0..).collect::<HashMap<_, usize>>();
        let (new_cell, new_graph) = (renumbering(&reach.cells), renumbering(&reach.graphs));
        let renumber = |item: &mut Item| {
            if let Item::Cell(index) = item {
                *index = new_cell[index];
            }
        };
        let cells = reach.cells.iter().map(|&index| {
            let mut cell = self.heap.cells[index].clone();
            match &mut cell {
                Cell::Object(object) => {
                    object.attributes.retain(|name, _| reach.keeps(&self.heap, &Item::Cell(index), name));
                    object.parent = object.parent.map(|parent| new_cell[&parent]);
                }
                Cell::Function(function) => function.graph = new_graph[&function.graph],
                _ => {}
            }
            cell.items_mut().into_iter().for_each(renumber);
            cell
        });
        let graphs = reach.graphs.iter().map(|&index| {
            let mut graph = Graph::clone(&self.graphs[index]);
            for node in &mut graph.nodes {
                if let Some(index) = closure_graph(node) {
                    node.inputs[0] = new_graph[&index].into();
                }
                for input in &mut node.inputs {
                    if let Operand::Constant(item) = input {
                        renumber(item);
                    }
                }
            }
            Rc::new(graph)
        });
        let mut entry = self.entry.clone();
        renumber(&mut entry);
        Self {
            files: self.files.iter().map(|file| File::named(&file.name)).collect(),
            skipped: Vec::new(),
            graphs: graphs.collect(),
            heap: Heap { cells: cells.collect() },
            entry,
        }
    }
}
