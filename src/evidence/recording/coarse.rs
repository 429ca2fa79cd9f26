//! The noise at each coarser precision, since a port may declare one long after the recording was made.
//!
//! Only its size in each row is kept. Within a row it lies as the noise of the case's own type does.

use crate::evidence::{Evidence, NoiseSample, Reach, Source};
use crate::plan::Plan;
use crate::value::{Answer, DType, Fault, Map, Precision, Tensor};

/// By the name of the precision.
pub(super) type CoarseNoise = Map<NoiseSample>;

pub(super) fn measure(plan: &Plan, evidence: &Evidence, source: &mut dyn Source<'_>) -> Answer<CoarseNoise> {
    let dtype = evidence.trial.build.dtype;
    let applies = |precision: &Precision| precision.is_coarser_than(dtype) && dtype != dtype.widened();
    let is_wanted = |precision: &Precision| {
        !evidence.trial.is_large() || plan.written_precision().map(stored_as) == Some(*precision)
    };
    let mut all = CoarseNoise::new();
    for precision in Precision::DISTINCT.into_iter().filter(applies).filter(is_wanted) {
        let mut coarse = Evidence { noise: None, ..evidence.clone() };
        coarse.trial.precision = Some(precision);
        for reach in [Reach::Rounding, Reach::Jumps] {
            coarse.add_noise(source.noise(plan, &coarse, reach)?);
        }
        let mut sample = coarse.noise.unwrap_or_default();
        for noise in
            sample.iter_mut().flat_map(|step| step.values_mut()).filter(|it| it.dtype().is_floating())
        {
            let sizes: Vec<f64> = noise.reals().chunks(width(noise)).map(root_mean_square).collect();
            *noise = Tensor::from_numbers(DType::Bf16, &[sizes.len()], sizes)?;
        }
        all.insert(precision.name().to_owned(), sample);
    }
    Ok(all)
}

/// `own` is the noise in the case's type.
pub(super) fn sample(all: &CoarseNoise, precision: Precision, own: &NoiseSample) -> Answer<NoiseSample> {
    let name = stored_as(precision).name();
    let mut sample = all.get(name).cloned().ok_or_else(|| {
        Fault::broke(format_args!(
            "the recording holds no noise for `precision: {name}`: record the case again, in f32 and with that key"
        ))
    })?;
    for (step, own) in sample.iter_mut().zip(own) {
        step.retain(|key, sizes| !sizes.dtype().is_floating() || own.contains_key(key));
        for (key, sizes) in step.iter_mut().filter(|(_, sizes)| sizes.dtype().is_floating()) {
            let pattern = own[key].reals();
            let rows = pattern.chunks(width(&own[key])).zip(sizes.reals()).flat_map(|(row, size)| {
                let usual = root_mean_square(row);
                row.iter().map(move |noise| if usual > 0.0 { size * noise / usual } else { size })
            });
            *sizes = Tensor::from_numbers(DType::F32, own[key].shape(), rows)?;
        }
    }
    Ok(sample)
}

fn stored_as(precision: Precision) -> Precision {
    if precision == Precision::Tf32 { Precision::F16 } else { precision }
}

fn width(tensor: &Tensor) -> usize {
    tensor.shape().last().map_or(1, |width| *width.max(&1))
}

fn root_mean_square(row: &[f64]) -> f64 {
    (row.iter().map(|x| x * x).sum::<f64>() / row.len() as f64).sqrt()
}
