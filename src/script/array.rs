//! The `array` node: all that a graph does with tensors.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use super::heap::{Heap, Item};
use crate::value::{Answer, Args, DType, Fault, Map, State, Tensor, Value, require};

/// What executes a graph's layers and functions. A tensor that depends on something whose gradient is
/// wanted has [`Tensor::requires_grad`].
pub(crate) trait Backend {
    /// If not, tensors are placeholders.
    fn computes(&self) -> bool;

    fn function(&mut self, name: &str, args: Args) -> Answer<Ran>;

    fn module(&mut self, layer: Layer, args: Args) -> Answer<Ran>;

    fn initial_state(&mut self, name: &str, options: Args) -> Answer<State>;

    /// Takes note of how a tensor was made from another.
    fn derived(&mut self, _source: &Tensor, _selection: Option<Selection>, result: Tensor) -> Answer<Value> {
        Ok(result.into())
    }

    fn tap(&mut self, _name: &str, value: Value) -> Answer<Value> {
        Ok(value)
    }

    fn delegate(&mut self, path: &str, _args: Args) -> Answer<Value> {
        Err(Fault::broke(format_args!("nothing runs `{path}`")))
    }

    /// Only constructors have one: two sides could not draw the same numbers in a call.
    fn generator(&mut self) -> Option<&mut ChaCha8Rng> {
        None
    }
}

pub(crate) struct Layer {
    pub name: String,
    pub options: Args,
    pub state: State,
    pub training: bool,
}

#[derive(Default)]
pub(crate) struct Ran {
    pub output: Value,
    pub changed_arguments: Map<Tensor>,
    pub changed_state: Map<Tensor>,
}

/// For each run of `length` elements in a result, which run of the source it is.
pub(crate) struct Selection {
    pub runs: Vec<usize>,
    pub length: usize,
}

/// The most elements that a graph's own operations make at once.
const MAX_ELEMENTS: usize = 1 << 28;
pub(super) const DEPENDS_ON_DATA: &str = "depends on data";

pub(super) fn run(backend: &mut dyn Backend, heap: &mut Heap, inputs: &[Item]) -> Answer<Item> {
    let name = inputs[0].text()?.clone();
    let operands = inputs[1..].iter().map(|item| heap.export(item)).collect::<Answer<Vec<_>>>()?;
    let result = operate(backend, &name, &operands)?;
    Ok(heap.import(&result))
}

fn operate(backend: &mut dyn Backend, operation: &str, operands: &[Value]) -> Answer<Value> {
    use Value::{Bool, Str};
    Ok(match (operation, operands) {
        ("shape", [Value::Tensor(x)]) => Value::Tuple(x.shape().iter().map(|&size| size.into()).collect()),
        ("dtype", [Value::Tensor(x)]) => x.dtype().name().into(),
        ("tracked", [Value::Tensor(x)]) => x.requires_grad().into(),
        // A side would take two views of one memory for one tensor, with one gradient.
        ("detach", [Value::Tensor(x)]) if x.requires_grad() => x.relocated().with_requires_grad(false).into(),
        ("detach", [x @ Value::Tensor(_)]) => x.clone(),
        ("function", [Str(name), args]) => {
            let ran = backend.function(name, arguments(args)?).map_err(|fault| fault.about(name))?;
            (ran.output, ran.changed_arguments).into()
        }
        ("module", [Str(name), options, state, Bool(training), args]) => {
            let (options, state) = (arguments(options)?, state.to()?);
            let layer = Layer { name: name.clone(), options, state, training: *training };
            let ran = backend.module(layer, arguments(args)?).map_err(|fault| fault.about(name))?;
            Value::Tuple(vec![ran.output, ran.changed_arguments.into(), ran.changed_state.into()])
        }
        ("state", [Str(name), options]) => {
            let state =
                backend.initial_state(name, arguments(options)?).map_err(|fault| fault.about(name))?;
            let flagged = |x: Tensor| Value::from((x.clone().with_requires_grad(false), x.requires_grad()));
            Value::Map(state.into_iter().map(|(name, tensor)| (name, flagged(tensor))).collect())
        }
        ("tap", [Str(name), value]) => backend.tap(name, value.clone())?,
        ("delegate", [Str(path), args]) => backend.delegate(path, arguments(args)?)?,
        ("elements", [Value::Tensor(x)]) => elements(backend, x)?,
        ("cast", [Value::Tensor(x), dtype]) => cast(backend, x, dtype_of(dtype)?)?,
        ("select", [Value::Tensor(x), axis, Value::Tensor(index)]) => select(backend, x, axis.to()?, index)?,
        ("compare", [Str(relation), Value::Tensor(left), Value::Tensor(right)]) => {
            require!(relation == "eq" || !left.dtype().is_complex(), "complex numbers have no order");
            make(backend, DType::Bool, left.shape(), |_| {
                let pairs = left.numbers().into_iter().zip(right.numbers());
                let holds = pairs.map(|(a, b)| match relation.as_str() {
                    "lt" => a.re < b.re,
                    "gt" => a.re > b.re,
                    _ => a == b,
                });
                Ok(holds.map(f64::from).collect())
            })?
        }
        ("literal", [Value::List(numbers), shape, dtype]) => {
            let number = |item: &Value| if let Bool(flag) = item { Ok(f64::from(*flag)) } else { item.to() };
            make(backend, dtype_of(dtype)?, &shape.to::<Vec<_>>()?, |_| numbers.iter().map(number).collect())?
        }
        ("redirect", [count, Value::Tensor(places), Bool(distinct)]) => {
            let count = count.to()?;
            make(backend, DType::I64, &[count], |_| redirect(count, places, *distinct))?
        }
        ("draw", [shape, dtype, Bool(normal), low, high]) => {
            let (shape, low, high) = (shape.to::<Vec<usize>>()?, low.to()?, high.to()?);
            make(backend, dtype_of(dtype)?, &shape, |backend| {
                let why =
                    || Fault::unsupported("random numbers are drawn only in constructors in the subset");
                let generator = backend.generator().ok_or_else(why)?;
                (0..shape.iter().product()).map(|_| draw(generator, *normal, low, high)).collect()
            })?
        }
        _ => return Err(Fault::unsupported(format_args!("`{operation}` cannot work on these values"))),
    })
}

