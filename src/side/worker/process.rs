//! A process that cannot outlive the harness, and what it printed.

use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread;
use std::time::Duration;

/// How much of a process's output is shown.
const TAIL_BYTES: u64 = 4096;
const TAIL_LINES: usize = 20;

/// Output beyond this is dropped, so that a loop that prints cannot fill the disk.
const MAX_LOG_BYTES: u64 = 1 << 20;

pub(super) struct Process {
    child: Child,
    _group: Group,
    log: File,
    /// The end of the output that was dropped from the log.
    dropped: Vec<u8>,
}

/// A process group that is killed when this is dropped or the harness dies, however it dies.
///
/// Its leader is a shell that waits for the end of a pipe from the harness and then kills the group.
/// Unlike a thread in the worker, that works whatever language the worker is in and however it hangs.
struct Group(Child);

impl Group {
    fn start() -> io::Result<Self> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", "trap '' HUP INT TERM; read line; kill -s KILL 0"]).process_group(0);
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(Self)
    }

    fn id(&self) -> i32 {
        self.0.id() as i32
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // SAFETY: `killpg` touches no memory, and the id is still ours as the leader is not yet reaped.
        unsafe { libc::killpg(self.id(), libc::SIGKILL) };
        let _ = self.0.wait();
    }
}

impl Process {
    /// Starts a command whose standard input is the other end of the returned socket.
    pub fn start(mut command: Command) -> io::Result<(Self, UnixStream)> {
        let (ours, theirs) = UnixStream::pair()?;
        // Appending keeps the process writing at the end after the file is emptied.
        let log = tempfile::Builder::new().append(true).tempfile()?.into_file();
        let group = Group::start()?;
        command.stdin(OwnedFd::from(theirs)).stdout(log.try_clone()?).stderr(log.try_clone()?);
        let child = command.process_group(group.id()).spawn()?;
        Ok((Self { child, _group: group, log, dropped: Vec::new() }, ours))
    }

    pub fn is_alive(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }

    /// How the process ended, if it does within a few seconds.
    pub fn cause_of_death(&mut self) -> Option<String> {
        for _ in 0..2000 {
            if let Ok(Some(status)) = self.child.try_wait() {
                return Some(describe(status));
            }
            thread::sleep(Duration::from_millis(1));
        }
        None
    }

    pub fn forget_output(&mut self) {
        self.dropped.clear();
        let _ = self.log.set_len(0);
    }

    pub fn limit_output(&mut self) {
        if self.log_length() > MAX_LOG_BYTES {
            self.dropped = self.tail();
            let _ = self.log.set_len(0);
        }
    }

    fn log_length(&self) -> u64 {
        self.log.metadata().map_or(0, |metadata| metadata.len())
    }

    fn tail(&self) -> Vec<u8> {
        let mut bytes = vec![0; TAIL_BYTES as usize];
        let read = self.log.read_at(&mut bytes, self.log_length().saturating_sub(TAIL_BYTES));
        let mut tail = [&self.dropped, &bytes[..read.unwrap_or(0)]].concat();
        tail.split_off(tail.len().saturating_sub(TAIL_BYTES as usize))
    }

    /// The last lines of output, without the control characters that would upset a terminal.
    pub fn last_printed(&self) -> Vec<String> {
        let text = String::from_utf8_lossy(&self.tail()).into_owned();
        let lines = text.split(['\n', '\r']).filter(|line| !line.trim().is_empty());
        let mut lines: Vec<_> = lines.map(|line| line.replace(|c: char| c.is_control(), " ")).collect();
        lines.split_off(lines.len().saturating_sub(TAIL_LINES))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn describe(status: ExitStatus) -> String {
    let Some(signal) = status.signal() else {
        return format!("exited with status {}", status.code().unwrap_or_default());
    };
    match signal {
        libc::SIGSEGV => "died of a segmentation fault (SIGSEGV)".to_owned(),
        libc::SIGBUS => "died of a bus error (SIGBUS)".to_owned(),
        libc::SIGABRT => "aborted (SIGABRT)".to_owned(),
        libc::SIGFPE => {
            "died of an arithmetic fault, such as an integer division by zero (SIGFPE)".to_owned()
        }
        libc::SIGILL => "died of an illegal instruction (SIGILL)".to_owned(),
        libc::SIGKILL => "was killed (SIGKILL), perhaps for lack of memory".to_owned(),
        _ => format!("died of {status}"),
    }
}
