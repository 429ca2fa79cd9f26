//! Nodes to recipes: plain values, lists, nested modules and arguments.

use std::path::{Path, PathBuf};

use super::node::{Body, Node, Parsed, Style, flaw, shown, unknown};
use super::{Arguments, Invocation, Lined, Recipe, literal, steps, tensor};
use crate::value::Map;

const MODULE_KEYS: [&str; 3] = ["module_name", "constructor_args", "constructor_kwargs"];

/// Which strings are read as the Python that they look like.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Habits {
    /// Tuples too if they are in quotes: no PyTorch layer takes such a string.
    All,
    Unquoted,
    /// None: they may be a module's text input.
    Off,
}

/// Reads the values of one spec.
#[derive(Clone, Copy)]
pub(super) struct Values<'a> {
    pub folder: &'a Path,
    pub habits: Habits,
}

impl Values<'_> {
    pub fn path(self, node: &Node) -> Parsed<PathBuf> {
        let text = node.text()?;
        // So that a spec written on Windows works elsewhere.
        let is_foreign = text.contains('\\') && !self.folder.join(text).exists();
        Ok(self.folder.join(if is_foreign { text.replace('\\', "/") } else { text.to_owned() }))
    }

    pub fn value(self, node: &Node) -> Parsed<Recipe> {
        match &node.body {
            Body::Scalar(text, style) => self.scalar(node, text, *style),
            Body::List(_) => self.list(node).map(Recipe::List),
            Body::Map(entries) => self.mapping(node, entries),
        }
    }

    pub fn list(self, node: &Node) -> Parsed<Vec<Recipe>> {
        node.list(&|item| self.value(item))
    }

    /// A mapping whose values are all tensors.
    pub fn tensors(self, node: &Node) -> Parsed<Map<Lined<Recipe>>> {
        node.map(&|value| Ok(value.lined(self.tensor(value)?)))
    }

    pub fn tensor(self, node: &Node) -> Parsed<Recipe> {
        if !node.is_map() {
            return node.expected("a tensor such as {shape: [2, 3]} or {values: [1, 2]}");
        }
        Ok(Recipe::Tensor(Box::new(tensor::read(node, self)?)))
    }

    fn scalar(self, node: &Node, text: &str, style: Style) -> Parsed<Recipe> {
        let is_text = match (style, self.habits) {
            (Style::Typed, _) => false,
            (Style::Quoted, Habits::All) => !literal::is_tuple(text),
            (Style::Quoted, _) | (_, Habits::Off) => true,
            (Style::Plain, _) => false,
        };
        if is_text {
            return Ok(Recipe::Plain(text.into()));
        }
        if let Some(constant) = literal::constant(text) {
            return Ok(Recipe::Plain(constant));
        }
        if literal::is_tuple(text) {
            let mut items = self.list(node)?;
            let is_bracketed_value = items.len() == 1 && !text[..text.len() - 1].trim_end().ends_with(',');
            return Ok(if is_bracketed_value { items.remove(0) } else { Recipe::Tuple(items) });
        }
        if let Some(doubt) = doubt(text) {
            return node.refuse(format_args!("`{}` {doubt}; quote it if it is text", shown(text)));
        }
        let dtype = literal::dtype(text).filter(|_| text.starts_with("torch."));
        Ok(Recipe::Plain(dtype.map_or(literal::functional(text), |dtype| dtype.name()).into()))
    }

    fn mapping(self, node: &Node, entries: &[(String, Node)]) -> Parsed<Recipe> {
        if node.get("module_name").is_some() {
            node.only_keys(&MODULE_KEYS)?;
            let name = node.required("module_name")?;
            let name = name.lined(literal::module_name(name.text()?).to_owned());
            let given = [node.get("constructor_args"), node.get("constructor_kwargs")];
            let arguments = self.with_habits().arguments(node.line, given)?;
            return Ok(Recipe::Module(Box::new(Invocation { name, arguments })));
        }
        if let Some(items) = node.get("tuple") {
            node.only_keys(&["tuple"])?;
            return self.list(items).map(Recipe::Tuple);
        }
        // Any other text under this key makes an ordinary dictionary.
        if let [(key, path)] = entries
            && key == "result"
            && path.scalar().is_some_and(|text| text.starts_with("output"))
        {
            return Ok(Recipe::Result(path.lined(steps::result_path(path)?)));
        }
        if tensor::FORMS.iter().any(|form| node.get(form).is_some()) {
            return self.tensor(node);
        }
        let entries = match entries {
            [(key, inner)] if key == "mapping" && inner.is_map() => inner,
            _ => refuse_misspelt_form(entries).map(|()| node)?,
        };
        entries.map(&|value| self.value(value)).map(Recipe::Map)
    }

    /// For what is never a module's text input.
    pub fn with_habits(self) -> Self {
        Self { habits: if self.habits == Habits::Off { Habits::Unquoted } else { self.habits }, ..self }
    }

    /// From a list or mapping of arguments, and a mapping of more keywords.
    pub fn arguments(self, line: usize, [first, more]: [Option<&Node>; 2]) -> Parsed<Arguments> {
        let line = first.or(more).map_or(line, |node| node.line);
        let mut arguments = Arguments { line, ..Arguments::default() };
        match first {
            Some(node) if node.is_map() => arguments.keywords = self.keywords(node)?,
            Some(node) if node.is_list() => arguments.positional = self.list(node)?,
            Some(node) => return node.expected("a list in [ ] or a mapping of keywords"),
            None => {}
        }
        for (key, value) in more.map(|node| self.keywords(node)).transpose()?.unwrap_or_default() {
            if arguments.keywords.contains_key(&key) {
                return Err(flaw(value.line, format_args!("the keyword `{key}` is given twice")));
            }
            arguments.keywords.insert(key, value);
        }
        Ok(arguments)
    }

    pub fn keywords(self, node: &Node) -> Parsed<Map<Lined<Recipe>>> {
        let keyword =
            |(key, value): &(String, Node)| Ok((key.clone(), value.lined(self.keyword(key, value)?)));
        node.entries()?.iter().map(keyword).collect()
    }

    pub fn keyword(self, key: &str, value: &Node) -> Parsed<Recipe> {
        if !is_identifier(key) {
            // `{p: 0,5}` and `{bias=False}` both end up here.
            let advice = "write `name: value`, with a list in [ ] and a decimal point in numbers";
            return value.refuse(format_args!("`{}` is no keyword; {advice}", shown(key)));
        }
        if value.is_blank() {
            return value.refuse(format_args!("`{key}` has no value; write `null` for None"));
        }
        match value.scalar().and_then(literal::dtype) {
            Some(dtype) if key == "dtype" => Ok(Recipe::Plain(dtype.name().into())),
            _ => self.value(value),
        }
    }
}

