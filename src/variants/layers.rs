//! For a side that runs no graphs: it gets each layer, and each function that it offers. The built-in
//! Rust modules do the arithmetic in between.

use std::cell::Cell;
use std::rc::Rc;

use crate::plan::offers;
use crate::side::{Build, Call, CallId, Called, Description, Gradients, Host, InstanceId, RustSide, Side};
use crate::value::{Answer, Fault, Kind, State, Tensor};

/// Its ids are those of the side or of the glue, doubled; the glue's are then made odd.
pub(super) struct Layers<'a> {
    pub side: &'a mut dyn Side,
    pub description: &'a Description,
    pub glue: RustSide,
    /// Whether the side has been asked for anything.
    pub used: Rc<Cell<bool>>,
}

impl Layers<'_> {
    fn owner(&mut self, id: u64) -> &mut dyn Side {
        if id.is_multiple_of(2) { self.side } else { &mut self.glue }
    }
}

impl Side for Layers<'_> {
    fn describe(&mut self) -> Answer<Description> {
        Ok(self.description.clone())
    }

    fn build(&mut self, build: &Build) -> Answer<InstanceId> {
        let offered = offers(self.description, build.kind, &build.name);
        if !offered && build.kind != Kind::Function {
            return Err(Fault::unsupported("the side offers neither this layer nor the script's class"));
        }
        self.used.set(self.used.get() || offered);
        let parity = u64::from(!offered);
        Ok(InstanceId(self.owner(parity).build(build)?.0 * 2 + parity))
    }

    fn call(&mut self, InstanceId(id): InstanceId, call: &Call, host: &mut dyn Host) -> Answer<Called> {
        let called = self.owner(id).call(InstanceId(id / 2), call, host)?;
        Ok(Called { id: CallId(called.id.0 * 2 + id % 2), ..called })
    }

    fn backward(
        &mut self,
        CallId(id): CallId,
        upstream: &[Tensor],
        host: &mut dyn Host,
    ) -> Answer<Option<Gradients>> {
        self.owner(id).backward(CallId(id / 2), upstream, host)
    }

    fn state(&mut self, InstanceId(id): InstanceId) -> Answer<Option<State>> {
        self.owner(id).state(InstanceId(id / 2))
    }

    fn release(&mut self, InstanceId(id): InstanceId) -> Answer<()> {
        self.owner(id).release(InstanceId(id / 2))
    }
}
