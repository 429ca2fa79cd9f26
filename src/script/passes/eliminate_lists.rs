//! Reads the items of tuples, lists and keyword dictionaries where they are put in.

use std::collections::{HashMap, HashSet};

use super::Rewriter;
use crate::script::graph::{Node, Op, Operand, Register};
use crate::script::heap::{Cell, Item, TYPES};

/// What the graph does with the lists and dictionaries that it makes.
#[derive(Default)]
struct Usage {
    /// Something else may change these, or they grow in a branch or loop.
    unknown: HashSet<Register>,
    read: HashSet<Register>,
}

fn usage(nodes: &[Node]) -> Usage {
    let (mut usage, mut open) = (Usage::default(), Vec::new());
    let mut made_in: HashMap<Register, Option<usize>> = HashMap::new();
    for (index, node) in nodes.iter().enumerate() {
        let registers =
            node.inputs.iter().enumerate().filter_map(|(place, input)| Some((place, input.register()?)));
        for (place, register) in registers {
            let Some(body) = made_in.get(&register) else { continue };
            let appends = (node.op, place) == (Op::Append, 0);
            let followed = match (node.op, place) {
                (Op::Append, 0) => *body == open.last().copied(),
                (Op::Len | Op::Truth | Op::GetItem | Op::Freeze | Op::Unpack, 0) | (Op::Apply, 1 | 2) => {
                    body.is_none_or(|body| open.contains(&body))
                }
                _ => false,
            };
            usage.unknown.extend((!followed).then_some(register));
            usage.read.extend((!appends).then_some(register));
        }
        match node.op {
            Op::List | Op::Dict => drop(made_in.insert(node.outputs[0], open.last().copied())),
            Op::End => drop(open.pop()),
            op => open.extend(op.opens().then_some(index)),
        }
    }
    usage
}

pub(super) fn run(rewriter: &mut Rewriter) {
    let usage = usage(&rewriter.graph.nodes);
    let mut contents: HashMap<Register, Vec<Operand>> = HashMap::new();
    rewriter.rewrite(&mut |rewriter, node| {
        let first = node.inputs.first().and_then(Operand::register);
        match (node.op, first.and_then(|list| contents.get_mut(&list))) {
            (Op::Append, Some(items)) => {
                items.extend(node.inputs.get(1).cloned());
                if first.is_some_and(|list| !usage.read.contains(&list)) {
                    return rewriter.resolve(&node, [Item::None.into()]);
                }
            }
            (Op::Tuple | Op::List | Op::Dict, _) if !usage.unknown.contains(&node.outputs[0]) => {
                contents.insert(node.outputs[0], node.inputs.clone());
            }
            _ => {}
        }
        if simplify(rewriter, &node, &contents).is_none() {
            rewriter.put(node);
        }
    });
}

fn simplify(rewriter: &mut Rewriter, node: &Node, contents: &HashMap<Register, Vec<Operand>>) -> Option<()> {
    let heap = &rewriter.program.heap;
    let made = |operand: &Operand| match operand {
        Operand::Constant(item) => matches!(heap.cell(item), Some(Cell::Tuple(_))).then_some(Op::Tuple),
        register => rewriter.definition(register).map(|made| made.op),
    };
    let items =
        |operand: &Operand, kinds: &[Op]| match (made(operand).filter(|op| kinds.contains(op))?, operand) {
            (_, Operand::Register(register)) => contents.get(register).cloned(),
            (_, Operand::Constant(tuple)) => {
                Some(heap.sequence(tuple)?.iter().cloned().map(Operand::Constant).collect())
            }
        };
    let sequence = |operand| items(operand, &[Op::Tuple, Op::List]);
    let rewritten = |op, inputs, keywords| Node { op, inputs, keywords, ..node.clone() };
    let known: Result<Vec<Operand>, Node> = match (node.op, &node.inputs[..]) {
        (Op::Iter, [x]) if matches!(made(x)?, Op::Tuple | Op::List) => Ok(vec![x.clone()]),
        (Op::Len, [x]) => Ok(vec![sequence(x)?.len().into()]),
        (Op::Truth, [x]) => Ok(vec![(!sequence(x)?.is_empty()).into()]),
        (Op::Unpack, [x]) => Ok(sequence(x).filter(|items| items.len() == node.outputs.len())?),
        (Op::GetItem, [x, Operand::Constant(Item::Int(index))]) => {
            let items = sequence(x)?;
            let index = if *index < 0 { index + items.len() as i64 } else { *index };
            Ok(vec![items.get(usize::try_from(index).ok()?)?.clone()])
        }
        (Op::Is, [x, Operand::Constant(Item::None)]) if matches!(made(x)?, Op::Tuple | Op::List) => {
            Ok(vec![false.into()])
        }
        (Op::IsInstance, [x, Operand::Constant(class)]) if made(x)? == Op::Tuple => {
            Ok(vec![heap.lineage(heap.own(&TYPES, "tuple")?).any(|ancestor| ancestor.is(class)).into()])
        }
        (Op::Freeze, [x]) => Err(rewritten(Op::Tuple, sequence(x)?, Vec::new())),
        (Op::Add, [x, y, ..]) => {
            let joined = [items(x, &[Op::Tuple])?, items(y, &[Op::Tuple])?].concat();
            Err(rewritten(Op::Tuple, Some(joined).filter(|joined| joined.len() <= 1000)?, Vec::new()))
        }
        (Op::Apply, [callee, positional, keywords]) => {
            let (mut inputs, mut names) =
                ([vec![callee.clone()], sequence(positional)?].concat(), Vec::new());
            for entry in items(keywords, &[Op::Dict])?.chunks_exact(2) {
                names.push(Some(entry[0].text()?.into()).filter(|name| !names.contains(name))?);
                inputs.push(entry[1].clone());
            }
            Err(rewritten(Op::Call, inputs, names))
        }
        _ => return None,
    };
    match known {
        Ok(values) => rewriter.resolve(node, values),
        Err(node) => {
            rewriter.changed = true;
            rewriter.put(node);
        }
    }
    Some(())
}
