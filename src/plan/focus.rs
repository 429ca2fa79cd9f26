//! `select` and `mask`: the part of a step's output that counts.

use super::Step;
use crate::value::{Answer, DType, Fault, Index, Places, Selection, Tensor, Value, did_you_mean};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Focus {
    pub select: Option<Selection>,
    /// The label of an argument.
    pub mask: Option<String>,
}

/// Makes the selected part of what a side returned.
type Reading<'a> = Box<dyn Fn(&Value) -> Answer<Value> + 'a>;

impl Focus {
    /// The reference's output is whole. A subject may also return what is at the path, or the selected part alone.
    fn reading<'a>(&'a self, step: &Step, output: &Value) -> Answer<Reading<'a>> {
        let as_it_is: Reading<'a> = Box::new(|value| Ok(value.clone()));
        let Some(select) = &self.select else { return Ok(as_it_is) };
        let whole: Reading<'a> = Box::new(|value| select.of(value));
        let Some(wanted) = &step.selected_shapes else {
            whole(output)
                .map_err(|fault| fault.about(format_args!("`select: {select}` does not fit its output")))?;
            return Ok(whole);
        };
        let mut readings = vec![whole, as_it_is, Box::new(|value| select.indexed(value))];
        let fits = |reading: &Reading<'_>| reading(output).is_ok_and(|part| shapes_of(&part) == *wanted);
        let usable = usize::from(readings[0](output).is_err());
        Ok(readings.swap_remove(readings.iter().position(fits).unwrap_or(usable)))
    }

    pub fn selected(&self, step: &Step, output: &Value) -> Answer<Value> {
        self.reading(step, output)?(output)
    }

    /// The upstream gradients of the selected part, spread over a side's whole output. `None` if they do not fit it.
    pub fn upstream_for(
        &self,
        step: &Step,
        output: &Value,
        upstream: &[Tensor],
    ) -> Answer<Option<Vec<Tensor>>> {
        // Selecting from each element's own number shows where each selected one lies.
        let mut count = 0;
        let numbered = output.map_tensors(&mut |tensor| {
            if !tensor.dtype().is_floating() {
                return Ok(tensor.clone());
            }
            count += tensor.numel();
            Tensor::from_numbers(
                DType::F64,
                tensor.shape(),
                (count - tensor.numel()..count).map(|i| i as f64),
            )
        })?;
        let chosen = self.reading(step, output)?(&numbered)?;
        if !chosen.floating_tensors().iter().map(|it| it.shape()).eq(upstream.iter().map(Tensor::shape)) {
            return Ok(None);
        }
        let mut spread = vec![num_complex::Complex64::ZERO; count];
        for (places, gradient) in chosen.floating_tensors().into_iter().zip(upstream) {
            places
                .reals()
                .into_iter()
                .zip(gradient.numbers())
                .for_each(|(place, z)| spread[place as usize] = z);
        }
        let mut numbers = spread.into_iter();
        let each = output.floating_tensors().into_iter();
        each.map(|it| {
            Tensor::from_numbers(it.dtype(), it.shape(), numbers.by_ref().take(it.numel())).map(Some)
        })
        .collect()
    }

    /// The step's mask. One step may lack it, as a cached call does.
    pub fn mask_of(&self, step: &Step) -> Option<Tensor> {
        step.arguments().swap_remove(self.mask.as_ref()?)
    }

    /// The mask as it lies over the selected part of the output.
    pub fn selected_mask(&self, mask: &Tensor) -> Tensor {
        let indices = self.select.iter().flat_map(|select| &select.indices);
        let leading: Vec<Index> =
            indices.copied().take_while(|it| *it != Index::Rest).take(mask.shape().len()).collect();
        mask.indexed(&leading).unwrap_or_else(|_| mask.clone())
    }

    pub(super) fn check_mask(&self, steps: &[Step]) -> Answer<()> {
        let Some(label) = self.mask.as_ref().filter(|_| steps.iter().all(|it| self.mask_of(it).is_none()))
        else {
            return Ok(());
        };
        let arguments = steps[0].arguments();
        let hint = did_you_mean(label, arguments.keys().map(String::as_str));
        Err(Fault::broke(format_args!(
            "`mask` names `{label}`, which is no tensor argument of the case{hint}"
        )))
    }
}

pub(crate) fn shapes_of(value: &Value) -> Vec<Vec<usize>> {
    value.tensors("").into_iter().map(|(_, tensor)| tensor.shape().to_vec()).collect()
}

/// The places of a tensor that a mask leaves, if it lies over the tensor's leading axes. A mask over all tokens so
/// far is longer than a cached call's output, and then its end counts.
pub(crate) fn places_under(mask: &Tensor, tensor: &Tensor) -> Option<Places> {
    let mask = match (mask.shape(), tensor.shape()) {
        (&[rows, all], &[same, new, _, ..]) if rows == same && new < all => mask.sliced(1, all - new..all),
        _ => mask.clone(),
    };
    Some(Places::of(&mask)).filter(|places| places.fits(tensor) && !places.shape.is_empty())
}
