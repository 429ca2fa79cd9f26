//! Draws valid cases at random, and shrinks those that fail. It knows no layer: what is valid comes from
//! written cases, the catalog's shape rules, and the reference.

mod config;
mod draft;
mod draw;
mod finding;
mod numbers;
mod shrink;
#[cfg(test)]
mod tests;
mod traits;
mod trigger;
mod yaml;

pub(crate) use config::shrunk_model;
use draft::Draft;
use draw::Examples;
use finding::Failure;
pub(crate) use finding::{findings, smallest};

use crate::judge::{Status, Verdict};
use crate::plan::Seed;
use crate::spec::Case;

/// How often one draw is made again before it is given up.
const ATTEMPTS: usize = 30;

/// Gives the verdict on a case, after known differences and with no search for a cause.
pub(crate) type Judge<'a> = &'a (dyn Fn(&Case) -> Verdict + Sync);

/// The draws of one module or function.
pub(crate) struct Sweep(Examples);

/// One draw, and the verdicts on those that it replaced because they compared nothing.
pub(crate) struct Draw {
    pub judged: Option<(Case, Verdict)>,
    pub discarded: Vec<Verdict>,
}

impl Sweep {
    /// From the written cases of one module or function. `None` if none is an ordinary, valid call.
    pub fn new<'a>(cases: impl Iterator<Item = &'a Case>) -> Option<Self> {
        Examples::new(cases).map(Self)
    }

    pub fn example(&self) -> Case {
        Case { dtype: None, ..self.0.first().case() }
    }

    /// Depends on the seed, the name and the number alone, and on what the sides refuse.
    pub fn draw(&self, seed: u64, number: usize, judge: Judge<'_>) -> Draw {
        let example = &self.0.first().settings;
        let numbered = Case { name: format!("{}{number}", stem(example)), seed, ..example.clone() };
        let generator = &mut Seed::of(&numbered, 0).generator();
        let mut discarded = Vec::new();
        for _ in 0..ATTEMPTS {
            let draft = self.0.draw(generator);
            let case = Case { name: format!("{}{}", numbered.name, draft.suffix()), seed, ..draft.case() };
            let verdict = judge(&case);
            if fails(&verdict) || passes(&verdict) {
                return Draw { judged: Some((case, verdict)), discarded };
            }
            discarded.push(verdict);
        }
        Draw { judged: None, discarded }
    }
}

/// The case under the name that its present options give it, which is what known differences must match.
/// While a draw shrinks it keeps its first name, so that its tensors stay the same.
pub(crate) fn renamed(case: &Case) -> Case {
    Case { name: format!("{}{}", stem(case), Draft::of(case).suffix()), ..case.clone() }
}

fn stem(case: &Case) -> String {
    format!("{}_sweep", case.target.value)
}

fn fails(verdict: &Verdict) -> bool {
    matches!(verdict.status, Status::Mismatch | Status::Error | Status::Crashed | Status::Timeout)
}

fn passes(verdict: &Verdict) -> bool {
    matches!(verdict.status, Status::Pass | Status::ExpectedMismatch)
}

/// Why a case's arguments cannot be changed, if that is so.
fn obstacle(case: &Case) -> Option<&'static str> {
    let obstacles = [
        (case.raises, "with `raises`, a smaller case could be invalid for another reason"),
        (
            case.reference_constructor.is_some(),
            "with `cpp_constructor_args`, the sides have different options",
        ),
        (case.load.is_some(), "with `load`, the module is built already"),
        (case.lower.is_some(), "it has `lower`"),
        (!case.step_keys.is_empty(), "its steps have arguments of their own"),
        (case.model.is_some(), "it is a whole model"),
    ];
    obstacles.into_iter().find_map(|(holds, reason)| holds.then_some(reason))
}

/// A case as a document of its own, which can be appended to any spec.
pub(crate) fn written(case: &Case) -> String {
    format!("---\n{}", yaml::case(case))
}
