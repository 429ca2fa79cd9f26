//! One pass over the tokens before parsing, for what the parser gets wrong or explains badly: it mixes up
//! anchors after one is defined again, takes quadratic time over deep brackets, splits `(3, 4)` in two,
//! and stumbles over harmless tabs.

use std::collections::HashSet;

use super::node::{Flaw, MAX_DEPTH, Parsed, flaw, shown, too_deep};

/// The text to parse, of the same length and lines. Flaws that it could mend go to `flaws`.
pub(super) fn scan(text: &str, flaws: &mut Vec<Flaw>) -> Parsed<String> {
    let mut scanner = Scanner {
        text,
        bytes: text.as_bytes().to_vec(),
        at: 0,
        line: 1,
        line_start: 0,
        brackets: 0,
        parent: None,
        scalar_column: 0,
        anchors: HashSet::new(),
        flaws,
    };
    while scanner.at < text.len() {
        scanner.token()?;
    }
    Ok(String::from_utf8(scanner.bytes).expect("only ASCII was replaced, by ASCII"))
}

struct Scanner<'a> {
    text: &'a str,
    bytes: Vec<u8>,
    at: usize,
    line: usize,
    line_start: usize,
    /// How many of `[` and `{` are open.
    brackets: usize,
    /// The column of the key or dash whose value comes next. Lines that start right of it continue a scalar.
    parent: Option<usize>,
    scalar_column: usize,
    anchors: HashSet<&'a str>,
    flaws: &'a mut Vec<Flaw>,
}

/// Zero stands for the end of the text.
fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | 0)
}

impl<'a> Scanner<'a> {
    fn peek(&self, ahead: usize) -> u8 {
        if self.at + ahead < self.bytes.len() { self.bytes[self.at + ahead] } else { 0 }
    }

    fn advance(&mut self) {
        if self.peek(0) == b'\n' {
            self.line += 1;
            self.line_start = self.at + 1;
        }
        self.at += 1;
    }

