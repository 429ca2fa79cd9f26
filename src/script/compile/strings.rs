//! Strings, and what is only printed or raised.

use super::syntax::Syntax;
use super::{Compiler, literals};
use crate::script::graph::{Op, Operand};
use crate::value::Answer;

/// Functions and methods whose arguments are only shown to someone.
const SHOWING: [&str; 9] =
    ["print", "debug", "info", "warn", "warning", "warning_once", "error", "critical", "exception"];

pub(super) fn only_shows(function: &str) -> bool {
    SHOWING.contains(&function)
}

impl Compiler<'_> {
    /// What is only raised or printed, and so may be worded otherwise than in Python.
    pub(super) fn message(&mut self, syntax: Syntax) -> Answer<Operand> {
        if self.in_message || self.in_library() || !syntax.text().contains(['{', '%', '(']) {
            return self.expression(syntax);
        }
        self.in_message = true;
        self.call_library(".begin_message", Vec::new());
        let value = self.expression(syntax);
        self.call_library(".end_message", Vec::new());
        self.in_message = false;
        value
    }

    /// A value whose class or text is asked for.
    pub(super) fn shown(&mut self, syntax: Syntax) -> Answer<Operand> {
        let value = self.expression(syntax)?;
        if self.in_library() || self.in_message || syntax.kind() == "tuple" {
            return Ok(value);
        }
        let is_likely = [".shape", ".size("].iter().any(|word| syntax.text().contains(word));
        Ok(self.call_library(".unless_shape", vec![value, is_likely.into()]))
    }

    pub(super) fn string(&mut self, syntax: Syntax) -> Answer<Operand> {
        let mut joined: Option<Operand> = None;
        for string in if syntax.kind() == "string" { vec![syntax] } else { syntax.children() } {
            let parts = string.children();
            let prefix = parts[0].text().to_lowercase();
            for part in parts {
                let piece = match part.kind() {
                    _ if prefix.contains(['b', 't']) => return Err(string.unsupported()),
                    "string_start" => continue,
                    // The parser counts the last backslashes of a raw string as part of its end.
                    "string_end" if !part.text().contains('\\') => continue,
                    "string_content" => literals::text(part.text(), &prefix)
                        .ok_or_else(|| part.unsupported())?
                        .as_str()
                        .into(),
                    "interpolation" if self.in_message || !part.has_token("=") => self.interpolation(part)?,
                    _ => return Err(part.unsupported()),
                };
                joined = Some(joined.map_or(piece.clone(), |joined| self.emit(Op::Add, vec![joined, piece])));
            }
        }
        Ok(joined.unwrap_or("".into()))
    }

    fn interpolation(&mut self, part: Syntax) -> Answer<Operand> {
        let mut value = self.shown(part.field("expression")?)?;
        if let Some(conversion) = part.optional("type_conversion") {
            value = self.call_library(if conversion.text() == "!s" { "str" } else { "repr" }, vec![value]);
        }
        let Some(specifier) = part.optional("format_specifier") else {
            return Ok(self.call_library("str", vec![value]));
        };
        let (mut pattern, mut inner) = (specifier.text()[1..].to_owned(), Vec::new());
        for nested in specifier.children() {
            pattern = pattern.replacen(nested.text(), "{}", 1);
            inner.push(self.expression(nested.field("expression")?)?);
        }
        let pattern = Operand::from(pattern.as_str());
        let spec = if inner.is_empty() { pattern } else { self.call_method(pattern, "format", inner) };
        Ok(self.call_library("format", vec![value, spec]))
    }
}
