//! What is known of a case before it runs.

use super::{Engine, with_nodes};
use crate::check::judge::shape_difference;
use crate::check::resolve::{case_dtype, left_out, names_used, offers, outline, unknown_names};
use crate::check::{Mismatch, Role, Standard, Status, Verdict, scripts};
use crate::side::Description;
use crate::spec::{Case, Problem};
use crate::value::DType;

/// What can be said of a case without running it.
pub(crate) struct Inspection {
    pub errors: Vec<Problem>,
    /// Its tensors would pass `--max-memory`.
    pub too_large: Option<Problem>,
    /// What its shapes show.
    pub verdict: Verdict,
}

impl Engine {
    /// The verdict on a case that will not be run: it is skipped, or a side lacks what it needs.
    pub fn foregone(&self, case: &Case) -> Option<Verdict> {
        if let Some(reason) = self.skipped(case) {
            return Some(Verdict::because(Status::Skipped, reason));
        }
        let dtype = case_dtype(case, self.offers(case));
        let roles = [Role::Subject, Role::Reference].into_iter().zip(self.offers(case));
        let lack = roles
            .filter(|(role, _)| self.runs(*role))
            .filter_map(|(role, offer)| Some(format!("the {role} {}", lack(case, dtype, offer)?)))
            .next();
        lack.map(|reason| Verdict::because(Status::Unsupported, reason))
    }

    fn skipped(&self, case: &Case) -> Option<String> {
        if self.checks_gradients(case) && !self.runs(Role::Subject) {
            return Some("a gradient check needs no reference, so there is nothing to record".to_owned());
        }
        case.skip.clone().or_else(|| left_out(case, self.subject.name(), self.reference.name()))
    }

    pub fn inspect(&self, case: &Case) -> Inspection {
        let mut found = Inspection { errors: Vec::new(), too_large: None, verdict: Verdict::pass() };
        // A skipped case may name what only another side knows, or a file that only another machine has.
        if let Some(reason) = self.skipped(case) {
            return Inspection { verdict: Verdict::because(Status::Skipped, reason), ..found };
        }
        if !self.replayed().is_some_and(|recordings| recordings.holds(case)) {
            found.errors = unknown_names(case, self.offers(case));
        }
        let outline = match outline(case, case_dtype(case, self.offers(case))) {
            Ok(outline) => outline,
            Err(problem) => {
                found.errors.push(problem);
                return found;
            }
        };
        if outline.bytes > u128::from(self.settings.max_memory) {
            let gib = |bytes: f64| bytes / f64::from(1 << 30);
            let (needed, allowed) = (gib(outline.bytes as f64), gib(self.settings.max_memory as f64));
            let message =
                format!("the case's tensors take {needed:.3} GiB, and --max-memory is {allowed:.3} GiB");
            found.too_large = Some(Problem::at(&case.source, case.line, message));
        }
        match outline.output {
            _ if case.raises => {}
            None => found.verdict.note("its output's shape is known only when it runs"),
            Some(Err(fault)) => found.verdict = Verdict::because(Status::Error, fault),
            Some(Ok(output)) => {
                let wanted = case.expect.shape.as_ref();
                if let Some(difference) = wanted.and_then(|shape| shape_difference(&output, &shape.value)) {
                    let (role, standard) = (Role::Reference, Standard::Expectation);
                    found.verdict.mismatches.push(Mismatch {
                        what: "shape".to_owned(),
                        step: None,
                        role,
                        standard,
                        difference,
                    });
                    found.verdict.status = Status::Mismatch;
                }
            }
        }
        Inspection { verdict: with_nodes(found.verdict, outline.nodes), ..found }
    }
}

/// Ends the sentence "the subject ..." if the side cannot run the case.
fn lack(case: &Case, dtype: DType, offer: &Description) -> Option<String> {
    let runs_script = (case.script.is_some() && offer.python) || scripts::needs_graph(case, offer);
    let mut missing = names_used(case)
        .into_iter()
        .filter(|(kind, name)| !runs_script && !offers(offer, *kind, &name.value));
    if let Some((_, name)) = missing.next() {
        return Some(format!("does not offer `{}`", name.value));
    }
    (!offer.dtypes.contains(&dtype)).then(|| format!("does not offer the type {dtype}"))
}
