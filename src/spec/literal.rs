//! Numbers, tuples and names, as YAML spells them and as Python does.

use num_complex::Complex64;

use super::node::{Body, MAX_DEPTH, Node, Parsed, Style, flaw, shown, too_deep};
use crate::value::{DType, Value};

pub(super) fn is_null(text: &str) -> bool {
    matches!(text, "" | "~" | "null" | "Null" | "NULL" | "None")
}

/// What YAML 1.1 takes for booleans, and YAML 1.2 for strings.
pub(super) fn yes_or_no(text: &str) -> Option<bool> {
    match text {
        "yes" | "Yes" | "YES" | "on" | "On" | "ON" => Some(true),
        "no" | "No" | "NO" | "off" | "Off" | "OFF" => Some(false),
        _ => None,
    }
}

/// Null, a boolean or a real number.
pub(super) fn constant(text: &str) -> Option<Value> {
    match text {
        "true" | "True" | "TRUE" => Some(Value::Bool(true)),
        "false" | "False" | "FALSE" => Some(Value::Bool(false)),
        _ if is_null(text) => Some(Value::None),
        _ => number(text),
    }
}

fn number(text: &str) -> Option<Value> {
    let (sign, unsigned) = match text.as_bytes() {
        [b'-', ..] => (-1, &text[1..]),
        [b'+', ..] => (1, &text[1..]),
        _ => (1, text),
    };
    if !matches!(unsigned.as_bytes(), [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..]) {
        return not_finite(unsigned).map(|x| Value::Float(if sign < 0 { -x } else { x }));
    }
    if unsigned.split('_').any(str::is_empty) {
        return None;
    }
    let digits = unsigned.replace('_', "");
    let integer = |digits: &str, radix| {
        let magnitude = u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?;
        i64::try_from(sign * i128::from(magnitude)).ok().map(Value::Int)
    };
    match digits.as_bytes() {
        [b'0', b'x', ..] => integer(&digits[2..], 16),
        [b'0', b'o', ..] => integer(&digits[2..], 8),
        [b'0', b'b', ..] => integer(&digits[2..], 2),
        // `010` is eight to some readers of YAML and ten to others.
        [b'0', _, ..] if digits.bytes().all(|byte| byte.is_ascii_digit()) => None,
        bytes if bytes.iter().all(u8::is_ascii_digit) => integer(&digits, 10),
        _ => digits.parse::<f64>().ok().filter(|x| x.is_finite()).map(|x| Value::Float(sign as f64 * x)),
    }
}

fn not_finite(text: &str) -> Option<f64> {
    let called = text.strip_prefix("float(").and_then(|rest| rest.strip_suffix(')'));
    let word = match called {
        Some(quoted) => quoted.trim_matches(['"', '\'']),
        None => without_prefix(text, &["math.", "torch.", "numpy.", "np.", "."]),
    };
    match word {
        "inf" | "Inf" | "INF" | "Infinity" => Some(f64::INFINITY),
        "-inf" if called.is_some() => Some(f64::NEG_INFINITY),
        "nan" | "NaN" | "NAN" => Some(f64::NAN),
        _ => None,
    }
}

/// `1+2j`, `-1.5e-3j`, or `(1+2j)` as Python prints it.
pub(super) fn complex(text: &str) -> Option<Complex64> {
    let bare = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).unwrap_or(text);
    let parts = bare.strip_suffix(['j', 'J'])?.replace(" + ", "+").replace(" - ", "-");
    let real = |text: &str| number(text)?.to::<f64>().ok();
    let starts_part = |&(at, _): &(usize, &str)| at > 0 && !parts[..at].ends_with(['e', 'E']);
    Some(match parts.rmatch_indices(['+', '-']).find(starts_part) {
        Some((at, _)) => Complex64::new(real(&parts[..at])?, real(&parts[at..])?),
        None => Complex64::new(0.0, real(&parts)?),
    })
}

pub(super) fn is_tuple(text: &str) -> bool {
    text.starts_with('(') && text.ends_with(')') && complex(text).is_none()
}

/// The items of `(1, (2, 3), 'same')`. Inner tuples stay text, to be split in their turn.
pub(super) fn items(text: &str, line: usize) -> Parsed<Vec<Node>> {
    let malformed = || flaw(line, format_args!("`{}` is not a tuple; quote it if it is text", shown(text)));
    let inside = &text[1..text.len() - 1];
    let (mut parts, mut start, mut depth, mut quote) = (Vec::new(), 0, 0usize, None);
    for (at, c) in inside.char_indices() {
        match c {
            _ if quote.is_some() => quote = quote.filter(|&open| open != c),
            '"' | '\'' => quote = Some(c),
            '(' | '[' if depth == MAX_DEPTH => return Err(too_deep(line)),
            '(' | '[' => depth += 1,
            ')' | ']' => depth = depth.checked_sub(1).ok_or_else(malformed)?,
            ',' if depth == 0 => {
                parts.push(inside[start..at].trim());
                start = at + 1;
            }
            _ => {}
        }
    }
    parts.extend(Some(inside[start..].trim()).filter(|last| !last.is_empty()));
    if depth > 0 || quote.is_some() {
        return Err(malformed());
    }
    let item = |part: &str| {
        let body = match part.as_bytes() {
            [b'[', .., b']'] => Body::List(items(part, line)?),
            [open @ (b'"' | b'\''), middle @ .., close]
                if open == close && !middle.contains(open) && !middle.contains(&b'\\') =>
            {
                Body::Scalar(part[1..part.len() - 1].to_owned(), Style::Quoted)
            }
            [] | [b'"' | b'\'' | b'[' | b'{', ..] => return Err(malformed()),
            _ => Body::Scalar(part.to_owned(), Style::Plain),
        };
        Ok(Node { line, body })
    };
    parts.into_iter().map(item).collect()
}

fn without_prefix<'a>(text: &'a str, prefixes: &[&str]) -> &'a str {
    prefixes.iter().find_map(|prefix| text.strip_prefix(prefix)).unwrap_or(text)
}

pub(super) fn module_name(text: &str) -> &str {
    without_prefix(text, &["torch.nn.", "nn.", "torch::nn::"])
}

/// Without the path of `torch.nn.functional`, however it was imported.
pub(super) fn functional(text: &str) -> &str {
    without_prefix(text, &["torch.nn.functional.", "nn.functional.", "functional.", "F.", "F::"])
}

pub(super) fn function_name(text: &str) -> &str {
    without_prefix(functional(text), &["torch.Tensor.", "Tensor.", "torch."])
}

pub(super) fn dtype(text: &str) -> Option<DType> {
    Some(match without_prefix(text, &["torch."]) {
        "float64" | "double" => DType::F64,
        "float32" | "float" | "fp32" => DType::F32,
        "float16" | "half" | "fp16" => DType::F16,
        "bfloat16" => DType::Bf16,
        "complex64" | "cfloat" => DType::C64,
        "complex128" | "cdouble" => DType::C128,
        "int64" | "long" => DType::I64,
        "int32" | "int" => DType::I32,
        "int16" | "short" => DType::I16,
        "int8" => DType::I8,
        "uint64" => DType::U64,
        "uint32" => DType::U32,
        "uint16" => DType::U16,
        "uint8" => DType::U8,
        name => DType::from_name(name)?,
    })
}
