//! A Unix socket that carries frames, and the open files that go with them.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufReader, IoSlice, IoSliceMut, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::Arc;

use rustix::net::{
    self, RecvAncillaryBuffer, RecvAncillaryMessage, SendAncillaryBuffer, SendAncillaryMessage,
};

use super::frame::{self, malformed};
use crate::side::platform::{RECEIVE_FLAGS, SEND_FLAGS};
use crate::value::{MAX_KEPT_OPEN, SharedFile, Value};

/// A frame can name every file that is kept open, and one that was made for it.
const CONTROL_BYTES: usize = rustix::cmsg_space!(ScmRights(MAX_KEPT_OPEN + 1));

/// One read or write.
pub(super) type Attempt<'a> = dyn FnMut() -> io::Result<usize> + 'a;

/// Repeats an attempt that would block, for as long as waiting makes sense.
type Persist<'a> = dyn FnMut(&mut Attempt<'_>) -> io::Result<usize> + 'a;

pub(super) struct Socket<'a>(BufReader<Stream<'a>>);

struct Stream<'a> {
    socket: &'a UnixStream,
    persist: Box<Persist<'a>>,
    /// These go with the next bytes that are written.
    outgoing: Vec<Arc<SharedFile>>,
    incoming: VecDeque<File>,
}

impl<'a> Socket<'a> {
    pub fn new(
        socket: &'a UnixStream,
        persist: impl FnMut(&mut Attempt<'_>) -> io::Result<usize> + 'a,
    ) -> Self {
        let persist = Box::new(persist);
        Self(BufReader::new(Stream { socket, persist, outgoing: Vec::new(), incoming: VecDeque::new() }))
    }

    pub fn send(&mut self, values: &[Value]) -> io::Result<()> {
        let ((bytes, files), stream) = (frame::encode(values), self.0.get_mut());
        stream.outgoing = files;
        stream.write_all(&bytes)
    }

    pub fn receive(&mut self) -> io::Result<Vec<Value>> {
        let bytes = frame::read(&mut self.0)?;
        let incoming = &mut self.0.get_mut().incoming;
        frame::decode(&bytes, &mut std::iter::from_fn(|| incoming.pop_front())).map_err(malformed)
    }
}

impl Read for Stream<'_> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        (self.persist)(&mut || {
            let mut space = [MaybeUninit::uninit(); CONTROL_BYTES];
            let mut control = RecvAncillaryBuffer::new(&mut space);
            let received =
                net::recvmsg(self.socket, &mut [IoSliceMut::new(bytes)], &mut control, RECEIVE_FLAGS)?;
            for message in control.drain() {
                if let RecvAncillaryMessage::ScmRights(descriptors) = message {
                    self.incoming.extend(descriptors.map(File::from));
                }
            }
            Ok(received.bytes)
        })
    }
}

impl Write for Stream<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let descriptors: Vec<_> = self.outgoing.iter().map(|file| file.as_fd()).collect();
        let mut space = [MaybeUninit::uninit(); CONTROL_BYTES];
        let mut control = SendAncillaryBuffer::new(&mut space);
        if !descriptors.is_empty() && !control.push(SendAncillaryMessage::ScmRights(&descriptors)) {
            return Err(io::Error::other("a frame names too many files"));
        }
        let written = (self.persist)(&mut || {
            Ok(net::sendmsg(self.socket, &[IoSlice::new(bytes)], &mut control, SEND_FLAGS)?)
        })?;
        self.outgoing.clear();
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
