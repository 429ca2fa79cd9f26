//! The keys of a case whose values have keys of their own.

use super::node::{Node, Parsed, about, flaw, unknown};
use super::values::{Habits, Values};
use super::{
    Chunk, Expect, Fill, Lined, Lower, OnlyWith, Origin, Recipe, StateRule, StateSource, Tolerance, literal,
};
use crate::value::{Map, Value};

pub(super) fn state(node: &Node, values: Values) -> Parsed<StateSource> {
    use StateSource::*;
    match node.get("file") {
        Some(path) if !path.is_map() => node.only_keys(&["file"]).and(values.path(path)).map(File),
        _ if node.is_map() => values.tensors(node).map(Given),
        _ => node.choice("state", &[("random", Random), ("reference", Reference), ("initial", Initial)]),
    }
}

pub(super) fn state_map(node: &Node) -> Parsed<Map<Lined<StateRule>>> {
    let rule = |(name, node): &(String, Node)| Ok((name.clone(), node.lined(state_rule(name, node)?)));
    node.entries()?.iter().map(rule).collect()
}

fn state_rule(name: &str, node: &Node) -> Parsed<StateRule> {
    if !node.is_map() {
        return Ok(StateRule { from: node.string()?, transpose: None, chunk: None });
    }
    node.only_keys(&["from", "transpose", "chunk"])?;
    Ok(StateRule {
        from: node.optional("from", Node::string)?.unwrap_or_else(|| name.to_owned()),
        transpose: node.optional("transpose", transpose)?.flatten(),
        chunk: node.optional("chunk", chunk)?,
    })
}

fn transpose(node: &Node) -> Parsed<Option<[i64; 2]>> {
    if !node.is_list() {
        return Ok(node.flag()?.then_some([-2, -1]));
    }
    match node.list(&Node::integer)?[..] {
        [a, b] if a != b => Ok(Some([a, b])),
        _ => node.refuse("expected `true` or two different axes"),
    }
}

fn chunk(node: &Node) -> Parsed<Chunk> {
    let chunk = if node.is_map() {
        node.only_keys(&["index", "count", "dim"])?;
        let dim = node.optional("dim", Node::integer)?.unwrap_or(0);
        Chunk { index: node.required("index")?.count()?, count: node.required("count")?.count()?, dim }
    } else if let [index, count] = node.one_or_list(&Node::count)?[..] {
        Chunk { index, count, dim: 0 }
    } else {
        return node.refuse("expected [index, count] or {index, count, dim}");
    };
    if chunk.index >= chunk.count {
        return node
            .refuse(format_args!("there is no part {} of {}: they count from 0", chunk.index, chunk.count));
    }
    Ok(chunk)
}

/// `outputs` reads the output, which may be text.
pub(super) fn expect(node: &Node, outputs: Values) -> Parsed<Expect> {
    node.only_keys(&["output", "grads", "state", "shape", "nodes"])?;
    let tensors =
        |key| node.get(key).map_or(Ok(Map::new()), |map| outputs.tensors(map).map_err(|f| about(key, f)));
    let output = |value: &Node| match value.is_blank() {
        true => value.refuse("`output` has no value; write `null` for None"),
        false => Ok(value.lined(outputs.value(value)?)),
    };
    let operation = |name: &Node| Ok(literal::function_name(name.text()?).to_owned());
    let nodes = |names: &Node| Ok(names.lined(names.one_or_list(&operation)?));
    let expect = Expect {
        output: node.get("output").map(output).transpose()?,
        grads: tensors("grads")?,
        state: tensors("state")?,
        shape: node.optional("shape", |shape| Ok(shape.lined(shape.shape()?)))?,
        nodes: node.get("nodes").map(nodes).transpose()?,
    };
    let values = expect.output.iter().chain(expect.grads.values()).chain(expect.state.values());
    match values.into_iter().find_map(|value| random_tensor(&value.value)) {
        Some(line) => Err(flaw(
            line,
            "a randomly drawn tensor can never match; give `values`, `file` or a constant `fill`, or check the \
             shape alone with `expect: {shape: [...]}`",
        )),
        None => Ok(expect),
    }
}

/// The line of the first tensor that is drawn at random.
fn random_tensor(recipe: &Recipe) -> Option<usize> {
    match recipe {
        Recipe::List(items) | Recipe::Tuple(items) => items.iter().find_map(random_tensor),
        Recipe::Map(map) => map.values().find_map(random_tensor),
        Recipe::Tensor(tensor) => match &tensor.origin {
            Origin::Drawn { fill: Fill::Arange | Fill::Constant(_), .. } => None,
            Origin::Drawn { shape, .. } if !shape.contains(&0) => Some(tensor.line),
            _ => None,
        },
        Recipe::Plain(_) | Recipe::Module(_) | Recipe::Result(_) => None,
    }
}

