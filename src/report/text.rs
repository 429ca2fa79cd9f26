//! Text from a spec, a path or a side, in a form that no terminal, log or XML parser acts on.

/// GitHub Actions takes this for the start of a command, anywhere in a line.
const OLD_COMMAND: &str = "##[";

/// The text with control characters written as escapes, and with a `\` in what would be a command to GitHub
/// Actions. Line feeds and tabs stay. Applying this twice changes nothing more.
pub(crate) fn plain(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for line in text.replace("\r\n", "\n").split_inclusive('\n') {
        let start = shown.len();
        for c in line.chars() {
            if is_unsafe(c) && !matches!(c, '\n' | '\t') {
                shown.extend(c.escape_default());
            } else {
                shown.push(c);
            }
        }
        let words = shown[start..].trim_start();
        if words.starts_with("::") {
            shown.insert(shown.len() - words.len(), '\\');
        }
    }
    shown.replace(OLD_COMMAND, "##\\[")
}

/// As [`plain`], for a name, which must stay on its line.
pub(crate) fn plain_line(text: &str) -> String {
    plain(&text.replace('\n', "\\n"))
}

/// Control characters, those that end a line or turn its direction, and those that XML forbids.
fn is_unsafe(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// Text that a POSIX shell takes as one word, and that [`plain`] leaves as it is.
pub(crate) fn shell_word(text: &str) -> String {
    let quoted = |part: &str| shlex::try_quote(part).map_or_else(|_| String::new(), Into::into);
    let (mut word, mut start) = (String::new(), 0);
    for (at, c) in text.char_indices() {
        if is_unsafe(c) || (c == '[' && text[..=at].ends_with(OLD_COMMAND)) {
            let end = at + c.len_utf8();
            let bytes: String = text[at..end].bytes().map(|byte| format!("\\{byte:03o}")).collect();
            word += &format!("{}$'{bytes}'", quoted(&text[start..at]));
            start = end;
        }
    }
    word + &quoted(&text[start..])
}

#[cfg(test)]
mod tests {
    use super::{plain, plain_line, shell_word};

    #[test]
    fn what_would_act_is_written_out() {
        for (text, shown) in [
            ("a\tb\r\nc é::d\n", "a\tb\nc é::d\n"),
            ("\x1b[2J\u{9b}1m\x07\x08\x7f", r"\u{1b}[2J\u{9b}1m\u{7}\u{8}\u{7f}"),
            ("failed\rpassed\u{202e}\u{ffff}", r"failed\rpassed\u{202e}\u{ffff}"),
            ("::a::\n \t\u{a0}::b::", "\\::a::\n \t\u{a0}\\::b::"),
            ("a ###[error]b", r"a ###\[error]b"),
        ] {
            assert_eq!(plain(text), shown);
            assert_eq!(plain(shown), shown);
        }
        assert_eq!(plain_line("a\n::b"), r"a\n::b");
    }

    #[test]
    fn a_shell_gets_a_word_back_after_it_was_shown() {
        for text in ["", "plain", "it's $HOME", "a##[b]", "\x1b[2J\n::é\u{9b}"] {
            let script = plain(&format!("printf %s {}", shell_word(text)));
            let output = std::process::Command::new("bash").args(["-c", &script]).output().unwrap();
            assert_eq!(output.stdout, text.as_bytes());
        }
    }
}
