//! The sides that cases are lowered to, each opened when the first case names it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use crate::plan::Plan;
use crate::side::{Pool, Sides};
use crate::value::{Answer, Fault};

pub(crate) struct Backends {
    sides: Sides,
    in_process: bool,
    timeout: Duration,
    opened: Mutex<HashMap<String, Answer<Arc<Pool>>>>,
}

impl Backends {
    pub fn new(sides: &Sides, in_process: bool, timeout: Duration) -> Self {
        Self { sides: sides.clone(), in_process, timeout, opened: Mutex::default() }
    }

    /// The side that the case calls `name`. A file is looked for beside the spec first.
    pub fn open(&self, plan: &Plan, name: &str) -> Answer<Arc<Pool>> {
        let name = match name.split_once(':').map(|(scheme, file)| (scheme, plan.folder().join(file))) {
            Some((scheme, file)) if file.is_file() => format!("{scheme}:{}", file.display()),
            _ => name.to_owned(),
        };
        let open = |name: &String| {
            Pool::open(&self.sides, name, self.in_process, self.timeout).map(Arc::new).map_err(Fault::broke)
        };
        self.opened
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(name)
            .or_insert_with_key(open)
            .clone()
    }
}
