//! The values that graphs compute with. Whatever holds other values lives in one arena, so cycles
//! leak nothing, and no walk over them needs to recurse.

use std::rc::Rc;

use indexmap::IndexMap;

use crate::value::{Answer, Fault, Tensor};

#[derive(Clone, Debug, Default)]
pub(crate) enum Item {
    #[default]
    None,
    /// What a variable holds before it is assigned.
    Unbound,
    Bool(bool),
    Int(i64),
    Float(f64),
    Str(Rc<str>),
    Array(Tensor),
    Cell(usize),
}

#[derive(Clone, Debug)]
pub(crate) enum Cell {
    Tuple(Vec<Item>),
    List(Vec<Item>),
    Dict(IndexMap<Key, Item>),
    Object(Object),
    Function(Function),
}

/// The items that can be the key of a dictionary.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Key {
    None,
    Int(i64),
    Str(Rc<str>),
}

/// An instance, whose parent is its class; or a class, which has a `__name__` of its own and whose
/// parent is its base. A parent always comes earlier in the heap.
#[derive(Clone, Debug, Default)]
pub(crate) struct Object {
    pub parent: Option<usize>,
    pub attributes: IndexMap<Rc<str>, Item>,
}

#[derive(Clone, Debug)]
pub(crate) struct Function {
    pub graph: usize,
    /// The first arguments: captured variables, then a method's `self`.
    pub bound: Vec<Item>,
    pub defaults: Vec<(Rc<str>, Item)>,
}

impl Function {
    pub fn default(&self, name: &str) -> Option<Item> {
        self.defaults.iter().find(|(key, _)| &**key == name).map(|(_, item)| item.clone())
    }
}

/// The first cell is an object that holds the classes of the built-in types.
#[derive(Clone, Debug)]
pub(crate) struct Heap {
    pub cells: Vec<Cell>,
}

pub(crate) const TYPES: Item = Item::Cell(0);
/// Only until a program is pruned.
pub(super) const LIBRARY_NAMESPACE: Item = Item::Cell(1);

impl Item {
    /// Python's `is`, with every number and string interned.
    pub fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::None, Self::None) | (Self::Unbound, Self::Unbound) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::Float(a), Self::Float(b)) => a.to_bits() == b.to_bits(),
            (Self::Str(a), Self::Str(b)) => a == b,
            (Self::Array(a), Self::Array(b)) => a.is_same(b),
            (Self::Cell(a), Self::Cell(b)) => a == b,
            _ => false,
        }
    }

    pub fn key(&self) -> Answer<Key> {
        match self {
            Self::None => Ok(Key::None),
            Self::Int(number) => Ok(Key::Int(*number)),
            Self::Str(text) => Ok(Key::Str(text.clone())),
            _ => Err(Fault::unsupported("a dictionary's keys must be strings, integers or None")),
        }
    }

    pub fn text(&self) -> Answer<&Rc<str>> {
        if let Self::Str(text) = self { Ok(text) } else { Err(Fault::unsupported("a name is not a string")) }
    }
}

impl Key {
    pub fn item(&self) -> Item {
        match self {
            Self::None => Item::None,
            Self::Int(number) => Item::Int(*number),
            Self::Str(text) => Item::Str(text.clone()),
        }
    }
}

impl From<bool> for Item {
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
    }
}

impl From<usize> for Item {
    fn from(number: usize) -> Self {
        Self::Int(number as i64)
    }
}

impl From<&str> for Item {
    fn from(text: &str) -> Self {
        Self::Str(text.into())
    }
}

impl Cell {
    /// Every item that it holds, except a dictionary's keys, which refer to nothing.
    pub fn items_mut(&mut self) -> Vec<&mut Item> {
        match self {
            Self::Tuple(items) | Self::List(items) => items.iter_mut().collect(),
            Self::Dict(entries) => entries.values_mut().collect(),
            Self::Object(object) => object.attributes.values_mut().collect(),
            Self::Function(function) => {
                function.bound.iter_mut().chain(function.defaults.iter_mut().map(|(_, item)| item)).collect()
            }
        }
    }
}

impl Heap {
    pub fn add(&mut self, cell: Cell) -> Item {
        self.cells.push(cell);
        Item::Cell(self.cells.len() - 1)
    }

