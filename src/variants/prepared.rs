//! A side whose builds are changed on their way to it.

use crate::side::{Build, Call, CallId, Called, Description, Gradients, Host, InstanceId, Side};
use crate::value::{Answer, State, Tensor};

pub(super) struct Prepared<S, F> {
    side: S,
    prepare: F,
}

impl<S: Side, F: FnMut(&Build) -> Answer<Build>> Prepared<S, F> {
    pub fn new(side: S, prepare: F) -> Self {
        Self { side, prepare }
    }
}

impl<S: Side, F: FnMut(&Build) -> Answer<Build>> Side for Prepared<S, F> {
    fn describe(&mut self) -> Answer<Description> {
        self.side.describe()
    }

    fn build(&mut self, build: &Build) -> Answer<InstanceId> {
        self.side.build(&(self.prepare)(build)?)
    }

    fn call(&mut self, instance: InstanceId, call: &Call, host: &mut dyn Host) -> Answer<Called> {
        self.side.call(instance, call, host)
    }

    fn backward(
        &mut self,
        call: CallId,
        upstream: &[Tensor],
        host: &mut dyn Host,
    ) -> Answer<Option<Gradients>> {
        self.side.backward(call, upstream, host)
    }

    fn state(&mut self, instance: InstanceId) -> Answer<Option<State>> {
        self.side.state(instance)
    }

    fn release(&mut self, instance: InstanceId) -> Answer<()> {
        self.side.release(instance)
    }
}
