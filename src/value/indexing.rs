//! Parts of tensors and values, as numpy's indices name them.

use std::fmt;

use super::{Answer, Fault, Tensor, Value, row_major_strides};

/// What stands between two commas in `x[1, 2:5, ...]`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Index {
    At(i64),
    /// The start, the end, and a step above zero.
    Range(Option<i64>, Option<i64>, usize),
    /// `...`
    Rest,
}

/// A path into a value, and indices into what is there: `logits[:, -1]`.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Selection {
    pub path: String,
    pub indices: Vec<Index>,
}

impl Selection {
    pub fn of(&self, value: &Value) -> Answer<Value> {
        self.indexed(value.at(&self.path)?)
    }

    /// The indices alone, for what is at the path already.
    pub fn indexed(&self, value: &Value) -> Answer<Value> {
        match (value, &self.indices[..]) {
            (_, []) => Ok(value.clone()),
            (Value::Tensor(tensor), indices) => tensor.indexed(indices).map(Value::Tensor),
            (Value::List(_) | Value::Tuple(_), [Index::At(i)]) => value.at(&i.to_string()).cloned(),
            _ => Err(Fault::broke(format_args!("{value} is no tensor, so it cannot be indexed"))),
        }
    }
}

impl fmt::Display for Selection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bound = |bound: Option<i64>| bound.map_or(String::new(), |i| i.to_string());
        let each = self.indices.iter().map(|index| match *index {
            Index::At(i) => i.to_string(),
            Index::Range(start, end, 1) => format!("{}:{}", bound(start), bound(end)),
            Index::Range(start, end, step) => format!("{}:{}:{step}", bound(start), bound(end)),
            Index::Rest => "...".to_owned(),
        });
        let indices = each.collect::<Vec<_>>().join(", ");
        if indices.is_empty() { f.write_str(&self.path) } else { write!(f, "{}[{indices}]", self.path) }
    }
}

impl Value {
    /// The part at a dotted path. A negative number counts from a list's end.
    pub(crate) fn at(&self, path: &str) -> Answer<&Self> {
        path.split('.').filter(|name| !name.is_empty()).try_fold(self, |value, name| {
            let found = match value {
                Self::Map(map) => map.get(name),
                _ => value.items().and_then(|items| items.get(from_start(name.parse().ok()?, items.len())?)),
            };
            found.ok_or_else(|| Fault::broke(format_args!("there is no `{name}` in {value}")))
        })
    }
}

fn from_start(index: i64, size: usize) -> Option<usize> {
    usize::try_from(if index < 0 { index + size as i64 } else { index }).ok().filter(|&index| index < size)
}

impl Tensor {
    pub(crate) fn indexed(&self, indices: &[Index]) -> Answer<Self> {
        let named = indices.iter().filter(|index| **index != Index::Rest).count();
        let too_many = || Fault::broke(format_args!("{self} has fewer than {named} axes"));
        let skipped = self.shape().len().checked_sub(named).ok_or_else(too_many)?;
        let all = Index::Range(None, None, 1);
        let each =
            indices.iter().flat_map(|&it| if it == Index::Rest { vec![all; skipped] } else { vec![it] });
        let (mut shape, mut strides, mut offset) = (Vec::new(), Vec::new(), self.offset());
        for ((&size, &stride), index) in self.shape().iter().zip(self.strides()).zip(each.chain([all; 64])) {
            let clamped = |i: i64| {
                (if i < 0 { i.saturating_add(size as i64) } else { i }).clamp(0, size as i64) as usize
            };
            if let Index::Range(start, end, step) = index {
                let (start, end) = (start.map_or(0, clamped), end.map_or(size, clamped));
                shape.push(end.saturating_sub(start).div_ceil(step));
                strides.push(stride * step.min(size.max(1)));
                offset += if start < end { start * stride } else { 0 };
            } else if let Index::At(i) = index {
                let outside =
                    || Fault::broke(format_args!("{self} has no index {i} along an axis of {size}"));
                offset += from_start(i, size).ok_or_else(outside)? * stride;
            }
        }
        let offset = if shape.contains(&0) { 0 } else { offset };
        Ok(Self::view_of(self.storage().clone(), self.dtype(), &shape, &strides, offset)?.duplicate())
    }

    /// The same elements in another shape.
    pub(crate) fn reshaped(&self, shape: &[usize]) -> Answer<Self> {
        Self::from_bytes(self.dtype(), shape, &self.bytes())
    }

