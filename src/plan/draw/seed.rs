//! Seeds that depend on a name alone, so that adding a case or a tensor changes no other.

use std::fmt::Display;

use num_complex::Complex64;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use sha2::{Digest, Sha256};

use crate::spec::{Case, Fill};
use crate::value::{Answer, DType, Fault, Tensor, element_count};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Seed([u8; 32]);

impl Seed {
    /// The spec's path is left out, because it depends on the folder that a run was given.
    pub fn of(case: &Case, run_seed: u64) -> Self {
        Self([0; 32]).with(&case.name).with(case.seed).with(run_seed)
    }

    /// An independent seed for the part called `name`.
    pub fn with(self, name: impl Display) -> Self {
        Self(Sha256::new().chain_update(self.0).chain_update(name.to_string()).finalize().into())
    }

    pub fn generator(self) -> ChaCha8Rng {
        ChaCha8Rng::from_seed(self.0)
    }

    /// A seed for a side. It has 63 bits, to fit an integer value.
    pub fn number(self) -> u64 {
        self.generator().random::<u64>() >> 1
    }

    pub fn tensor(self, dtype: DType, shape: &[usize], fill: Fill) -> Answer<Tensor> {
        let count =
            element_count(shape).ok_or_else(|| Fault::broke(format_args!("{shape:?} is too large")))?;
        let generator = &mut self.generator();
        if let (DType::I64, Fill::Integers { low, high }) = (dtype, fill) {
            return Tensor::new(
                shape,
                &(0..count).map(|_| generator.random_range(low..high)).collect::<Vec<_>>(),
            );
        }
        let complex = dtype.is_complex();
        let mut pair = |part: &dyn Fn(&mut ChaCha8Rng) -> f64| {
            Complex64::new(part(generator), if complex { part(generator) } else { 0.0 })
        };
        // The two parts of a complex number share its variance.
        let share = if complex { 0.5f64.sqrt() } else { 1.0 };
        let element = |i: usize| match fill {
            Fill::Normal { mean, std } => mean + std * share * pair(&|g| g.sample(StandardNormal)),
            Fill::Uniform { low, high } => pair(&|g| low + (high - low) * g.random::<f64>()),
            Fill::Integers { low, high } => pair(&|g| g.random_range(low..high) as f64),
            Fill::Arange => (i as f64).into(),
            Fill::Constant(number) => number,
        };
        Tensor::from_numbers(dtype, shape, (0..count).map(element))
    }
}
