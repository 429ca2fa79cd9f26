//! The keys of one case, with its document's defaults, and which of them exclude each other.

use super::literal;
use super::node::{Flaw, MAX_FLAWS, Node, Parsed, about, flaw, unknown};

pub(super) const KEYS: [&str; 55] = [
    "module_name",
    "functional_name",
    "script",
    "constructor",
    "load",
    "custom",
    "desc",
    "fullname",
    "constructor_args",
    "constructor_kwargs",
    "cpp_constructor_args",
    "matrix",
    "state",
    "state_map",
    "inputs",
    "input_size",
    "target",
    "target_size",
    "extra_args",
    "kwargs",
    "input_fn",
    "target_fn",
    "kwargs_fn",
    "constructor_args_fn",
    "call",
    "dtype",
    "mode",
    "layout",
    "steps",
    "seed",
    "no_grad",
    "grad_output",
    "expect",
    "raises",
    "tolerance",
    "precision",
    "quantized",
    "taps",
    "gradcheck",
    "has_parity",
    "test_cpp_api_parity",
    "skip",
    "only_with",
    "scripted",
    "save_load",
    "lower",
    "each",
    "options",
    "select",
    "mask",
    "ignore_state",
    "transformers",
    "task",
    "config",
    "miniature",
];

/// Keys of PyTorch's own tables that hold C++ source.
pub(super) const CPP_SOURCE: [&str; 4] =
    ["cpp_input_args", "cpp_options_args", "cpp_function_call", "cpp_var_map"];

/// Ways to say one thing. A case has at most one of each, and it replaces a default in any of them.
const ALTERNATIVES: [&[&str]; 4] = [
    &["module_name", "functional_name", "constructor", "each", "transformers"],
    &["inputs", "input_size", "input_fn"],
    &["target", "target_size", "target_fn"],
    &["constructor_args", "constructor_args_fn"],
];

pub(super) fn is_case_key(key: &str) -> bool {
    KEYS.contains(&key)
}

#[derive(Clone, Copy)]
struct Field<'a> {
    key: &'a str,
    value: &'a Node,
    is_default: bool,
}

/// Reading goes on after a flaw, so that one run shows them all.
#[derive(Clone, Default)]
pub(super) struct Fields<'a> {
    pub line: usize,
    fields: Vec<Field<'a>>,
    pub flaws: Vec<Flaw>,
    /// The first line with C++ source, which is passed over.
    pub cpp_source: Option<usize>,
}

impl<'a> Fields<'a> {
    pub fn new(node: &'a Node, defaults: &Self) -> Parsed<Self> {
        let mut this = Self { line: node.line, ..Self::default() };
        if !node.is_map() {
            return node.expected("a case, such as {module_name: ReLU, input_size: [2, 3]}");
        }
        for (key, value) in node.entries()? {
            if this.flaws.len() > MAX_FLAWS {
                break;
            }
            let is_text = value.scalar().is_some() && !value.is_list() && !value.is_null();
            if CPP_SOURCE.contains(&key.as_str()) || (key == "cpp_constructor_args" && is_text) {
                this.cpp_source.get_or_insert(value.line);
            } else if !is_case_key(key) {
                this.flaws.push(unknown(value.line, "key", key, &KEYS));
            } else if value.is_blank() {
                this.flaws.push(flaw(value.line, format_args!("`{key}` has no value")));
            } else {
                this.fields.push(Field { key, value, is_default: false });
            }
        }
        let is_replaced = |key: &str| match ALTERNATIVES.iter().find(|keys| keys.contains(&key)) {
            Some(keys) => keys.iter().any(|key| node.get(key).is_some()),
            None => node.get(key).is_some(),
        };
        let inherited = defaults.fields.iter().filter(|field| !is_replaced(field.key));
        this.fields.extend(inherited.map(|&field| Field { is_default: true, ..field }));
        // `null` drops a default, except where it is a value or part of a name.
        this.fields.retain(|field| match field.key {
            "target" => true,
            "desc" | "fullname" if field.value.scalar() == Some("None") => true,
            _ => !field.value.is_null(),
        });
        for keys in ALTERNATIVES {
            let given: Vec<&str> = keys.iter().copied().filter(|key| this.has(key)).collect();
            if let [first, second, ..] = given[..] {
                this.refuse(second, &format!("does not go with `{first}`; keep one of them"));
            }
        }
        Ok(this)
    }

    /// These keys for one of the names under `each`. PyTorch's functions start in lower case.
    pub fn with_target(&self, name: &'a Node) -> Self {
        let bare = literal::function_name(literal::module_name(name.scalar().unwrap_or_default()));
        let key = if bare.starts_with(char::is_lowercase) { "functional_name" } else { "module_name" };
        let mut fields = self.clone();
        fields.fields.retain(|field| field.key != "each");
        fields.fields.push(Field { key, value: name, is_default: false });
        fields
    }

    pub fn get(&self, key: &str) -> Option<&'a Node> {
        for field in &self.fields {
            if field.key == key {
                return Some(field.value);
            }
        }
        None
    }

    pub fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    /// How many nodes each case that comes from these keys is made of, at most.
    pub fn size(&self) -> usize {
        let largest =
            |list: &Node| list.items().map_or(0, |items| items.iter().map(Node::size).max().unwrap_or(0));
        let size = |field: &Field| match (field.key, field.value.entries()) {
            ("matrix", Ok(entries)) => entries.iter().map(|(_, list)| largest(list)).sum(),
            _ => field.value.size(),
        };
        self.fields.iter().map(size).sum()
    }

    /// `None` if the key is not there, or has a flaw.
    pub fn read<T>(&mut self, key: &str, read: &dyn Fn(&Node) -> Parsed<T>) -> Option<T> {
        let value = read(self.get(key)?).map_err(|flaw| about(key, flaw));
        self.keep(value)
    }

    pub fn keep<T>(&mut self, parsed: Parsed<T>) -> Option<T> {
        parsed.map_err(|flaw| self.flaws.push(flaw)).ok()
    }

    /// Refuses the key if it is there.
    pub fn refuse(&mut self, key: &str, cause: &str) {
        if let Some(value) = self.get(key) {
            self.flaws.push(flaw(value.line, format_args!("`{key}` {cause}")));
        }
    }

    /// Takes out a key that does not apply: quietly if it is a default or empty, else with a refusal.
    pub fn rule_out(&mut self, key: &str, cause: &str) {
        let Some(index) = self.fields.iter().position(|field| field.key == key) else { return };
        let Field { value, is_default, .. } = self.fields[index];
        let is_empty = value.items().is_ok_and(|items| items.is_empty()) || value.entries() == Ok(&[]);
        if !is_default && !is_empty {
            self.refuse(key, cause);
        }
        self.fields.remove(index);
    }
}
