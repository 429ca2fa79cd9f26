//! One case's entry in a report. This is the JSON form too, whose fields are only ever added to.

use serde::{Deserialize, Serialize};

use crate::compare::Difference;
use crate::judge::{Compared, HeatMap, Loss, Mismatch, Seconds, Standard, Status, Verdict};
use crate::spec::{Case, Problem, SpecFile};
use crate::value::Kind;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Row {
    pub name: String,
    pub file: String,
    pub line: usize,
    /// Whether the spec is the bundled suite's, and so no file of the user's.
    pub bundled: bool,
    /// The module, function or constructor; empty for a spec that cannot be read.
    pub target: String,
    pub functional: bool,
    /// A whole model's. It ends the name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scenario: Option<String>,
    pub status: Status,
    /// Whether it fails the run.
    pub fails: bool,
    /// The text shown in the terminal.
    pub message: String,
    pub reason: Option<String>,
    pub notes: Vec<String>,
    pub mismatches: Vec<Finding>,
    pub compared: Compared,
    /// `None` if it is not finite.
    pub error_ratio: Option<f64>,
    pub first_divergence: Option<String>,
    pub wrong_layers: Vec<String>,
    pub layers: Vec<Layer>,
    /// A whole model's error along the sequence, at the positions that the subject gave.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub positions: Vec<Position>,
    pub cause: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quantization_loss: Option<Loss>,
    pub seconds: Seconds,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub heat_maps: Vec<HeatMap>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Finding {
    pub what: String,
    step: Option<usize>,
    side: String,
    against: String,
    count: Option<usize>,
    index: Option<Vec<usize>>,
    error: Option<f64>,
    limit: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Layer {
    name: String,
    error_ratio: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Position {
    position: usize,
    error_ratio: Option<f64>,
}

impl Row {
    /// Its message is left for the caller to write.
    pub fn new(case: &Case, verdict: &Verdict, bundled: bool, fails: bool) -> Self {
        Self {
            name: case.test_name(),
            file: case.source.path.display().to_string(),
            line: case.line,
            bundled,
            target: case.target.value.clone(),
            functional: case.kind == Kind::Function,
            scenario: case.model.as_ref().map(|model| model.scenario.name().to_owned()),
            ..Self::unnamed(verdict, fails)
        }
    }

    /// The one failing test that stands for a spec with errors.
    pub fn unread(file: &SpecFile, bundled: bool, problems: &[Problem]) -> Self {
        let message = problems.iter().map(Problem::to_string).collect::<Vec<_>>().join("\n");
        Self {
            name: format!("{}::(spec)", file.name),
            file: file.path.display().to_string(),
            line: problems.iter().find_map(|problem| problem.line).unwrap_or(1),
            bundled,
            message: super::plain(&message),
            ..Self::unnamed(&Verdict::because(Status::Error, message), true)
        }
    }

    fn unnamed(verdict: &Verdict, fails: bool) -> Self {
        let layers = verdict.layers.iter();
        let positions =
            verdict.positions.iter().enumerate().filter_map(|(position, ratio)| Some((position, (*ratio)?)));
        Self {
            name: String::new(),
            file: String::new(),
            line: 1,
            bundled: false,
            target: String::new(),
            functional: false,
            scenario: None,
            status: verdict.status,
            fails,
            message: String::new(),
            reason: verdict.reason.clone(),
            notes: verdict.notes.clone(),
            mismatches: verdict.mismatches.iter().map(Finding::of).collect(),
            compared: verdict.compared,
            error_ratio: finite(verdict.error_ratio),
            first_divergence: verdict.first_divergence.clone(),
            wrong_layers: verdict.wrong_layers.clone(),
            layers: layers.map(|it| Layer { name: it.name.clone(), error_ratio: finite(it.ratio) }).collect(),
            positions: positions
                .map(|(position, ratio)| Position { position, error_ratio: finite(ratio) })
                .collect(),
            cause: verdict.cause.clone(),
            quantization_loss: verdict.quantization_loss,
            seconds: verdict.seconds,
            heat_maps: verdict.heat_maps.clone(),
        }
    }

    /// Whether the case ran and has a verdict on the subject, if only an excused error.
    pub fn was_judged(&self) -> bool {
        use Status::*;
        matches!(self.status, Pass | ExpectedMismatch | Mismatch | UnexpectedPass)
    }

    /// Whether results were held against each other, whatever came of it. A known difference may excuse an
    /// error that came before any result.
    pub fn compared(&self) -> bool {
        let Compared { forward, backward, state, .. } = self.compared;
        let has_results = forward || backward || state || !self.mismatches.is_empty();
        self.was_judged() && (self.status != Status::ExpectedMismatch || has_results)
    }
}

impl Finding {
    fn of(mismatch: &Mismatch) -> Self {
        let against = match mismatch.standard {
            Standard::Reference => "reference",
            Standard::Expectation => "expect",
            Standard::Rule => "rule",
        };
        let elements =
            if let Difference::Elements(found) = &mismatch.difference { Some(found) } else { None };
        let excess = elements.and_then(|elements| elements.excess);
        Self {
            what: mismatch.what.to_string(),
            step: mismatch.step,
            side: mismatch.role.to_string(),
            against: against.to_owned(),
            count: elements.map(|elements| elements.count),
            index: elements.map(|elements| elements.index.clone()),
            error: excess.and_then(|excess| finite(excess.error)),
            limit: excess.and_then(|excess| finite(excess.limit)),
        }
    }
}

/// JSON has no infinity.
fn finite(x: f64) -> Option<f64> {
    x.is_finite().then_some(x)
}
