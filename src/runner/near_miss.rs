//! A misspelt side in `only_with` would skip its case in every run.

use crate::side::Sides;
use crate::spec::{Case, Problem};

/// Warnings, since the name may be that of a side which another program registers.
pub(super) fn near_misses(case: &Case, sides: &Sides) -> Vec<Problem> {
    let only = &case.only_with;
    let warning = |name: &String| {
        let (scheme, path) = name.split_at(name.find(':').unwrap_or(name.len()));
        let distance =
            |known: &str| strsim::damerau_levenshtein(&scheme.to_lowercase(), &known.to_lowercase());
        let nearest = sides.names().min_by_key(|known| distance(known))?;
        let is_known = sides.names().any(|known| known == scheme || known == name);
        let message =
            format!("`only_with` names `{name}`, which is no side here; did you mean `{nearest}{path}`?");
        (!is_known && distance(nearest) <= nearest.len().div_ceil(3))
            .then(|| Problem::at(&case.source, only.line, message))
    };
    only.subject.iter().chain(&only.reference).filter_map(warning).collect()
}
