//! Sides in processes of their own, and the protocol that they speak.
//!
//! # The process
//!
//! A worker's standard input is one end of a Unix socket pair, which it both reads and writes. It
//! should move the socket to another descriptor and put `/dev/null` in its place. Its standard output
//! and error go to a file that is shown if it dies, so it should not buffer them. It exits when the
//! socket closes. It need not watch for the harness's death: its process group is killed for it.
//!
//! # Frames
//!
//! A frame is a u64 and then that many bytes, which hold some values in [binary](crate::value::binary).
//! That u64 and a tensor's elements are in the machine's byte order.
//!
//! In place of its elements, a tensor has `count`s: each stride, the offset (both in elements),
//! `requires_grad`, and the number of its storage. Storages are numbered from 0 within each of a frame's
//! values, in the order in which they first appear. Tensors with equal storage, type, shape, strides and
//! offset are one tensor: an argument given twice, or tied weights.
//!
//! At a storage's first appearance, a file's number and a `count` of bytes follow. With the number 0, the
//! bytes come next. Otherwise a `count` says where in that file they begin. A frame's files are numbered
//! from 1 in the order in which they first appear, and their descriptors come in that order with its first
//! bytes (`SCM_RIGHTS`). Nobody writes to a file that was sent, and a reader maps it privately.
//!
//! # Messages
//!
//! Each frame holds a word and a body. The harness sends a request and waits for the answer, which is
//! `"ok", result` or a fault: `kind, message`, where the kind is `unsupported`, `rejected`, `broke`,
//! `crashed` or `timed_out`. Fields mean what they do in [`Side`](super::Side) and its types, and all are
//! always present.
//!
//! | Request | Body | Result |
//! |---|---|---|
//! | `describe` | | `name`; lists of strings `modules`, `functions`, `dtypes`; bools `backward`, `state`, `graphs`, `python`, `changes_arguments`, `plain_arithmetic`, `marks_reads`, `keeps_outputs`; `precision` and `artifact`, each a word or none |
//! | `perform` | An instance or none. Each further value of the frame is an operation | none |
//! | `backward` | `call`, `upstream`, for a call of an earlier list | as the operation's reply |
//!
//! An [operation](super::Operation) is a tuple of a word and a body. The worker sends `"reply", result`
//! as soon as each is done, so that a crash is blamed on the right one. The first fault is the answer to
//! the whole list.
//!
//! | Operation | Body | Reply |
//! |---|---|---|
//! | `build` | `kind` (`module`, `function`, `constructor`, `model`), `name`, `args`, `state` (a map or none), `dtype`, `case_dtype`, `exact`, `seed`, `script` (a path or none), `graph` (or none), `delegated`, `compile_spec` | the instance, an int |
//! | `call` | `path`, `args`, `mode` (`train`, `eval` or none), `grad`, `trace`, `seed`, `plain`, `precision`, `keeps_output` | `id`, `output`, `changed` (a map of tensors), lists of strings `unread_args` and `unread_state` |
//! | `backward` | a list of tensors | none, or maps of tensors `arguments` and `parameters`, and the list of names `frozen` |
//! | `state` | | none, or a map of tensors. One that is still as the list's latest build gave it is just its `requires_grad`, a bool |
//! | `release` | | none |
//!
//! `args` is a map of `values` (a map) and `positional` (an int). Seeds and ids are u64s that travel as
//! the int with the same bits, so they may be negative. `describe` always comes first, and the time
//! that it takes counts as start-up. A worker that cannot start answers it with a fault that says why.
//!
//! During a call or a backward pass, a worker may send requests of its own, one at a time.
//! The harness answers in the same form, and sends that worker nothing else meanwhile.
//!
//! | Request | Body | Result |
//! |---|---|---|
//! | `tap` | `name`, `value` | a list: empty, or holding the replacement |
//! | `delegate` | `path`, `args` | `id`, `output` |
//! | `delegate_backward` | `call`, `upstream` | a map of tensors |

mod client;
pub(super) mod frame;
mod message;
mod process;
mod progress;
mod serve;
mod socket;

pub(super) use client::Worker;
pub(crate) use message::{Wire, body};
pub(super) use serve::{command, guarded, serve_if_worker};