    fn take_while(&mut self, wanted: fn(u8) -> bool) -> &'a str {
        let start = self.at;
        while self.peek(0) != 0 && wanted(self.peek(0)) {
            self.advance();
        }
        self.text.get(start..self.at).unwrap_or_default()
    }

    fn token(&mut self) -> Parsed<()> {
        let column = self.at - self.line_start;
        let in_block = self.brackets == 0;
        match self.peek(0) {
            b'\n' => self.advance(),
            b' ' | b'\t' => self.space(column)?,
            b'#' => _ = self.take_while(|byte| byte != b'\n'),
            b'-' | b'.' if column == 0 && is_document_marker(&self.bytes[self.at..]) => {
                self.anchors.clear();
                self.parent = None;
                self.at += 3;
            }
            b'[' | b'{' if self.brackets == MAX_DEPTH => return Err(too_deep(self.line)),
            b'[' | b'{' => {
                self.brackets += 1;
                self.at += 1;
            }
            b']' | b'}' => {
                self.brackets = self.brackets.saturating_sub(1);
                self.at += 1;
            }
            b',' | b':' | b'?' if !in_block => self.at += 1,
            sign @ (b'-' | b'?' | b':') if is_blank(self.peek(1)) => {
                self.parent = Some(if sign == b':' { self.scalar_column.min(column) } else { column });
                self.at += 1;
            }
            sign @ (b'&' | b'*') => {
                self.at += 1;
                let name = self.take_while(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
                if sign == b'&' && !self.anchors.insert(name) {
                    let message = format!("the anchor `&{}` is defined twice; rename one", shown(name));
                    return Err(flaw(self.line, message));
                }
            }
            b'!' => _ = self.take_while(|byte| !is_blank(byte) && byte != b','),
            b'`' if self.bytes[self.at..].starts_with(b"```") => {
                return Err(flaw(self.line, "a Markdown fence is no part of a spec; remove this line"));
            }
            b'|' | b'>' if in_block => self.block_scalar(),
            first => {
                self.scalar_column = column;
                if matches!(first, b'"' | b'\'') { self.quoted(first) } else { self.plain()? }
            }
        }
        Ok(())
    }

    fn space(&mut self, column: usize) -> Parsed<()> {
        let start = self.at;
        if self.take_while(|byte| matches!(byte, b' ' | b'\t')).contains('\t') {
            if column == 0 && self.brackets == 0 && !matches!(self.peek(0), b'\n' | b'#' | 0) {
                return Err(flaw(self.line, "a tab indents this line; YAML needs spaces"));
            }
            self.bytes[start..self.at].fill(b' ');
        }
        Ok(())
    }

    /// A doubled `'` needs no care: it reads as two strings.
    fn quoted(&mut self, quote: u8) {
        self.at += 1;
        while self.peek(0) != 0 && self.peek(0) != quote {
            if quote == b'"' && self.peek(0) == b'\\' {
                self.at += 1;
            }
            self.advance();
        }
        self.at += 1;
    }

    fn block_scalar(&mut self) {
        self.take_while(|byte| byte != b'\n');
        while self.continues() {
            self.take_while(is_blank);
            self.take_while(|byte| byte != b'\n');
        }
    }

    /// At the end of a line: whether the next one with text on it belongs to the same scalar.
    fn continues(&self) -> bool {
        let (mut ahead, mut line_start) = (0, 0);
        while self.peek(ahead) != 0 && is_blank(self.peek(ahead)) {
            ahead += 1;
            if self.peek(ahead - 1) == b'\n' {
                line_start = ahead;
            }
        }
        let line = &self.bytes[self.at + line_start..];
        let indent = line.iter().take_while(|&&byte| byte == b' ').count();
        let is_inside = self.brackets > 0 || self.parent.is_none_or(|parent| indent > parent);
        self.peek(ahead) != 0 && is_inside && !is_document_marker(line)
    }

    fn plain(&mut self) -> Parsed<()> {
        let (start, line) = (self.at, self.line);
        self.at += 1;
        loop {
            match self.peek(0) {
                0 => break,
                b':' if is_blank(self.peek(1)) => break,
                b'#' if is_blank(self.bytes[self.at - 1]) => break,
                b',' | b'[' | b']' | b'{' | b'}' if self.brackets > 0 => break,
                b'\n' if self.continues() => _ = self.take_while(is_blank),
                b'\n' => break,
                _ => self.at += 1,
            }
        }
        let scalar = &self.text[start..self.at];
        if let Some(odd) = false_space(scalar) {
            let message =
                format!("the invisible character U+{:04X} is here; type a space or remove it", odd as u32);
            return Err(flaw(line, message));
        }
        if self.brackets > 0 && self.bytes[start] == b'(' && closing_parenthesis(scalar.as_bytes()).is_none()
        {
            self.split_tuple(start, line)?;
        }
        Ok(())
    }

    /// Refuses the tuple, and reads on as if it were a list.
    fn split_tuple(&mut self, start: usize, line: usize) -> Parsed<()> {
        let length = closing_parenthesis(&self.bytes[start..]);
        let end =
            start + length.ok_or_else(|| flaw(line, "a `(` is never closed; quote it if it is text"))?;
        let tuple = &self.text[start..=end];
        let list = tuple.replace('(', "[").replace(')', "]");
        let (tuple_shown, list_shown) = (shown(tuple), shown(&list));
        let message =
            format!("YAML splits `{tuple_shown}` at its commas inside {{}} and []; write `{list_shown}`");
        self.flaws.push(flaw(line, message));
        self.bytes[start..=end].copy_from_slice(list.as_bytes());
        (self.at, self.line) = (start, line);
        self.line_start = self.line_start.min(start);
        Ok(())
    }
}

/// Where the parenthesis that these bytes start with is closed.
fn closing_parenthesis(bytes: &[u8]) -> Option<usize> {
    let mut open = 0;
    bytes.iter().position(|&byte| {
        open += i32::from(byte == b'(') - i32::from(byte == b')');
        open == 0
    })
}

fn is_document_marker(line: &[u8]) -> bool {
    (line.starts_with(b"---") || line.starts_with(b"...")) && line.get(3).is_none_or(|&byte| is_blank(byte))
}

/// A character that looks like a space or like nothing, where it would pass for YAML's own space.
fn false_space(scalar: &str) -> Option<char> {
    if scalar.is_ascii() {
        return None;
    }
    let is_invisible =
        |c: &char| !c.is_ascii() && (c.is_whitespace() || "\u{200b}\u{2060}\u{feff}".contains(*c));
    let starts = scalar.strip_prefix('-').unwrap_or(scalar).split(':').filter_map(|part| part.chars().next());
    starts.chain(scalar.trim_ascii_end().chars().next_back()).find(is_invisible)
}