pub(super) fn tolerance(node: &Node) -> Parsed<Tolerance> {
    if !node.entries().is_ok_and(|entries| !entries.is_empty()) {
        return node.expected("{rtol: ..., atol: ...}");
    }
    node.only_keys(&["rtol", "atol"])?;
    let bound = |key| match node.optional(key, Node::finite)?.unwrap_or(0.0) {
        bound if bound < 0.0 => node.refuse(format_args!("`{key}` is negative")),
        bound => Ok(bound),
    };
    Ok(Tolerance { rtol: bound("rtol")?, atol: bound("atol")? })
}

pub(super) fn only_with(node: &Node) -> Parsed<OnlyWith> {
    node.only_keys(&["subject", "reference", "platform"])?;
    let names = |key, name: fn(&Node) -> Parsed<String>| match node.get(key) {
        Some(list) if list.items().is_ok_and(|items| items.is_empty()) => {
            list.refuse(format_args!("`{key}` is an empty list, so the case could never run"))
        }
        Some(list) => list.one_or_list(&name),
        None => Ok(Vec::new()),
    };
    Ok(OnlyWith {
        line: node.line,
        subject: names("subject", side)?,
        reference: names("reference", side)?,
        platform: names("platform", platform)?,
    })
}

/// Users name their own sides, so only what is surely a slip is refused: it would skip the case everywhere.
fn side(node: &Node) -> Parsed<String> {
    let (name, built_in) = (node.text()?, ["rust", "native", "torch", "python", "lib", "recording"]);
    if name.contains(',') && !name.contains(':') {
        return node.expected("one side, or a list in [ ]");
    }
    match built_in.into_iter().find(|&side| side != name && side.eq_ignore_ascii_case(name)) {
        Some(side) => Err(unknown(node.line, "side", name, &[side])),
        None => Ok(name.to_owned()),
    }
}

/// A misspelt platform would skip the case everywhere.
fn platform(node: &Node) -> Parsed<String> {
    use std::env::consts::{ARCH, OS};
    let known = [
        OS,
        ARCH,
        "linux",
        "macos",
        "windows",
        "freebsd",
        "netbsd",
        "openbsd",
        "android",
        "ios",
        "unix",
        "x86",
        "x86_64",
        "arm",
        "aarch64",
        "riscv64",
        "powerpc64",
        "s390x",
        "loongarch64",
        "wasm32",
    ];
    let lowercase = node.text()?.to_lowercase();
    let name = match lowercase.as_str() {
        "darwin" | "mac" | "osx" => "macos",
        "win32" => "windows",
        "amd64" | "x64" | "x86-64" => "x86_64",
        "arm64" => "aarch64",
        name => name,
    };
    if known.contains(&name) {
        Ok(name.to_owned())
    } else {
        Err(unknown(node.line, "platform", name, &known))
    }
}

pub(super) fn lower(node: &Node, values: Values) -> Parsed<Lower> {
    node.only_keys(&["at", "to", "compile_spec"])?;
    let options = |method: &Node| match method.is_null() {
        true => Ok(Map::new()),
        false => method.map(&|value| option(value, Values { habits: Habits::Off, ..values })),
    };
    Ok(Lower {
        at: node.get("at").map(attribute_path).transpose()?.unwrap_or_default(),
        to: node.required("to")?.string()?,
        compile_spec: node
            .get("compile_spec")
            .map(|spec| spec.map(&options))
            .transpose()?
            .unwrap_or_else(|| [("forward".to_owned(), Map::new())].into()),
    })
}

/// Plain data, in which no mapping is a tensor.
pub(super) fn option(node: &Node, values: Values) -> Parsed<Value> {
    if node.is_map() {
        return node.map(&|value| option(value, values)).map(Value::Map);
    }
    match node.scalar().map(|_| values.value(node)).transpose()? {
        Some(Recipe::Plain(value)) => Ok(value),
        _ => node.list(&|item| option(item, values)).map(Value::List),
    }
}

/// `blocks.0.norm`, or an empty string for the module itself.
pub(super) fn attribute_path(node: &Node) -> Parsed<String> {
    let is_name =
        |part: &str| !part.is_empty() && !part.contains(|c: char| c.is_whitespace() || "()[],".contains(c));
    match node.scalar() {
        Some(path) if path.is_empty() || path.split('.').all(is_name) => Ok(path.to_owned()),
        _ => node.expected("a path such as `blocks.0.norm`"),
    }
}
