//! Text to [`Node`]s. No other file knows serde_yaml.
//!
//! serde_yaml gives a scalar either as the type it guesses or, if asked beforehand, as a slice of the text,
//! which tells its spelling and its line. So a first pass notes what each node is, within the limits and
//! at a byte a node, and a second asks for each in the right way.

use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess, Visitor};

use super::node::{Body, Flaw, MAX_DEPTH, Node, Parsed, Style, flaw, shown, too_deep};
use super::scan::scan;

const MAX_NODES: usize = 5_000_000;
const TOO_MANY_NODES: &str = "the file has more than 5 million nodes once its aliases are expanded";
/// A long string counts as a node for each this many bytes, since each alias copies it.
const BYTES_PER_NODE: usize = 64;

/// The documents of a file, with aliases and merge keys resolved. Flaws that leave the rest readable go
/// to `flaws`.
pub(super) fn parse(text: &str, flaws: &mut Vec<Flaw>) -> Parsed<Vec<Node>> {
    let text = &scan(text, flaws)?;
    let mut survey = Survey { shapes: Vec::new(), nodes: 0, depth: 0, refusal: None };
    for document in serde_yaml::Deserializer::from_str(text) {
        if let Err(error) = (&mut survey).deserialize(document) {
            return Err(explain(&error, survey.refusal));
        }
    }
    let line_ends = text.match_indices('\n').map(|(at, _)| at).collect();
    let mut builder = Builder { text, line_ends, line: 1, shapes: survey.shapes.into_iter(), flaws };
    serde_yaml::Deserializer::from_str(text)
        .map(|document| (&mut builder).deserialize(document).map_err(|error| explain(&error, None)))
        .collect()
}

/// For YAML of our own.
#[cfg(feature = "cli")]
pub(super) fn to_json(text: &str) -> serde_yaml::Result<serde_json::Value> {
    serde_yaml::from_str(text)
}

fn explain(error: &serde_yaml::Error, refusal: Option<String>) -> Flaw {
    let line = error.location().map_or(1, |location| location.line());
    let said = error.to_string();
    let hint = match said.split(" at line").next().unwrap_or_default() {
        "repetition limit exceeded" => return flaw(line, TOO_MANY_NODES),
        "unknown anchor" => "; define `&name` before `*name`, in the same document",
        "mapping values are not allowed in this context" => {
            "; check the indentation, and quote text with `: `"
        }
        "did not find expected key" | "did not find expected '-' indicator" => "; check the indentation",
        _ => "",
    };
    flaw(line, refusal.unwrap_or_else(|| format!("invalid YAML: {said}{hint}")))
}

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    /// A file with nothing in it.
    Nothing,
    /// A null, a boolean or a number.
    Typed,
    Text,
    Collection,
}

struct Survey {
    shapes: Vec<Shape>,
    nodes: usize,
    depth: usize,
    refusal: Option<String>,
}

impl Survey {
    fn refuse<E: de::Error>(&mut self, message: String) -> Result<(), E> {
        self.refusal = Some(message);
        Err(E::custom("refused"))
    }

    fn note<E: de::Error>(&mut self, shape: Shape) -> Result<(), E> {
        self.shapes.push(shape);
        self.nodes += 1;
        if self.nodes > MAX_NODES { self.refuse(TOO_MANY_NODES.to_owned()) } else { Ok(()) }
    }

    fn enter<E: de::Error>(&mut self) -> Result<(), E> {
        self.depth += 1;
        if self.depth > MAX_DEPTH { self.refuse(too_deep(0).value) } else { self.note(Shape::Collection) }
    }
}

impl<'de> DeserializeSeed<'de> for &mut Survey {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! visit_typed {
    ($($method:ident $type:ty),+) => {$(
        fn $method<E: de::Error>(self, _: $type) -> Result<(), E> {
            self.note(Shape::Typed)
        }
    )+};
}

impl<'de> Visitor<'de> for &mut Survey {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value")
    }

    visit_typed!(visit_bool bool, visit_i64 i64, visit_u64 u64, visit_i128 i128, visit_u128 u128, visit_f64 f64);

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        self.note(Shape::Typed)
    }

    fn visit_none<E: de::Error>(self) -> Result<(), E> {
        self.note(Shape::Nothing)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        self.nodes += text.len() / BYTES_PER_NODE;
        self.note(Shape::Text)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        self.enter()?;
        while items.next_element_seed(&mut *self)?.is_some() {}
        self.depth -= 1;
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        self.enter()?;
        while entries.next_key_seed(&mut *self)?.is_some() {
            entries.next_value_seed(&mut *self)?;
        }
        self.depth -= 1;
        Ok(())
    }

    fn visit_enum<A: EnumAccess<'de>>(self, _: A) -> Result<(), A::Error> {
        self.refuse("a `!` starts a YAML tag, and specs have none; quote it if it is text".to_owned())
    }
}

