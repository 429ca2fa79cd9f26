//! Computes what is known before the call, takes the branches that it decides, and drops the others.

use std::collections::HashMap;

use super::Rewriter;
use crate::script::builtins::{Outcome, is_binary};
use crate::script::graph::{Node, Op, Operand, Program, Register};
use crate::script::heap::{Cell, Item, TYPES};
use crate::script::interpreter::Interpreter;
use crate::script::shapes::Shapes;
use crate::value::DType;

/// Longer sequences are cheaper to make than to carry.
const MAX_FOLDED_LENGTH: usize = 1000;

#[derive(Default)]
struct Flow {
    /// The nodes that opened the enclosing bodies; `None` for an `if` that is always taken.
    open: Vec<Option<Node>>,
    /// While nodes cannot be reached: how many bodies have been opened since.
    skipping: Option<usize>,
    /// By label, the values that all jumps so far agree on.
    arrivals: HashMap<Register, Vec<Option<Operand>>>,
    /// How many loops are around each register's definition.
    loops_around: HashMap<Register, usize>,
    loops: usize,
}

pub(super) fn run(rewriter: &mut Rewriter) {
    let mut flow = Flow::default();
    rewriter.rewrite(&mut |rewriter, node| match flow.skipping {
        Some(depth) if depth > 0 || node.op != Op::End => {
            flow.skipping = Some(depth + usize::from(node.op.opens()) - usize::from(node.op == Op::End));
            rewriter.changed = true;
        }
        _ => flow.step(rewriter, node),
    });
}

impl Flow {
    fn step(&mut self, rewriter: &mut Rewriter, node: Node) {
        match (node.op, node.inputs.first().and_then(Operand::constant)) {
            (Op::If, Some(flag)) => {
                rewriter.changed = true;
                let taken = flag.is(&true.into());
                self.skipping = (!taken).then_some(0);
                return self.open.push((!taken).then_some(Node { op: Op::End, ..node }));
            }
            (Op::End, _) => return self.close(rewriter, node),
            (Op::Jump, _) => self.arrive(&node),
            (op, _) if op.opens() => {
                self.loops += usize::from(op == Op::Loop);
                self.open.push(Some(node.clone()));
            }
            _ => {
                if let Some(values) = fold(rewriter, &node) {
                    return rewriter.resolve(&node, values.into_iter().map(Operand::Constant));
                }
            }
        }
        self.loops_around.extend(node.outputs.iter().map(|output| (*output, self.loops)));
        self.skipping = node.op.leaves().then_some(0);
        rewriter.put(node);
    }

    fn arrive(&mut self, jump: &Node) {
        let (Some(label), Some(values)) = (jump.target(), jump.inputs.get(1..)) else { return };
        let agreed = self.arrivals.entry(label).or_insert_with(|| values.iter().cloned().map(Some).collect());
        for (agreed, value) in agreed.iter_mut().zip(values) {
            agreed.take_if(|earlier| !earlier.is(value));
        }
    }

    fn close(&mut self, rewriter: &mut Rewriter, end: Node) {
        let Some(opener) = self.open.pop().flatten() else { return };
        match opener.op {
            Op::Loop => self.loops -= 1,
            Op::Block => {
                if let Some(agreed) = self.arrivals.remove(&opener.outputs[0]) {
                    self.skipping = None;
                    // What a loop makes must leave it by a jump, or unrolling would lose track of it.
                    let inside = |value: &Operand| {
                        value.register().and_then(|made| self.loops_around.get(&made)) > Some(&self.loops)
                    };
                    for (output, value) in opener.outputs[1..].iter().zip(agreed) {
                        value
                            .filter(|value| !inside(value))
                            .into_iter()
                            .for_each(|value| rewriter.forward(*output, value));
                    }
                }
            }
            _ => self.skipping = None,
        }
        // An `end` stands in for an `if` that is never taken.
        if opener.op != Op::End {
            rewriter.put(end);
        }
    }
}

/// A node that would fail is left to fail when it runs.
fn fold(rewriter: &mut Rewriter, node: &Node) -> Option<Vec<Item>> {
    let inputs: Vec<Item> =
        node.inputs.iter().map(|input| input.constant().cloned()).collect::<Option<_>>()?;
    if node.op == Op::Call {
        return Some(vec![call_on_scalars(rewriter.program, inputs).filter(|_| node.keywords.is_empty())?]);
    }
    let heap = &mut rewriter.program.heap;
    let is_mutable = |item: &Item| matches!(heap.cell(item), Some(Cell::List(_) | Cell::Dict(_)));
    let known = match node.op {
        Op::Closure => return Some(vec![heap.closure(&inputs, &node.keywords).ok()?]),
        Op::Unpack if !is_mutable(&inputs[0]) => {
            return heap
                .sequence(&inputs[0])
                .filter(|items| items.len() == node.outputs.len())
                .map(<[Item]>::to_vec);
        }
        Op::GetAttr | Op::HasAttr => {
            let is_tensor = heap.own(&inputs[0], ".array").is_some() && !heap.is_class(&inputs[0]);
            !is_tensor && !rewriter.volatile.contains(inputs.get(1)?.text().ok()?)
        }
        Op::Tuple | Op::Bind | Op::Type | Op::IsInstance | Op::Is | Op::Bound => true,
        Op::Range | Op::Neg | Op::Int | Op::Math => true,
        Op::Freeze | Op::Truth | Op::Len | Op::Iter | Op::GetItem => !is_mutable(&inputs[0]),
        op => is_binary(op),
    };
    let Outcome::Value(value) = known.then(|| heap.evaluate(node.op, &inputs))?.ok()? else { return None };
    let length = if let Item::Str(text) = &value {
        text.len()
    } else {
        heap.sequence(&value).map_or(0, <[Item]>::len)
    };
    if length > MAX_FOLDED_LENGTH {
        // Each round would leave another copy behind.
        if matches!(node.op, Op::Range | Op::Add | Op::Freeze) && value.is(&Item::Cell(heap.cells.len() - 1))
        {
            heap.cells.pop();
        }
        return None;
    }
    Some(vec![value])
}

/// A function of the library that gets only numbers and strings can change nothing: `str`, `math.sqrt`.
fn call_on_scalars(program: &mut Program, mut inputs: Vec<Item>) -> Option<Item> {
    let is_scalar =
        |item: &Item| matches!(item, Item::Bool(_) | Item::Int(_) | Item::Float(_) | Item::Str(_));
    let callee = inputs.remove(0);
    let is_pure = match program.heap.function(&callee) {
        Some(function) => {
            !program.graphs.get(function.graph)?.is_from_script() && function.bound.iter().all(is_scalar)
        }
        None => ["bool", "int", "float", "str"]
            .iter()
            .any(|name| program.heap.own(&TYPES, name).is_some_and(|class| class.is(&callee))),
    };
    (is_pure && !inputs.is_empty() && inputs.iter().all(is_scalar)).then_some(())?;
    Interpreter::new(program, &mut Shapes(DType::F64))
        .call(&callee, inputs, Vec::new())
        .ok()
        .filter(is_scalar)
}
