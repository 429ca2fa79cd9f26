//! Replaces a call of a known function by its body, and a layer by the function behind it.

use std::collections::HashMap;
use std::rc::Rc;

use super::Rewriter;
use crate::catalog;
use crate::script::array::arguments;
use crate::script::graph::{Node, Op, Operand};
use crate::script::heap::{Function, Item};
use crate::value::{Kind, Value};

/// The library's plumbing. The rest of it stays whole, so that a graph shows what the script wrote.
const TRANSPARENT: [&str; 16] = [
    "Module.__call__",
    "Module._hooked",
    "Identity.forward",
    "Sequential.forward",
    "Container._members",
    "Container.__iter__",
    "Container.__len__",
    "ModuleList.__getitem__",
    "ModuleDict.__getitem__",
    "object.__bool__",
    "getattr",
    "isinstance",
    "len",
    "range",
    "list.append",
    "partial.__call__",
];

pub(super) fn run(rewriter: &mut Rewriter) {
    rewriter.rewrite(&mut |rewriter, node| {
        if expand(rewriter, &node).is_none() {
            rewriter.put(node);
        }
    });
}

/// The function that a node is known to call, and what it passes before any keywords.
fn callee(rewriter: &Rewriter, node: &Node) -> Option<(Function, Vec<Operand>)> {
    let heap = &rewriter.program.heap;
    let (first, positional) =
        (node.inputs.first()?, &node.inputs[..node.inputs.len().checked_sub(node.keywords.len())?]);
    let special = match (node.op, first.constant()) {
        (Op::Call, None) => return made_function(rewriter, first, &positional[1..]),
        (Op::Call, Some(item)) => match heap.function(item) {
            Some(function) => return Some((function.clone(), positional[1..].to_vec())),
            None => "__call__".to_owned(),
        },
        (Op::Truth | Op::Len | Op::Iter | Op::GetItem, Some(item))
            if heap.object(item).is_some() && positional.iter().all(|input| input.constant().is_some()) =>
        {
            format!("__{}__", node.op.name())
        }
        _ => return None,
    };
    Some((heap.function(&heap.method(first.constant()?, &special)?)?.clone(), positional.to_vec()))
}

/// A closure that this graph makes, or the `append` of a list that it makes.
fn made_function(
    rewriter: &Rewriter,
    callee: &Operand,
    rest: &[Operand],
) -> Option<(Function, Vec<Operand>)> {
    let (heap, made) = (&rewriter.program.heap, rewriter.definition(callee)?);
    let (function, bound) = match (made.op, &made.inputs[..]) {
        (Op::Closure, [Operand::Constant(Item::Int(graph)), captured @ ..]) if made.keywords.is_empty() => {
            (Function { graph: *graph as usize, bound: Vec::new(), defaults: Vec::new() }, captured)
        }
        (Op::GetAttr, [owner, name]) if rewriter.definition(owner)?.op == Op::List => {
            let class = heap.own(&crate::script::heap::TYPES, "list")?;
            (heap.function(heap.own(class, name.text()?)?)?.clone(), &made.inputs[..1])
        }
        _ => return None,
    };
    Some((function, [bound, rest].concat()))
}

fn expand(rewriter: &mut Rewriter, call: &Node) -> Option<()> {
    let (function, positional) = callee(rewriter, call)?;
    let graph = rewriter.program.graphs.get(function.graph)?.clone();
    let positional: Vec<_> =
        function.bound.iter().cloned().map(Operand::Constant).chain(positional).collect();
    let values = &call.inputs[call.inputs.len() - call.keywords.len()..];
    let keywords: Vec<_> = call.keywords.iter().cloned().zip(values.iter().cloned()).collect();
    if !graph.is_from_script() && !TRANSPARENT.contains(&graph.name.as_str()) {
        return (graph.name == "Layer.forward")
            .then(|| lower_layer(rewriter, call, &positional, keywords))?;
    }
    let binding =
        graph.bind(positional, keywords, |name| function.default(name).map(Operand::Constant)).ok()?;
    rewriter.reserve(graph.nodes.len() + 4).then_some(())?;

    let mut parameters = binding.parameters;
    if graph.more_positional {
        parameters.push(rewriter.emit(Op::Tuple, binding.more_positional, call.line));
    }
    if graph.more_keywords {
        let entries =
            binding.more_keywords.into_iter().flat_map(|(name, value)| [Item::Str(name).into(), value]);
        parameters.push(rewriter.emit(Op::Dict, entries.collect(), call.line));
    }
    // Code that follows a `fail` may read what nothing made.
    let mut renamed: HashMap<_, _> =
        (0..graph.registers).map(|register| (register, Item::Unbound.into())).collect();
    renamed.extend((0..).zip(parameters));
    let label = rewriter.graph.fresh_register();
    rewriter.put(Node::new(Op::Block, vec![label, call.outputs[0]], Vec::new(), call.line));
    for mut node in rewriter.copy(&graph.nodes, renamed) {
        if node.op == Op::Return {
            node.op = Op::Jump;
            node.inputs.insert(0, Operand::Register(label));
        }
        rewriter.put(Node { line: if node.line == 0 { call.line } else { node.line }, ..node });
    }
    rewriter.put(Node::new(Op::End, Vec::new(), Vec::new(), call.line));
    Some(())
}

