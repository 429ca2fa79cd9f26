//! Makes each parameter and buffer that the graph uses one of its inputs. The tensor becomes that
//! input's default, so callers pass what they did before.

use std::rc::Rc;

use super::Rewriter;
use crate::script::graph::Operand;
use crate::script::heap::Item;

pub(super) fn run(rewriter: &mut Rewriter) {
    rewriter.rewrite(&mut |rewriter, mut node| {
        for input in &mut node.inputs {
            if let Some(lifted) = input.constant().and_then(|item| lift(rewriter, item)) {
                *input = lifted;
            }
        }
        rewriter.put(node);
    });
}

fn lift(rewriter: &mut Rewriter, tensor: &Item) -> Option<Operand> {
    let Item::Cell(cell) = tensor else { return None };
    let name: Rc<str> = format!("self.{}", rewriter.state.get(cell)?).into();
    rewriter.changed = true;
    let place =
        rewriter.graph.parameters.iter().position(|parameter| *parameter == name).unwrap_or_else(|| {
            rewriter.inputs.push(rewriter.graph.fresh_register());
            rewriter.defaults.push((name.clone(), tensor.clone()));
            rewriter.graph.parameters.push(name);
            rewriter.inputs.len() - 1
        });
    Some(Operand::Register(rewriter.inputs[place]))
}
