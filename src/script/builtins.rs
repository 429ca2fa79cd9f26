//! The operations that need neither control flow nor a side. One that does not apply to its operands
//! becomes a call of their special method, as in Python.

use super::graph::Op;
use super::heap::{Cell, Function, Heap, Item, Key};
use super::numbers::{self, integer, real};
use crate::value::{Answer, Fault, require};

/// The most items in a list or tuple, and the most bytes in a string.
const MAX_LENGTH: usize = 1_000_000;

pub(super) enum Outcome {
    Value(Item),
    /// The value is what this function returns for these arguments.
    Call(Item, Vec<Item>),
}

fn limited(length: usize) -> Answer<usize> {
    if length > MAX_LENGTH {
        return Err(Fault::unsupported("a sequence is past the limit of 1,000,000 items"));
    }
    Ok(length)
}

fn position(index: &Item, length: usize) -> Answer<usize> {
    let index = integer(index).unwrap_or(i64::MAX);
    let from_start = if index < 0 { index + length as i64 } else { index };
    require!((0..length as i64).contains(&from_start), "the index {index} is out of range");
    Ok(from_start as usize)
}

impl Heap {
    pub(super) fn evaluate(&mut self, op: Op, inputs: &[Item]) -> Answer<Outcome> {
        let direct = match (op, inputs) {
            (Op::GetAttr, [owner, name]) => return self.get_attribute(owner, name.text()?),
            (Op::SetAttr, [owner, name, value]) => return self.set_attribute(owner, name, value),
            (Op::Len | Op::Iter | Op::Truth | Op::GetItem | Op::Contains, [container, rest @ ..]) => {
                self.read(op, container, rest)?
            }
            (Op::SetItem | Op::Append | Op::Remove, [container, rest @ ..]) => {
                self.write(op, container, rest)?.then_some(Item::None)
            }
            _ if is_binary(op) && inputs.len() >= 2 => self.binary(op, &inputs[0], &inputs[1])?,
            _ => self.make(op, inputs)?,
        };
        direct.map_or_else(|| self.dispatch(op, inputs), |value| Ok(Outcome::Value(value)))
    }

    fn make(&mut self, op: Op, inputs: &[Item]) -> Answer<Option<Item>> {
        Ok(Some(match (op, inputs) {
            (Op::Tuple, _) => self.add(Cell::Tuple(inputs.to_vec())),
            (Op::List, _) => self.add(Cell::List(inputs.to_vec())),
            (Op::Dict, _) => {
                let entries = inputs.chunks_exact(2).map(|pair| Ok((pair[0].key()?, pair[1].clone())));
                self.add(Cell::Dict(entries.collect::<Answer<_>>()?))
            }
            (Op::Object, [parent]) => self.add_object(parent, &[]),
            (Op::Freeze, [list]) => match self.sequence(list) {
                Some(items) => self.add(Cell::Tuple(items.to_vec())),
                None => return Ok(None),
            },
            (Op::Range, [Item::Int(start), Item::Int(stop), Item::Int(step)]) => {
                require!(*step != 0, "the step of a range is zero");
                let (start, step) = (i128::from(*start), i128::from(*step));
                let count = (i128::from(*stop) - start + step - step.signum()) / step;
                let count = limited(count.max(0) as usize)? as i128;
                self.add(Cell::Tuple((0..count).map(|i| Item::Int((start + i * step) as i64)).collect()))
            }
            (Op::Bind, [function, first]) => self.bind(function, first)?,
            (Op::HasAttr, [owner, Item::Str(name)]) => {
                (self.find(owner, name).is_some() || self.method(owner, name).is_some()).into()
            }
            (Op::Vars, [owner]) => {
                let attributes = self.object(owner).into_iter().flat_map(|object| &object.attributes);
                let entries = attributes.map(|(name, item)| (Key::Str(name.clone()), item.clone()));
                self.add(Cell::Dict(entries.collect()))
            }
            (Op::Type, [item]) => self.type_of(item),
            (Op::IsInstance, [item, class]) => {
                self.lineage(&self.type_of(item)).any(|ancestor| ancestor.is(class)).into()
            }
            (Op::Is, [left, right]) => left.is(right).into(),
            (Op::Bound, [Item::Unbound, Item::Str(name)]) => {
                return Err(Fault::unsupported(format_args!("`{name}` is used before it has a value")));
            }
            (Op::Bound, [item, _]) => item.clone(),
            (Op::Neg, [Item::Float(x)]) => Item::Float(-x),
            (Op::Neg, [number]) => return numbers::binary(Op::Sub, &Item::Int(0), number),
            (Op::Int, [Item::Float(x)]) => Item::Int(numbers::truncate(*x)?),
            (Op::Int, [number]) => return Ok(integer(number).map(Item::Int)),
            (Op::Math, [Item::Str(name), Item::Float(x)]) => Item::Float(numbers::math(name, *x)?),
            _ => return Ok(None),
        }))
    }

