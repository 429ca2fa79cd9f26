//! An output of values and their indices, in an order that PyTorch does not promise.

use ndarray::{ArrayD, Axis};

use crate::value::{Tensor, Value};

/// The subject's output with each index at the place where the reference has it. `None` if it cannot be compared.
pub(super) fn in_order_of(reference: &Value, subject: &Value, axis: usize) -> Option<Value> {
    let ([_, wanted], [values, indices]): ([Tensor; 2], [Tensor; 2]) =
        (reference.to().ok()?, subject.to().ok()?);
    (values.shape() == wanted.shape() && indices.shape() == wanted.shape()).then_some(())?;
    let array = |tensor: &Tensor| ArrayD::from_shape_vec(tensor.shape(), tensor.reals()).ok();
    let (theirs, ours) = (array(&wanted)?, array(&indices)?);
    let by_index = |lane: ndarray::ArrayView1<f64>| {
        let mut places: Vec<usize> = (0..lane.len()).collect();
        places.sort_by(|&a, &b| lane[a].total_cmp(&lane[b]));
        places
    };
    let reordered = |tensor: &Tensor| {
        let mut all = array(tensor)?;
        let lanes = theirs.lanes(Axis(axis)).into_iter().zip(ours.lanes(Axis(axis)));
        for (mut lane, (theirs, ours)) in all.lanes_mut(Axis(axis)).into_iter().zip(lanes) {
            let old = lane.to_owned();
            by_index(theirs).into_iter().zip(by_index(ours)).for_each(|(to, from)| lane[to] = old[from]);
        }
        Tensor::from_numbers(tensor.dtype(), tensor.shape(), all).ok()
    };
    Some((reordered(&values)?, reordered(&indices)?).into())
}
