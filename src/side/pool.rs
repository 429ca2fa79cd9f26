//! The workers of one side, and the loan of one to a case.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::registry::Opener;
use super::worker::{self, Wire, Worker, body};
use super::{Build, Call, CallId, Called, Description, Gradients, Host, InstanceId, NoHost, Side, Sides};
use crate::value::{Answer, Fault, FaultKind, State, Tensor, Value};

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
            let (runner, description) = pool.start()?;
            if let Runner::Worker(worker) = runner {
                pool.idle().push((worker, None));
            }
            Ok(Self { description, ..pool })
        };
        open().map_err(|fault| format!("cannot open the side `{name}`: {fault}"))
    }

    /// Takes the place of a side that is not there to run. Each request is unsupported, and says `why`.
    pub fn absent(name: &str, description: Description, why: &str) -> Self {
        let (name, opener) = (name.to_owned(), Opener::Absent(Fault::unsupported(why)));
        Self { name, opener, in_process: true, timeout: Duration::ZERO, description, idle: Mutex::default() }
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
        let (runner, previous_case) = match idle {
            Some((worker, previous_case)) => (Runner::Worker(worker), previous_case),
            None => (self.start()?.0, None),
        };
        Ok(Lease::new(self, runner, case, previous_case))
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

    fn start(&self) -> Answer<(Runner, Description)> {
        let mut runner = match &self.opener {
            Opener::Rust(open) if self.in_process => Runner::Here(worker::guarded(open)?),
            Opener::Rust(_) => Runner::Worker(Worker::start(worker::command(&self.name)?)?),
            Opener::Program(command) => Runner::Worker(Worker::start(command()?)?),
            Opener::Absent(why) => return Ok((Runner::Gone(why.clone()), self.description.clone())),
        };
        if let Runner::Worker(worker) = &mut runner {
            worker.allow(self.timeout.max(START_UP));
        }
        let description = Wire::unpack(&runner.request("describe", body([]), &mut NoHost)?)?;
        Ok((runner, description))
    }
}

enum Runner {
    Here(Box<dyn Side>),
    Worker(Worker),
    /// What became of one of the others. Every further request gets this answer.
    Gone(Fault),
}

impl Runner {
    fn request(&mut self, word: &str, body: Value, host: &mut dyn Host) -> Answer<Value> {
        let (answer, usable) = match self {
            Self::Here(side) => {
                let answer = worker::answer(side.as_mut(), word, &body, host);
                let usable = !answer.as_ref().is_err_and(|fault| fault.kind == FaultKind::Crashed);
                (answer, usable)
            }
            Self::Worker(worker) => (worker.request(word, body, host), worker.is_usable()),
            Self::Gone(fault) => return Err(fault.clone()),
        };
        if let (Err(fault), false) = (&answer, usable) {
            *self = Self::Gone(fault.clone());
        }
        answer
    }
}

/// One case's use of a side. Dropping it releases what is still built, and returns the worker.
pub(crate) struct Lease<'a> {
    pool: &'a Pool,
    runner: Runner,
    case: String,
    previous_case: Option<String>,
    instances: Vec<InstanceId>,
    /// Whether the pool has enough workers without this one.
    surplus: bool,
}

impl<'a> Lease<'a> {
    fn new(pool: &'a Pool, mut runner: Runner, case: &str, previous_case: Option<String>) -> Self {
        if let Runner::Worker(worker) = &mut runner {
            worker.allow(pool.timeout);
            worker.forget_output();
        }
        Self { pool, runner, case: case.to_owned(), previous_case, instances: Vec::new(), surplus: false }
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

    fn ask<T: Wire>(&mut self, word: &str, body: Value, host: &mut dyn Host) -> Answer<T> {
        let result = self.runner.request(word, body, host)?;
        T::unpack(&result).map_err(|fault| fault.about(format_args!("its reply to `{word}` is malformed")))
    }
}

impl Side for Lease<'_> {
    fn describe(&mut self) -> Answer<Description> {
        Ok(self.pool.description.clone())
    }

    fn build(&mut self, build: &Build) -> Answer<InstanceId> {
        let instance = self.ask("build", build.pack(), &mut NoHost)?;
        self.instances.push(instance);
        Ok(instance)
    }

    fn call(&mut self, instance: InstanceId, call: &Call, host: &mut dyn Host) -> Answer<Called> {
        let mut request = call.pack();
        if let Value::Map(fields) = &mut request {
            fields.insert("instance".to_owned(), instance.pack());
        }
        self.ask("call", request, host)
    }

    fn backward(
        &mut self,
        call: CallId,
        upstream: &[Tensor],
        host: &mut dyn Host,
    ) -> Answer<Option<Gradients>> {
        self.ask("backward", body([("call", call.pack()), ("upstream", upstream.to_vec().into())]), host)
    }

    fn state(&mut self, instance: InstanceId) -> Answer<Option<State>> {
        self.ask("state", body([("instance", instance.pack())]), &mut NoHost)
    }

    fn release(&mut self, instance: InstanceId) -> Answer<()> {
        self.instances.retain(|built| *built != instance);
        self.ask("release", body([("instance", instance.pack())]), &mut NoHost)
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        // A panic in a host's callback leaves the worker waiting for an answer.
        if std::thread::panicking() || self.release_all().is_err() || self.surplus {
            return;
        }
        let ended = Runner::Gone(Fault::broke("the lease has ended"));
        if let Runner::Worker(worker) = std::mem::replace(&mut self.runner, ended) {
            self.pool.idle().push((worker, Some(std::mem::take(&mut self.case))));
        }
    }
}
