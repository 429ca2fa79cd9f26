//! Peels every turn off a loop whose length is known. The loop itself stays behind them, where
//! constant propagation finds that it is never reached; so a wrong guess of the length does no harm.

use super::Rewriter;
use crate::script::graph::{Node, Op, Operand};
use crate::script::heap::Item;

const MAX_TURNS: i64 = 256;

pub(super) fn run(rewriter: &mut Rewriter) {
    // The outermost loop that has begun, and how many bodies are open in it.
    let (mut held, mut depth): (Vec<Node>, usize) = (Vec::new(), 0);
    let mut lengths = lengths(&rewriter.graph.nodes).into_iter();
    let mut turns = 0;
    rewriter.rewrite(&mut |rewriter, node| {
        match lengths.next().flatten() {
            Some(length) if held.is_empty() => turns = length,
            _ if held.is_empty() => return rewriter.put(node),
            _ => {}
        }
        depth = depth + usize::from(node.op.opens()) - usize::from(node.op == Op::End);
        held.push(node);
        if depth == 0 {
            peel(rewriter, std::mem::take(&mut held), turns);
        }
    });
}

/// For each node, how many turns it takes if it is a loop that first asks `length <= count`.
fn lengths(nodes: &[Node]) -> Vec<Option<usize>> {
    let length = |start: usize| {
        let [head, _, test] = nodes.get(start..start + 3)? else { return None };
        let test = if nodes[start + 1].op == Op::Le { &nodes[start + 1] } else { test };
        match (head.op, head.inputs.first()?, test.op, &test.inputs[..]) {
            (
                Op::Loop,
                Operand::Constant(Item::Int(0)),
                Op::Le,
                [Operand::Constant(Item::Int(length @ 0..=MAX_TURNS)), count],
            ) if count.register() == Some(head.outputs[1]) => Some(*length as usize),
            _ => None,
        }
    };
    (0..nodes.len()).map(length).collect()
}

fn peel(rewriter: &mut Rewriter, mut nodes: Vec<Node>, turns: usize) {
    // One more turn finds that the loop is over.
    let copies = if rewriter.reserve((turns + 1) * nodes.len()) { turns + 1 } else { 0 };
    for _ in 0..copies {
        let head = &nodes[0];
        let outputs: Vec<_> = head.outputs.iter().map(|_| rewriter.graph.fresh_register()).collect();
        let values = [Operand::Register(outputs[0])].into_iter().chain(head.inputs.clone());
        let body = rewriter.copy(&nodes[1..], head.outputs.iter().copied().zip(values).collect());
        rewriter.put(Node::new(Op::Block, outputs.clone(), Vec::new(), head.line));
        body.into_iter().for_each(|node| rewriter.put(node));
        nodes[0].inputs = outputs[1..].iter().copied().map(Operand::Register).collect();
    }
    nodes.into_iter().for_each(|node| rewriter.put(node));
}