pub(super) fn is_identifier(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_numeric()) && text.chars().all(|c| c == '_' || c.is_alphanumeric())
}

/// Why an unquoted string was probably not meant as one.
fn doubt(text: &str) -> Option<&'static str> {
    let unsigned = text.trim_start_matches(['+', '-', '\u{2212}', '\u{2013}', '.', ' ']);
    if literal::yes_or_no(text).is_some() {
        Some("is a boolean only in old YAML: write `true` or `false`")
    } else if unsigned.starts_with(char::is_numeric) {
        Some(
            "starts like a number and is none that fits here: write one like `10`, `-0.5` or `1e-5`, or a list in [ ]",
        )
    } else if text.starts_with(['\u{201c}', '\u{201d}', '\u{201e}', '\u{2018}', '\u{2019}']) {
        Some("is in curly quotes: use straight ones")
    } else if text.contains(['(', '=']) {
        Some("looks like code, which specs do not run: write a value, a tensor or a module")
    } else {
        None
    }
}

/// A mapping that would be a tensor or a module but for one key is no dictionary.
fn refuse_misspelt_form(entries: &[(String, Node)]) -> Parsed<()> {
    let forms = [&tensor::FORMS[..], &["module_name", "tuple"]].concat();
    let is_known = |key: &str| tensor::KEYS.contains(&key) || MODULE_KEYS.contains(&key);
    let mut strangers = entries.iter().filter(|(key, _)| !is_known(key));
    let meant = match (strangers.next(), strangers.next()) {
        (Some((key, value)), None) if !value.is_map() => {
            let near = |form: &&str| strsim::osa_distance(&shown(key).to_lowercase(), form) <= form.len() / 5;
            let synonym = matches!(key.as_str(), "size" | "input_size" if value.is_list()).then_some("shape");
            synonym.or(forms.iter().copied().find(near)).map(|form| (key, value, form))
        }
        (None, _) => {
            let only_of_forms = ["fill", "requires_grad", "constructor_args", "constructor_kwargs"];
            return match entries.iter().find(|(key, _)| only_of_forms.contains(&key.as_str())) {
                Some((key, value)) => {
                    value.refuse(format_args!("`{key}` needs one of: {}", forms.join(", ")))
                }
                None => Ok(()),
            };
        }
        _ => None,
    };
    let Some((key, value, form)) = meant else { return Ok(()) };
    let unknown = unknown(value.line, "key", key, &[form]).value;
    value.refuse(format_args!("{unknown} (a dictionary with this key is written `{{mapping: {{...}}}}`)"))
}
