//! What a side keeps of each call until its backward pass, or until its instance is released.

use std::collections::HashMap;

use super::{CallId, InstanceId};

/// Finds a call, and all the calls of one instance, without looking at any others.
pub(super) struct LiveCalls<T> {
    calls: HashMap<CallId, (InstanceId, T)>,
    by_instance: HashMap<InstanceId, Vec<CallId>>,
}

impl<T> Default for LiveCalls<T> {
    fn default() -> Self {
        Self { calls: HashMap::new(), by_instance: HashMap::new() }
    }
}

impl<T> LiveCalls<T> {
    pub fn insert(&mut self, instance: InstanceId, call: CallId, kept: T) {
        self.calls.insert(call, (instance, kept));
        self.by_instance.entry(instance).or_default().push(call);
    }

    pub fn remove(&mut self, call: CallId) -> Option<(InstanceId, T)> {
        self.calls.remove(&call)
    }

    pub fn release(&mut self, instance: InstanceId) {
        for call in self.by_instance.remove(&instance).unwrap_or_default() {
            self.calls.remove(&call);
        }
    }
}
