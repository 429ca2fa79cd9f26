//! A program as a [`Value`], the form in which it crosses to a side or into a file. See `docs/graphs.md`.
//!
//! It is one flat tensor of words, since a tree of many thousand values costs more to hand over than to run.

mod read;
mod write;

use crate::value::{Args, Value};

const FORMAT: i64 = 1;

/// An operand is the word `TAGS * index + tag`.
const TAGS: usize = 4;
const CONSTANT: usize = 0;
const CELL: usize = 1;
const UNBOUND: usize = 2;
const REGISTER: usize = 3;

/// Arguments as graphs take them: a dictionary, and how many were given by position.
pub(super) fn encode_arguments(args: &Args) -> Value {
    (args.values.clone(), args.positional).into()
}
