//! Python's arithmetic on numbers.

use super::graph::Op;
use super::heap::Item;
use crate::value::{Answer, Fault, require};

pub(super) fn integer(item: &Item) -> Option<i64> {
    match item {
        Item::Bool(flag) => Some(i64::from(*flag)),
        Item::Int(number) => Some(*number),
        _ => None,
    }
}

pub(super) fn real(item: &Item) -> Option<f64> {
    if let Item::Float(number) = item { Some(*number) } else { integer(item).map(|number| number as f64) }
}

pub(super) fn too_large() -> Fault {
    Fault::unsupported("an integer needs more than 64 bits")
}

/// `None` unless both are numbers and the operator is one of theirs.
pub(super) fn binary(op: Op, left: &Item, right: &Item) -> Answer<Option<Item>> {
    let (Some(x), Some(y)) = (real(left), real(right)) else { return Ok(None) };
    require!(y != 0.0 || !matches!(op, Op::Div | Op::FloorDiv | Op::Mod), "division by zero");
    let integers = integer(left).zip(integer(right));
    let order = integers.map_or(x.partial_cmp(&y), |(a, b)| Some(a.cmp(&b)));
    Ok(Some(match (op, integers) {
        (Op::Eq, _) => order.is_some_and(|order| order.is_eq()).into(),
        (Op::Ne, _) => order.is_none_or(|order| order.is_ne()).into(),
        (Op::Lt, _) => order.is_some_and(|order| order.is_lt()).into(),
        (Op::Le, _) => order.is_some_and(|order| order.is_le()).into(),
        (Op::MatMul | Op::And | Op::Or, _) => return Ok(None),
        (_, Some((a, b))) if op != Op::Div && (op != Op::Pow || b >= 0) => {
            Item::Int(on_integers(op, a, b).ok_or_else(too_large)?)
        }
        _ => Item::Float(on_floats(op, x, y)?),
    }))
}

fn on_integers(op: Op, a: i64, b: i64) -> Option<i64> {
    match op {
        Op::Add => a.checked_add(b),
        Op::Sub => a.checked_sub(b),
        Op::Mul => a.checked_mul(b),
        Op::Pow => a.checked_pow(b.try_into().ok()?),
        _ => {
            let (quotient, remainder) = (a.checked_div(b)?, a.checked_rem(b)?);
            let rounded_up = i64::from(remainder != 0 && (remainder < 0) != (b < 0));
            Some(if op == Op::Mod { remainder + rounded_up * b } else { quotient - rounded_up })
        }
    }
}

fn on_floats(op: Op, x: f64, y: f64) -> Answer<f64> {
    let modulo = || match x % y {
        0.0 => 0f64.copysign(y),
        remainder if (remainder < 0.0) != (y < 0.0) => remainder + y,
        remainder => remainder,
    };
    Ok(match op {
        Op::Add => x + y,
        Op::Sub => x - y,
        Op::Mul => x * y,
        Op::Div => x / y,
        Op::Mod => modulo(),
        Op::FloorDiv => ((x - modulo()) / y).round(),
        _ => {
            let power = x.powf(y);
            let ordinary = x.is_finite() && y.is_finite();
            if ordinary && power.is_nan() {
                return Err(Fault::unsupported("a power is a complex number"));
            }
            require!(!ordinary || power.is_finite(), "a power is out of range");
            power
        }
    })
}

pub(super) fn truncate(x: f64) -> Answer<i64> {
    require!(x.is_finite(), "cannot convert {x} to an integer");
    if x.abs() < i64::MAX as f64 { Ok(x as i64) } else { Err(too_large()) }
}

pub(super) fn math(name: &str, x: f64) -> Answer<f64> {
    let function = match name {
        "sqrt" => f64::sqrt,
        "exp" => f64::exp,
        "log" => f64::ln,
        "log2" => f64::log2,
        "log10" => f64::log10,
        "sin" => f64::sin,
        "cos" => f64::cos,
        "tan" => f64::tan,
        "tanh" => f64::tanh,
        "erf" => libm::erf,
        _ => return Err(Fault::unsupported(format_args!("`math.{name}` is missing"))),
    };
    let y = function(x);
    require!(y.is_finite() || x.is_nan() || y == x, "math.{name}({x}) is out of range");
    Ok(y)
}
