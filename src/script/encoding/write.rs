//! From a program to its constants and words.

use std::collections::HashMap;
use std::rc::Rc;

use super::{CELL, CONSTANT, FORMAT, REGISTER, TAGS, UNBOUND};
use crate::script::graph::{Graph, Node, Operand, Program};
use crate::script::heap::{self, Cell, Item};
use crate::value::{Tensor, Value};

impl Program {
    pub fn encode(&self) -> Value {
        let mut writer = Writer::default();
        writer.list(&self.heap.cells, |writer, cell| writer.text(kind_of(cell)));
        writer.list(&self.graphs, |writer, graph| writer.graph(graph));
        self.heap.cells.iter().for_each(|cell| writer.cell(cell));
        writer.item(&self.entry);
        let code = Tensor::new(&[writer.words.len()], &writer.words).expect("the shape fits the words");
        let fields = [
            ("format", FORMAT.into()),
            ("file", self.files[0].name.as_str().into()),
            ("imports", Value::List(self.files[1..].iter().map(|file| file.name.as_str().into()).collect())),
            ("constants", Value::List(writer.constants)),
            ("code", code.into()),
        ];
        Value::Map(fields.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
    }
}

fn kind_of(cell: &Cell) -> &'static str {
    match cell {
        Cell::Tuple(_) => "tuple",
        Cell::List(_) => "list",
        Cell::Dict(_) => "dict",
        Cell::Object(_) => "object",
        Cell::Function(_) => "function",
    }
}

/// Equal constants are stored once.
#[derive(PartialEq, Eq, Hash)]
enum Key<'a> {
    None,
    Bool(bool),
    Int(i64),
    Float(u64),
    Text(&'a str),
    /// By its index, so no two are equal.
    Array(usize),
}

#[derive(Default)]
struct Writer<'a> {
    words: Vec<i32>,
    constants: Vec<Value>,
    indices: HashMap<Key<'a>, usize>,
}

impl<'a> Writer<'a> {
    /// The interpreter's limits keep every number far below the largest word. A reader refuses -1.
    fn word(&mut self, word: usize) {
        self.words.push(word.try_into().unwrap_or(-1));
    }

    fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
        write: impl Fn(&mut Self, T),
    ) {
        let items = items.into_iter();
        self.word(items.len());
        items.for_each(|item| write(self, item));
    }

    fn constant(&mut self, key: Key<'a>, value: impl FnOnce() -> Value) -> usize {
        *self.indices.entry(key).or_insert_with(|| {
            self.constants.push(value());
            self.constants.len() - 1
        })
    }

    fn text(&mut self, text: &'a str) {
        let index = self.constant(Key::Text(text), || text.into());
        self.word(index);
    }

    fn item(&mut self, item: &'a Item) {
        let index = match item {
            Item::Unbound => return self.word(UNBOUND),
            Item::Cell(index) => return self.word(TAGS * index + CELL),
            Item::None => self.constant(Key::None, || Value::None),
            Item::Bool(flag) => self.constant(Key::Bool(*flag), || Value::Bool(*flag)),
            Item::Int(number) => self.constant(Key::Int(*number), || Value::Int(*number)),
            Item::Float(number) => self.constant(Key::Float(number.to_bits()), || Value::Float(*number)),
            Item::Str(text) => self.constant(Key::Text(text), || (&**text).into()),
            Item::Array(tensor) => self.constant(Key::Array(self.constants.len()), || tensor.clone().into()),
        };
        self.word(TAGS * index + CONSTANT);
    }

    fn key(&mut self, key: &'a heap::Key) {
        let index = match key {
            heap::Key::None => self.constant(Key::None, || Value::None),
            heap::Key::Int(number) => self.constant(Key::Int(*number), || Value::Int(*number)),
            heap::Key::Str(text) => self.constant(Key::Text(text), || (&**text).into()),
        };
        self.word(TAGS * index + CONSTANT);
    }

    fn named(&mut self, name: &'a Rc<str>, item: &'a Item) {
        self.text(name);
        self.item(item);
    }

    fn cell(&mut self, cell: &'a Cell) {
        match cell {
            Cell::Tuple(items) | Cell::List(items) => self.list(items, Self::item),
            Cell::Dict(entries) => self.list(entries, |writer, (key, value)| {
                writer.key(key);
                writer.item(value);
            }),
            Cell::Object(object) => {
                self.list(object.parent, Self::word);
                self.list(&object.attributes, |writer, (name, item)| writer.named(name, item));
            }
            Cell::Function(function) => {
                self.word(function.graph);
                self.list(&function.bound, Self::item);
                self.list(&function.defaults, |writer, (name, item)| writer.named(name, item));
            }
        }
    }

    fn graph(&mut self, graph: &'a Graph) {
        self.text(&graph.name);
        self.list(&graph.parameters, |writer, name| writer.text(name));
        for word in
            [graph.positional, graph.more_positional.into(), graph.more_keywords.into(), graph.registers]
        {
            self.word(word);
        }
        self.list(&graph.nodes, Self::node);
    }

    fn node(&mut self, node: &'a Node) {
        self.text(node.op.name());
        self.list(node.outputs.iter().copied(), Self::word);
        self.list(&node.inputs, |writer, input| match input {
            Operand::Register(register) => writer.word(TAGS * register + REGISTER),
            Operand::Constant(item) => writer.item(item),
        });
        self.list(&node.keywords, |writer, name| writer.text(name));
        self.word(node.line);
    }
}
