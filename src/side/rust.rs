//! The built-in Rust modules as a side.

use super::{Build, Call, CallId, Called, Description, Gradients, Host, InstanceId, Side};
use crate::value::{Answer, DType, Fault, State, Tensor};

#[derive(Default)]
pub(crate) struct RustSide {}

impl Side for RustSide {
    fn describe(&mut self) -> Answer<Description> {
        Ok(Description { name: "nnparity (Rust)".into(), dtypes: DType::FLOATING.into(), ..Default::default() })
    }

    fn build(&mut self, build: &Build) -> Answer<InstanceId> {
        Err(Fault::unsupported(format_args!("`{}` is not implemented", build.name)))
    }

    fn call(&mut self, _: InstanceId, _: &Call, _: &mut dyn Host) -> Answer<Called> {
        Err(Fault::broke("no such instance"))
    }

    fn backward(&mut self, _: CallId, _: &[Tensor], _: &mut dyn Host) -> Answer<Option<Gradients>> {
        Err(Fault::broke("no such call"))
    }

    fn state(&mut self, _: InstanceId) -> Answer<Option<State>> {
        Err(Fault::broke("no such instance"))
    }

    fn release(&mut self, _: InstanceId) -> Answer<()> {
        Err(Fault::broke("no such instance"))
    }
}
