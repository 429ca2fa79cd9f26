//! Stands in for the sides whose features are off, so that their users need no conditions.

use super::{Build, Call, CallId, Called, Description, Gradients, Host, InstanceId, Side};
use crate::script::Shapes;
use crate::value::{Answer, Fault, State, Tensor};

/// A side that answers every request with the name of the feature that it needs.
pub(crate) struct LeftOut<'a>(&'a str);

#[cfg(not(feature = "rust"))]
pub(crate) type RustSide = LeftOut<'static>;

#[cfg(not(feature = "rust"))]
impl Default for RustSide {
    fn default() -> Self {
        Self("rust")
    }
}

pub(crate) type WithGraphs<'a> = LeftOut<'a>;

impl WithGraphs<'_> {
    pub fn new(_inner: impl Side) -> Self {
        Self("script")
    }
}

pub(crate) enum Executor {}

impl Executor {
    pub fn for_construction(_: &mut dyn Side, build: &Build) -> Shapes {
        Shapes(build.dtype)
    }
}

impl Side for LeftOut<'_> {
    fn describe(&mut self) -> Answer<Description> {
        Err(Fault::left_out(self.0))
    }

    fn build(&mut self, _: &Build) -> Answer<InstanceId> {
        Err(Fault::left_out(self.0))
    }

    fn call(&mut self, _: InstanceId, _: &Call, _: &mut dyn Host) -> Answer<Called> {
        Err(Fault::left_out(self.0))
    }

    fn backward(&mut self, _: CallId, _: &[Tensor], _: &mut dyn Host) -> Answer<Option<Gradients>> {
        Err(Fault::left_out(self.0))
    }

    fn state(&mut self, _: InstanceId) -> Answer<Option<State>> {
        Err(Fault::left_out(self.0))
    }

    fn release(&mut self, _: InstanceId) -> Answer<()> {
        Err(Fault::left_out(self.0))
    }
}
