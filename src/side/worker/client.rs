//! The harness's end: requests to a worker that may die or hang at any moment.

use std::cell::Cell;
use std::io::{self, ErrorKind};
use std::os::unix::net::UnixStream;
use std::process::Command;
use std::time::{Duration, Instant};

use super::frame::malformed;
use super::message::{self, Handler, REPLY, Wire, body};
use super::process::Process;
use super::progress::Progress;
use super::socket::{Attempt, Socket};
use crate::side::{CallId, Description, Gradients, Host, InstanceId, NoHost, Observer, Operation};
use crate::value::{Answer, Fault, FaultKind, Tensor, Value};

/// How often a wait looks up from the socket. A dead worker's children may hold it open.
const PATIENCE: Duration = Duration::from_millis(50);

const IN_BACKWARD: &str = "in the backward pass";

pub(crate) struct Worker {
    process: Process,
    socket: UnixStream,
    timeout: Duration,
    /// How much of `timeout` is used up.
    spent: Duration,
    /// Whether the last request ended with an answer that leaves the worker fit for another.
    usable: bool,
}

impl Worker {
    pub fn start(command: Command) -> Answer<Self> {
        let program = command.get_program().display().to_string();
        let (process, socket) = Process::start(command)
            .map_err(|error| Fault::broke(format_args!("cannot start `{program}`: {error}")))?;
        socket.set_read_timeout(Some(PATIENCE))?;
        socket.set_write_timeout(Some(PATIENCE))?;
        Ok(Self { process, socket, timeout: Duration::ZERO, spent: Duration::ZERO, usable: true })
    }

    /// Gives the requests that follow this long in all.
    pub fn allow(&mut self, timeout: Duration) {
        (self.timeout, self.spent) = (timeout, Duration::ZERO);
    }

    pub fn forget_output(&mut self) {
        self.process.forget_output();
    }

    pub fn is_usable(&self) -> bool {
        self.usable
    }

    pub fn describe(&mut self) -> Answer<Description> {
        let answer = self.request(&["describe".into(), Value::None], &mut serving(&mut NoHost));
        Wire::unpack(&answer.unwrap_or_else(|error| Err(self.diagnose(&error, "while starting")))?)
    }

    pub fn perform(
        &mut self,
        instance: Option<InstanceId>,
        operations: &[Operation],
        observer: &mut dyn Observer,
    ) -> Answer<()> {
        let mut request = vec!["perform".into(), instance.pack()];
        request.extend(operations.iter().map(Wire::pack));
        let mut progress = Progress::new(operations);
        let answer = self.request(&request, &mut |word, body| {
            if word != REPLY {
                return Ok(Some(answer_for_host(observer, word, body)));
            }
            observer.reply(progress.unpack(body).map_err(malformed)?);
            Ok(None)
        });
        let during = match progress.current() {
            Some(Operation::Build(_)) => "while building",
            Some(Operation::Call(_)) => "in the forward pass",
            Some(Operation::State) => "while showing its state",
            Some(Operation::Backward(_)) => IN_BACKWARD,
            Some(Operation::Release) => "while freeing an instance",
            None => "after its last operation",
        };
        match answer {
            Ok(Ok(_)) if progress.current().is_some() => {
                Err(self.diagnose(&malformed("it skips a reply"), during))
            }
            Ok(answer) => answer.map(drop),
            Err(error) => Err(self.diagnose(&error, during)),
        }
    }

    pub fn backward(
        &mut self,
        call: CallId,
        upstream: &[Tensor],
        host: &mut dyn Host,
    ) -> Answer<Option<Gradients>> {
        let body = body([("call", call.pack()), ("upstream", upstream.to_vec().into())]);
        let answer = self.request(&["backward".into(), body], &mut serving(host));
        Wire::unpack(&answer.unwrap_or_else(|error| Err(self.diagnose(&error, IN_BACKWARD)))?)
    }

    /// The worker's answer, or why the connection failed. Time in `handle` is not the worker's.
    fn request(&mut self, request: &[Value], handle: &mut Handler<'_>) -> io::Result<Answer<Value>> {
        let (start, in_host, spent) = (Instant::now(), Cell::new(Duration::ZERO), self.spent);
        let spent = || spent + start.elapsed().saturating_sub(in_host.get());
        let mut host_failed = false;
        let mut timed = |word: &str, body: &Value| {
            let asked = Instant::now();
            let answer = handle(word, body);
            in_host.set(in_host.get() + asked.elapsed());
            host_failed |= matches!(answer, Ok(Some(Err(_))));
            answer
        };
        self.usable = false;
        let overdue = || spent() > self.timeout;
        let mut socket = Socket::new(&self.socket, |attempt| persist(&mut self.process, &overdue, attempt));
        let outcome = message::ask(&mut socket, request, &mut timed);
        drop(socket);
        self.spent = spent();
        Ok(match outcome? {
            // Unless it passes on the crash of a side that it delegated to, the side panicked.
            Err(fault) if fault.kind == FaultKind::Crashed && !host_failed => Err(self.with_output(fault)),
            answer => {
                self.usable = true;
                answer
            }
        })
    }

    fn diagnose(&mut self, error: &io::Error, during: &str) -> Fault {
        self.usable = false;
        let (kind, what) = match error.kind() {
            ErrorKind::TimedOut => {
                (FaultKind::TimedOut, format!("ran out of time ({} s)", self.timeout.as_secs_f64()))
            }
            ErrorKind::InvalidData => (FaultKind::Crashed, format!("sent a malformed message ({error})")),
            _ => {
                let cause = self.process.cause_of_death();
                (FaultKind::Crashed, cause.unwrap_or_else(|| "closed its connection".to_owned()))
            }
        };
        self.with_output(Fault::new(kind, format_args!("{what} {during}")))
    }

    fn with_output(&self, mut fault: Fault) -> Fault {
        let lines = self.process.last_printed();
        if !lines.is_empty() {
            fault.message += &format!("\nit last printed:\n  {}", lines.join("\n  "));
        }
        fault
    }
}

fn serving(host: &mut dyn Host) -> impl FnMut(&str, &Value) -> io::Result<Option<Answer<Value>>> {
    |word, body| Ok(Some(answer_for_host(host, word, body)))
}

fn answer_for_host(host: &mut dyn Host, word: &str, request: &Value) -> Answer<Value> {
    match word {
        "tap" => {
            let replacement = host.tap(&String::field(request, "name")?, &Wire::field(request, "value")?)?;
            Ok(Value::List(replacement.into_iter().collect()))
        }
        "delegate" => {
            let (id, output) =
                host.delegate(&String::field(request, "path")?, &Wire::field(request, "args")?)?;
            Ok(body([("id", id.pack()), ("output", output)]))
        }
        "delegate_backward" => Ok(host
            .delegate_backward(Wire::field(request, "call")?, &Vec::field(request, "upstream")?)?
            .into()),
        _ => Err(Fault::broke(format_args!("`{word}` is no request to the harness"))),
    }
}

/// Repeats a read or write until it succeeds, the process is dead or time is up.
fn persist(
    process: &mut Process,
    overdue: &dyn Fn() -> bool,
    attempt: &mut Attempt<'_>,
) -> io::Result<usize> {
    let mut alive = true;
    while !overdue() {
        match attempt() {
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
            result => return result,
        }
        if !alive {
            return Err(ErrorKind::BrokenPipe.into());
        }
        // One more attempt follows, for what it sent just before it died.
        alive = process.is_alive();
        process.limit_output();
    }
    Err(if process.is_alive() { ErrorKind::TimedOut } else { ErrorKind::BrokenPipe }.into())
}