struct Builder<'a> {
    text: &'a str,
    line_ends: Vec<usize>,
    /// Of the last scalar whose place is known.
    line: usize,
    shapes: std::vec::IntoIter<Shape>,
    flaws: &'a mut Vec<Flaw>,
}

impl Builder<'_> {
    fn scalar(&self, text: &str, style: Style) -> Node {
        Node { line: self.line, body: Body::Scalar(text.to_owned(), style) }
    }

    /// Resolves merge keys: a mapping's own key wins, then the first that is merged in.
    fn mapping(&mut self, pairs: Vec<(Node, Node)>) -> Vec<(String, Node)> {
        let mut entries = Vec::with_capacity(pairs.len());
        for (key, value) in pairs {
            match key.body {
                Body::Scalar(name, Style::Plain) if name == "<<" => {
                    let sources = if let Body::List(sources) = value.body { sources } else { vec![value] };
                    for source in sources {
                        let Body::Map(merged) = source.body else {
                            self.flaws.push(flaw(key.line, "`<<` takes a mapping, as in `<<: *base`"));
                            continue;
                        };
                        entries.extend(merged.into_iter().map(|(name, value)| (name, true, value)));
                    }
                }
                Body::Scalar(name, _) => entries.push((name, false, Node { line: key.line, ..value })),
                _ => self.flaws.push(flaw(key.line, "a key must be a name, not a list or a mapping")),
            }
        }
        let mut order: Vec<usize> = (0..entries.len()).collect();
        order.sort_by(|&a, &b| entries[a].0.cmp(&entries[b].0).then(entries[a].1.cmp(&entries[b].1)));
        let mut kept = vec![true; entries.len()];
        for pair in order.windows(2).filter(|pair| entries[pair[0]].0 == entries[pair[1]].0) {
            kept[pair[1]] = false;
            if let (name, false, again) = &entries[pair[1]] {
                let first = entries[pair[0]].2.line;
                let message = format!("the key `{}` is repeated; it is on line {first} too", shown(name));
                self.flaws.push(flaw(again.line, message));
            }
        }
        entries
            .into_iter()
            .zip(kept)
            .filter(|(_, kept)| *kept)
            .map(|((name, _, node), _)| (name, node))
            .collect()
    }
}

impl<'de> DeserializeSeed<'de> for &mut Builder<'_> {
    type Value = Node;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Node, D::Error> {
        match self.shapes.next() {
            Some(Shape::Collection) => deserializer.deserialize_any(self),
            Some(Shape::Text) => deserializer.deserialize_str(self),
            Some(Shape::Typed) => {
                let mut node = deserializer.deserialize_str(self)?;
                if let Body::Scalar(_, style) = &mut node.body {
                    *style = Style::Typed;
                }
                Ok(node)
            }
            Some(Shape::Nothing) | None => Ok(self.scalar("", Style::Typed)),
        }
    }
}

impl<'de> Visitor<'de> for &mut Builder<'_> {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value")
    }

    fn visit_borrowed_str<E: de::Error>(self, text: &'de str) -> Result<Node, E> {
        let offset = text.as_ptr().addr().wrapping_sub(self.text.as_ptr().addr());
        let Some(before) = self.text.as_bytes().get(..offset) else { return self.visit_str(text) };
        self.line = self.line_ends.partition_point(|&end| end < offset) + 1;
        let is_quoted = matches!(before, [.., b'"' | b'\''] | [.., b'!', b'!', b's', b't', b'r', b' ']);
        Ok(self.scalar(text, if is_quoted { Style::Quoted } else { Style::Plain }))
    }

    /// Text with escapes, or of several lines.
    fn visit_str<E: de::Error>(self, text: &str) -> Result<Node, E> {
        Ok(self.scalar(text, Style::Quoted))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Node, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = access.next_element_seed(&mut *self)? {
            items.push(item);
        }
        Ok(Node { line: items.first().map_or(self.line, |first| first.line), body: Body::List(items) })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Node, A::Error> {
        let mut pairs = Vec::new();
        while let Some(key) = access.next_key_seed(&mut *self)? {
            pairs.push((key, access.next_value_seed(&mut *self)?));
        }
        let line = pairs.first().map_or(self.line, |(key, _)| key.line);
        Ok(Node { line, body: Body::Map(self.mapping(pairs)) })
    }
}