    pub(super) fn closure(&mut self, inputs: &[Item], defaults: &[std::rc::Rc<str>]) -> Answer<Item> {
        let (bound, values) = inputs[1..].split_at(inputs.len() - 1 - defaults.len());
        let Item::Int(graph) = inputs[0] else { return Err(Fault::broke("a closure names no graph")) };
        let defaults = defaults.iter().cloned().zip(values.iter().cloned()).collect();
        Ok(self.add(Cell::Function(Function { graph: graph as usize, bound: bound.to_vec(), defaults })))
    }

    fn get_attribute(&mut self, owner: &Item, name: &str) -> Answer<Outcome> {
        let is_class = self.is_class(owner);
        if !is_class && let Some(own) = self.own(owner, name) {
            return Ok(Outcome::Value(own.clone()));
        }
        let member = if is_class { self.find(owner, name).cloned() } else { self.method(owner, name) };
        let member = member.ok_or_else(|| Fault::unsupported(self.lacks_attribute(owner, name)))?;
        if !is_class && self.function(&member).is_some() {
            return self.bind(&member, owner).map(Outcome::Value);
        }
        Ok(match self.method(&member, "__get__") {
            Some(getter) => Outcome::Call(getter, vec![member, owner.clone()]),
            None => Outcome::Value(member),
        })
    }

    fn set_attribute(&mut self, owner: &Item, name: &Item, value: &Item) -> Answer<Outcome> {
        let name = name.text()?;
        if let Some(member) = self.method(owner, name)
            && let Some(setter) = self.method(&member, "__set__")
        {
            return Ok(Outcome::Call(setter, vec![member, owner.clone(), value.clone()]));
        }
        let Some(Cell::Object(object)) = self.cell_mut(owner) else {
            return Err(Fault::unsupported(format_args!("`{}` takes no attributes", self.type_name(owner))));
        };
        // PyTorch lists a submodule from when it was assigned, not from when its place held None.
        if matches!(object.attributes.get(name), Some(Item::None)) {
            object.attributes.shift_remove(name);
        }
        object.attributes.insert(name.clone(), value.clone());
        Ok(Outcome::Value(Item::None))
    }

    fn read(&mut self, op: Op, container: &Item, rest: &[Item]) -> Answer<Option<Item>> {
        let length = match (container, self.cell(container)) {
            (Item::Str(text), _) => text.chars().count(),
            (_, Some(Cell::Tuple(items) | Cell::List(items))) => items.len(),
            (_, Some(Cell::Dict(entries))) => entries.len(),
            (Item::None, _) if op == Op::Truth => 0,
            _ => return Ok(real(container).filter(|_| op == Op::Truth).map(|x| (x != 0.0).into())),
        };
        Ok(Some(match (op, container, self.cell(container), rest) {
            (Op::Len, ..) => length.into(),
            (Op::Truth, ..) => (length > 0).into(),
            (Op::Iter, _, Some(Cell::Dict(entries)), _) => {
                self.add(Cell::Tuple(entries.keys().map(Key::item).collect()))
            }
            (Op::Iter, Item::Str(text), ..) => {
                self.add(Cell::Tuple(text.chars().map(|letter| letter.to_string().as_str().into()).collect()))
            }
            (Op::Iter, ..) => container.clone(),
            (Op::Contains, _, Some(Cell::Dict(entries)), [key]) => entries.contains_key(&key.key()?).into(),
            (Op::GetItem, _, Some(Cell::Dict(entries)), [key]) => {
                entries.get(&key.key()?).ok_or_else(|| Fault::rejected("a key is missing"))?.clone()
            }
            (Op::GetItem, _, Some(Cell::Tuple(items) | Cell::List(items)), [index @ Item::Int(_)]) => {
                items[position(index, length)?].clone()
            }
            _ => return Ok(None),
        }))
    }

