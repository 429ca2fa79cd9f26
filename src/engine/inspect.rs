//! What is known of a case before it runs.

use std::env::consts;

use super::references::has_transformers;
use super::{Engine, Reference};
use crate::judge::{Mismatch, Role, Standard, Status, Verdict, shape_difference};
use crate::plan::{DESCRIBE_MODEL, Part, Plan, offers};
use crate::side::{Description, Pool};
use crate::spec::{Case, ModelOrigin, OnlyWith, Problem};
use crate::value::Answer;
use crate::variants::needs_graph;

pub(crate) struct Inspection {
    pub errors: Vec<Problem>,
    /// It needs more than `--max-memory`.
    pub too_large: Option<Problem>,
    /// What its shapes show.
    pub verdict: Verdict,
}

impl Engine {
    /// The verdict on a case that will not be run: it is skipped, or a side lacks what it needs.
    pub fn obstacle(&self, case: &Case) -> Option<Verdict> {
        self.obstacle_to(case, &self.plan(case))
    }

    pub(super) fn obstacle_to(&self, case: &Case, plan: &Plan) -> Option<Verdict> {
        if let Some(reason) = self.reason_to_skip(case, plan) {
            return Some(Verdict::because(Status::Skipped, reason));
        }
        // Only a run shows whether PyTorch is there for a whole model, and a listing must not need it.
        let is_own = |pool: &&Pool| plan.model().is_none() || has_transformers(pool);
        let reference = self
            .reference()
            .and_then(Reference::live)
            .filter(is_own)
            .filter(|_| !self.checks_gradients(plan));
        let mut sides = [(Role::Subject, self.subject()), (Role::Reference, reference)].into_iter();
        let reason =
            sides.find_map(|(role, pool)| Some(format!("the {role} {}", lack(plan, pool?.description())?)));
        reason.map(|reason| Verdict::because(Status::Unsupported, reason))
    }

    fn reason_to_skip(&self, case: &Case, plan: &Plan) -> Option<String> {
        if self.checks_gradients(plan) && self.subject().is_none() {
            return Some("a gradient check needs no reference, so there is nothing to record".to_owned());
        }
        if self.checks_gradients(plan) && plan.model().is_some() {
            return Some("a whole model is compared forward only".to_owned());
        }
        let named =
            self.reference().map(Reference::side).filter(|side| *side != "native" || plan.model().is_none());
        let reference = named.unwrap_or("torch");
        case.skip
            .clone()
            .or_else(|| left_out(&case.only_with, self.subject().map_or("", Pool::name), reference))
    }

    pub fn inspect(&self, case: &Case) -> Inspection {
        let plan = &self.plan(case);
        let mut found = Inspection { errors: Vec::new(), too_large: None, verdict: Verdict::pass() };
        // A skipped case may name what only another side knows, or a file that only another machine has.
        if let Some(reason) = self.reason_to_skip(case, plan) {
            return Inspection { verdict: Verdict::because(Status::Skipped, reason), ..found };
        }
        if !matches!(self.reference(), Some(Reference::Recorded(recordings)) if recordings.holds(&plan.provenance()))
        {
            found.errors = plan.unknown_names(&self.descriptions(case));
        }
        let outline = match plan.outline() {
            Ok(outline) => outline,
            Err(problem) => {
                found.errors.push(problem);
                return found;
            }
        };
        found.too_large =
            self.memory.allows(outline.footprint.needed()).err().map(|fault| plan.problem(fault));
        match outline.output {
            _ if plan.criteria.raises => {}
            None => found.verdict.note("its output's shape is known only when it runs"),
            Some(Err(fault)) => found.verdict = Verdict::because(Status::Error, fault),
            Some(Ok(output)) => {
                let difference =
                    plan.criteria.shape.as_ref().and_then(|shape| shape_difference(&output, shape));
                let (what, role, standard) =
                    (Part::Check.at("shape"), Role::Reference, Standard::Expectation);
                let mismatch =
                    difference.map(|difference| Mismatch { what, step: None, role, standard, difference });
                found.verdict = found.verdict.and(Ok(mismatch));
            }
        }
        Inspection { verdict: found.verdict.and(nodes_mismatch(outline.missing_nodes)), ..found }
    }
}

pub(super) fn nodes_mismatch(missing: Answer<Option<String>>) -> Answer<Option<Mismatch>> {
    let (what, role, standard) = (Part::Check.at("nodes"), Role::Reference, Standard::Expectation);
    Ok(missing?.map(|sentence| Mismatch::stated(what, role, standard, sentence)))
}

/// Ends the sentence "the subject ..." if the side cannot run the case.
fn lack(plan: &Plan, side: &Description) -> Option<String> {
    // The type of a model on the Hub or in a folder is known only once its config is read.
    let runs_model = plan
        .model()
        .is_some_and(|model| model.origin != ModelOrigin::Type || side.functions.contains(DESCRIBE_MODEL));
    let runs_script =
        runs_model || (plan.target.script.is_some() && side.python) || needs_graph(&plan.target, side);
    match plan.target.names.iter().find(|(kind, name)| !runs_script && !offers(side, *kind, &name.value)) {
        Some((_, name)) => Some(format!("does not offer `{}`", name.value)),
        None => {
            (!side.dtypes.contains(&plan.dtype)).then(|| format!("does not offer the type {}", plan.dtype))
        }
    }
}

/// Why `only_with` leaves a case out of a run of these two sides, if it does.
fn left_out(only: &OnlyWith, subject: &str, reference: &str) -> Option<String> {
    // `torch` also stands for `torch:FILE`, and `lib` for any library.
    let spellings =
        |side: &'_ str| [side.to_owned(), side.split(':').next().unwrap_or(side).to_owned()].to_vec();
    let platform = [consts::OS, consts::FAMILY, consts::ARCH].map(str::to_owned).to_vec();
    let conditions = [
        ("subject", &only.subject, spellings(subject)),
        ("reference", &only.reference, spellings(reference)),
        ("platform", &only.platform, platform),
    ];
    let unmet = conditions
        .iter()
        .find(|(_, allowed, now)| !allowed.is_empty() && !now.iter().any(|n| allowed.contains(n)));
    unmet.map(|(key, allowed, _)| format!("only with the {key} {}", allowed.join(" or ")))
}
