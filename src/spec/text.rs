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

/// UTF-8, or UTF-16 with a byte-order mark. Scripts are read in this way too.
pub(crate) fn plain_text(bytes: &[u8]) -> Result<String, Undecodable> {
    let (text, encoding, is_damaged) = encoding_rs::UTF_8.decode(bytes);
    // Files that were joined keep a byte-order mark each.
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    if let Some((before, _)) = text.split_once('\0') {
        return Err(not_text(before, "a zero byte is here, as in UTF-16 with no byte-order mark"));
    }
    if let Some((before, _)) = text.split_once(char::REPLACEMENT_CHARACTER).filter(|_| is_damaged) {
        return Err(not_text(before, &format!("a byte here is not {}", encoding.name())));
    }
    Ok(text.replace("\n\u{feff}", "\n"))
}

fn not_text(before: &str, cause: &str) -> Undecodable {
    (Some(before.matches('\n').count() + 1), format!("{cause}; save the file as UTF-8 text"))
}
