//! Between a graph's items and the values that sides exchange.

use super::heap::{Cell, Heap, Item, Key};
use crate::value::{Answer, Fault, Value};

const MAX_DEPTH: usize = 32;
const MAX_ITEMS: usize = 2_000_000;

impl Heap {
    pub(super) fn import(&mut self, value: &Value) -> Item {
        let cell = match value {
            Value::None => return Item::None,
            Value::Bool(flag) => return Item::Bool(*flag),
            Value::Int(number) => return Item::Int(*number),
            Value::Float(number) => return Item::Float(*number),
            Value::Str(text) => return text.as_str().into(),
            Value::Tensor(tensor) => return Item::Array(tensor.clone()),
            Value::List(items) => Cell::List(items.iter().map(|item| self.import(item)).collect()),
            Value::Tuple(items) => Cell::Tuple(items.iter().map(|item| self.import(item)).collect()),
            Value::Map(map) => Cell::Dict(
                map.iter().map(|(key, item)| (Key::Str(key.as_str().into()), self.import(item))).collect(),
            ),
        };
        self.add(cell)
    }

    pub(super) fn export(&self, item: &Item) -> Answer<Value> {
        self.export_within(item, MAX_DEPTH, &mut { MAX_ITEMS })
    }

    fn export_within(&self, item: &Item, depth: usize, budget: &mut usize) -> Answer<Value> {
        if depth == 0 || *budget == 0 {
            return Err(Fault::unsupported("a value is past the limit of 32 levels or 2,000,000 items"));
        }
        *budget -= 1;
        let mut inner = |item| self.export_within(item, depth - 1, budget);
        Ok(match (item, self.cell(item)) {
            (Item::None, _) => Value::None,
            (Item::Bool(flag), _) => Value::Bool(*flag),
            (Item::Int(number), _) => Value::Int(*number),
            (Item::Float(number), _) => Value::Float(*number),
            (Item::Str(text), _) => (&**text).into(),
            (Item::Array(tensor), _) => tensor.clone().into(),
            (_, Some(Cell::List(items))) => Value::List(items.iter().map(inner).collect::<Answer<_>>()?),
            (_, Some(Cell::Tuple(items))) => Value::Tuple(items.iter().map(inner).collect::<Answer<_>>()?),
            (_, Some(Cell::Dict(entries))) => {
                let entries =
                    entries.iter().map(|(key, item)| Ok((key.item().text()?.to_string(), inner(item)?)));
                Value::Map(entries.collect::<Answer<_>>()?)
            }
            _ => {
                let kind = self.type_name(item);
                return Err(Fault::unsupported(format_args!("a `{kind}` cannot leave the script")));
            }
        })
    }
}