    fn write(&mut self, op: Op, container: &Item, rest: &[Item]) -> Answer<bool> {
        match (op, self.cell_mut(container), rest) {
            (Op::Append, Some(Cell::List(items)), [item]) => {
                limited(items.len() + 1)?;
                items.push(item.clone());
            }
            (Op::SetItem, Some(Cell::List(items)), [index @ Item::Int(_), item]) => {
                let index = position(index, items.len())?;
                items[index] = item.clone();
            }
            (Op::Remove, Some(Cell::List(items)), [index @ Item::Int(_)]) => {
                items.remove(position(index, items.len())?);
            }
            (Op::SetItem, Some(Cell::Dict(entries)), [key, value]) => {
                entries.insert(key.key()?, value.clone());
            }
            (Op::Remove, Some(Cell::Dict(entries)), [key]) => {
                entries.shift_remove(&key.key()?);
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn binary(&mut self, op: Op, left: &Item, right: &Item) -> Answer<Option<Item>> {
        if op == Op::Add {
            if let (Item::Str(a), Item::Str(b)) = (left, right) {
                limited(a.len() + b.len())?;
                return Ok(Some([&**a, &**b].concat().as_str().into()));
            }
            if let (Some(Cell::Tuple(a)), Some(Cell::Tuple(b))) = (self.cell(left), self.cell(right)) {
                limited(a.len() + b.len())?;
                return Ok(Some(self.add(Cell::Tuple([&a[..], b].concat()))));
            }
        }
        numbers::binary(op, left, right)
    }

    fn dispatch(&self, op: Op, inputs: &[Item]) -> Answer<Outcome> {
        let name = op.name();
        let attempt = |special: String, operands: &[&Item]| {
            let method = self.method(operands.first()?, &special)?;
            Some(Outcome::Call(method, operands.iter().copied().cloned().collect()))
        };
        let found = match inputs {
            [left, right, in_place @ ..] if is_binary(op) => {
                let reflected = match op {
                    Op::Eq | Op::Ne => format!("__{name}__"),
                    Op::Lt => "__gt__".to_owned(),
                    Op::Le => "__ge__".to_owned(),
                    _ => format!("__r{name}__"),
                };
                let left_leads = self.object(left).is_some() || self.object(right).is_none();
                let identical = matches!(op, Op::Eq | Op::Ne).then(|| left.is(right) == (op == Op::Eq));
                (in_place.first().and_then(|_| attempt(format!("__i{name}__"), &[left, right])))
                    .or_else(|| attempt(format!("__{name}__"), &[left, right]).filter(|_| left_leads))
                    .or_else(|| attempt(reflected, &[right, left]))
                    .or(identical.map(|answer| Outcome::Value(answer.into())))
            }
            _ => attempt(format!("__{name}__"), &inputs.iter().collect::<Vec<_>>()),
        };
        found.ok_or_else(|| {
            let types: Vec<_> = inputs.iter().take(2).map(|item| self.type_name(item)).collect();
            Fault::unsupported(format_args!("the subset has no `{name}` for {}", types.join(" and ")))
        })
    }
}

pub(super) fn is_binary(op: Op) -> bool {
    (Op::Add as usize..=Op::Le as usize).contains(&(op as usize))
}
