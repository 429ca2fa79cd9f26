//! Tests of the built command, one module for each topic.

mod command;
mod messages;
mod pytorch;
mod support;
