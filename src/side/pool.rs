//! The workers of one side, and the loan of one to a case.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use indexmap::IndexSet;

use super::operations::Relay;
use super::registry::Opener;
use super::worker::{self, Worker};
use super::{
    Build, Call, CallId, Called, Description, Gradients, Host, InstanceId, NoHost, Observer, Operation,
    Reply, Side, Sides,
};
use crate::value::{Answer, Fault, FaultKind, State, Tensor};

/// The least time that a worker gets to start, which may mean importing PyTorch and loading a model.
const START_UP: Duration = Duration::from_secs(300);

/// A side that many threads can use at once, each through a [`Lease`].
pub(crate) struct Pool {
    name: String,
    opener: Opener,
    in_process: bool,
    timeout: Duration,
    description: Description,
    /// Each with the case that it ran last.
    idle: Mutex<Vec<(Worker, Option<String>)>>,
}

impl Pool {
    /// Starts one worker and asks what it offers. `timeout` is for all the requests of one lease.
    pub fn open(sides: &Sides, name: &str, in_process: bool, timeout: Duration) -> Result<Self, String> {
        let open = || -> Answer<Self> {
            let (opener, description, idle) = (sides.opener(name)?, Description::default(), Mutex::default());
            let pool = Self { name: name.to_owned(), opener, in_process, timeout, description, idle };
            let (endpoint, description) = pool.start()?;
            if let Endpoint::Worker(worker) = endpoint {
                pool.idle().push((worker, None));
            }
            Ok(Self { description, ..pool })
        };
        open().map_err(|fault| format!("cannot open the side `{name}`: {fault}"))
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn description(&self) -> &Description {
        &self.description
    }

    /// An idle worker, or a new one if there is none.
    pub fn lease(&self, case: &str) -> Answer<Lease<'_>> {
        let idle = self.idle().pop();
        let (endpoint, previous_case) = match idle {
            Some((worker, previous_case)) => (Endpoint::Worker(worker), previous_case),
            None => (self.start()?.0, None),
        };
        Ok(Lease::new(self, endpoint, case, previous_case))
    }

    /// A worker that has run nothing, and ends with its lease unless the pool has no other.
    pub fn fresh_lease(&self, case: &str) -> Answer<Lease<'_>> {
        let mut lease = Lease::new(self, self.start()?.0, case, None);
        lease.surplus = !self.idle().is_empty();
        Ok(lease)
    }

    fn idle(&self) -> MutexGuard<'_, Vec<(Worker, Option<String>)>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn start(&self) -> Answer<(Endpoint, Description)> {
        let mut endpoint = match &self.opener {
            Opener::Rust(open) if self.in_process => Endpoint::InProcess(worker::guarded(open)?),
            Opener::Rust(_) => Endpoint::Worker(Worker::start(worker::command(&self.name)?)?),
            Opener::Program(command) => Endpoint::Worker(Worker::start(command()?)?),
        };
        if let Endpoint::Worker(worker) = &mut endpoint {
            worker.allow(self.timeout.max(START_UP));
        }
        let description = endpoint.describe()?;
        Ok((endpoint, description))
    }
}

/// Where a side's requests go.
enum Endpoint {
    InProcess(Box<dyn Side>),
    Worker(Worker),
    /// What became of one of the others. Every further request gets this answer.
    Gone(Fault),
}

impl Endpoint {
    fn describe(&mut self) -> Answer<Description> {
        match self {
            Self::InProcess(side) => worker::guarded(|| side.describe()),
            Self::Worker(worker) => worker.describe(),
            Self::Gone(fault) => Err(fault.clone()),
        }
    }

    fn perform(
        &mut self,
        instance: Option<InstanceId>,
        operations: &[Operation],
        observer: &mut dyn Observer,
    ) -> Answer<()> {
        match self {
            Self::InProcess(side) => worker::guarded(|| side.perform(instance, operations, observer)),
            Self::Worker(worker) => worker.perform(instance, operations, observer),
            Self::Gone(fault) => Err(fault.clone()),
        }
        .inspect_err(|fault| self.retire_if_unusable(fault))
    }

    fn backward(
        &mut self,
        call: CallId,
        upstream: &[Tensor],
        host: &mut dyn Host,
    ) -> Answer<Option<Gradients>> {
        match self {
            Self::InProcess(side) => worker::guarded(|| side.backward(call, upstream, host)),
            Self::Worker(worker) => worker.backward(call, upstream, host),
            Self::Gone(fault) => Err(fault.clone()),
        }
        .inspect_err(|fault| self.retire_if_unusable(fault))
    }

    fn retire_if_unusable(&mut self, fault: &Fault) {
        let is_usable = match self {
            Self::InProcess(_) => fault.kind != FaultKind::Crashed,
            Self::Worker(worker) => worker.is_usable(),
            Self::Gone(_) => false,
        };
        if !is_usable {
            *self = Self::Gone(fault.clone());
        }
    }
}

