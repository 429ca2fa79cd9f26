//! Functions that make tensors.

use candle_core::{DType, Device, WithDType};
use candle_nn::encoding;

use super::*;

pub(super) const MAPPINGS: &[Mapping] = &[
    ("arange", arange),
    ("one_hot", |g| Ok(encoding::one_hot(g.tensor("tensor")?, g.get("num_classes")?, 1_i64, 0)?)),
    ("ones", |g| Ok(Tensor::ones(g.get::<Vec<usize>>("size")?, dtype(g)?, &Device::Cpu)?)),
    ("zeros", |g| Ok(Tensor::zeros(g.get::<Vec<usize>>("size")?, dtype(g)?, &Device::Cpu)?)),
    ("ones_like", |g| dtype(g).and(Ok(g.input()?.ones_like()?))),
    ("zeros_like", |g| dtype(g).and(Ok(g.input()?.zeros_like()?))),
];

fn dtype(g: &Given) -> Result<DType> {
    g.without(&["dtype"])?;
    Ok(g.dtype())
}

fn arange(g: &Given) -> Result<Tensor> {
    fn typed<T: WithDType>(range: [f64; 3]) -> Result<Tensor> {
        let [start, end, step] = range.map(T::from_f64);
        Ok(Tensor::arange_step(start, end, step, &Device::Cpu)?)
    }
    let range = [g.get_or("start", 0.0)?, g.get::<f64>("end")?, g.get_or("step", 1.0)?];
    // candle counts up until it passes the end, and would fill the memory on the way.
    require(range.iter().all(|number| number.abs() < 1e6), "bound on the length of a range")?;
    let is_whole = !g.args.iter().any(|(_, value)| matches!(value, Value::Float(_)));
    match dtype(g)? {
        _ if is_whole => typed::<i64>(range),
        DType::F64 => typed::<f64>(range),
        DType::F32 => typed::<f32>(range),
        _ => lacks("bound on the length of a range in half precision"),
    }
}
