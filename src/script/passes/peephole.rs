//! Drops nodes that their neighbours make pointless.

use super::Rewriter;
use crate::script::graph::{Node, Op, Operand};

pub(super) fn run(rewriter: &mut Rewriter) {
    let mut uses = rewriter.uses();
    // Where each enclosing body starts.
    let mut open: Vec<usize> = Vec::new();
    let mut dropped = Vec::new();
    rewriter.rewrite(&mut |rewriter, node| {
        let nodes = &rewriter.graph.nodes;
        if let Some(value) = passed_on(rewriter, &node) {
            return rewriter.resolve(&node, [value]);
        } else if node.op.opens() {
            open.push(nodes.len());
        } else if let Some(start) = (node.op == Op::End).then(|| open.pop()).flatten() {
            let (opener, last) = (&nodes[start], nodes.len() - 1);
            if let (Op::Block, [label]) = (opener.op, &opener.outputs[..]) {
                let jumps = uses.entry(*label).or_default();
                if nodes[last].target() == Some(*label) {
                    *jumps -= 1;
                    dropped.push(last);
                }
                if *jumps == 0 {
                    return dropped.push(start);
                }
            } else if opener.op == Op::If && start == last {
                return dropped.push(start);
            }
        }
        rewriter.put(node);
    });
    rewriter.changed |= !dropped.is_empty();
    dropped.sort_unstable();
    let mut index = 0..;
    rewriter.graph.nodes.retain(|_| index.next().is_some_and(|index| dropped.binary_search(&index).is_err()));
}

/// The input that a node would only hand on.
fn passed_on(rewriter: &Rewriter, node: &Node) -> Option<Operand> {
    let input = node.inputs.first()?;
    let made = rewriter.definition(input).map(|made| made.op);
    let pointless = match node.op {
        Op::Truth => matches!(made, Some(Op::Truth | Op::Is | Op::IsInstance)),
        Op::Bound => input.register().is_some() && !matches!(made, Some(Op::Block | Op::Loop)),
        _ => false,
    };
    pointless.then(|| input.clone())
}
