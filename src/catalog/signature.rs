//! Parameter lists, written as in Python, and the binding of arguments to them.

use std::fmt;

use crate::value::{Args, Map, Value, did_you_mean};

/// Runs of parameters that many signatures share.
const SHORTHANDS: [(&str, &str); 2] = [
    ("@placement", "device=None, dtype=None"),
    ("@reduction", "~size_average=None, ~reduce=None, reduction='mean'"),
];

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Parameter {
    pub name: &'static str,
    /// `None` if the argument is required.
    pub default: Option<Value>,
    pub keyword_only: bool,
    pub deprecated: bool,
    /// A list that may also be given as loose items, as in `view(2, 3)`.
    gathers: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Signature {
    parameters: Vec<Parameter>,
    /// `*args`: further positional arguments are accepted, and keep their index as their name.
    any_positional: bool,
    /// `**kwargs`
    any_keyword: bool,
}

/// Why arguments do not fit a signature.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct BindError {
    /// The keyword at fault, unless there are too many positional arguments.
    pub keyword: Option<String>,
    pub message: String,
}

#[cfg(feature = "cli")]
impl Parameter {
    /// Whether it says only how a result is kept or reached, or what may be relied on, and not what the result is.
    pub fn changes_no_result(&self) -> bool {
        let names = "device out requires_grad sparse sparse_grad options _stacklevel foreach fused capturable \
                     differentiable stable sorted";
        names.split(' ').any(|name| name == self.name)
    }
}

impl Signature {
    /// Reads Python's syntax, with `~` before a deprecated name and the [`SHORTHANDS`].
    pub(super) fn parse(text: &'static str) -> Self {
        let expanded = |item| SHORTHANDS.iter().find(|short| short.0 == item).map_or(item, |short| short.1);
        let mut signature = Self::default();
        let mut keyword_only = false;
        for item in text.split(", ").flat_map(|item| expanded(item).split(", ")) {
            match item {
                "" | "*" => {}
                "*args" => signature.any_positional = true,
                "**kwargs" => signature.any_keyword = true,
                _ => {
                    let (name, default) = item.split_once('=').unwrap_or((item, ""));
                    signature.parameters.push(Parameter {
                        name: name.trim_start_matches(['~', '*']),
                        default: literal(default),
                        keyword_only,
                        deprecated: name.starts_with('~'),
                        gathers: name.starts_with('*'),
                    });
                }
            }
            keyword_only |= item.starts_with('*');
        }
        signature
    }

    pub fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    pub fn parameter(&self, name: &str) -> Option<&Parameter> {
        self.parameters.iter().find(|parameter| parameter.name == name)
    }

    /// The same arguments in the same order, the positional ones under their names. Adds no defaults,
    /// and does not look for a missing argument. Binding twice changes nothing.
    pub fn bind(&self, args: Args) -> Result<Args, BindError> {
        let mut slots: Vec<_> = self.parameters.iter().filter(|parameter| !parameter.keyword_only).collect();
        // `arange(start=0, end)`: a lone argument is the second.
        if let [first, second, ..] = slots[..]
            && (first.default.is_some() && second.default.is_none())
            && (args.positional == 1 && args.values.keys().skip(1).all(|name| name != second.name))
        {
            slots.remove(0);
        }

        let mut keywords = args.values.into_iter();
        let mut positional: Vec<Value> = keywords.by_ref().take(args.positional).map(|arg| arg.1).collect();
        if slots.last().is_some_and(|last| last.gathers)
            && let Some(loose) = positional.get(slots.len() - 1..)
            && !matches!(loose, [] | [Value::List(_) | Value::Tuple(_)])
        {
            let gathered = positional.split_off(slots.len() - 1);
            positional.push(Value::List(gathered));
        }
        let count = positional.len();
        if count > slots.len() && !self.any_positional {
            let message = format!("too many positional arguments: {count} for ({self})");
            return Err(BindError { keyword: None, message });
        }

        let name = |index: usize| slots.get(index).map_or_else(|| index.to_string(), |slot| slot.name.into());
        let mut values: Map<Value> = (0..).map(name).zip(positional).collect();
        for (keyword, value) in keywords {
            let message = if values.contains_key(&keyword) {
                format!("`{keyword}` is given twice, by position and by keyword")
            } else if self.parameter(&keyword).is_none() && !self.any_keyword {
                self.unknown(&keyword)
            } else {
                values.insert(keyword, value);
                continue;
            };
            return Err(BindError { keyword: Some(keyword), message });
        }
        Ok(Args { values, positional: count })
    }

