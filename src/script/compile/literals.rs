//! The values of number and string literals.

use crate::script::heap::Item;

pub(super) fn number(literal: &str) -> Option<Item> {
    let digits = literal.replace('_', "").to_lowercase();
    for (prefix, radix) in [("0x", 16), ("0o", 8), ("0b", 2)] {
        if let Some(digits) = digits.strip_prefix(prefix) {
            return i64::from_str_radix(digits, radix).ok().map(Item::Int);
        }
    }
    if digits.contains(['.', 'e']) {
        digits.parse().ok().map(Item::Float)
    } else {
        digits.parse().ok().map(Item::Int)
    }
}

/// `prefix` is what opens the string, in lower case. `None` for an escape outside the subset.
pub(super) fn text(content: &str, prefix: &str) -> Option<String> {
    let mut content = content.to_owned();
    if prefix.contains('f') {
        content = content.replace("{{", "{").replace("}}", "}");
    }
    if prefix.contains('r') {
        return Some(content);
    }
    let (mut text, mut letters) = (String::new(), content.chars());
    while let Some(letter) = letters.next() {
        text.push(match (letter == '\\').then(|| letters.next()) {
            None => letter,
            Some(Some('\n')) => continue,
            Some(Some('n')) => '\n',
            Some(Some('t')) => '\t',
            Some(Some('r')) => '\r',
            Some(Some(quoted @ ('\\' | '\'' | '"'))) => quoted,
            Some(_) => return None,
        });
    }
    Some(text)
}
