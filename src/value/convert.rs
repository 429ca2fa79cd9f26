//! Conversions between [`Value`] and plain Rust types.

use ndarray::{Array, ArrayBase, Data, Dimension};

use super::{Answer, Element, Fault, Map, Tensor, Value};

/// A type that can be read from a [`Value`].
pub trait FromValue: Sized {
    /// Converts, or says what was expected instead.
    fn from_value(value: &Value) -> Answer<Self>;
}

impl Value {
    /// This value as a Rust type: `value.to::<usize>()?`.
    pub fn to<T: FromValue>(&self) -> Answer<T> {
        T::from_value(self)
    }
}

fn expected<T>(what: &str, value: &Value) -> Answer<T> {
    Err(Fault::misread(format_args!("expected {what}, found {value}")))
}

macro_rules! from_value {
    ($($type:ty, $what:literal, { $($pattern:pat $(if $guard:expr)? => $result:expr),+ })+) => {$(
        impl FromValue for $type {
            fn from_value(value: &Value) -> Answer<Self> {
                match value {
                    $($pattern $(if $guard)? => Ok($result),)+
                    _ => expected($what, value),
                }
            }
        }
    )+};
}

from_value! {
    bool, "true or false", { Value::Bool(flag) => *flag, Value::Int(n @ (0 | 1)) => *n == 1 }
    i64, "an integer", { Value::Int(n) => *n }
    usize, "an integer that is not negative", { Value::Int(n) if *n >= 0 => *n as usize }
    f64, "a number", { Value::Float(x) => *x, Value::Int(n) => *n as f64 }
    f32, "a number", { Value::Float(x) => *x as f32, Value::Int(n) => *n as f32 }
    String, "a string", { Value::Str(text) => text.clone() }
    Tensor, "a tensor", { Value::Tensor(tensor) => tensor.clone() }
}

impl FromValue for Value {
    fn from_value(value: &Value) -> Answer<Self> {
        Ok(value.clone())
    }
}

impl<T: FromValue> FromValue for Option<T> {
    fn from_value(value: &Value) -> Answer<Self> {
        if matches!(value, Value::None) { Ok(None) } else { value.to().map(Some) }
    }
}

/// A lone value counts as a list of one, as in `normalized_shape: 8`.
impl<T: FromValue> FromValue for Vec<T> {
    fn from_value(value: &Value) -> Answer<Self> {
        value.items().unwrap_or(std::slice::from_ref(value)).iter().map(Value::to).collect()
    }
}

/// A lone value is repeated, as in `kernel_size: 3`.
impl<T: FromValue + Clone, const N: usize> FromValue for [T; N] {
    fn from_value(value: &Value) -> Answer<Self> {
        let items: Vec<T> = value.to()?;
        match items.as_slice() {
            [one] => Ok(std::array::from_fn(|_| one.clone())),
            _ => items.try_into().or_else(|_| expected(&format!("one value or {N}"), value)),
        }
    }
}

impl<T: FromValue> FromValue for Map<T> {
    fn from_value(value: &Value) -> Answer<Self> {
        let Value::Map(map) = value else { return expected("a mapping", value) };
        map.iter()
            .map(|(key, item)| Ok((key.clone(), T::from_value(item).map_err(|f| f.about(key))?)))
            .collect()
    }
}

/// A row-major copy. The element type and the number of axes must be the tensor's.
impl<T: Element, D: Dimension> FromValue for Array<T, D> {
    fn from_value(value: &Value) -> Answer<Self> {
        let axes = D::NDIM.unwrap_or_default();
        let array = value.to::<Tensor>()?.to_array()?.into_dimensionality();
        array.map_err(|_| Fault::broke(format_args!("{value} was read as an array with {axes} axes")))
    }
}

macro_rules! into_value {
    ($($type:ty, |$x:ident| $value:expr;)+) => {$(
        impl From<$type> for Value {
            fn from($x: $type) -> Self {
                $value
            }
        }
    )+};
}

into_value! {
    bool, |flag| Self::Bool(flag);
    i64, |n| Self::Int(n);
    usize, |n| Self::Int(n as i64);
    f64, |x| Self::Float(x);
    &str, |text| Self::Str(text.to_owned());
    String, |text| Self::Str(text);
    Tensor, |tensor| Self::Tensor(tensor);
}

impl<T: Element, S: Data<Elem = T>, D: Dimension> From<ArrayBase<S, D>> for Value {
    fn from(array: ArrayBase<S, D>) -> Self {
        Self::Tensor(array.into())
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(option: Option<T>) -> Self {
        option.map_or(Self::None, Into::into)
    }
}

impl<T: Into<Value>> From<Vec<T>> for Value {
    fn from(items: Vec<T>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}

impl<T: Into<Value>> From<Map<T>> for Value {
    fn from(map: Map<T>) -> Self {
        Self::Map(map.into_iter().map(|(key, item)| (key, item.into())).collect())
    }
}

impl<A: Into<Value>, B: Into<Value>> From<(A, B)> for Value {
    fn from((a, b): (A, B)) -> Self {
        Self::Tuple(vec![a.into(), b.into()])
    }
}
