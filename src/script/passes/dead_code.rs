//! Drops values that nothing reads. Whatever could fail or change something stays, layers included.

use std::collections::HashMap;

use super::Rewriter;
use crate::script::graph::{Node, Op, Register};

pub(super) fn run(rewriter: &mut Rewriter) {
    let uses = rewriter.uses();
    // By label, which of a jump's inputs are still wanted.
    let mut wanted: HashMap<Register, Vec<bool>> = HashMap::new();
    rewriter.rewrite(&mut |rewriter, mut node| {
        let size = node.inputs.len() + node.outputs.len();
        if is_harmless(rewriter, &node) && !uses.contains_key(&node.outputs[0]) {
            return rewriter.resolve(&node, []);
        } else if node.op == Op::Block {
            let read = node.outputs[1..].iter().map(|output| uses.contains_key(output));
            let kept = wanted.entry(node.outputs[0]).or_insert([true].into_iter().chain(read).collect());
            keep(&mut node.outputs, kept);
        } else if let Some(kept) = node.target().and_then(|label| wanted.get(&label)) {
            keep(&mut node.inputs, kept);
        }
        rewriter.changed |= node.inputs.len() + node.outputs.len() < size;
        rewriter.put(node);
    });
}

fn keep<T>(items: &mut Vec<T>, kept: &[bool]) {
    let mut kept = kept.iter();
    items.retain(|_| kept.next() == Some(&true));
}

fn is_harmless(rewriter: &Rewriter, node: &Node) -> bool {
    match (node.op, &node.inputs[..]) {
        (Op::Tuple | Op::List | Op::Closure | Op::Type | Op::IsInstance | Op::Is, _) => true,
        (Op::Dict, entries) => entries.iter().step_by(2).all(|key| key.text().is_some()),
        (Op::GetAttr, [owner, name]) => {
            name.text() == Some("append")
                && rewriter.definition(owner).is_some_and(|made| made.op == Op::List)
        }
        _ => false,
    }
}
