//! Graphs: functions in single-assignment form, with structured control flow. See `docs/graphs.md`.

use std::collections::HashMap;
use std::rc::Rc;

use super::files::File;
use super::heap::{Heap, Item};
use crate::value::{Answer, Fault};

macro_rules! operations {
    ($($variant:ident $name:literal),+ $(,)?) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Op { $($variant),+ }

        impl Op {
            pub fn name(self) -> &'static str {
                [$($name),+][self as usize]
            }

            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$variant),)+
                    _ => None,
                }
            }
        }
    };
}

operations! {
    Block "block", Loop "loop", If "if", Attempt "attempt", End "end", Jump "jump", Return "return", Fail "fail",
    Call "call", Apply "apply", Closure "closure", Bind "bind",
    Tuple "tuple", List "list", Dict "dict", Object "object", Range "range", Freeze "freeze",
    GetAttr "getattr", SetAttr "setattr", HasAttr "hasattr", Vars "vars",
    Type "type", IsInstance "isinstance", Is "same", Bound "bound", Truth "bool",
    Len "len", Iter "iter", Unpack "unpack", Contains "contains",
    GetItem "getitem", SetItem "setitem", Append "append", Remove "remove",
    Add "add", Sub "sub", Mul "mul", Div "truediv", FloorDiv "floordiv", Mod "mod", Pow "pow",
    MatMul "matmul", And "and", Or "or", Eq "eq", Ne "ne", Lt "lt", Le "le", Neg "neg",
    Int "int", Math "math", Array "array",
}

impl Op {
    /// Whether a body follows, up to the matching `end`.
    pub fn opens(self) -> bool {
        matches!(self, Self::Block | Self::Loop | Self::If | Self::Attempt)
    }

    /// Whether the next node is never reached from this one.
    pub fn leaves(self) -> bool {
        matches!(self, Self::Jump | Self::Return | Self::Fail)
    }
}

pub(crate) type Register = usize;

#[derive(Clone, Debug)]
pub(crate) enum Operand {
    Register(Register),
    Constant(Item),
}

impl Operand {
    pub fn register(&self) -> Option<Register> {
        if let Self::Register(register) = self { Some(*register) } else { None }
    }

    pub fn constant(&self) -> Option<&Item> {
        if let Self::Constant(item) = self { Some(item) } else { None }
    }

    pub fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Constant(a), Self::Constant(b)) => a.is(b),
            _ => self.register() == other.register(),
        }
    }

    pub fn text(&self) -> Option<&str> {
        if let Self::Constant(Item::Str(text)) = self { Some(text) } else { None }
    }
}

impl<T: Into<Item>> From<T> for Operand {
    fn from(item: T) -> Self {
        Self::Constant(item.into())
    }
}

/// The first output of a `block` or `loop` is its label, which is the first input of a `jump` to it.
#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub op: Op,
    pub outputs: Vec<Register>,
    pub inputs: Vec<Operand>,
    /// The names of the last inputs.
    pub keywords: Vec<Rc<str>>,
    /// As [`Program::place`] reads it; 0 in the library.
    pub line: usize,
}

impl Node {
    pub fn new(op: Op, outputs: Vec<Register>, inputs: Vec<Operand>, line: usize) -> Self {
        Self { op, outputs, inputs, keywords: Vec::new(), line }
    }

    /// The label that a `jump` goes to.
    pub fn target(&self) -> Option<Register> {
        self.inputs.first().filter(|_| self.op == Op::Jump)?.register()
    }
}

/// Its parameters are the first registers, followed by `*args` and `**kwargs` if it takes them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Graph {
    pub name: String,
    pub parameters: Vec<Rc<str>>,
    /// How many parameters may be given by position.
    pub positional: usize,
    pub more_positional: bool,
    pub more_keywords: bool,
    pub registers: usize,
    pub nodes: Vec<Node>,
    /// From [`Self::link`]: for a node that opens a body, where it ends; for a `jump`, its target.
    pub links: Vec<usize>,
}

/// Where the arguments of a call go.
pub(crate) struct Binding<T> {
    pub parameters: Vec<T>,
    pub more_positional: Vec<T>,
    pub more_keywords: Vec<(Rc<str>, T)>,
}

impl Graph {
    pub fn fresh_register(&mut self) -> Register {
        self.registers += 1;
        self.registers - 1
    }

    pub fn inputs(&self) -> usize {
        self.parameters.len() + usize::from(self.more_positional) + usize::from(self.more_keywords)
    }

