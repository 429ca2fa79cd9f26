//! A file's documents as cases: defaults, exclusions, names and the limits on expansion.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::definition::definition;
use super::expand::Axes;
use super::fields::{Fields, is_case_key};
use super::node::{Body, Flaw, MAX_FLAWS, Node, Parsed, about, flaw, shown, unknown};
use super::{Case, Lined, Problem, Reading, Source, keys, yaml};
use crate::value::{Map, did_you_mean};

const MAX_CASES: usize = 100_000;
/// Defaults and lists copy nodes, as aliases do.
const MAX_EXPANDED_NODES: usize = 20_000_000;

pub(super) fn read(source: &Arc<Source>) -> Reading {
    let mut reader = Reader::default();
    let mut cases = Vec::new();
    let documents = yaml::parse(&source.text, &mut reader.flaws);
    match documents.and_then(|all| all.iter().try_for_each(|document| reader.document(document, source))) {
        Ok(()) => cases = reader.expand(),
        Err(flaw) => reader.flaws.push(flaw),
    }
    let whole_file = |message: String| Problem { source: source.clone(), line: None, message };
    // A flaw behind an alias is found once for each use.
    let mut seen = HashSet::new();
    reader.flaws.retain(|flaw| seen.insert((flaw.line, flaw.value.clone())));
    reader.flaws.sort_by_key(|flaw| flaw.line);
    let listed = reader.flaws.iter().take(MAX_FLAWS);
    let mut errors: Vec<_> = listed.map(|flaw| Problem::at(source, flaw.line, &flaw.value)).collect();
    if reader.flaws.len() > MAX_FLAWS {
        errors.push(whole_file(format!("only the first {MAX_FLAWS} errors are listed")));
    } else if errors.is_empty() && cases.is_empty() {
        errors.push(whole_file("no cases; a spec is a list of cases, or has one under `cases`".to_owned()));
    }
    let needless = "C++ source is not needed and is ignored: both sides get the same values";
    let warnings = reader.cpp_source.iter().map(|&line| Problem::at(source, line, needless)).collect();
    Reading { cases, errors, warnings }
}

#[derive(Default)]
struct Reader {
    entries: Vec<(Case, Axes)>,
    case_count: usize,
    node_count: usize,
    /// Case name to reason.
    excluded: Map<Lined<String>>,
    /// Whether an entry was dropped, so that some names are unknown.
    is_partial: bool,
    flaws: Vec<Flaw>,
    cpp_source: Option<usize>,
}

impl Reader {
    /// Fails only past a limit.
    fn document(&mut self, document: &Node, source: &Arc<Source>) -> Parsed<()> {
        let mut defaults = Fields::default();
        let mut list = Some(document);
        if let Body::Map(entries) = &document.body {
            list = document.get("cases");
            for (key, value) in entries {
                match key.as_str() {
                    "defaults" if !value.is_null() => match Fields::new(value, &defaults) {
                        Ok(fields) => defaults = fields,
                        Err(flaw) => self.flaws.push(about("defaults", flaw)),
                    },
                    "exclude" if !value.is_null() => self.exclude(value),
                    "cases" | "defaults" | "exclude" => {}
                    _ if key.starts_with("x-") => {}
                    _ if is_case_key(key) => {
                        let advice = "start each case with `- `, and put shared keys under `defaults`";
                        self.flaws
                            .push(flaw(value.line, format_args!("`{key}` belongs in a case; {advice}")));
                    }
                    _ => self.flaws.push(unknown(value.line, "key", key, &["cases", "defaults", "exclude"])),
                }
            }
        }
        self.absorb(&mut defaults);
        match list.filter(|list| !list.is_null()) {
            Some(Node { body: Body::List(entries), .. }) => {
                entries.iter().try_for_each(|entry| self.entry(entry, &defaults, source))
            }
            Some(other) => {
                self.is_partial = true;
                self.flaws.extend(other.expected::<()>("a list of cases, each starting with `- `").err());
                Ok(())
            }
            None => Ok(()),
        }
    }

