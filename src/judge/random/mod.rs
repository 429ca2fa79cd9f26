//! Sides cannot share a generator, so each side's random results are held against their distribution instead.
//! `docs/random.md` gives the checks and their false-alarm rate.

mod dropout;
mod gumbel;
mod sample;
mod slopes;
mod tally;
#[cfg(test)]
mod tests;
mod windows;

pub(super) use sample::Sample;
use tally::Tallies;

use crate::catalog::Randomness;
use crate::plan::{Key, Keyed};

/// What one side's calls have shown so far.
#[derive(Default)]
pub(super) struct Audit {
    /// The first thing found wrong with each result.
    flaws: Keyed<String>,
    tallies: Tallies,
}

impl Audit {
    pub fn add(&mut self, distribution: &Randomness, sample: &Sample) {
        match *distribution {
            Randomness::Dropout { p, drawn_axes, alpha } => {
                dropout::audit(self, sample, p, drawn_axes, alpha)
            }
            Randomness::Slopes { lower, upper } => slopes::audit(self, sample, lower, upper),
            Randomness::Windows { ref kernel } => windows::audit(self, sample, kernel),
            Randomness::Gumbel { tau, hard, dim } => gumbel::audit(self, sample, tau, hard, dim),
            Randomness::Buried => unreachable!("a buried distribution is never audited"),
        }
    }

    /// Each wrong result, and what is wrong with it.
    pub fn flaws(&self) -> impl Iterator<Item = (Key, String)> {
        let mut flaws = self.flaws.clone();
        if let Some(flaw) = self.tallies.implausible().next() {
            flaws.entry(Key::OUTPUT).or_insert(flaw);
        }
        flaws.into_iter()
    }

    /// Why a wrong rate could have gone unnoticed, if it could.
    pub fn weakness(&self) -> Option<String> {
        self.tallies.weakness()
    }
}