fn lower_layer(
    rewriter: &mut Rewriter,
    call: &Node,
    positional: &[Operand],
    keywords: Vec<(Rc<str>, Operand)>,
) -> Option<()> {
    let (layer, line) = (positional.first()?.constant()?, call.line);
    let program = &mut *rewriter.program;
    let entry = catalog::find(Kind::Module, program.heap.find(layer, ".name")?.text().ok()?)?;
    let options = program
        .consult(layer, ".options", &[])
        .and_then(|pair| arguments(&program.heap.export(&pair)?))
        .ok()?;
    program.consult(layer, ".state", &[]).ok()?;
    let helpers = program.entry_attribute(".helpers").ok()?;
    let [operation, expect_rank, count_call] = program.heap.sequence(&helpers)?.to_vec().try_into().ok()?;

    let by_position = entry.call.parameters().iter().filter(|parameter| !parameter.keyword_only);
    let mut given: HashMap<&str, _> =
        by_position.map(|parameter| parameter.name).zip(positional[1..].to_vec()).collect();
    given.extend(keywords.iter().map(|(name, value)| (&**name, value.clone())));
    let complete =
        entry.call.parameters().iter().all(|one| one.default.is_some() || given.contains_key(one.name));
    let mut settings =
        entry.constructor.parameters().iter().map(|parameter| parameter.name).chain(["weight", "bias"]);
    if !complete
        || given.len() != positional.len() - 1 + keywords.len()
        || settings.any(|name| rewriter.volatile.contains(name))
    {
        return None;
    }
    let behind = entry.function_call(&options, &given.keys().copied().collect::<Vec<_>>()).ok()??;
    (rewriter.has_function)(behind.function.name).then_some(())?;
    rewriter.reserve(behind.operands.len() + 8).then_some(())?;

    let attribute = |rewriter: &mut Rewriter, path: &str| {
        path.split('.').fold(layer.clone().into(), |owner, step| {
            rewriter.emit(Op::GetAttr, vec![owner, step.into()], line)
        })
    };
    if let (false, Some(input)) = (behind.input_ranks.is_empty(), given.get("input")) {
        let ranks = rewriter.program.heap.import(&behind.input_ranks.into());
        rewriter.emit(Op::Call, vec![expect_rank.into(), input.clone(), ranks.into()], line);
    }
    if let Some(counter) = behind.counter {
        let inputs = vec![count_call.into(), attribute(rewriter, counter), attribute(rewriter, "training")];
        rewriter.emit(Op::Call, inputs, line);
    }
    let heap = &mut rewriter.program.heap;
    let names: Vec<_> = behind.operands.iter().map(|(name, _)| *name).collect();
    let signature =
        heap.import(&Value::Tuple(vec![Value::List(Vec::new()), names.clone().into(), Value::None]));
    let mut inputs = vec![
        heap.add_object(&operation, &[(".name", behind.function.name.into()), (".signature", signature)])
            .into(),
    ];
    for (_, source) in behind.operands {
        inputs.push(match source {
            catalog::Operand::Constant(value) => rewriter.program.heap.import(&value).into(),
            catalog::Operand::Argument(name) => given[name].clone(),
            catalog::Operand::State(path) => attribute(rewriter, path),
            catalog::Operand::Training => attribute(rewriter, "training"),
        });
    }
    rewriter.put(Node { inputs, keywords: names.into_iter().map(Rc::from).collect(), ..call.clone() });
    Some(())
}
