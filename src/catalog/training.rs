//! What sets the entries for training apart from layers.

use super::Entry;
use crate::value::Kind;

impl Entry {
    /// Whether it is an optimiser, a schedule or a clipping of gradients. None has a backward pass.
    pub fn is_for_training(&self) -> bool {
        ["optimizer", "schedule"].contains(&self.family)
    }

    /// Whether it is an optimiser or a schedule. Its state arises in its first call, and no graph can hold it.
    pub fn takes_steps(&self) -> bool {
        self.is_for_training() && self.kind == Kind::Module
    }

    /// Whether changing its arguments is its whole purpose.
    pub fn works_in_place(&self) -> bool {
        self.is_for_training() && self.kind == Kind::Function
    }
}
