//! The worker's end: requests become calls to a side.

use std::env;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::net::UnixStream;
use std::panic::{self, AssertUnwindSafe};
use std::process::{self, Command};
use std::sync::OnceLock;

use super::message::{self, REPLY, Wire, body};
use super::progress::Progress;
use super::socket::Socket;
use crate::side::{CallId, Host, Observer, Operation, Reply, Side, platform};
use crate::value::{Answer, Args, Fault, FaultKind, Map, Tensor, Value};

/// Set in a worker, to the name of the side that it is to serve.
const MARK: &str = "NNPARITY_WORKER";

/// Where a worker first panicked. It serves nothing after that.
static PANIC_LOCATION: OnceLock<String> = OnceLock::new();

/// The command that runs this program again as a worker for a side.
pub(crate) fn command(side: &str) -> Answer<Command> {
    if env::var_os(MARK).is_some() {
        // Going on would start workers without end.
        return Err(Fault::broke("`main` must call `Sides::serve_if_worker` before anything else"));
    }
    let mut command = Command::new(platform::this_program()?);
    command.env(MARK, side);
    #[cfg(test)]
    command.args(["--exact", "side::tests::worker_main", "--ignored", "--nocapture", "--test-threads=1"]);
    Ok(command)
}

/// In a worker, serves the side that `open` makes of its name, and exits. Elsewhere, does nothing.
pub(crate) fn serve_if_worker(open: &dyn Fn(&str) -> Answer<Box<dyn Side>>) {
    let Ok(name) = env::var(MARK) else { return };
    // SAFETY: this runs first in `main`, before any thread that could read the environment.
    unsafe { env::remove_var(MARK) };
    platform::unbuffer_c_output();
    let print_panic = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        PANIC_LOCATION.get_or_init(|| info.location().map(|at| format!(" at {at}")).unwrap_or_default());
        // A panic on this thread is caught and sent as the reply; others would go unseen.
        if cfg!(panic = "abort") || std::thread::current().name() != Some("main") {
            print_panic(info);
        }
    }));
    let Err(error) = serve(&|| open(&name));
    if error.kind() == io::ErrorKind::UnexpectedEof {
        process::exit(0);
    }
    eprintln!("nnparity: {MARK} is set, but there is no harness to serve on standard input: {error}");
    process::exit(2);
}

fn serve(open: &dyn Fn() -> Answer<Box<dyn Side>>) -> io::Result<std::convert::Infallible> {
    let stream = take_standard_input()?;
    let mut socket = Socket::new(&stream, |attempt| attempt());
    let mut side = guarded(open);
    loop {
        let (word, body, rest) = message::receive(&mut socket)?;
        let result = match &mut side {
            Ok(side) => guarded(|| answer(side.as_mut(), &word, &body, &rest, &mut socket)),
            Err(fault) => Err(fault.clone()),
        };
        message::send_answer(&mut socket, result)?;
    }
}

/// Keeps the socket from code that reads standard input, and from the programs that it starts.
fn take_standard_input() -> io::Result<UnixStream> {
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    socket.local_addr()?;
    let nothing = File::open("/dev/null")?;
    // SAFETY: both descriptors are open, and nothing has read from standard input yet.
    if unsafe { libc::dup2(nothing.as_raw_fd(), libc::STDIN_FILENO) } < 0 {
        return Err(io::Error::last_os_error());
    }
    Ok(socket)
}

/// Runs a side's code. A panic is a crash.
pub(crate) fn guarded<T>(work: impl FnOnce() -> Answer<T>) -> Answer<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
        let location = PANIC_LOCATION.get().map_or("", String::as_str);
        Err(Fault::new(FaultKind::Crashed, format_args!("panicked{location}: {text}")))
    })
}

/// Has a side answer one request.
fn answer(
    side: &mut dyn Side,
    word: &str,
    body: &Value,
    rest: &[Value],
    socket: &mut Socket<'_>,
) -> Answer<Value> {
    let operations: Vec<Operation> = rest.iter().map(Wire::unpack).collect::<Answer<_>>()?;
    let harness = &mut Harness { socket, progress: Progress::new(&operations) };
    Ok(match word {
        "describe" => side.describe()?.pack(),
        "perform" => side.perform(Wire::unpack(body)?, &operations, harness)?.pack(),
        "backward" => {
            side.backward(Wire::field(body, "call")?, &Vec::field(body, "upstream")?, harness)?.pack()
        }
        _ => return Err(Fault::broke(format_args!("`{word}` is no request to a worker"))),
    })
}

/// The host at the other end of the socket.
struct Harness<'a, 'b> {
    socket: &'a mut Socket<'b>,
    progress: Progress<'a>,
}

impl Harness<'_, '_> {
    fn ask(&mut self, word: &str, body: Value) -> Answer<Value> {
        message::ask(self.socket, &[word.into(), body], &mut |_, _| {
            Ok(Some(Err(Fault::broke("the worker is in the middle of a call"))))
        })?
    }
}

impl Observer for Harness<'_, '_> {
    fn reply(&mut self, reply: Reply) {
        // If the socket has failed, so will the answer that ends the list, and that ends the worker.
        let _ = message::send(self.socket, REPLY, self.progress.pack(reply));
    }
}

impl Host for Harness<'_, '_> {
    fn tap(&mut self, name: &str, value: &Value) -> Answer<Option<Value>> {
        Ok(Vec::unpack(&self.ask("tap", body([("name", name.into()), ("value", value.pack())]))?)?.pop())
    }

    fn delegate(&mut self, path: &str, args: &Args) -> Answer<(CallId, Value)> {
        let result = self.ask("delegate", body([("path", path.into()), ("args", args.pack())]))?;
        Ok((Wire::field(&result, "id")?, Wire::field(&result, "output")?))
    }

    fn delegate_backward(&mut self, call: CallId, upstream: &[Tensor]) -> Answer<Map<Tensor>> {
        let request = body([("call", call.pack()), ("upstream", upstream.to_vec().into())]);
        Wire::unpack(&self.ask("delegate_backward", request)?)
    }
}
