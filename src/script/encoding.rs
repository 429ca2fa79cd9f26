//! A program as a [`Value`], the form in which it crosses to a side or into a file. See `docs/graphs.md`.

use std::rc::Rc;

use super::graph::{Graph, Node, Op, Operand, Program};
use super::heap::{Cell, Function, Heap, Item, Object};
use crate::value::{Answer, Args, Fault, Map, Value};

const FORMAT: i64 = 1;
const MAX_REGISTERS: usize = 1_000_000;

fn list<T>(items: impl IntoIterator<Item = T>, encode: impl Fn(T) -> Value) -> Value {
    Value::List(items.into_iter().map(encode).collect())
}

fn map<const N: usize>(entries: [(&str, Value); N]) -> Value {
    Value::Map(entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
}

fn encode_item(item: &Item) -> Value {
    match item {
        Item::Unbound => Value::List(Vec::new()),
        Item::Cell(index) => vec![*index].into(),
        plain => Heap { cells: Vec::new() }.export(plain).expect("it holds nothing else"),
    }
}

fn encode_named<'a>(entries: impl Iterator<Item = (&'a Rc<str>, &'a Item)>) -> Value {
    Value::Map(entries.map(|(name, item)| (name.to_string(), encode_item(item))).collect())
}

fn encode_cell(cell: &Cell) -> Value {
    Value::List(match cell {
        Cell::Tuple(items) => vec!["tuple".into(), list(items, encode_item)],
        Cell::List(items) => vec!["list".into(), list(items, encode_item)],
        Cell::Dict(entries) => {
            vec!["dict".into(), list(entries.iter().flat_map(|(key, value)| [key, value]), encode_item)]
        }
        Cell::Object(object) => {
            vec!["object".into(), object.parent.into(), encode_named(object.attributes.iter())]
        }
        Cell::Function(Function { graph, bound, defaults }) => {
            let defaults = encode_named(defaults.iter().map(|(name, item)| (name, item)));
            vec!["function".into(), (*graph).into(), list(bound, encode_item), defaults]
        }
    })
}

fn encode_node(node: &Node) -> Value {
    let inputs = list(&node.inputs, |input| match input {
        Operand::Register(register) => (*register).into(),
        Operand::Constant(item) => Value::Tuple(vec![encode_item(item)]),
    });
    let keywords = list(&node.keywords, |name| (&**name).into());
    Value::List(vec![node.op.name().into(), node.outputs.clone().into(), inputs, keywords, node.line.into()])
}

fn encode_graph(graph: &Rc<Graph>) -> Value {
    map([
        ("name", graph.name.as_str().into()),
        ("parameters", list(&graph.parameters, |name| (&**name).into())),
        ("positional", graph.positional.into()),
        ("more_positional", graph.more_positional.into()),
        ("more_keywords", graph.more_keywords.into()),
        ("registers", graph.registers.into()),
        ("nodes", list(&graph.nodes, encode_node)),
    ])
}

impl Program {
    pub fn encode(&self) -> Value {
        map([
            ("format", FORMAT.into()),
            ("file", self.file.as_str().into()),
            ("entry", encode_item(&self.entry)),
            ("cells", list(&self.heap.cells, encode_cell)),
            ("graphs", list(&self.graphs, encode_graph)),
        ])
    }

    pub fn decode(value: &Value) -> Answer<Self> {
        decode_program(value).map_err(|fault| Fault::broke(format_args!("the program is damaged: {fault}")))
    }
}

fn field<'a>(value: &'a Value, name: &str) -> Answer<&'a Value> {
    let found = if let Value::Map(map) = value { map.get(name) } else { None };
    found.ok_or_else(|| Fault::broke(format_args!("`{name}` is missing")))
}

fn items(value: &Value) -> Answer<&[Value]> {
    value.items().ok_or_else(|| Fault::broke("a list is missing"))
}

fn each<T>(value: &Value, decode: impl Fn(&Value) -> Answer<T>) -> Answer<Vec<T>> {
    items(value)?.iter().map(decode).collect()
}

fn name(value: &Value) -> Answer<Rc<str>> {
    Ok(value.to::<String>()?.into())
}

fn below(limit: usize, index: &Value) -> Answer<usize> {
    Some(index.to()?).filter(|index| *index < limit).ok_or_else(|| Fault::broke("an index is out of range"))
}

