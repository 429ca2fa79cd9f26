//! Rules of `state_map` that stand for many, as `layers.{i}.wq` does.

use crate::spec::StateRule;
use crate::value::{Answer, Fault, Map, State, did_you_mean};

/// One rule for each of the reference's names that a rule's `from` fits. A rule with no placeholder has the last word.
pub(super) fn with_placeholders_filled(rules: &Map<StateRule>, state: &State) -> Answer<Map<StateRule>> {
    let mut filled = Map::new();
    for (name, rule) in rules.iter().filter(|(name, rule)| name.contains('{') || rule.from.contains('{')) {
        let refuse = |cause: String| Err(Fault::broke(format_args!("`state_map.{name}`: {cause}")));
        let mut found = state.keys().filter_map(|from| Some((from, fillings(&rule.from, from)?))).peekable();
        if found.peek().is_none() {
            let hint = did_you_mean(&rule.from, state.keys().map(String::as_str));
            return refuse(format!("the reference has no state like `{}`{hint}", rule.from));
        }
        for (from, fillings) in found {
            let own =
                fillings.iter().fold(name.clone(), |own, (placeholder, text)| own.replace(placeholder, text));
            let rule = StateRule { from: from.clone(), ..rule.clone() };
            if own.contains('{') || filled.insert(own, rule).is_some() {
                return refuse(
                    "both names need the same placeholders, and no two rules may give one name".to_owned(),
                );
            }
        }
    }
    let plain = rules.iter().filter(|(name, _)| !name.contains('{'));
    filled.extend(
        plain.filter(|(_, rule)| !rule.from.contains('{')).map(|(name, rule)| (name.clone(), rule.clone())),
    );
    Ok(filled)
}

/// What each placeholder stands for, if the name fits. One stands for text with no dot, and ends where the text
/// that follows it in the pattern begins.
fn fillings<'a>(mut pattern: &'a str, mut name: &'a str) -> Option<Vec<(&'a str, &'a str)>> {
    let mut found: Vec<(&str, &str)> = Vec::new();
    while let Some(start) = pattern.find('{') {
        name = name.strip_prefix(&pattern[..start])?;
        let (placeholder, rest) = pattern[start..].split_at(pattern[start..].find('}')? + 1);
        let part = &name[..name.find('.').unwrap_or(name.len())];
        let follows = &rest[..rest.find(['{', '.']).unwrap_or(rest.len())];
        let text = &part[..if follows.is_empty() { part.len() } else { part.rfind(follows)? }];
        if text.is_empty() || found.iter().any(|earlier| earlier.0 == placeholder && earlier.1 != text) {
            return None;
        }
        found.push((placeholder, text));
        (pattern, name) = (rest, &name[text.len()..]);
    }
    (pattern == name).then_some(found)
}

#[cfg(test)]
mod tests {
    use super::fillings;

    #[test]
    fn a_placeholder_stands_for_text_without_a_dot() {
        let pattern = "layers.{i}.{p}_proj.weight";
        assert_eq!(
            fillings(pattern, "layers.12.gate_up_proj.weight"),
            Some(vec![("{i}", "12"), ("{p}", "gate_up")])
        );
        assert_eq!(fillings(pattern, "layers.1.attn.q_proj.weight"), None);
        assert_eq!(fillings("{i}.{i}", "1.2"), None);
    }
}