    /// Takes over what reading the fields found, and tells whether they are sound.
    fn absorb(&mut self, fields: &mut Fields) -> bool {
        let is_sound = fields.flaws.is_empty();
        self.is_partial |= !is_sound;
        self.cpp_source = self.cpp_source.or(fields.cpp_source);
        for flaw in fields.flaws.drain(..) {
            if self.flaws.len() <= MAX_FLAWS && !self.flaws.contains(&flaw) {
                self.flaws.push(flaw);
            }
        }
        is_sound
    }

    fn exclude(&mut self, node: &Node) {
        let reason = |reason: &Node| match reason.text() {
            Ok(text) => Ok(reason.lined(text.trim().to_owned())),
            Err(_) => reason.expected("the reason"),
        };
        let reasons =
            if node.is_map() { node.map(&reason) } else { node.expected("a mapping of name to reason") };
        match reasons {
            Ok(reasons) => self.excluded.extend(reasons),
            Err(flaw) => self.flaws.push(about("exclude", flaw)),
        }
    }

    fn entry(&mut self, node: &Node, defaults: &Fields, source: &Arc<Source>) -> Parsed<()> {
        if self.flaws.len() > MAX_FLAWS {
            self.is_partial = true;
            return Ok(());
        }
        let mut fields = match Fields::new(node, defaults) {
            Ok(fields) => fields,
            Err(flaw) => {
                self.flaws.push(flaw);
                return Ok(());
            }
        };
        let Some(each) = fields.get("each") else { return self.case(fields, source) };
        fields.refuse("fullname", "would give every case of `each` the same name; use `desc`");
        match each.items() {
            Ok(names) if !names.is_empty() => {
                names.iter().try_for_each(|name| self.case(fields.with_target(name), source))
            }
            _ => {
                fields.refuse("each", "takes a list of one or more modules and functions");
                self.absorb(&mut fields);
                Ok(())
            }
        }
    }

    fn case(&mut self, mut fields: Fields, source: &Arc<Source>) -> Parsed<()> {
        let values = keys::values(&fields, source);
        let mut case = keys::read(&mut fields, source);
        let axes = Axes::read(&mut fields, &mut case, values);
        self.case_count = self.case_count.saturating_add(axes.count());
        if self.case_count > MAX_CASES {
            return Err(flaw(fields.line, "the file expands to more than 100,000 cases; split it"));
        }
        self.node_count += axes.count() * fields.size();
        if self.node_count > MAX_EXPANDED_NODES {
            let message = "the cases hold more than 20 million nodes in all; move large tensors to a file";
            return Err(flaw(fields.line, message));
        }
        if self.absorb(&mut fields) {
            self.entries.push((case, axes));
        }
        Ok(())
    }

    fn expand(&mut self) -> Vec<Case> {
        let mut cases = Vec::with_capacity(self.case_count);
        let mut lines = HashMap::with_capacity(self.case_count);
        let mut is_used = vec![false; self.excluded.len()];
        for (base, axes) in std::mem::take(&mut self.entries) {
            let excluded_whole = self.excluded.get_full(&base.name);
            for mut case in axes.expand(base) {
                if let Some(first) = lines.insert(case.name.clone(), case.line) {
                    let advice = "tell them apart with `desc`";
                    let message = format!("the case on line {first} is named `{}` too; {advice}", case.name);
                    self.flaws.push(flaw(case.line, message));
                    break;
                }
                for (index, _, reason) in self.excluded.get_full(&case.name).into_iter().chain(excluded_whole)
                {
                    is_used[index] = true;
                    case.skip.get_or_insert_with(|| reason.value.clone());
                }
                case.definition = definition(&case).into();
                cases.push(case);
            }
        }
        let stale = self.excluded.iter().zip(is_used).filter(|(_, is_used)| !is_used && !self.is_partial);
        for (number, ((name, reason), _)) in stale.enumerate() {
            // Each suggestion looks at every name.
            let names = cases.iter().map(|case| case.name.as_str()).filter(|_| number < 10);
            let (name, hint) = (shown(name), did_you_mean(&shown(name), names));
            self.flaws.push(flaw(reason.line, format_args!("exclude: no case is named `{name}`{hint}")));
        }
        cases
    }
}
