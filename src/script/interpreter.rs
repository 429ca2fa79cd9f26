//! Runs graphs. It keeps a stack of its own, so no script can overflow the real one.

use std::rc::Rc;

use super::array::Backend;
use super::builtins::Outcome;
use super::graph::{Graph, Node, Op, Operand, Program};
use super::heap::{Cell, Item, Key};
use crate::value::{Answer, Fault, FaultKind, require};

const MAX_DEPTH: usize = 1000;
const MAX_STEPS: usize = 10_000_000;
/// Starts the message about something that a skipped statement would have set.
const NEEDS: &str = "this needs ";

pub(super) type Keywords = Vec<(Rc<str>, Item)>;

struct Frame {
    graph: Rc<Graph>,
    registers: Vec<Item>,
    /// The node that is running.
    at: usize,
    /// The `attempt` nodes that were entered. Some may have been left since.
    attempts: Vec<usize>,
}

impl Frame {
    /// The innermost `attempt` that the running node is in.
    fn attempt(&mut self) -> Option<usize> {
        while self
            .attempts
            .pop_if(|start| !(*start + 1..self.graph.links[*start]).contains(&self.at))
            .is_some()
        {}
        self.attempts.last().copied()
    }
}

pub(super) struct Interpreter<'a> {
    program: &'a mut Program,
    backend: &'a mut dyn Backend,
    frames: Vec<Frame>,
    steps: usize,
    /// Of the last `return` in the script: what the library finds after that is about its value.
    returned_at: Option<usize>,
    /// A graph to watch, and its registers as they were when it last stopped.
    pub watched: Option<(Rc<Graph>, Vec<Item>)>,
}

impl<'a> Interpreter<'a> {
    pub fn new(program: &'a mut Program, backend: &'a mut dyn Backend) -> Self {
        Self { program, backend, frames: Vec::new(), steps: 0, returned_at: None, watched: None }
    }

    pub fn call(&mut self, callee: &Item, positional: Vec<Item>, keywords: Keywords) -> Answer<Item> {
        let mut result = self.enter(callee, positional, keywords).and_then(|()| self.run());
        while result.as_ref().is_err_and(|fault| self.skip_past(fault)) {
            result = self.run();
        }
        let result = result.map_err(|fault| match self.line() {
            Some(line) => at(fault, &self.program.place(line)),
            None => fault,
        });
        while !self.frames.is_empty() {
            self.leave();
        }
        result
    }

    fn line(&self) -> Option<usize> {
        let mut nodes = self.frames.iter().rev().filter_map(|frame| frame.graph.nodes.get(frame.at));
        nodes.find(|node| node.line > 0).map(|node| node.line).or(self.returned_at)
    }

    /// Goes on after the innermost `attempt`, if there is one and the fault is only a gap in the subset.
    fn skip_past(&mut self, fault: &Fault) -> bool {
        let line = self.line().unwrap_or(0);
        let mut frames = self.frames.iter_mut().enumerate().rev();
        let found = frames.find_map(|(depth, frame)| Some((depth, frame.attempt()?)));
        let Some((depth, start)) =
            found.filter(|_| fault.kind == FaultKind::Unsupported && self.steps <= MAX_STEPS)
        else {
            return false;
        };
        // The first cause is the one to mend, however many statements it has cost since.
        let reason = match fault.message.starts_with(NEEDS) {
            true => fault.message.clone(),
            false => format!("{NEEDS}{}, where {}", self.program.place(line), fault.message),
        };
        self.frames.truncate(depth + 1);
        let graph = self.frame().graph.clone();
        let is_here = (graph.nodes[start].line..=graph.nodes[self.frame().at].line).contains(&line);
        self.program.skipped.push(if is_here {
            (line, fault.message.clone())
        } else {
            (graph.nodes[start].line, reason.clone())
        });
        self.frame().at = start;
        self.finish(vec![Item::None, reason.as_str().into()]);
        self.frame().at = graph.links[start] + 1;
        true
    }

    fn run(&mut self) -> Answer<Item> {
        loop {
            let frame = self.frame();
            let graph = frame.graph.clone();
            let node = graph.nodes.get(frame.at).ok_or_else(|| Fault::broke("a graph does not return"))?;
            let read = |operand: &Operand| match operand {
                Operand::Register(register) => frame.registers[*register].clone(),
                Operand::Constant(item) => item.clone(),
            };
            let mut inputs: Vec<_> = node.inputs.iter().map(read).collect();
            self.spend(1)?;
            if node.op == Op::Return {
                self.returned_at = Some(node.line).filter(|line| *line > 0).or(self.returned_at);
                self.leave();
                if self.frames.is_empty() {
                    return Ok(inputs.remove(0));
                }
                self.finish(inputs);
            } else {
                self.step(&graph, node, inputs)?;
            }
        }
    }

