//! A file's bytes as text with Unix line ends, whichever editor saved it.

pub(super) const MAX_BYTES: usize = 16 << 20;

/// A line, if the cause has one, and the cause.
type Undecodable = (Option<usize>, String);

pub(super) fn decode(bytes: &[u8]) -> Result<String, Undecodable> {
    if bytes.len() > MAX_BYTES {
        let advice = "split it, or move large tensors to a .safetensors file";
        return Err((None, format!("the file is larger than 16 MiB; {advice}")));
    }
    let text = plain_text(bytes)?;
    // YAML takes the last three as line ends, which no editor shows.
    let is_odd =
        |c| matches!(c, '\0'..='\x08' | '\x0b'..='\x1f' | '\x7f'..='\u{9f}' | '\u{2028}' | '\u{2029}');
    match text.char_indices().find(|&(_, c)| is_odd(c)) {
        Some((at, c)) => {
            Err(not_text(&text[..at], &format!("the control character U+{:04X} is here", c as u32)))
        }
        None => Ok(text),
    }
}

/// Also for scripts.
pub(crate) fn plain_text(bytes: &[u8]) -> Result<String, Undecodable> {
    let text = match bytes {
        [0xFF, 0xFE, ..] | [1..=0xFF, 0, ..] => utf16(bytes, u16::from_le_bytes)?,
        [0xFE, 0xFF, ..] | [0, 1..=0xFF, ..] => utf16(bytes, u16::from_be_bytes)?,
        _ => String::from_utf8(bytes.to_vec()).map_err(|error| {
            let valid = String::from_utf8_lossy(&bytes[..error.utf8_error().valid_up_to()]);
            not_text(&valid, "a byte here is not UTF-8")
        })?,
    };
    // Files that were joined keep a byte-order mark each.
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    Ok(text.replace("\n\u{feff}", "\n"))
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, Undecodable> {
    let (pairs, rest) = bytes.as_chunks();
    let mut text = String::new();
    for decoded in char::decode_utf16(pairs.iter().map(|&pair| unit(pair))) {
        text.push(decoded.map_err(|_| not_text(&text, "the UTF-16 text is damaged here"))?);
    }
    if rest.is_empty() { Ok(text) } else { Err(not_text(&text, "the UTF-16 text is cut short")) }
}

fn not_text(before: &str, cause: &str) -> Undecodable {
    (Some(before.matches('\n').count() + 1), format!("{cause}; save the file as UTF-8 text"))
}
