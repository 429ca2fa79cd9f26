//! From constants and words, which may be damaged, to a program that is safe to run.

use std::rc::Rc;

use super::{CELL, CONSTANT, FORMAT, REGISTER, TAGS};
use crate::script::files::File;
use crate::script::graph::{Graph, Node, Op, Operand, Program};
use crate::script::heap::{Cell, Function, Heap, Item, Object};
use crate::value::{Answer, Fault, Tensor, Value};

const MAX_REGISTERS: usize = 1_000_000;

impl Program {
    pub fn decode(value: &Value) -> Answer<Self> {
        program(value).map_err(|fault| Fault::broke(format_args!("the program is damaged: {fault}")))
    }
}

fn program(value: &Value) -> Answer<Program> {
    let field = |name: &str| {
        let found = if let Value::Map(map) = value { map.get(name) } else { None };
        found.ok_or_else(|| Fault::broke(format_args!("`{name}` is missing")))
    };
    let format: i64 = field("format")?.to()?;
    if format != FORMAT {
        return Err(Fault::broke(format_args!("its format is {format}, not {FORMAT}")));
    }
    let constants = field("constants")?.items().ok_or_else(|| Fault::broke("`constants` is no list"))?;
    let mut heap = Heap { cells: Vec::new() };
    let constants = constants.iter().map(|constant| heap.import(constant)).collect();
    let words = field("code")?.to::<Tensor>()?.to_vec()?;
    let mut reader = Reader { words: &words, constants, cells: 0, graphs: 0 };

    let kinds = reader.list(Reader::text)?;
    if kinds.is_empty() || !heap.cells.is_empty() {
        return Err(Fault::broke("it has no cell 0, or a constant that holds others"));
    }
    (reader.cells, reader.graphs) = (kinds.len(), reader.words.first().map_or(0, |&count| count as usize));
    let graphs = reader.list(|reader| reader.graph().map(Rc::new))?;
    heap.cells =
        kinds.iter().enumerate().map(|(index, kind)| reader.cell(index, kind)).collect::<Answer<_>>()?;
    let imports: Vec<String> = field("imports").map_or(Ok(Vec::new()), Value::to)?;
    let files = [field("file")?.to()?].iter().chain(&imports).map(|name| File::named(name)).collect();
    Ok(Program { files, skipped: Vec::new(), graphs, heap, entry: reader.item()? })
}

fn out_of_range() -> Fault {
    Fault::broke("a number is out of range")
}

struct Reader<'a> {
    /// Those that are still to read.
    words: &'a [i32],
    constants: Vec<Item>,
    /// How many there are of each.
    cells: usize,
    graphs: usize,
}

impl Reader<'_> {
    fn below(&mut self, limit: usize) -> Answer<usize> {
        let Some((&word, rest)) = self.words.split_first() else { return Err(Fault::broke("it ends early")) };
        self.words = rest;
        if word >= 0 && (word as usize) < limit { Ok(word as usize) } else { Err(out_of_range()) }
    }

    fn word(&mut self) -> Answer<usize> {
        self.below(usize::MAX)
    }

    fn list<T>(&mut self, read: impl Fn(&mut Self) -> Answer<T>) -> Answer<Vec<T>> {
        let count = self.below(self.words.len())?;
        let mut items = Vec::with_capacity(count);
        for _ in 0..count {
            items.push(read(self)?);
        }
        Ok(items)
    }

    fn text(&mut self) -> Answer<Rc<str>> {
        let index = self.below(self.constants.len())?;
        let Item::Str(text) = &self.constants[index] else { return Err(Fault::broke("a name is no string")) };
        Ok(text.clone())
    }

    fn operand(&mut self) -> Answer<Operand> {
        let word = self.word()?;
        let index = word / TAGS;
        Ok(Operand::Constant(match word % TAGS {
            REGISTER => return Ok(Operand::Register(index)),
            CONSTANT if index < self.constants.len() => self.constants[index].clone(),
            CELL if index < self.cells => Item::Cell(index),
            CONSTANT | CELL => return Err(out_of_range()),
            _ => Item::Unbound,
        }))
    }

    fn item(&mut self) -> Answer<Item> {
        let Operand::Constant(item) = self.operand()? else {
            return Err(Fault::broke("an item is a register"));
        };
        Ok(item)
    }

    fn named(&mut self) -> Answer<(Rc<str>, Item)> {
        Ok((self.text()?, self.item()?))
    }

    fn cell(&mut self, index: usize, kind: &str) -> Answer<Cell> {
        Ok(match kind {
            "tuple" => Cell::Tuple(self.list(Self::item)?),
            "list" => Cell::List(self.list(Self::item)?),
            "dict" => Cell::Dict(
                self.list(|reader| Ok((reader.item()?.key()?, reader.item()?)))?.into_iter().collect(),
            ),
            "object" => Cell::Object(Object {
                parent: if self.below(2)? == 1 { Some(self.below(index)?) } else { None },
                attributes: self.list(Self::named)?.into_iter().collect(),
            }),
            "function" => Cell::Function(Function {
                graph: self.below(self.graphs)?,
                bound: self.list(Self::item)?,
                defaults: self.list(Self::named)?,
            }),
            _ => return Err(Fault::broke(format_args!("`{kind}` is no kind of cell"))),
        })
    }

    fn graph(&mut self) -> Answer<Graph> {
        let mut graph = Graph {
            name: self.text()?.to_string(),
            parameters: self.list(Self::text)?,
            positional: self.word()?,
            more_positional: self.below(2)? == 1,
            more_keywords: self.below(2)? == 1,
            registers: self.below(MAX_REGISTERS)?,
            nodes: self.list(Self::node)?,
            links: Vec::new(),
        };
        graph.link()?;
        Ok(graph)
    }

    fn node(&mut self) -> Answer<Node> {
        let name = self.text()?;
        let node = Node {
            op: Op::from_name(&name).ok_or_else(|| Fault::broke(format_args!("`{name}` is no operation")))?,
            outputs: self.list(Self::word)?,
            inputs: self.list(Self::operand)?,
            keywords: self.list(Self::text)?,
            line: self.word()?,
        };
        match (node.op, node.inputs.first()) {
            (Op::Closure, Some(Operand::Constant(Item::Int(graph))))
                if (0..self.graphs as i64).contains(graph) =>
            {
                Ok(node)
            }
            (Op::Closure, _) => Err(Fault::broke("a closure has no graph")),
            _ => Ok(node),
        }
    }
}
