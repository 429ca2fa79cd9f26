//! Operations that make a tensor, or tell its size.

use super::*;

pub(super) fn definitions() -> Vec<Definition> {
    vec![
        function("arange(start=0, end, step=1, *, dtype=None, device=None, requires_grad=False)", arange),
        function("zeros(*size, dtype=None, device=None, requires_grad=False)", filled),
        function("ones(*size, dtype=None, device=None, requires_grad=False)", filled),
        function("zeros_like(input, *, dtype=None, device=None, requires_grad=False)", filled_like),
        function("ones_like(input, *, dtype=None, device=None, requires_grad=False)", filled_like),
        function("one_hot(tensor, num_classes=-1)", one_hot),
        function("size(input, dim=None)", size),
    ]
}

fn arange(given: &Given) -> Answer<Value> {
    let truncates = given.optional("dtype")? == Some(DType::I64);
    let bound = |name| match given.get(name)? {
        Value::Tensor(_) => Err(shaped::depends_on_data("a bound given as a tensor")),
        Value::Bool(flag) => Ok(Value::Int(flag.into())),
        Value::Float(number) if truncates => Ok(Value::Int(number as i64)),
        other => Ok(other),
    };
    let bounds = [bound("start")?, bound("end")?, bound("step")?];
    let (start, end, step): (f64, f64, f64) = (bounds[0].to()?, bounds[1].to()?, bounds[2].to()?);
    let steps = (end - start) / step;
    require!(steps >= 0.0 && steps.is_finite(), "steps of {step} do not lead from {start} to {end}");
    let (dtype, count) = match bounds {
        [Value::Int(start), Value::Int(end), Value::Int(step)] => {
            (DType::I64, end.abs_diff(start).div_ceil(step.unsigned_abs()).into())
        }
        _ => (given.dtype.real(), steps.ceil() as Size),
    };
    converted(given, &Shaped { dtype, shape: vec![count] })?.value()
}

fn filled(given: &Given) -> Answer<Value> {
    converted(given, &Shaped { dtype: given.dtype.real(), shape: given.get("size")? })?.value()
}

fn filled_like(given: &Given) -> Answer<Value> {
    converted(given, &given.tensor("input")?)?.value()
}

fn one_hot(given: &Given) -> Answer<Value> {
    let classes = given.tensor("tensor")?;
    require!(classes.dtype == DType::I64, "class indices must be i64, but are {classes}");
    match given.get("num_classes")? {
        -1 => Err(shaped::depends_on_data("no `num_classes`")),
        count => classes.resized(&[&classes.shape, &[count]]),
    }
}

fn size(given: &Given) -> Answer<Value> {
    let size = |&size: &Size| Value::Int(size as i64);
    if !given.has("dim") {
        return Ok(Value::Tuple(given.tensor("input")?.shape.iter().map(size).collect()));
    }
    let input = given.at_least("input", 1)?;
    Ok(size(&input.shape[given.axis("dim", &input)?]))
}
