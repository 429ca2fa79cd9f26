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
//! A frame is a `count` of bytes and then that many bytes, which hold one value. Numbers and elements
//! are in the machine's byte order. A `count` is a u64, and a `text` is a `count` of UTF-8 bytes and
//! those bytes. A value is a tag byte and what follows it:
//!
//! | Tag | Value | Followed by |
//! |---|---|---|
//! | 0 | none | |
//! | 1 | bool | one byte |
//! | 2 | int | an i64 |
//! | 3 | float | an f64 |
//! | 4 | string | a `text` |
//! | 5 | tensor | see below |
//! | 6, 7 | list, tuple | a `count` and that many values |
//! | 8 | map | a `count` and that many pairs of a `text` and a value |
//!
//! A tensor is its type as a `text` (`f64 f32 f16 bf16 c64 c128 i64 i32 u8 bool`), `requires_grad` as
//! one byte, and then `count`s: the rank, each size, each stride, the offset (strides and offset in
//! elements) and the number of its storage. Storages are numbered from 0 within a frame, in the order
//! in which they first appear, and at that first appearance alone a `count` of bytes and the storage's
//! bytes follow. Tensors with equal storage, type, shape, strides and offset are one tensor: an
//! argument given twice, or tied weights.
//!
//! # Messages
//!
//! Each frame holds a tuple of a word and a body. The harness sends a request and waits for the reply,
//! which is `("ok", result)` or a fault: `(kind, message)`, where the kind is `unsupported`,
//! `rejected`, `broke`, `crashed` or `timed_out`. A request's body is a map. Fields mean what they do in
//! [`Side`](super::Side) and its types, and all are always present.
//!
//! | Request | Body | Result |
//! |---|---|---|
//! | `describe` | | `name`; lists of strings `modules`, `functions`, `dtypes`; bools `backward`, `state`, `graphs`, `python`, `changes_arguments` |
//! | `build` | `kind` (`module`, `function`, `constructor`), `name`, `args`, `state` (a map or none), `dtype`, `case_dtype`, `seed`, `script` (a path or none), `graph` (or none), `delegated`, `compile_spec` | the instance, an int |
//! | `call` | `instance`, `path`, `args`, `mode` (`train`, `eval` or none), `grad`, `trace`, `seed` | `id`, `output`, `changed` (a map of tensors), lists of strings `unread_args` and `unread_state` |
//! | `backward` | `call`, `upstream` (a list of tensors) | none, or maps of tensors `arguments` and `parameters` |
//! | `state` | `instance` | none, or a map of tensors |
//! | `release` | `instance` | none |
//!
//! `args` is a map of `values` (a map) and `positional` (an int). Seeds and ids are u64s that travel as
//! the int with the same bits, so they may be negative. `describe` always comes first, and the time
//! that it takes counts as start-up. A worker that cannot start answers it with a fault that says why.
//!
//! Before it replies to `call` or `backward`, a worker may send requests of its own, one at a time.
//! The harness replies in the same form, and sends that worker nothing else meanwhile.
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
mod serve;

pub(super) use client::Worker;
pub(crate) use message::{Wire, body};
pub(super) use serve::{answer, command, guarded, serve_if_worker};