    fn step(&mut self, graph: &Graph, node: &Node, mut inputs: Vec<Item>) -> Answer<()> {
        let frame = self.frame();
        let link = graph.links[frame.at];
        match node.op {
            Op::If if !inputs[0].is(&true.into()) => frame.at = link + 1,
            Op::If | Op::Block | Op::End => frame.at += 1,
            Op::Attempt => {
                frame.attempt();
                frame.attempts.push(frame.at);
                frame.at += 1;
            }
            Op::Loop => {
                inputs.insert(0, Item::None);
                self.finish(inputs);
            }
            Op::Jump => {
                frame.at = link;
                self.finish(inputs);
                if graph.nodes[link].op != Op::Loop {
                    self.frame().at = graph.links[link] + 1;
                }
            }
            Op::Fail => {
                let [Item::Str(kind), Item::Str(message)] = &inputs[..] else { return Err(misshapen(node)) };
                let kind = match &**kind {
                    "rejected" => FaultKind::Rejected,
                    "unsupported" => FaultKind::Unsupported,
                    _ => FaultKind::Broke,
                };
                return Err(Fault::new(kind, message));
            }
            Op::Call => {
                let values = inputs.split_off(inputs.len() - node.keywords.len());
                let callee = inputs.remove(0);
                self.enter(&callee, inputs, node.keywords.iter().cloned().zip(values).collect())?;
            }
            Op::Apply => {
                let heap = &self.program.heap;
                let [callee, positional, keywords] = &inputs[..] else { return Err(misshapen(node)) };
                let (Some(positional), Some(Cell::Dict(entries))) =
                    (heap.sequence(positional), heap.cell(keywords))
                else {
                    return Err(Fault::unsupported("`**` needs a dictionary"));
                };
                let keywords =
                    entries.iter().map(|(key, value)| Ok((key.item().text()?.clone(), value.clone())));
                self.enter(callee, positional.to_vec(), keywords.collect::<Answer<_>>()?)?;
            }
            Op::Unpack => {
                let items = self.program.heap.sequence(&inputs[0]).ok_or_else(|| misshapen(node))?.to_vec();
                let (found, wanted) = (items.len(), node.outputs.len());
                require!(found == wanted, "cannot unpack {found} values into {wanted}");
                self.finish(items);
            }
            Op::Closure => {
                let function = self.program.heap.closure(&inputs, &node.keywords)?;
                self.produce(function)?;
            }
            Op::Array => {
                let result = self.program.work_on_files(&inputs);
                let result = result
                    .unwrap_or_else(|| super::array::run(self.backend, &mut self.program.heap, &inputs))?;
                self.produce(result)?;
            }
            op => match self.program.heap.evaluate(op, &inputs)? {
                Outcome::Value(value) if matches!(op, Op::Add | Op::Range | Op::Freeze) => {
                    self.produce(value)?
                }
                Outcome::Value(value) if op == Op::Iter && !value.is(&inputs[0]) => self.produce(value)?,
                Outcome::Value(value) => self.finish(vec![value]),
                Outcome::Call(callee, arguments) => self.enter(&callee, arguments, Vec::new())?,
            },
        }
        Ok(())
    }

    fn frame(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("nodes run inside a call")
    }

    fn spend(&mut self, steps: usize) -> Answer<()> {
        self.steps += steps;
        if self.steps > MAX_STEPS {
            return Err(Fault::unsupported("the script ran past the limit of 10,000,000 steps"));
        }
        Ok(())
    }

    /// Finishes with a new value. Its items count as steps, so the limit bounds memory too.
    fn produce(&mut self, value: Item) -> Answer<()> {
        let length = match &value {
            Item::Str(text) => text.len() / 16,
            other => self.program.heap.sequence(other).map_or(0, <[Item]>::len),
        };
        self.spend(length)?;
        self.finish(vec![value]);
        Ok(())
    }

    /// Sets the running node's outputs, and moves on.
    fn finish(&mut self, values: Vec<Item>) {
        let frame = self.frame();
        for (register, value) in frame.graph.nodes[frame.at].outputs.iter().zip(values) {
            frame.registers[*register] = value;
        }
        frame.at += 1;
    }

    fn enter(&mut self, callee: &Item, mut positional: Vec<Item>, keywords: Keywords) -> Answer<()> {
        if self.frames.len() >= MAX_DEPTH {
            return Err(Fault::unsupported("calls are nested past the limit of 1,000"));
        }
        self.spend(positional.len())?;
        let heap = &mut self.program.heap;
        let function = heap.function(callee).or_else(|| {
            positional.insert(0, callee.clone());
            heap.function(&heap.method(callee, "__call__")?)
        });
        let uncallable = || Fault::unsupported(format_args!("`{}` cannot be called", heap.type_name(callee)));
        let function = function.ok_or_else(uncallable)?;
        let graph = self.program.graphs.get(function.graph).ok_or_else(uncallable)?.clone();
        positional.splice(0..0, function.bound.iter().cloned());
        let binding = graph.bind(positional, keywords, |name| function.default(name)).map_err(|why| {
            // A call that does not fit the script is a mistake. The library may lack an argument that PyTorch has.
            let kind = if graph.is_from_script() { FaultKind::Broke } else { FaultKind::Unsupported };
            Fault::new(kind, format_args!("`{}` {why}", graph.name))
        })?;
        let mut registers = binding.parameters;
        if graph.more_positional {
            registers.push(heap.add(Cell::Tuple(binding.more_positional)));
        }
        if graph.more_keywords {
            let entries = binding.more_keywords.into_iter().map(|(name, value)| (Key::Str(name), value));
            registers.push(heap.add(Cell::Dict(entries.collect())));
        }
        registers.resize(graph.registers, Item::Unbound);
        self.frames.push(Frame { graph, registers, at: 0, attempts: Vec::new() });
        Ok(())
    }

    fn leave(&mut self) {
        if let (Some(frame), Some((graph, registers))) = (self.frames.pop(), &mut self.watched)
            && Rc::ptr_eq(graph, &frame.graph)
        {
            *registers = frame.registers;
        }
    }
}

fn misshapen(node: &Node) -> Fault {
    Fault::unsupported(format_args!("`{}` cannot work on these values", node.op.name()))
}

pub(super) fn at_line(fault: Fault, file: &str, line: usize) -> Fault {
    at(fault, &format!("{file}:{line}"))
}

fn at(fault: Fault, place: &str) -> Fault {
    let advice = match fault.kind {
        FaultKind::Unsupported => "; `--reference torch` runs any Python",
        _ => "",
    };
    Fault::new(fault.kind, format_args!("{place}: {}{advice}", fault.message))
}