    pub fn add_object(&mut self, parent: &Item, attributes: &[(&str, Item)]) -> Item {
        let parent = if let Item::Cell(index) = parent { Some(*index) } else { None };
        let attributes = attributes.iter().map(|(name, item)| ((*name).into(), item.clone())).collect();
        self.add(Cell::Object(Object { parent, attributes }))
    }

    pub fn cell(&self, item: &Item) -> Option<&Cell> {
        if let Item::Cell(index) = item { self.cells.get(*index) } else { None }
    }

    pub fn cell_mut(&mut self, item: &Item) -> Option<&mut Cell> {
        if let Item::Cell(index) = item { self.cells.get_mut(*index) } else { None }
    }

    pub fn object(&self, item: &Item) -> Option<&Object> {
        if let Some(Cell::Object(object)) = self.cell(item) { Some(object) } else { None }
    }

    pub fn function(&self, item: &Item) -> Option<&Function> {
        if let Some(Cell::Function(function)) = self.cell(item) { Some(function) } else { None }
    }

    /// The items of a list or tuple.
    pub fn sequence(&self, item: &Item) -> Option<&[Item]> {
        if let Some(Cell::Tuple(items) | Cell::List(items)) = self.cell(item) { Some(items) } else { None }
    }

    pub fn own(&self, item: &Item, name: &str) -> Option<&Item> {
        self.object(item)?.attributes.get(name)
    }

    pub fn set(&mut self, item: &Item, name: &str, value: Item) {
        if let Some(Cell::Object(object)) = self.cell_mut(item) {
            object.attributes.insert(name.into(), value);
        }
    }

    /// Says that the owner has no such attribute.
    pub fn lacks_attribute(&self, owner: &Item, name: &str) -> String {
        match self.type_name(owner) {
            "" => format!("`{name}` is not defined, or is outside the subset"),
            owner => format!("`{owner}` has no attribute `{name}` in the subset"),
        }
    }

    pub fn is_class(&self, item: &Item) -> bool {
        self.own(item, "__name__").is_some()
    }

    /// An object, its parent, and so on.
    pub fn lineage(&self, item: &Item) -> impl Iterator<Item = Item> {
        std::iter::successors(Some(item.clone()), |item| self.object(item)?.parent.map(Item::Cell))
    }

    /// An attribute of an object or of its ancestors, as it is stored.
    pub fn find(&self, item: &Item, name: &str) -> Option<&Item> {
        self.lineage(item).find_map(|ancestor| self.own(&ancestor, name))
    }

    pub fn type_of(&self, item: &Item) -> Item {
        let name = match (item, self.cell(item)) {
            (Item::Bool(_), _) => "bool",
            (Item::Int(_), _) => "int",
            (Item::Float(_), _) => "float",
            (Item::Str(_), _) => "str",
            (Item::Array(_), _) => "array",
            (_, Some(Cell::Tuple(_))) => "tuple",
            (_, Some(Cell::List(_))) => "list",
            (_, Some(Cell::Dict(_))) => "dict",
            (_, Some(Cell::Function(_))) => "function",
            (_, Some(Cell::Object(_))) if self.is_class(item) => "type",
            (_, Some(Cell::Object(object))) => return object.parent.map_or(Item::None, Item::Cell),
            (_, None) => "none",
        };
        self.own(&TYPES, name).cloned().unwrap_or_default()
    }

    /// A member of the item's type, as it is stored.
    pub fn method(&self, item: &Item, name: &str) -> Option<Item> {
        self.find(&self.type_of(item), name).cloned()
    }

    pub fn bind(&mut self, function: &Item, first: &Item) -> Answer<Item> {
        let found = self.function(function).cloned();
        let mut function = found.ok_or_else(|| Fault::unsupported("only a function can be a method"))?;
        function.bound.push(first.clone());
        Ok(self.add(Cell::Function(function)))
    }

    /// A class's own name, or that of anything else's class.
    pub fn type_name(&self, item: &Item) -> &str {
        match self.own(item, "__name__").or_else(|| self.own(&self.type_of(item), "__name__")) {
            Some(Item::Str(name)) => name,
            _ => "object",
        }
    }
}
