//! What stands for the compiler without the feature `script`.

use super::graph::Program;
use super::heap::Item;
use crate::value::{Answer, Fault};

pub(super) fn compile(_: &mut Program, _source: &str, _globals: &Item, _library: &Item) -> Answer<Item> {
    Err(Fault::unsupported("nnparity was built without its feature `script`"))
}

pub(crate) fn defined_names(_source: &str) -> Option<Vec<String>> {
    None
}