    /// The tensor with its indices along an axis in this order. Some may be left out.
    pub(crate) fn reordered(&self, axis: usize, order: &[usize]) -> Answer<Self> {
        let (bytes, mut shape) = (self.bytes(), self.shape().to_vec());
        let block = row_major_strides(&shape)[axis] * self.dtype().size();
        let mut taken = Vec::with_capacity(bytes.len());
        for outer in bytes.chunks_exact((block * shape[axis]).max(1)) {
            order.iter().for_each(|&index| taken.extend_from_slice(&outer[index * block..][..block]));
        }
        shape[axis] = order.len();
        Ok(Self::from_bytes(self.dtype(), &shape, &taken)?.with_requires_grad(self.requires_grad()))
    }
}

/// Which places count, over the leading axes of a tensor.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Places {
    pub shape: Vec<usize>,
    /// In row-major order.
    pub counts: Vec<bool>,
}

impl Places {
    /// Where the mask is not zero.
    pub fn of(mask: &Tensor) -> Self {
        Self { shape: mask.shape().to_vec(), counts: mask.reals().into_iter().map(|x| x != 0.0).collect() }
    }

    pub fn fits(&self, tensor: &Tensor) -> bool {
        tensor.shape().starts_with(&self.shape)
    }

    fn kept(&self) -> Vec<usize> {
        (0..self.counts.len()).filter(|&place| self.counts[place]).collect()
    }

    /// The places that count, along one axis. A tensor that has other leading axes stays as it is.
    pub fn gathered(&self, tensor: &Tensor) -> Tensor {
        let gather = |rest: &[usize]| {
            tensor.reshaped(&[&[self.counts.len()], rest].concat())?.reordered(0, &self.kept())
        };
        let rest = tensor.shape().strip_prefix(&self.shape[..]);
        rest.and_then(|rest| gather(rest).ok()).unwrap_or_else(|| tensor.clone())
    }

    /// The index in the whole tensor of one in what was [`gathered`](Self::gathered).
    pub fn whole_index(&self, index: &[usize]) -> Vec<usize> {
        let (place, strides) = (self.kept()[index[0]], row_major_strides(&self.shape));
        let leading = strides.iter().zip(&self.shape).map(|(stride, size)| place / stride % size);
        leading.chain(index[1..].iter().copied()).collect()
    }

    /// The tensor with zeros at the other places. One that has other leading axes stays as it is.
    pub fn cleared(&self, tensor: &Tensor) -> Tensor {
        if !self.fits(tensor) || tensor.numel() == 0 {
            return tensor.clone();
        }
        let mut bytes = tensor.bytes().into_owned();
        let block = bytes.len() / self.counts.len();
        let blocks = bytes.chunks_exact_mut(block).zip(&self.counts);
        blocks.filter(|(_, counts)| !**counts).for_each(|(block, _)| block.fill(0));
        Tensor::from_bytes(tensor.dtype(), tensor.shape(), &bytes).expect("the shape is unchanged")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn counting(shape: &[usize]) -> Tensor {
        Tensor::new(shape, &(0..shape.iter().product::<usize>() as i64).collect::<Vec<_>>()).unwrap()
    }

    #[test]
    fn indices_mean_what_they_do_in_numpy() {
        let all = Index::Range(None, None, 1);
        for (indices, shape, elements) in [
            (vec![all, Index::At(-1)], vec![2, 2], vec![4, 5, 10, 11]),
            (vec![Index::Rest, Index::At(0)], vec![2, 3], vec![0, 2, 4, 6, 8, 10]),
            (vec![Index::At(1), Index::Range(Some(-9), None, 2)], vec![2, 2], vec![6, 7, 10, 11]),
            (vec![Index::Range(Some(2), Some(1), 1)], vec![0, 3, 2], vec![]),
        ] {
            assert_eq!(counting(&[2, 3, 2]).indexed(&indices), Tensor::new::<i64>(&shape, &elements));
        }
        assert!(counting(&[2]).indexed(&[Index::At(2)]).is_err());
        assert!(counting(&[2]).indexed(&[all, all]).is_err());
    }

    #[test]
    fn a_gathered_element_finds_its_way_back() {
        let places = Places { shape: vec![2, 2], counts: vec![false, true, true, false] };
        let whole = counting(&[2, 2, 2]);
        assert_eq!(places.gathered(&whole), Tensor::new::<i64>(&[2, 2], &[2, 3, 4, 5]).unwrap());
        assert_eq!(places.cleared(&whole).to_vec::<i64>().unwrap(), [0, 0, 2, 3, 4, 5, 0, 0]);
        assert_eq!(places.whole_index(&[1, 1]), [1, 0, 1]);
    }
}
