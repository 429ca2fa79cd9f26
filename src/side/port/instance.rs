//! A user's layer, with what it was given and what it has read of that.

use std::any::Any;
use std::collections::{HashMap, HashSet, VecDeque};

use super::context::{Context, Notes};
use super::taps::TapTypes;
use super::{Constructor, Layer, ShownState};
use crate::side::{Build, Call, CallId, Called, Gradients, Host, NoHost};
use crate::value::{Answer, Fault, Mode, State, Tensor, TensorId};

pub(super) struct Instance {
    /// Holds a fault if the layer needs state and was given none. The fault is reported at the first call,
    /// because a reference is first built without state, only to ask what state it has.
    layer: Answer<Box<dyn Layer>>,
    build: Build,
    mode: Mode,
    tap_types: TapTypes,
    read_args: HashSet<String>,
    read_state: HashSet<TensorId>,
    held: State,
    /// Each call that a backward pass may follow, with what it saved.
    calls: HashMap<CallId, (Call, VecDeque<Box<dyn Any>>)>,
}

impl Instance {
    pub fn new(build: &Build, new: &Constructor, tap_types: TapTypes) -> Answer<Self> {
        let call = Call { seed: build.seed, ..Call::default() };
        let (layer, notes) = Context::run(build, &call, &[], Notes::default(), &mut NoHost, new);
        let layer = if notes.lacked_state { layer } else { Ok(layer?) };
        let Notes { read_constructor_args: read_args, read_state, held, .. } = notes;
        Ok(Self {
            layer,
            build: build.clone(),
            mode: Mode::Train,
            tap_types,
            read_args,
            read_state,
            held,
            calls: HashMap::new(),
        })
    }

    pub fn forward(&mut self, id: CallId, call: &Call, host: &mut dyn Host) -> Answer<Called> {
        let layer = self.layer.as_mut().map_err(|fault| fault.clone())?;
        self.mode = call.mode.unwrap_or(self.mode);
        let call = Call { mode: Some(self.mode), ..call.clone() };
        let (output, notes) = Context::run(&self.build, &call, &[], Notes::default(), host, |cx| {
            self.tap_types.listening(cx, || layer.forward(cx))
        });
        // A layer that never asked which method is wanted ran its `forward`, so its output is of no use.
        if !notes.read_method && !["", "forward"].contains(&call.path.as_str()) {
            return Err(Fault::unsupported(format_args!(
                "`call: {}` needs a layer that looks at `Context::method`",
                call.path
            )));
        }
        self.read_args.extend(notes.read_constructor_args);
        self.read_state.extend(notes.read_state);
        let unread_built = self.build.args.values.keys().filter(|name| !self.read_args.contains(*name));
        let unread_given = call.args.values.keys().filter(|name| !notes.read_call_args.contains(*name));
        let state = self.build.state.iter().flatten();
        let unread_state = state.filter(|(_, tensor)| !self.read_state.contains(&tensor.identity()));
        let called = Called {
            changed: notes.changed,
            unread_args: unread_built.chain(unread_given).cloned().collect(),
            unread_state: unread_state.map(|(name, _)| name.clone()).collect(),
            ..Called::new(id, output?)
        };
        if call.grad {
            self.calls.insert(id, (call, notes.saved));
        }
        Ok(called)
    }

    pub fn backward(
        &mut self,
        id: CallId,
        upstream: &[Tensor],
        host: &mut dyn Host,
    ) -> Answer<Option<Gradients>> {
        let layer = self.layer.as_mut().map_err(|fault| fault.clone())?;
        let (call, saved) = self.calls.remove(&id).ok_or_else(|| Fault::broke("there is no such call"))?;
        let notes = Notes { saved, gradients: Some(Gradients::default()), ..Notes::default() };
        let (done, notes) = Context::run(&self.build, &call, upstream, notes, host, |cx| {
            self.tap_types.listening(cx, || layer.backward(cx))
        });
        done.map(|()| notes.gradients)
    }

    pub fn state(&self) -> Answer<Option<State>> {
        let mut shown = ShownState(self.held.clone());
        if let Ok(layer) = &self.layer {
            layer.show_state(&mut shown)?;
        }
        Ok(Some(shown.0).filter(|state| !state.is_empty()))
    }
}
