//! The figures of a mutation run, and whether they are good enough.

use std::fmt;

use super::{Aims, Fate};
use crate::value::Map;

/// Paragraphs of a `#` reason, then `mistake: Entry entry ...` lines.
const LISTED: &str = include_str!("survivors.txt");
/// The further ones for a port with no options.
const LISTED_WITHOUT_OPTIONS: &str = include_str!("survivors_without_options.txt");
const LEAST_SHARE: f64 = 99.0;

pub(crate) struct Summary {
    fates: Vec<Fate>,
    /// Each with its entry.
    listed: Vec<(&'static str, &'static str)>,
    /// Those that change no result.
    idle: Vec<Fate>,
    /// Whether each survivor needs a reason in the lists, as those of the bundled suite do.
    is_strict: bool,
}

fn percent(part: usize, whole: usize) -> f64 {
    100.0 * part as f64 / whole.max(1) as f64
}

impl Summary {
    pub fn new(fates: Vec<Fate>, aims: Aims, is_bundled_suite: bool) -> Self {
        if !is_bundled_suite {
            return Self { is_strict: false, ..Self::with_lists(fates, &[]) };
        }
        Self::with_lists(fates, &[LISTED, if aims.no_options { LISTED_WITHOUT_OPTIONS } else { "" }])
    }

    fn with_lists(fates: Vec<Fate>, lists: &[&'static str]) -> Self {
        let lines = lists
            .iter()
            .flat_map(|list| list.lines())
            .filter(|line| !line.starts_with('#'))
            .filter_map(|line| line.split_once(": "));
        let listed =
            lines.flat_map(|(mistake, entries)| entries.split(' ').map(move |entry| (mistake, entry)));
        let (fates, idle) = fates.into_iter().partition(|fate| fate.has_effect);
        Self { fates, listed: listed.collect(), idle, is_strict: true }
    }

    /// The entries by mistake, of the mutants that were caught or not, and are listed or not.
    fn grouped(&self, caught: bool, listed: bool) -> Map<Vec<&str>> {
        let mut groups: Map<Vec<&str>> = Map::new();
        for fate in &self.fates {
            if (fate.caught, self.listed.contains(&(fate.mistake.as_str(), fate.entry.as_str())))
                == (caught, listed)
            {
                groups.entry(fate.mistake.clone()).or_default().push(&fate.entry);
            }
        }
        groups.sort_keys();
        groups
    }

    fn caught(&self) -> usize {
        self.fates.iter().filter(|fate| fate.caught).count()
    }

    /// Listed survivors count against the share too.
    pub fn passes(&self) -> bool {
        percent(self.caught(), self.fates.len()) >= LEAST_SHARE
            && (!self.is_strict || self.grouped(false, false).is_empty())
            && self.grouped(true, true).is_empty()
    }

    fn causes(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for fate in &self.fates {
            if let Some((false, cause)) = &fate.cause {
                writeln!(f, "{}, {}: {}", fate.entry, fate.mistake, cause.as_deref().unwrap_or("no cause"))?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.causes(f)?;
        let sections = [
            ("survived, as the lists in src/mutation explain", false, true),
            ("listed as survivors, but caught", true, true),
            (
                if self.is_strict {
                    "survived: add a case, or list the reason"
                } else {
                    "these cases would miss"
                },
                false,
                false,
            ),
        ];
        for (heading, caught, listed) in sections {
            let groups = self.grouped(caught, listed);
            let lines: String = groups
                .iter()
                .map(|(mistake, entries)| format!("  {mistake}: {}\n", entries.join(" ")))
                .collect();
            if !groups.is_empty() {
                writeln!(f, "{heading}\n{lines}")?;
            }
        }
        let mut idle: Map<Vec<&str>> = Map::new();
        self.idle.iter().for_each(|fate| idle.entry(fate.mistake.clone()).or_default().push(&fate.entry));
        idle.sort_keys();
        if !idle.is_empty() {
            writeln!(
                f,
                "not counted: {} change no result, so they are no mistakes or no case reaches them",
                self.idle.len()
            )?;
            idle.iter()
                .try_for_each(|(mistake, entries)| writeln!(f, "  {mistake}: {}", entries.join(" ")))?;
            writeln!(f)?;
        }
        let mut kinds: Map<Vec<&Fate>> = Map::new();
        self.fates.iter().for_each(|fate| kinds.entry(fate.kind.to_owned()).or_default().push(fate));
        kinds.sort_keys();
        kinds.insert("all".to_owned(), self.fates.iter().collect());
        for (kind, fates) in kinds {
            let count = |holds: fn(&Fate) -> bool| fates.iter().filter(|fate| holds(fate)).count();
            let (caught, named) =
                (count(|fate| fate.caught), count(|fate| matches!(fate.cause, Some((true, _)))));
            write!(
                f,
                "{kind:<30}{caught:>5} of {:>5} caught ({:.2}%)",
                fates.len(),
                percent(caught, fates.len())
            )?;
            if count(|fate| fate.cause.is_some()) > 0 {
                write!(f, ", {named} with the right cause ({:.1}%)", percent(named, caught))?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passes(caught: usize, survivors: &[&'static str], list: &'static str) -> bool {
        let fate = |entry: &str, caught| Fate {
            entry: entry.to_owned(),
            kind: "",
            mistake: "eps ignored".to_owned(),
            has_effect: true,
            caught,
            cause: None,
        };
        let fates =
            (0..caught).map(|_| fate("A", true)).chain(survivors.iter().map(|&entry| fate(entry, false)));
        Summary::with_lists(fates.collect(), &[list]).passes()
    }

    #[test]
    fn every_survivor_needs_a_reason_and_still_counts() {
        assert!(passes(198, &["B", "C"], "# Why: because.\neps ignored: B C"));
        assert!(!passes(197, &["B", "C"], "eps ignored: B C"));
        assert!(!passes(500, &["B", "C"], "eps ignored: B"));
        assert!(!passes(500, &[], "eps ignored: A"));
        assert!(!passes(0, &[], ""));
    }
}