/// One case's use of a side. Dropping it releases what is still built, and returns the worker.
pub(crate) struct Lease<'a> {
    pool: &'a Pool,
    endpoint: Endpoint,
    case: String,
    previous_case: Option<String>,
    instances: IndexSet<InstanceId>,
    /// Whether the pool has enough workers without this one.
    surplus: bool,
}

impl<'a> Lease<'a> {
    fn new(pool: &'a Pool, mut endpoint: Endpoint, case: &str, previous_case: Option<String>) -> Self {
        if let Endpoint::Worker(worker) = &mut endpoint {
            worker.allow(pool.timeout);
            worker.forget_output();
        }
        Self {
            pool,
            endpoint,
            case: case.to_owned(),
            previous_case,
            instances: IndexSet::new(),
            surplus: false,
        }
    }

    /// The case that this worker ran last, which may have damaged it.
    pub fn previous_case(&self) -> Option<&str> {
        self.previous_case.as_deref()
    }

    /// Releases every instance that is still built. Unlike dropping, this reports a crash on the way,
    /// which is where a damaged heap tends to show.
    pub fn release_all(&mut self) -> Answer<()> {
        self.instances.clone().into_iter().try_for_each(|instance| self.release(instance))
    }

    /// Runs a list of one operation.
    fn perform_one(
        &mut self,
        instance: Option<InstanceId>,
        operation: Operation,
        host: &mut dyn Host,
    ) -> Answer<Reply> {
        let mut only = None;
        self.perform(
            instance,
            &[operation],
            &mut Relay { host, on_reply: |_: &mut _, reply| only = Some(reply) },
        )?;
        only.ok_or_else(unfitting)
    }

    fn build_over(&mut self, old: Option<InstanceId>, build: &Build) -> Answer<InstanceId> {
        let reply = self.perform_one(old, Operation::Build(build.clone()), &mut NoHost)?;
        if let Reply::Built(instance) = reply { Ok(instance) } else { Err(unfitting()) }
    }
}

fn unfitting() -> Fault {
    Fault::broke("its reply does not fit the operation")
}

impl Side for Lease<'_> {
    fn describe(&mut self) -> Answer<Description> {
        Ok(self.pool.description.clone())
    }

    fn build(&mut self, build: &Build) -> Answer<InstanceId> {
        self.build_over(None, build)
    }

    fn rebuild(&mut self, instance: InstanceId, build: &Build) -> Answer<InstanceId> {
        self.build_over(Some(instance), build)
    }

    fn call(&mut self, instance: InstanceId, call: &Call, host: &mut dyn Host) -> Answer<Called> {
        let reply = self.perform_one(Some(instance), Operation::Call(call.clone()), host)?;
        if let Reply::Called(called) = reply { Ok(called) } else { Err(unfitting()) }
    }

    fn backward(
        &mut self,
        call: CallId,
        upstream: &[Tensor],
        host: &mut dyn Host,
    ) -> Answer<Option<Gradients>> {
        self.endpoint.backward(call, upstream, host)
    }

    fn state(&mut self, instance: InstanceId) -> Answer<Option<State>> {
        let reply = self.perform_one(Some(instance), Operation::State, &mut NoHost)?;
        if let Reply::State(state) = reply { Ok(state) } else { Err(unfitting()) }
    }

    fn release(&mut self, instance: InstanceId) -> Answer<()> {
        self.perform_one(Some(instance), Operation::Release, &mut NoHost).map(drop)
    }

    fn perform(
        &mut self,
        instance: Option<InstanceId>,
        operations: &[Operation],
        observer: &mut dyn Observer,
    ) -> Answer<()> {
        let (mut current, mut done) = (instance, 0);
        if let Some(built) = instance {
            self.instances.swap_remove(&built);
        }
        let on_reply = |observer: &mut (dyn Observer + '_), reply| {
            match reply {
                Reply::Built(built) => current = Some(built),
                Reply::Released => current = None,
                _ => {}
            }
            done += 1;
            observer.reply(reply);
        };
        let answer = self.endpoint.perform(instance, operations, &mut Relay { host: observer, on_reply });
        // A build or a release ends the instance before it, even if it fails.
        if !matches!(operations.get(done), Some(Operation::Build(_) | Operation::Release)) {
            self.instances.extend(current);
        }
        answer
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        // A panic in a host's callback leaves the worker waiting for an answer.
        if std::thread::panicking() || self.release_all().is_err() || self.surplus {
            return;
        }
        let ended = Endpoint::Gone(Fault::broke("the lease has ended"));
        if let Endpoint::Worker(worker) = std::mem::replace(&mut self.endpoint, ended) {
            self.pool.idle().push((worker, Some(std::mem::take(&mut self.case))));
        }
    }
}