    pub fn is_from_script(&self) -> bool {
        self.nodes.iter().any(|node| node.line > 0)
    }

    /// Checks everything that the interpreter and the passes rely on, and fills in `links`.
    pub fn link(&mut self) -> Answer<()> {
        let malformed = |what: &str| Fault::broke(format_args!("the graph `{}` has {what}", self.name));
        if self.positional > self.parameters.len() || self.inputs() > self.registers {
            return Err(malformed("more parameters than it has room for"));
        }
        let mut links = vec![0; self.nodes.len()];
        let mut open = Vec::new();
        let mut labels = HashMap::new();
        for (index, node) in self.nodes.iter().enumerate() {
            let read = node.inputs.iter().filter_map(Operand::register);
            if read.chain(node.outputs.iter().copied()).any(|register| register >= self.registers) {
                return Err(malformed("a register out of range"));
            }
            let (inputs, outputs) = (node.inputs.len(), node.outputs.len());
            let fits = match node.op {
                Op::Block => outputs > 0,
                Op::Attempt => outputs == 2,
                Op::Loop => outputs == inputs + 1,
                Op::If | Op::Return => inputs == 1 && outputs == 0,
                Op::End | Op::Jump | Op::Fail => outputs == 0,
                Op::Unpack => inputs == 1,
                Op::Tuple | Op::List | Op::Dict => outputs == 1,
                _ => outputs == 1 && inputs > node.keywords.len(),
            };
            if !fits {
                return Err(malformed(&format!("a misshapen `{}`", node.op.name())));
            }
            if node.op.opens() {
                open.push(index);
                labels.extend(node.outputs.first().map(|label| (*label, index)));
            } else if node.op == Op::End {
                let start = open.pop().ok_or_else(|| malformed("an `end` too many"))?;
                links[start] = index;
                self.nodes[start].outputs.first().map(|label| labels.remove(label));
            } else if node.op == Op::Jump {
                let target = node.target().and_then(|label| labels.get(&label));
                let target = target.filter(|&&start| self.nodes[start].outputs.len() == inputs);
                links[index] = *target.ok_or_else(|| malformed("a jump to nowhere"))?;
            }
        }
        if !open.is_empty() {
            return Err(malformed("an `end` too few"));
        }
        self.links = links;
        Ok(())
    }

    /// Matches arguments to parameters as Python does, or says why it cannot.
    pub fn bind<T>(
        &self,
        mut positional: Vec<T>,
        keywords: Vec<(Rc<str>, T)>,
        default: impl Fn(&str) -> Option<T>,
    ) -> Result<Binding<T>, String> {
        let more_positional = positional.split_off(self.positional.min(positional.len()));
        if !more_positional.is_empty() && !self.more_positional {
            return Err("got too many positional arguments".to_owned());
        }
        let mut slots: Vec<_> = positional.into_iter().map(Some).collect();
        slots.resize_with(self.parameters.len(), || None);
        let mut more_keywords = Vec::new();
        for (name, value) in keywords {
            match self.parameters.iter().position(|parameter| *parameter == name) {
                Some(index) if slots[index].is_some() => return Err(format!("got `{name}` twice")),
                Some(index) => slots[index] = Some(value),
                None if self.more_keywords => more_keywords.push((name, value)),
                None => return Err(format!("takes no argument `{name}`")),
            }
        }
        let named = || slots.iter().zip(&self.parameters);
        if let Some((_, name)) = named().find(|(slot, name)| slot.is_none() && default(name).is_none()) {
            let given = named().filter(|(slot, name)| slot.is_some() && &***name != "self");
            return Err(format!(
                "was called, but {}",
                Fault::missing_argument(name, given.map(|(_, name)| &**name))
            ));
        }
        let filled =
            slots.into_iter().zip(&self.parameters).filter_map(|(slot, name)| slot.or_else(|| default(name)));
        Ok(Binding { parameters: filled.collect(), more_positional, more_keywords })
    }
}

/// Graphs, and the objects that they work on.
#[derive(Clone, Debug)]
pub(crate) struct Program {
    /// The script first.
    pub files: Vec<File>,
    /// The line of each statement that was skipped while they ran, and the cause.
    pub skipped: Vec<(usize, String)>,
    pub graphs: Vec<Rc<Graph>>,
    pub heap: Heap,
    /// The object whose methods a side calls.
    pub entry: Item,
}
