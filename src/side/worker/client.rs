//! The harness's end: requests to a worker that may die or hang at any moment.

use std::cell::Cell;
use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::os::unix::net::UnixStream;
use std::process::Command;
use std::time::{Duration, Instant};

use super::message::{self, Wire, body};
use super::process::Process;
use crate::side::Host;
use crate::value::{Answer, Fault, FaultKind, Value};

/// How often a wait looks up from the socket. A dead worker's children may hold it open.
const PATIENCE: Duration = Duration::from_millis(50);

pub(crate) struct Worker {
    process: Process,
    socket: UnixStream,
    timeout: Duration,
    /// How much of `timeout` is used up.
    spent: Duration,
    /// Whether the last request ended with a reply that leaves the worker fit for another.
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

    pub fn request(&mut self, word: &str, body: Value, host: &mut dyn Host) -> Answer<Value> {
        self.usable = false;
        let (start, in_host, spent) = (Instant::now(), Cell::new(Duration::ZERO), self.spent);
        let spent = || spent + start.elapsed().saturating_sub(in_host.get());
        let mut host_failed = false;
        let mut serve = |word: &str, body: &Value| {
            let asked = Instant::now();
            let answer = answer_for_host(host, word, body);
            in_host.set(in_host.get() + asked.elapsed());
            host_failed |= answer.is_err();
            answer
        };
        let overdue = &|| spent() > self.timeout;
        let mut socket =
            BufReader::new(Watched { socket: &self.socket, process: &mut self.process, overdue });
        let outcome = message::ask(&mut socket, word, body, &mut serve);
        self.spent = spent();
        match outcome {
            // Unless it passes on the crash of a side that it delegated to, the side panicked.
            Ok(Err(fault)) if fault.kind == FaultKind::Crashed && !host_failed => {
                Err(self.with_output(fault))
            }
            Ok(answer) => {
                self.usable = true;
                answer
            }
            Err(error) => {
                let fault = self.diagnose(&error, word);
                Err(self.with_output(fault))
            }
        }
    }

    fn diagnose(&mut self, error: &io::Error, word: &str) -> Fault {
        let during = match word {
            "describe" => "while starting",
            "build" => "while building",
            "call" => "in the forward pass",
            "backward" => "in the backward pass",
            "state" => "while showing its state",
            _ => "while freeing an instance",
        };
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
        Fault::new(kind, format_args!("{what} {during}"))
    }

    fn with_output(&self, mut fault: Fault) -> Fault {
        let lines = self.process.last_printed();
        if !lines.is_empty() {
            fault.message += &format!("\nit last printed:\n  {}", lines.join("\n  "));
        }
        fault
    }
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

/// A socket whose reads and writes give up once the process is dead or time is up.
struct Watched<'a> {
    socket: &'a UnixStream,
    process: &'a mut Process,
    overdue: &'a dyn Fn() -> bool,
}

impl Watched<'_> {
    fn persist(&mut self, attempt: &mut dyn FnMut(&UnixStream) -> io::Result<usize>) -> io::Result<usize> {
        let mut alive = true;
        while !(self.overdue)() {
            match attempt(self.socket) {
                Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
                result => return result,
            }
            if !alive {
                return Err(ErrorKind::BrokenPipe.into());
            }
            // One more attempt follows, for what it sent just before it died.
            alive = self.process.is_alive();
            self.process.limit_output();
        }
        Err(if self.process.is_alive() { ErrorKind::TimedOut } else { ErrorKind::BrokenPipe }.into())
    }
}

impl Read for Watched<'_> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.persist(&mut |mut socket| socket.read(bytes))
    }
}

impl Write for Watched<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.persist(&mut |mut socket| socket.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