fn decode_program(value: &Value) -> Answer<Program> {
    let format: i64 = field(value, "format")?.to()?;
    if format != FORMAT {
        return Err(Fault::broke(format_args!("its format is {format}, not {FORMAT}")));
    }
    let (cells, graphs) = (items(field(value, "cells")?)?, field(value, "graphs")?);
    let decoder = Decoder { cells: cells.len(), graphs: items(graphs)?.len() };
    decoder.item(&vec![0usize].into())?;
    let cells =
        cells.iter().enumerate().map(|(index, cell)| decoder.cell(index, cell)).collect::<Answer<_>>()?;
    Ok(Program {
        file: field(value, "file")?.to()?,
        graphs: each(graphs, |graph| decoder.graph(graph).map(Rc::new))?,
        heap: Heap { cells },
        entry: decoder.item(field(value, "entry")?)?,
    })
}

/// How many there are of each.
struct Decoder {
    cells: usize,
    graphs: usize,
}

impl Decoder {
    fn item(&self, value: &Value) -> Answer<Item> {
        match (value, value.items()) {
            (_, Some([])) => Ok(Item::Unbound),
            (_, Some([index])) => below(self.cells, index).map(Item::Cell),
            (Value::Map(_), _) | (_, Some(_)) => Err(Fault::broke("an item is misshapen")),
            (plain, None) => Ok(Heap { cells: Vec::new() }.import(plain)),
        }
    }

    fn items(&self, value: &Value) -> Answer<Vec<Item>> {
        each(value, |item| self.item(item))
    }

    fn named<T: FromIterator<(Rc<str>, Item)>>(&self, entries: &Map<Value>) -> Answer<T> {
        entries.iter().map(|(name, item)| Ok((name.as_str().into(), self.item(item)?))).collect()
    }

    fn cell(&self, index: usize, value: &Value) -> Answer<Cell> {
        let [Value::Str(kind), rest @ ..] = items(value)? else {
            return Err(Fault::broke("a cell has no kind"));
        };
        Ok(match (kind.as_str(), rest) {
            ("tuple", [items]) => Cell::Tuple(self.items(items)?),
            ("list", [items]) => Cell::List(self.items(items)?),
            ("dict", [items]) => Cell::Dict(
                self.items(items)?.chunks_exact(2).map(|pair| (pair[0].clone(), pair[1].clone())).collect(),
            ),
            ("object", [parent, Value::Map(attributes)]) => {
                let parent = parent.to::<Option<Value>>()?.map(|parent| below(index, &parent)).transpose()?;
                Cell::Object(Object { parent, attributes: self.named(attributes)? })
            }
            ("function", [graph, bound, Value::Map(defaults)]) => Cell::Function(Function {
                graph: below(self.graphs, graph)?,
                bound: self.items(bound)?,
                defaults: self.named(defaults)?,
            }),
            _ => return Err(Fault::broke("a cell is misshapen")),
        })
    }

    fn graph(&self, value: &Value) -> Answer<Graph> {
        let mut graph = Graph {
            name: field(value, "name")?.to()?,
            parameters: each(field(value, "parameters")?, name)?,
            positional: field(value, "positional")?.to()?,
            more_positional: field(value, "more_positional")?.to()?,
            more_keywords: field(value, "more_keywords")?.to()?,
            registers: below(MAX_REGISTERS, field(value, "registers")?)?,
            nodes: each(field(value, "nodes")?, |node| self.node(node))?,
            links: Vec::new(),
        };
        graph.link()?;
        Ok(graph)
    }

    fn node(&self, value: &Value) -> Answer<Node> {
        let [Value::Str(op), outputs, inputs, keywords, line] = items(value)? else {
            return Err(Fault::broke("a node is misshapen"));
        };
        let op = Op::from_name(op).ok_or_else(|| Fault::broke(format_args!("`{op}` is no operation")))?;
        if op == Op::Closure {
            below(
                self.graphs,
                items(inputs)?.first().and_then(|first| first.items()?.first()).unwrap_or(&Value::None),
            )?;
        }
        let inputs = each(inputs, |input| match input.items() {
            Some([item]) => self.item(item).map(Operand::Constant),
            _ => input.to().map(Operand::Register),
        })?;
        Ok(Node { op, outputs: outputs.to()?, inputs, keywords: each(keywords, name)?, line: line.to()? })
    }
}

/// Arguments as graphs take them: a dictionary, and how many were given by position.
pub(super) fn encode_arguments(args: &Args) -> Value {
    (args.values.clone(), args.positional).into()
}