    /// The same arguments, with the tensors that start the signature given by position. A port may read
    /// those by their index.
    #[cfg(feature = "script")]
    pub fn with_leading_tensors_by_position(&self, mut args: Args) -> Args {
        let later =
            self.parameters.iter().take_while(|parameter| !parameter.keyword_only).skip(args.positional);
        for parameter in later {
            let Some((index, _, Value::Tensor(_))) = args.values.get_full(parameter.name) else { break };
            args.values.move_index(index, args.positional);
            args.positional += 1;
        }
        args
    }

    fn unknown(&self, keyword: &str) -> String {
        match did_you_mean(keyword, self.parameters.iter().map(|parameter| parameter.name)) {
            near if near.is_empty() => format!("unknown keyword `{keyword}`; the signature is ({self})"),
            near => format!("unknown keyword `{keyword}`{near}"),
        }
    }
}

/// The names alone.
impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut names: Vec<_> = self.parameters.iter().map(|parameter| parameter.name).collect();
        if let Some(first) = self.parameters.iter().position(|parameter| parameter.keyword_only) {
            names.insert(first, "*");
        }
        names.extend(self.any_positional.then_some("*args"));
        f.write_str(&names.join(", "))
    }
}

/// The value of a Python literal, if that is what the text is.
pub(super) fn literal(text: &str) -> Option<Value> {
    match text {
        "None" => Some(Value::None),
        "True" | "False" => Some(Value::Bool(text == "True")),
        _ if text.starts_with('(') => {
            let items = text.trim_matches(['(', ')']).split_terminator(',');
            items.map(literal).collect::<Option<_>>().map(Value::Tuple)
        }
        _ if text.starts_with('\'') => Some(text.trim_matches('\'').into()),
        _ => text.parse().map(Value::Int).or_else(|_| text.parse().map(Value::Float)).ok(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bind(signature: &'static str, positional: &[i64], keywords: &[&str]) -> Result<String, BindError> {
        let signature = Signature::parse(signature);
        let keywords = keywords.iter().map(|&name| (name.to_owned(), Value::None)).collect();
        let bound = signature.bind(Args::new(positional.iter().map(|&n| n.into()), keywords))?;
        assert_eq!(signature.bind(bound.clone()).as_ref(), Ok(&bound));
        Ok(Value::Map(bound.values).to_string())
    }

    #[test]
    fn positional_arguments_get_their_names() {
        assert_eq!(bind("a, b=1, c=2, d=3", &[7], &["d", "b"]).unwrap(), "{a: 7, d: null, b: null}");
        assert_eq!(bind("a, b", &[], &[]).unwrap(), "{}");
        assert_eq!(bind("*args, **kwargs", &[7, 8], &["x"]).unwrap(), "{0: 7, 1: 8, x: null}");
    }

    #[test]
    fn loose_sizes_are_gathered() {
        assert_eq!(bind("input, *shape", &[0, 2, 3], &[]).unwrap(), "{input: 0, shape: [2, 3]}");
        assert_eq!(bind("*size, dtype=None", &[6], &["dtype"]).unwrap(), "{size: [6], dtype: null}");
        assert_eq!(bind("input, *shape", &[], &["input"]).unwrap(), "{input: null}");
    }

    #[test]
    fn a_lone_argument_skips_a_leading_default() {
        assert_eq!(bind("start=0, end, step=1", &[5], &[]).unwrap(), "{end: 5}");
        assert_eq!(bind("start=0, end, step=1", &[5], &["end"]).unwrap(), "{start: 5, end: null}");
        assert_eq!(bind("start=0, end, step=1", &[5, 9], &[]).unwrap(), "{start: 5, end: 9}");
    }

    #[test]
    fn errors_name_the_keyword() {
        let error = |positional, keywords| bind("stride, *, bias=True", positional, keywords).unwrap_err();
        assert_eq!(error(&[], &["strde"]).message, "unknown keyword `strde`; did you mean `stride`?");
        assert_eq!(error(&[], &["q"]).message, "unknown keyword `q`; the signature is (stride, *, bias)");
        assert_eq!(error(&[1], &["stride"]).keyword.as_deref(), Some("stride"));
        assert_eq!(error(&[1, 2], &[]).message, "too many positional arguments: 2 for (stride, *, bias)");
    }
}
