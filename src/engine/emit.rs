//! `nnparity emit`: what a subject would be asked, as files for a port that nnparity cannot start.

use std::path::{Path, PathBuf};

use super::Engine;
use super::attempt::Attempt;
use crate::evidence::{Evidence, Source};
use crate::execute::{StepResults, calls_of_subject, split_name, tap_tensors};
use crate::judge::{Role, fault_verdict};
use crate::plan::{Plan, Step};
use crate::side::{Emitter, Wanted};
use crate::spec::{Case, Quantized};
use crate::value::files::file_stem;
use crate::value::{Answer, Fault, Map, Tensor, Value};

impl Engine {
    /// Gives the case's folders: one, and a second if it also runs with its state disturbed.
    pub fn emit(&self, case: &Case, out: &Path) -> Answer<Vec<PathBuf>> {
        let plan = &self.plan(case);
        if let Some(verdict) = self.obstacle_to(case, plan) {
            return Err(Fault::unsupported(verdict.reason.unwrap_or_default()));
        }
        Attempt::new(self).with_reference(plan, |live| {
            let first = live.evidence(plan, 0)?;
            if let Some((stage, fault)) = first.rounded.fault.as_ref().filter(|_| !plan.criteria.raises) {
                return Err(Fault::broke(
                    fault_verdict(Role::Reference, *stage, fault).reason.unwrap_or_default(),
                ));
            }
            let is_disturbed = first.has_noise()
                && !plan.criteria.raises
                && !matches!(plan.quantized, Some(Quantized::File(_)));
            let disturbed = if is_disturbed { live.disturbed(plan, &first)? } else { None };
            let disturbed = disturbed.filter(|evidence| evidence.rounded.fault.is_none());
            let each = [(first, "")].into_iter().chain(disturbed.map(|evidence| (evidence, ".disturbed")));
            let emit = |(evidence, ending): (Evidence, &str)| {
                let folder = out.join(file_stem(&plan.name) + ending);
                write(plan, &live.traced(evidence)?, &folder).map(|()| folder)
            };
            each.map(emit).collect()
        })
    }
}

fn write(plan: &Plan, evidence: &Evidence, folder: &Path) -> Answer<()> {
    let (asked, nothing) = (calls_of_subject(plan, &evidence.trial)?, StepResults::default());
    let model = evidence.trial.model.as_ref();
    let steps = asked.steps.iter().enumerate().map(|(i, step)| {
        let found = evidence.rounded.steps.get(if model.is_some() { 0 } else { i }).unwrap_or(&nothing);
        let length = model.map_or(0, |run| run.calls.iter().sum());
        wanted(step, found, model.and_then(|run| Some([length, *run.calls.get(i)?])))
    });
    let miniature = model.map(|run| &run.checkpoint).filter(|checkpoint| checkpoint.is_miniature());
    let steps = steps.collect::<Answer<Vec<_>>>()?;
    Emitter::emit(folder, &plan.name, &asked.build, &steps, miniature.map(|it| it.folder.as_path()))
        .map_err(|fault| fault.about(folder.display()))
}

/// The reference of a whole model gives all its `tokens` at once, and a port's call only its own.
fn wanted<'a>(step: &'a Step, found: &StepResults, tokens: Option<[usize; 2]>) -> Answer<Wanted<'a>> {
    let in_call = |tensor: &Tensor| match tokens {
        Some([all, own]) if tensor.shape().get(1) == Some(&all) => tensor.sliced(1, 0..own),
        _ => tensor.clone(),
    };
    let first = |(name, value): (&String, &Value)| {
        Some((name.clone(), in_call(tap_tensors(name, value).first()?.1)))
            .filter(|_| split_name(name).1.is_empty())
    };
    let taps: Map<Tensor> = found.taps.iter().filter_map(first).collect();
    let output = found.output.map_tensors(&mut |tensor| Ok(in_call(tensor)))?;
    Ok(Wanted { call: &step.call, labels: &step.labels, upstream: step.upstream.as_deref(), output, taps })
}