pub(super) fn arguments(pair: &Value) -> Answer<Args> {
    match pair.items() {
        Some([Value::Map(values), count]) => Ok(Args { values: values.clone(), positional: count.to()? }),
        _ => Err(Fault::broke("a graph's arguments are misshapen")),
    }
}

fn dtype_of(name: &Value) -> Answer<DType> {
    DType::from_name(&name.to::<String>()?)
        .ok_or_else(|| Fault::rejected(format_args!("{name} is no type")))
        .and_then(crate::nn::computable)
}

fn affordable(placeholder: &Tensor) -> Answer<()> {
    if placeholder.numel() > MAX_ELEMENTS {
        return Err(Fault::unsupported(format_args!("{placeholder} is past the limit of 2^28 elements")));
    }
    Ok(())
}

fn make(
    backend: &mut dyn Backend,
    dtype: DType,
    shape: &[usize],
    numbers: impl FnOnce(&mut dyn Backend) -> Answer<Vec<f64>>,
) -> Answer<Value> {
    let placeholder = Tensor::placeholder(dtype, shape)?;
    if !backend.computes() {
        return Ok(placeholder.into());
    }
    affordable(&placeholder)?;
    Ok(Tensor::from_numbers(dtype, shape, numbers(backend)?)?.into())
}

fn elements(backend: &dyn Backend, tensor: &Tensor) -> Answer<Value> {
    if !backend.computes() {
        return Err(Fault::unsupported(format_args!("what follows {DEPENDS_ON_DATA}")));
    }
    if tensor.dtype().is_complex() || tensor.numel() > 1_000_000 {
        return Err(Fault::unsupported(format_args!(
            "reading the numbers of {tensor} is outside the subset"
        )));
    }
    let typed = |number: f64| match tensor.dtype() {
        DType::Bool => Value::Bool(number != 0.0),
        dtype if dtype.is_floating() => Value::Float(number),
        _ => Value::Int(number as i64),
    };
    Ok(Value::List(tensor.reals().into_iter().map(typed).collect()))
}

fn cast(backend: &mut dyn Backend, source: &Tensor, dtype: DType) -> Answer<Value> {
    if dtype == source.dtype() {
        return Ok(source.clone().into());
    }
    if !backend.computes() {
        return Ok(Tensor::placeholder(dtype, source.shape())?.into());
    }
    backend.derived(source, None, source.cast(dtype).with_requires_grad(false))
}

fn select(backend: &mut dyn Backend, source: &Tensor, axis: usize, index: &Tensor) -> Answer<Value> {
    require!(matches!(index.dtype(), DType::I64 | DType::I32), "indices must be integers, but are {index}");
    require!(axis < source.shape().len(), "{source} has no axis {axis}");
    let (before, size, after) = (&source.shape()[..axis], source.shape()[axis], &source.shape()[axis + 1..]);
    let placeholder = Tensor::placeholder(source.dtype(), &[before, index.shape(), after].concat())?;
    if !backend.computes() {
        return Ok(placeholder.into());
    }
    affordable(&placeholder)?;
    let place = |index: f64| {
        require!(
            (-(size as f64)..size as f64).contains(&index),
            "the index {index} is out of range for {size}"
        );
        Ok(index.rem_euclid(size as f64) as usize)
    };
    let places = index.reals().into_iter().map(place).collect::<Answer<Vec<_>>>()?;
    let rows = if placeholder.numel() == 0 { 0 } else { before.iter().product() };
    let runs: Vec<_> = (0..rows).flat_map(|row| places.iter().map(move |place| row * size + place)).collect();
    let length: usize = after.iter().product();
    let (bytes, width) = (source.bytes(), length * source.dtype().size());
    let chosen: Vec<_> = runs.iter().map(|run| &bytes[run * width..][..width]).collect();
    let result = Tensor::from_bytes(source.dtype(), placeholder.shape(), &chosen.concat())?;
    backend.derived(source, Some(Selection { runs, length }), result)
}

/// Where each element comes from, if `count` old ones are followed by new ones that go to `places`.
fn redirect(count: usize, places: &Tensor, distinct: bool) -> Answer<Vec<f64>> {
    let mut sources: Vec<_> = (0..count).collect();
    for (new, place) in places.reals().into_iter().enumerate() {
        let source = sources.get_mut(place as usize).filter(|source| **source < count || !distinct);
        *source.ok_or_else(|| Fault::unsupported("writing to one place twice is outside the subset"))? =
            count + new;
    }
    Ok(sources.into_iter().map(|source| source as f64).collect())
}

fn draw(generator: &mut ChaCha8Rng, normal: bool, low: f64, high: f64) -> Answer<f64> {
    if !normal {
        return Ok(low + (high - low) * generator.random::<f64>());
    }
    let mut draws = (0..10_000).map(|_| generator.sample(StandardNormal));
    let found = draws.find(|number| (low..=high).contains(number));
    found.ok_or_else(|| Fault::unsupported("so narrow a truncation is outside the subset"))
}
