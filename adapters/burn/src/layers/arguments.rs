//! Reading PyTorch's arguments for burn.

use std::fmt::Display;

use burn::tensor::kind::Basic;
use nnparity::FromValue;

use super::*;

pub fn lacks<T>(what: impl Display) -> Answer<T> {
    Err(Fault::unsupported(what))
}

impl Call<'_, '_> {
    /// A value that burn's types cannot hold, such as a negative size, is unsupported.
    pub(super) fn get<T: FromValue>(&self, name: &str) -> Answer<T> {
        let value = self.value(name)?;
        value.to().or_else(|_| lacks(format_args!("`{name}` = {value}")))
    }

    /// An argument, or PyTorch's default for it.
    pub(super) fn or<T: FromValue>(&self, name: &str, default: T) -> Answer<T> {
        Ok(self.get::<Option<T>>(name)?.unwrap_or(default))
    }

    /// An option that burn lacks, with the one value at which it makes no difference.
    pub(super) fn only<T: FromValue + PartialEq + Clone>(&self, name: &str, neutral: T) -> Answer<()> {
        if self.or(name, neutral.clone())? == neutral { Ok(()) } else { self.unsupported(name) }
    }

    /// Options that burn lacks.
    pub(super) fn without(&self, names: &[&str]) -> Answer<()> {
        names.iter().try_for_each(|name| if self.has(name)? { self.unsupported(name) } else { Ok(()) })
    }

    pub(super) fn unsupported<T>(&self, name: &str) -> Answer<T> {
        lacks(format_args!("`{name}` = {}", self.value(name)?))
    }

    pub(super) fn text(&self, name: &str, default: &str) -> Answer<String> {
        self.or(name, default.to_owned())
    }

    pub(super) fn shape(&self, name: &str) -> Answer<Vec<usize>> {
        Ok(self.given(name)?.shape().to_vec())
    }

    pub(super) fn rank(&self, name: &str) -> Answer<usize> {
        Ok(self.shape(name)?.len())
    }

    pub(super) fn highest_rank(&self, names: &[&str]) -> Answer<usize> {
        names.iter().try_fold(0, |highest, name| Ok(self.rank(name)?.max(highest)))
    }

    /// The rank of `input`, if it is one of those for which PyTorch has this module.
    pub(super) fn rank_among(&self, ranks: &[usize]) -> Answer<usize> {
        let rank = self.rank("input")?;
        if ranks.contains(&rank) { Ok(rank) } else { self.unsupported("input") }
    }

    /// A floating tensor, with leading axes added as in broadcasting.
    pub(super) fn float<const D: usize>(&self, name: &str) -> Answer<Tensor<D>> {
        if self.given(name)?.dtype() == self.dtype() { self.widened(name) } else { self.unsupported(name) }
    }

    /// A tensor of any kind, with leading axes added as in broadcasting.
    pub(super) fn widened<const D: usize, K: Basic + 'static>(&self, name: &str) -> Answer<Tensor<D, K>> {
        let given = self.given(name)?;
        self.leaf(name, &given, !given.is_contiguous())
    }

    pub(super) fn widened_if_given<const D: usize, K: Basic + 'static>(
        &self,
        name: &str,
    ) -> Answer<Option<Tensor<D, K>>> {
        self.has(name)?.then(|| self.widened(name)).transpose()
    }

    /// The output for `input` with or without its batch axis, which burn always takes.
    pub(super) fn batched<const D: usize, const E: usize>(
        &self,
        forward: impl FnOnce(Tensor<D>) -> Tensor<E>,
    ) -> Answer<Output> {
        let added = D - self.rank_among(&[D - 1, D])?;
        Output::from(forward(self.float("input")?)).trimmed(E - added)
    }

    /// For what makes tensors of the device's own type, which is set once for the process.
    pub(super) fn in_device_type(&self) -> Answer<()> {
        if float_type(self.dtype())? == self.device().settings().float_dtype.into() {
            return Ok(());
        }
        lacks(format_args!("{} where burn takes the device's type", self.dtype()))
    }

    /// burn trains only on a device with autodiff.
    pub(super) fn training(&self, wanted: bool) -> Answer<bool> {
        if wanted && !self.device().is_autodiff() { lacks("training without autodiff") } else { Ok(wanted) }
    }

    /// An option that no mapping read is one that burn lacks. `inplace` changes no result.
    pub(super) fn require_all_read(&self) -> Answer<()> {
        let is_unread = |name: &&str| *name != "inplace" && !self.read.borrow().contains(*name);
        self.without(&self.arg_names().into_iter().filter(is_unread).collect::<Vec<_>>())
    }
}
