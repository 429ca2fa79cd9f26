//! The keys of a whole model, and the scenarios that such an entry expands to.

use std::path::PathBuf;

use super::fields::{Fields, KEYS};
use super::node::{Node, Parsed};
use super::sections;
use super::values::{Habits, Values};
use crate::value::{Map, Value};

const OWN_KEYS: [&str; 3] = ["task", "config", "miniature"];
const SHARED_KEYS: [&str; 13] = [
    "transformers",
    "desc",
    "fullname",
    "dtype",
    "seed",
    "tolerance",
    "precision",
    "quantized",
    "taps",
    "has_parity",
    "test_cpp_api_parity",
    "skip",
    "only_with",
];

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Model {
    /// The name of its entry in the spec, before any type and scenario are added.
    pub entry: String,
    pub origin: ModelOrigin,
    pub task: Task,
    /// Options that are laid over the model's own.
    pub config: Map<Value>,
    pub miniature: bool,
    pub scenario: Scenario,
    /// Whether it is one of the bundled models, which are recorded.
    pub is_bundled: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum ModelOrigin {
    Type,
    Hub,
    Folder(PathBuf),
}

/// What a whole model does, which decides how it is called.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Task {
    CausalLm,
    Encoder,
    Seq2Seq,
    Speech,
    Image,
}

pub(crate) const TASKS: [(&str, Task); 5] = [
    ("causal_lm", Task::CausalLm),
    ("encoder", Task::Encoder),
    ("seq2seq", Task::Seq2Seq),
    ("speech", Task::Speech),
    ("image", Task::Image),
];

/// One way to call a model. `plan/model/scenario.rs` has the tokens of each.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Scenario {
    Prompt,
    Single,
    Cached,
    Chunks,
    Batch,
    LeftPadded,
    RightPadded,
    Segments,
    Long,
    LongCached,
    SmallValues,
    LargeValues,
}

impl Task {
    pub fn name(self) -> &'static str {
        TASKS.iter().find(|(_, task)| *task == self).map_or("", |(name, _)| name)
    }

    /// Whether it gives logits for the next token, and so has a cache.
    pub fn decodes(self) -> bool {
        !matches!(self, Self::Encoder | Self::Image)
    }
}

impl Scenario {
    pub fn name(self) -> &'static str {
        match self {
            Self::Prompt => "prompt",
            Self::Single => "single",
            Self::Cached => "cached",
            Self::Chunks => "chunks",
            Self::Batch => "batch",
            Self::LeftPadded => "left_padded",
            Self::RightPadded => "right_padded",
            Self::Segments => "segments",
            Self::Long => "long",
            Self::LongCached => "long_cached",
            Self::SmallValues => "small_values",
            Self::LargeValues => "large_values",
        }
    }

    /// Whether any port of the model must be able to do it.
    pub fn is_first(self) -> bool {
        matches!(self, Self::Prompt | Self::Single)
    }
}

impl Model {
    pub fn scenarios(&self) -> Vec<Scenario> {
        use Scenario::*;
        let (calls, is_of_text): (&[Scenario], _) = match self.task {
            Task::CausalLm => {
                (&[Prompt, Cached, Chunks, Batch, LeftPadded, RightPadded, Long, LongCached], true)
            }
            Task::Encoder => (&[Single, Batch, RightPadded, Segments, Long], true),
            Task::Seq2Seq => (&[Prompt, Cached, Chunks, Batch, RightPadded, Long], true),
            Task::Speech => (&[Prompt, Cached, Chunks, Batch], false),
            Task::Image => (&[Single, Batch], false),
        };
        // Only drawn weights can be made small or large.
        let weights =
            [SmallValues].into_iter().chain(is_of_text.then_some(LargeValues)).filter(|_| self.miniature);
        calls.iter().copied().chain(weights).collect()
    }
}

/// Call it before the other keys are read, since it takes out those that do not apply.
pub(super) fn read(fields: &mut Fields, values: Values) -> Option<Model> {
    if !fields.has("transformers") {
        OWN_KEYS
            .iter()
            .for_each(|key| fields.rule_out(key, "is for a whole model; name one with `transformers`"));
        return None;
    }
    for key in KEYS.iter().filter(|key| !OWN_KEYS.contains(key) && !SHARED_KEYS.contains(key)) {
        fields.rule_out(key, "does not go with `transformers`, whose scenarios say how the model is called");
    }
    let origin = fields.read("transformers", &|node| origin(node, values))?;
    let miniature = fields.read("miniature", &Node::flag).unwrap_or(origin == ModelOrigin::Type);
    if origin == ModelOrigin::Type && !miniature {
        fields.refuse(
            "miniature",
            "cannot be false for a model type, which has no weights; name a model on the Hub",
        );
    }
    let options = |node: &Node| {
        node.map(&|value| sections::option(value, Values { habits: Habits::Unquoted, ..values }))
    };
    Some(Model {
        entry: String::new(),
        origin,
        task: fields.read("task", &|node| node.choice("task", &TASKS)).unwrap_or(Task::CausalLm),
        config: fields.read("config", &options).unwrap_or_default(),
        miniature,
        scenario: Scenario::Prompt,
        is_bundled: false,
    })
}

fn origin(node: &Node, values: Values) -> Parsed<ModelOrigin> {
    let (text, path) = (node.text()?.trim(), values.path(node)?);
    // A folder named `llama` may well hold the port's own code.
    let is_folder = text.starts_with(['.', '/', '~']) || text.matches(['/', '\\']).count() > 1;
    Ok(match text.contains('/') {
        _ if is_folder || path.join("config.json").is_file() => ModelOrigin::Folder(path),
        true => ModelOrigin::Hub,
        false => ModelOrigin::Type,
    })
}
