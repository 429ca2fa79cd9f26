//! Element-wise tensor operations.

use std::f64::consts::FRAC_2_SQRT_PI;

use super::activation::{floating, number};
use super::prelude::*;
use crate::nn::ops::{larger, result_type, smaller};

pub(super) fn register(r: &mut Registry) {
    r.function("add", |c| with_alpha(c, Var::add));
    r.function("sub", |c| {
        let is_boolean = |name| operand(c, name).map(|x| x.dtype() == DType::Bool);
        require!(!is_boolean("input")? && !is_boolean("other")?, "booleans cannot be subtracted");
        with_alpha(c, Var::sub)
    });
    r.function("mul", |c| operands(c, ["input", "other"]).and_then(|[a, b]| a.mul(&b)));
    r.function("div", div);
    r.function("pow", pow);
    r.function("neg", |c| number(c)?.scale(-1.0));
    r.function("abs", |c| number(c)?.abs());
    r.function("exp", |c| floating(c)?.exp());
    r.function("log", |c| floating(c)?.log());
    r.function("sqrt", |c| floating(c)?.sqrt());
    r.function("rsqrt", |c| floating(c)?.rsqrt());
    r.function("sin", |c| floating(c)?.sin());
    r.function("cos", |c| floating(c)?.cos());
    r.function("erf", |c| floating(c)?.map(libm::erf, |x, g| g * FRAC_2_SQRT_PI * (-x * x).exp()));
    r.function("clamp", clamp);
    r.function("where", |c| {
        let (condition, [yes, no]) = (c.tensor("condition")?, operands(c, ["input", "other"])?);
        require!(
            matches!(condition.dtype(), DType::Bool | DType::U8),
            "the condition must be boolean, not {condition}"
        );
        condition.choose(&yes, &no)
    });
    r.function("masked_fill", masked_fill);
    r.function("tril", |c| triangle(c, i64::le));
    r.function("triu", |c| triangle(c, i64::ge));
}

/// A tensor, or a number as a tensor of the widest type of its kind.
pub(super) fn operand(c: &Call, name: &str) -> Answer<Var> {
    match c.operand(name)? {
        Operand::Plain(Value::Bool(flag)) => Ok(Var::scalar(DType::Bool, f64::from(*flag))),
        Operand::Plain(Value::Int(number)) => Ok(Var::from_integers(&[], vec![*number])),
        Operand::Plain(Value::Float(number)) => Ok(Var::scalar(DType::F64, *number)),
        _ => c.tensor(name),
    }
}

/// Tensors or numbers, in the type of their result. A number counts only if it is of a higher kind.
fn operands<const N: usize>(c: &Call, names: [&str; N]) -> Answer<[Var; N]> {
    let all = names.iter().map(|name| operand(c, name)).collect::<Answer<Vec<_>>>()?;
    let of = |tensors: bool| {
        let chosen = all
            .iter()
            .zip(names)
            .filter(|(_, name)| matches!(c.given(name), Some(Operand::Tensor(_))) == tensors);
        result_type(&chosen.map(|(x, _)| x).collect::<Vec<_>>())
    };
    let dtype = match (of(true), of(false)) {
        (tensors, DType::F64) if !tensors.is_floating() => c.context.dtype,
        (DType::Bool, numbers) => numbers,
        (tensors, _) => tensors,
    };
    Ok(std::array::from_fn(|i| all[i].cast(dtype)))
}

fn with_alpha(c: &Call, operation: fn(&Var, &Var) -> Answer<Var>) -> Answer<Var> {
    let [a, b] = operands(c, ["input", "other"])?;
    if c.given("alpha").is_none() {
        return operation(&a, &b);
    }
    let alpha = operand(c, "alpha")?;
    let fits = if alpha.dtype() == DType::Bool {
        a.dtype() == DType::Bool
    } else {
        a.dtype().is_floating() || !alpha.is_real()
    };
    require!(fits, "`alpha` is of another kind than {a}");
    operation(&a, &b.mul(&alpha.cast(a.dtype()))?)
}

fn div(c: &Call) -> Answer<Var> {
    let [a, b] = operands(c, ["input", "other"])?;
    if c.given("rounding_mode").is_none() {
        let dtype = if a.dtype().is_floating() { a.dtype() } else { c.context.dtype };
        return a.cast(dtype).div(&b.cast(dtype));
    }
    let floor = c.choice("rounding_mode", &["trunc", "floor"])? == "floor";
    require!(a.dtype() != DType::Bool, "booleans have no rounded quotient");
    require!(a.dtype().is_floating() || !b.reals().contains(&0.0), "an integer was divided by zero");
    let quotient = |x: f64, y: f64| if floor { floor_divide(x, y) } else { a.rounded(x / y).trunc() };
    a.zip(&b, quotient, |_, _, _| [0.0; 2])
}

