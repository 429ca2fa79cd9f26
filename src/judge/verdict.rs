//! What became of a case.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{HeatMap, Loss};
use crate::compare::Difference;
use crate::plan::Key;
use crate::value::{Answer, Fault, FaultKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Status {
    Pass,
    ExpectedMismatch,
    Skipped,
    Unsupported,
    Mismatch,
    UnexpectedPass,
    Inconclusive,
    Error,
    Crashed,
    Timeout,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::ExpectedMismatch => "expected_mismatch",
            Self::Skipped => "skipped",
            Self::Unsupported => "unsupported",
            Self::Mismatch => "mismatch",
            Self::UnexpectedPass => "unexpected_pass",
            Self::Inconclusive => "inconclusive",
            Self::Error => "error",
            Self::Crashed => "crashed",
            Self::Timeout => "timeout",
        }
    }

    pub fn of(fault: &Fault) -> Self {
        match fault.kind {
            FaultKind::Unsupported => Self::Unsupported,
            FaultKind::Rejected | FaultKind::Broke => Self::Error,
            FaultKind::Crashed => Self::Crashed,
            FaultKind::TimedOut => Self::Timeout,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    Subject,
    Reference,
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Subject { "subject" } else { "reference" })
    }
}

/// What a side's result is held against.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Standard {
    Reference,
    /// The case's `expect` or `raises`.
    Expectation,
    /// What the catalog or the graph says must hold.
    Rule,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Mismatch {
    pub what: Key,
    /// From 1, in a case of several steps.
    pub step: Option<usize>,
    pub role: Role,
    pub standard: Standard,
    pub difference: Difference,
}

impl Mismatch {
    /// A difference that a sentence describes.
    pub fn stated(what: Key, role: Role, standard: Standard, sentence: String) -> Self {
        Self { what, step: None, role, standard, difference: Difference::Stated(sentence) }
    }

    /// The position of its step in the trial.
    pub fn step_index(&self) -> usize {
        self.step.map_or(0, |step| step - 1)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct LayerError {
    pub name: String,
    /// The error as a share of its limit; infinite if no error is allowed, as for a misplaced NaN.
    pub ratio: f64,
}

/// Each side's forward and backward passes in the case's type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Seconds {
    pub subject: f64,
    pub reference: f64,
}

/// Which results of the two sides were held against each other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Compared {
    pub forward: bool,
    pub backward: bool,
    pub state: bool,
    /// The reference showed that there is no state to compare.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub stateless: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Verdict {
    pub status: Status,
    /// Why it has that status, where the mismatches do not say.
    pub reason: Option<String>,
    /// The one side whose fault is the reason, if that is so.
    pub blamed: Option<Role>,
    /// Whether a result is within a limit that is too wide to mean anything.
    pub is_too_noisy: bool,
    pub mismatches: Vec<Mismatch>,
    /// What the user should know even of a pass, such as what was not compared.
    pub notes: Vec<String>,
    pub compared: Compared,
    /// The largest error of any tensor, as a share of its limit.
    pub error_ratio: f64,
    /// Each tapped value, in the order of execution.
    pub layers: Vec<LayerError>,
    /// A whole model's error at each position as a share of its limit, where the subject gave that position.
    pub positions: Vec<Option<f64>>,
    /// The taps that still differ when each layer is fed the reference's values.
    pub wrong_layers: Vec<String>,
    pub first_divergence: Option<String>,
    pub cause: Option<String>,
    /// What rounding the weights costs, in a case with `quantized`.
    pub quantization_loss: Option<Loss>,
    pub heat_maps: Vec<HeatMap>,
    pub seconds: Seconds,
}

impl Verdict {
    pub fn pass() -> Self {
        Self {
            status: Status::Pass,
            reason: None,
            blamed: None,
            is_too_noisy: false,
            mismatches: Vec::new(),
            notes: Vec::new(),
            compared: Compared::default(),
            error_ratio: 0.0,
            layers: Vec::new(),
            positions: Vec::new(),
            wrong_layers: Vec::new(),
            first_divergence: None,
            cause: None,
            quantization_loss: None,
            heat_maps: Vec::new(),
            seconds: Seconds::default(),
        }
    }

    pub fn because(status: Status, reason: impl fmt::Display) -> Self {
        Self { status, reason: Some(reason.to_string()), ..Self::pass() }
    }

    pub fn note(&mut self, note: impl fmt::Display) {
        let note = note.to_string();
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// The mismatches of the subject against the reference, and not against `expect` or a rule.
    pub fn between_sides(&self) -> impl Iterator<Item = &Mismatch> + Clone {
        self.mismatches.iter().filter(|mismatch| mismatch.standard == Standard::Reference)
    }

    /// Adds the outcome of one more check, unless something worse has decided the verdict.
    pub fn and(mut self, finding: Answer<Option<Mismatch>>) -> Self {
        match (self.status, finding) {
            (Status::Pass | Status::Mismatch, Ok(Some(mismatch))) => {
                self.status = Status::Mismatch;
                self.mismatches.push(mismatch);
                self
            }
            (Status::Pass, Err(fault)) => fault.into(),
            _ => self,
        }
    }

    /// Applies `has_parity: false`, which excuses a difference between the sides and nothing else.
    pub fn expecting_mismatch(mut self) -> Self {
        let between_sides = self.mismatches.iter().any(|m| m.role == Role::Subject)
            && self.mismatches.iter().all(|m| m.role == Role::Subject);
        match self.status {
            Status::Pass => {
                self.status = Status::UnexpectedPass;
                self.reason = Some("the sides agree; remove `has_parity: false`".to_owned());
            }
            // A reason beside a mismatch is a fault that came after it.
            Status::Mismatch if self.reason.is_some() => self.status = Status::Error,
            Status::Mismatch if between_sides => {
                self.status = Status::ExpectedMismatch;
                self.reason = Some("the case has `has_parity: false`".to_owned());
            }
            Status::Mismatch => self.note("`has_parity: false` does not excuse a wrong reference"),
            _ => {}
        }
        self
    }
}

impl From<Fault> for Verdict {
    fn from(fault: Fault) -> Self {
        Self::because(Status::of(&fault), fault)
    }
}
