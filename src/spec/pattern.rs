//! Patterns in which `*` stands for any text, and a search of many at once.

use std::collections::{BTreeSet, HashMap};

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use crate::value::Map;

/// Marks both ends of a text, so that a pattern's first and last pieces are found only there.
const END: char = '\0';

/// A set of patterns that finds those which fit a text without trying each.
///
/// Each pattern is filed under one piece of its literal text: the piece that the fewest others have.
/// One scan of a text finds the pieces in it, and only their patterns are tried.
pub(crate) struct Patterns {
    pieces: AhoCorasick,
    /// The patterns that are filed under each piece.
    filed: Vec<Vec<String>>,
}

impl Patterns {
    pub fn new<'a>(patterns: impl IntoIterator<Item = &'a str>) -> Self {
        let patterns: BTreeSet<&str> = patterns.into_iter().collect();
        let marked: Vec<String> = patterns.iter().map(|pattern| format!("{END}{pattern}{END}")).collect();
        let mut counts: HashMap<&str, usize> = HashMap::new();
        for piece in marked.iter().flat_map(|pattern| pattern.split('*')) {
            *counts.entry(piece).or_default() += 1;
        }
        let mut filed: Map<Vec<String>> = Map::new();
        for (pattern, marked) in patterns.iter().zip(&marked) {
            let pieces = marked.split('*').filter(|piece| !piece.is_empty());
            let rarest = pieces.min_by_key(|piece| (counts[piece], std::cmp::Reverse(piece.len())));
            filed.entry(rarest.unwrap_or_default().to_owned()).or_default().push((*pattern).to_owned());
        }
        let pieces = AhoCorasick::builder().kind(Some(AhoCorasickKind::NoncontiguousNFA)).build(filed.keys());
        let pieces = pieces.expect("a file of at most 16 MiB is far below the automaton's limits");
        Self { pieces, filed: filed.into_values().collect() }
    }

    /// The patterns that fit the text, each once.
    pub fn fitting(&self, text: &str) -> Vec<&str> {
        let marked = format!("{END}{text}{END}");
        let found: BTreeSet<usize> =
            self.pieces.find_overlapping_iter(&marked).map(|found| found.pattern().as_usize()).collect();
        let candidates = found.into_iter().flat_map(|piece| &self.filed[piece]);
        candidates.map(String::as_str).filter(|pattern| fits(pattern, text)).collect()
    }
}

/// Whether `text` is `pattern` with any text in place of each `*`.
pub(crate) fn fits(pattern: &str, text: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = text.strip_prefix(first).and_then(|text| text.strip_suffix(last));
    between.is_some_and(|text| {
        middle.split('*').try_fold(text, |text, part| Some(text.split_once(part)?.1)).is_some()
    })
}

#[cfg(test)]
mod tests {
    use super::{Patterns, fits};

    #[test]
    fn a_star_stands_for_any_text_and_nothing_else_is_special() {
        for (pattern, text) in [
            ("*", ""),
            ("a*", "a"),
            ("grad.*", "grad.0.bias"),
            ("*_f32_*2", "C_f32_s_22"),
            ("a**b*c", "abbc"),
        ] {
            assert!(fits(pattern, text), "{pattern} {text}");
        }
        for (pattern, text) in
            [("ELU", "GELU"), ("a*a", "a"), ("a.?", "a.b"), ("*b*a*", "ab"), ("Conv*", "conv")]
        {
            assert!(!fits(pattern, text), "{pattern} {text}");
        }
    }

    /// Every word of up to four of these letters.
    fn words(letters: &str) -> Vec<String> {
        let mut words = vec![String::new()];
        for _ in 0..4 {
            words = letters.chars().flat_map(|c| words.iter().map(move |w| format!("{c}{w}"))).collect();
            words.push(String::new());
        }
        words
    }

    #[test]
    fn the_search_finds_what_trying_each_pattern_finds() {
        let mut all = words("ab*");
        all.sort();
        let patterns = Patterns::new(all.iter().map(String::as_str));
        for text in words("abc") {
            let mut found = patterns.fitting(&text);
            found.sort_unstable();
            assert_eq!(found, all.iter().filter(|pattern| fits(pattern, &text)).collect::<Vec<_>>());
        }
    }

    #[test]
    fn patterns_with_a_long_piece_in_common_are_still_filed_apart() {
        let all: Vec<String> = (0..100).map(|i| format!("convolution::Conv2d*_d{i}_*")).collect();
        assert!(Patterns::new(all.iter().map(String::as_str)).filed.iter().all(|those| those.len() == 1));
    }
}