/// As in Python: by the exact remainder, because the rounded quotient can reach the next integer.
fn floor_divide(x: f64, y: f64) -> f64 {
    if y == 0.0 {
        return x / y;
    }
    let remainder = x % y;
    ((x - remainder) / y).round() - f64::from(remainder != 0.0 && (remainder < 0.0) != (y < 0.0))
}

fn pow(c: &Call) -> Answer<Var> {
    let [base, exponent] = operands(c, ["input", "exponent"])?;
    let negative = matches!(c.given("exponent"), Some(Operand::Plain(Value::Int(..0))));
    require!(base.dtype().is_floating() || !negative, "an integer has no negative power");
    // PyTorch takes roots for these, which differ from powers at minus infinity.
    match c.given("exponent") {
        Some(Operand::Plain(Value::Float(0.5))) => base.sqrt(),
        Some(Operand::Plain(Value::Float(-0.5))) => base.rsqrt(),
        _ if base.dtype().is_floating() => base.pow(&exponent),
        _ => base.each_pair(&exponent, &|x, p| if p < 0.0 && x == 0.0 { 0.0 } else { x.powf(p) }),
    }
}

/// A bound gets the gradient only where it is passed, and the upper one wins if they cross.
fn clamp(c: &Call) -> Answer<Var> {
    // A bound that is a number is compared in the input's own type.
    let mut args = c.args.clone();
    for name in ["min", "max"] {
        if let (Some(half), Some(Operand::Plain(Value::Float(bound)))) = (c.half, c.given(name)) {
            args = args.with_value(name, Var::scalar(half, *bound).reals()[0]);
        }
    }
    let c = &c.with_args(args);
    let raise = |x: &Var, low: &Var| {
        x.zip(low, larger, |x, low, g| [if x >= low { g } else { 0.0 }, if x < low { g } else { 0.0 }])
    };
    let lower = |x: &Var, high: &Var| {
        x.zip(high, smaller, |x, high, g| [if x <= high { g } else { 0.0 }, if x > high { g } else { 0.0 }])
    };
    match (c.given("min"), c.given("max")) {
        (None, None) => Err(Fault::rejected("give `min`, `max` or both")),
        (Some(_), None) => operands(c, ["input", "min"]).and_then(|[x, low]| raise(&x, &low)),
        (None, Some(_)) => operands(c, ["input", "max"]).and_then(|[x, high]| lower(&x, &high)),
        _ => {
            let [x, low, high] = operands(c, ["input", "min", "max"])?;
            // Where the bounds meet, neither gets the gradient of what lies below them.
            let low = low.zip(&high, |low, _| low, |low, high, g| [if low < high { g } else { 0.0 }, 0.0])?;
            lower(&raise(&x, &low)?, &high)
        }
    }
}

fn masked_fill(c: &Call) -> Answer<Var> {
    let (x, mask, value) = (c.tensor("input")?, c.tensor("mask")?, operand(c, "value")?);
    require!(mask.dtype() == DType::Bool, "the mask must be boolean, not {mask}");
    value.require_shape("value", &[])?;
    let number = value.reals()[0];
    let fits = match x.dtype() {
        // A negative integer wraps around, but a negative real number does not.
        DType::U8 => (if value.is_real() { 0.0 } else { -255.0 }..=255.0).contains(&number),
        DType::I32 => (i32::MIN.into()..=i32::MAX.into()).contains(&number),
        DType::I64 => (i64::MIN as f64..=i64::MAX as f64).contains(&number),
        _ => !number.is_finite() || c.rounded_like(&x, number).is_finite(),
    };
    require!(fits, "`value` does not fit in {x}");
    mask.choose(&value.cast(x.dtype()), &x)
}

/// Keeps the elements whose diagonal compares so with the given one.
fn triangle(c: &Call, kept: fn(&i64, &i64) -> bool) -> Answer<Var> {
    let (x, diagonal) = (c.tensor("input")?, c.get_or("diagonal", 0)?);
    let (rows, columns) = (x.size(-2)?, x.size(-1)?);
    x.keep(&|i| kept(&((i % columns) as i64 - (i / columns % rows) as i64), &diagonal))
}
