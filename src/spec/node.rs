//! A YAML tree that remembers lines and spellings, and the ways to read one node.

use std::borrow::Cow;
use std::fmt::Display;

use super::{Lined, literal};
use crate::value::{Map, Value, did_you_mean};

pub(super) const MAX_DEPTH: usize = 64;
/// Reading stops soon after this many, since each suggestion takes time.
pub(super) const MAX_FLAWS: usize = 200;

/// What is wrong, and where.
pub(super) type Flaw = Lined<String>;
pub(super) type Parsed<T> = Result<T, Flaw>;

pub(super) fn flaw(line: usize, message: impl Display) -> Flaw {
    Lined { line, value: message.to_string() }
}

pub(super) fn too_deep(line: usize) -> Flaw {
    flaw(line, format_args!("values are nested more than {MAX_DEPTH} levels deep"))
}

/// The user's text, short enough for a message and on one line.
pub(super) fn shown(text: &str) -> String {
    let mut chars = text.chars();
    let start: String = chars.by_ref().take(80).map(|c| if c.is_control() { ' ' } else { c }).collect();
    if chars.next().is_some() { start + "..." } else { start }
}

/// Refuses a name, with the nearest of the valid ones or, if they are few, all of them.
pub(super) fn unknown(line: usize, what: &str, name: &str, valid: &[&str]) -> Flaw {
    let name = shown(name);
    let mut hint = did_you_mean(&name, valid.iter().copied());
    if name.contains([':', '=']) {
        hint = "; write `key: value`, with a space after the colon".to_owned();
    } else if hint.is_empty() && valid.len() <= 16 {
        hint = format!("; use one of: {}", valid.join(", "));
    }
    flaw(line, format_args!("unknown {what} `{name}`{hint}"))
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Node {
    /// For the value of a key, the key's line.
    pub line: usize,
    pub body: Body,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Body {
    /// As it was spelt.
    Scalar(String, Style),
    List(Vec<Node>),
    Map(Vec<(String, Node)>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Style {
    /// YAML itself reads it as null, a boolean or a number.
    Typed,
    /// A string to YAML, without quotes.
    Plain,
    Quoted,
}

impl Node {
    pub fn refuse<T>(&self, message: impl Display) -> Parsed<T> {
        Err(flaw(self.line, message))
    }

    pub fn expected<T>(&self, what: &str) -> Parsed<T> {
        let found = match &self.body {
            Body::Scalar(text, _) if text.is_empty() => "nothing".to_owned(),
            Body::Scalar(text, _) => format!("`{}`", shown(text)),
            Body::List(_) => "a list".to_owned(),
            Body::Map(_) => "a mapping".to_owned(),
        };
        self.refuse(format_args!("expected {what}, found {found}"))
    }

    pub fn lined<T>(&self, value: T) -> Lined<T> {
        Lined { line: self.line, value }
    }

    /// How many nodes it is made of.
    pub fn size(&self) -> usize {
        1 + match &self.body {
            Body::Scalar(text, _) => text.len() / 64,
            Body::List(items) => items.iter().map(Self::size).sum(),
            Body::Map(entries) => entries.iter().map(|(_, value)| value.size()).sum(),
        }
    }

    pub fn scalar(&self) -> Option<&str> {
        if let Body::Scalar(text, _) = &self.body { Some(text) } else { None }
    }

    /// Whether nothing at all was written.
    pub fn is_blank(&self) -> bool {
        matches!(&self.body, Body::Scalar(text, Style::Typed) if text.is_empty())
    }

    pub fn is_null(&self) -> bool {
        matches!(&self.body, Body::Scalar(text, Style::Typed | Style::Plain) if literal::is_null(text))
    }

    pub fn is_map(&self) -> bool {
        matches!(self.body, Body::Map(_))
    }

    pub fn is_list(&self) -> bool {
        matches!(self.body, Body::List(_)) || self.scalar().is_some_and(literal::is_tuple)
    }

    /// A scalar as it was spelt: `1.10` stays `1.10`.
    pub fn text(&self) -> Parsed<&str> {
        self.scalar().filter(|text| !text.trim().is_empty()).map_or_else(|| self.expected("text"), Ok)
    }

    pub fn string(&self) -> Parsed<String> {
        self.text().map(str::to_owned)
    }

    /// Where only a number or a boolean can be meant, quotes make no difference.
    pub fn literal(&self) -> Option<Value> {
        literal::constant(self.scalar()?)
    }

    pub fn flag(&self) -> Parsed<bool> {
        match self.literal() {
            Some(Value::Bool(flag)) => Ok(flag),
            _ => {
                self.scalar().and_then(literal::yes_or_no).map_or_else(|| self.expected("true or false"), Ok)
            }
        }
    }

    pub fn integer(&self) -> Parsed<i64> {
        match self.literal() {
            Some(Value::Int(n)) => Ok(n),
            // As in `1e5` and `3.0`.
            Some(Value::Float(x)) if x.fract() == 0.0 && x.abs() < 1e15 => Ok(x as i64),
            _ => self.expected("an integer"),
        }
    }

    pub fn count(&self) -> Parsed<usize> {
        usize::try_from(self.integer()?).or_else(|_| self.expected("an integer that is not negative"))
    }

    pub fn finite(&self) -> Parsed<f64> {
        match self.literal() {
            Some(Value::Int(n)) => Ok(n as f64),
            Some(Value::Float(x)) if x.is_finite() => Ok(x),
            _ => self.expected("a finite number"),
        }
    }

    /// The option whose name this is.
    pub fn choice<T: Clone>(&self, what: &str, options: &[(&str, T)]) -> Parsed<T> {
        let text = self.text()?;
        let chosen = options.iter().find(|(name, _)| *name == text).map(|(_, option)| option.clone());
        chosen.ok_or_else(|| unknown(self.line, what, text, &options.iter().map(|o| o.0).collect::<Vec<_>>()))
    }

    /// The items of a list, or of a tuple as Python spells it.
    pub fn items(&self) -> Parsed<Cow<'_, [Node]>> {
        match &self.body {
            Body::List(items) => Ok(Cow::Borrowed(items)),
            Body::Scalar(text, _) if literal::is_tuple(text) => {
                literal::items(text, self.line).map(Cow::Owned)
            }
            _ => self.expected("a list in [ ]"),
        }
    }

    pub fn list<T>(&self, read: &dyn Fn(&Node) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.items()?.iter().map(read).collect()
    }

    pub fn one_or_list<T>(&self, read: &dyn Fn(&Node) -> Parsed<T>) -> Parsed<Vec<T>> {
        if self.is_list() { self.list(read) } else { Ok(vec![read(self)?]) }
    }

    pub fn shape(&self) -> Parsed<Vec<usize>> {
        if self.is_list() || self.integer().is_ok() {
            return self.one_or_list(&Node::count);
        }
        self.expected("a shape such as [2, 3]")
    }

    pub fn entries(&self) -> Parsed<&[(String, Node)]> {
        if let Body::Map(entries) = &self.body { Ok(entries) } else { self.expected("a mapping") }
    }

    pub fn map<T>(&self, read: &dyn Fn(&Node) -> Parsed<T>) -> Parsed<Map<T>> {
        self.entries()?.iter().map(|(key, value)| Ok((key.clone(), read(value)?))).collect()
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        let Body::Map(entries) = &self.body else { return None };
        entries.iter().find(|(name, _)| name == key).map(|(_, value)| value)
    }

    /// The value of a key, if it is there.
    pub fn optional<T>(&self, key: &str, read: fn(&Node) -> Parsed<T>) -> Parsed<Option<T>> {
        self.get(key).map(|value| read(value).map_err(|flaw| about(key, flaw))).transpose()
    }

    pub fn required(&self, key: &str) -> Parsed<&Node> {
        self.get(key).ok_or_else(|| flaw(self.line, format_args!("the key `{key}` is missing")))
    }

    /// Checks that this is a mapping with no other keys.
    pub fn only_keys(&self, valid: &[&str]) -> Parsed<()> {
        match self.entries()?.iter().find(|(key, _)| !valid.contains(&key.as_str())) {
            Some((key, value)) => Err(unknown(value.line, "key", key, valid)),
            None => Ok(()),
        }
    }
}

/// The same flaw, saying first which key it is under.
pub(super) fn about(key: &str, flaw: Flaw) -> Flaw {
    if flaw.value.starts_with(&format!("unknown {key} ")) {
        return flaw;
    }
    Lined { line: flaw.line, value: format!("{key}: {}", flaw.value) }
}
