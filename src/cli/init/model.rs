//! The first file of a whole model's port: everything but the model, which it says where to put.

use crate::spec::{self, Task};

/// What a port is written with.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(super) enum Framework {
    Ndarray,
    Candle,
    Burn,
    C,
    Python,
}

pub(super) struct Starter {
    pub framework: Framework,
    model_type: String,
    task: Task,
    /// Whether the bundled models have the type, so that the test needs no spec and no PyTorch.
    is_bundled: bool,
}

impl Starter {
    pub fn new(model_type: &str, task: Option<Task>, framework: Framework) -> Self {
        let cases = spec::bundled_models().read().cases;
        let of_type = cases.iter().filter(|case| case.target.value == model_type);
        let mut tasks = of_type.filter_map(|case| Some(case.model.as_ref()?.task));
        let bundled = tasks.find(|it| task.is_none_or(|task| task == *it));
        Self {
            framework,
            model_type: model_type.to_owned(),
            task: bundled.or(task).unwrap_or(Task::CausalLm),
            is_bundled: bundled.is_some() && cfg!(feature = "models"),
        }
    }

    pub fn spec(&self) -> Option<String> {
        let Self { model_type, task, .. } = self;
        let comment = "# The reference is transformers, in the Python that NNPARITY_PYTHON names.";
        (!self.is_bundled)
            .then(|| format!("{comment}\n- transformers: {model_type}\n  task: {}\n", task.name()))
    }

    /// The text of `file`. Without bundled cases it runs those of `spec`.
    pub fn source(&self, file: &str, spec: &str) -> String {
        let template = match self.framework {
            Framework::Ndarray => include_str!("starters/ndarray.txt"),
            Framework::Candle => include_str!("starters/candle.txt"),
            Framework::Burn => include_str!("starters/burn.txt"),
            Framework::C => include_str!("starters/c.txt"),
            Framework::Python => include_str!("starters/python.txt"),
        };
        let returns = match self.task {
            Task::Encoder => "Returns the last hidden state.",
            Task::Image => "Returns the logits of a classifier, or else the last hidden state.",
            _ => {
                "Gets only the new tokens, so keep a cache. Returns the logits of each position, or of the last."
            }
        };
        let cases = if self.is_bundled { "models()".to_owned() } else { format!("specs({spec:?})") };
        template
            .replace("$ARGUMENTS", &self.arguments())
            .replace("$RETURNS", returns)
            .replace("$CASES", &cases)
            .replace("$TASK", self.task.name())
            .replace("$TYPE", &self.model_type)
            .replace("$CLASS", &self.model_type.replace('-', "_"))
            .replace("$FILE", file)
    }

    fn arguments(&self) -> String {
        // With the number of axes of those that are not tokens.
        let inputs: &[(&str, Option<u8>)] = match self.task {
            Task::CausalLm => &[("input_ids", None)],
            Task::Encoder => &[("input_ids", None), ("attention_mask", None)],
            Task::Seq2Seq => &[("input_ids", None), ("decoder_input_ids", None)],
            Task::Speech => &[("input_features", Some(3)), ("decoder_input_ids", None)],
            Task::Image => &[("pixel_values", Some(4))],
        };
        let each = inputs.iter().map(|&(name, axes)| match (self.framework, axes) {
            (Framework::Ndarray, None) => format!(", _{name}: &nnparity::Tokens"),
            (Framework::Ndarray, Some(axes)) => format!(", _{name}: &ndarray::Array{axes}<f32>"),
            (Framework::Candle, _) => format!(", _{name}: &Tensor"),
            (Framework::Burn, None) => format!(", _{name}: nnparity_burn::Tokens"),
            (Framework::Burn, Some(axes)) => format!(", _{name}: Tensor<{axes}>"),
            (Framework::Python, _) if name == "attention_mask" => format!(", {name}=None"),
            (Framework::Python, _) => format!(", {name}"),
            (Framework::C, _) => {
                let absent = if name == "attention_mask" { " /* Null without padding. */" } else { "" };
                format!(
                    "  const nnp_tensor* {name} = nnp_get_tensor(&call->args.map, \"{name}\");{absent}\n  (void){name};\n"
                )
            }
        });
        let each: String = each.collect();
        match self.framework {
            Framework::C => each.trim_end().to_owned(),
            Framework::Python => format!("self{each}"),
            _ if self.task.decodes() => format!("&mut self{each}, _tokens_before: usize"),
            Framework::Ndarray => format!("&mut self{each}"),
            _ => format!("&self{each}"),
        }
    }
}
