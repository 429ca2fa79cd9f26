//! Where PyTorch keeps each tensor of a burn module.

/// The way from a module to one of its tensors: each field with the type that holds it.
#[derive(Default)]
pub(crate) struct Path(Vec<(String, String)>);

/// A tensor of the case's state, or a part of one.
pub(crate) struct Source {
    pub name: String,
    /// burn's `Linear` holds `[in, out]`.
    pub transposed: bool,
    /// Which of how many equal parts along the first axis: PyTorch packs gates and projections.
    pub part: (usize, usize),
}

const WHOLE: (usize, usize) = (0, 1);

impl Path {
    pub fn enter(&mut self, field: &str, owner: &str) {
        self.0.push((owner.trim_start_matches("Struct:").to_owned(), field.to_owned()));
    }

    pub fn exit(&mut self) {
        self.0.pop();
    }

    /// By burn's own name if that is `given`, as after a `state_map`, and else by PyTorch's.
    pub fn source(&self, given: &[String]) -> Source {
        let transposed = self.steps().last() == Some(("Linear", "weight"));
        let own = self.steps().map(|(_, field)| field).collect::<Vec<_>>().join(".");
        if given.contains(&own) {
            return Source { name: own, transposed, part: WHOLE };
        }
        let (name, part) = self.in_pytorch();
        // A cell has no layer number.
        let in_cell = name.strip_suffix("_l0").filter(|short| given.iter().any(|name| name == short));
        Source { name: in_cell.unwrap_or(&name).to_owned(), transposed, part }
    }

    /// The variants of an enum are left out: PyTorch has a plain attribute there.
    fn steps(&self) -> impl Iterator<Item = (&str, &str)> {
        let fields = self.0.iter().filter(|(owner, _)| !owner.starts_with("Enum:"));
        fields.map(|(owner, field)| (owner.as_str(), field.as_str()))
    }

    fn in_pytorch(&self) -> (String, (usize, usize)) {
        let (mut words, mut part) = (Vec::new(), WHOLE);
        let (mut prefix, mut suffix, mut direction) = ("", "", "");
        let among = |field, parts: &[&str]| {
            parts.iter().position(|&part| part == field).map_or(WHOLE, |index| (index, parts.len()))
        };
        for step in self.steps() {
            match step {
                ("BatchNorm" | "GroupNorm" | "InstanceNorm" | "LayerNorm" | "RmsNorm", "gamma") => {
                    words.push("weight")
                }
                ("BatchNorm" | "GroupNorm" | "InstanceNorm" | "LayerNorm", "beta") => words.push("bias"),
                ("PRelu", "alpha") => words.push("weight"),

                ("MultiHeadAttention", "output") => words.push("out_proj"),
                ("MultiHeadAttention", field) => {
                    (prefix, part) = ("in_proj_", among(field, &["query", "key", "value"]))
                }
                ("TransformerEncoderLayer" | "TransformerDecoderLayer", field) => match field {
                    "mha" => words.push("self_attn"),
                    "cross_attn" => words.push("multihead_attn"),
                    "norm_1" => words.push("norm1"),
                    "norm_2" => words.push("norm2"),
                    "norm_3" => words.push("norm3"),
                    "pwff" => {}
                    _ => words.push(field),
                },
                ("PositionWiseFeedForward", "linear_inner") => words.push("linear1"),
                ("PositionWiseFeedForward", "linear_outer") => words.push("linear2"),

                ("BiRnn" | "BiGru" | "BiLstm", "reverse") => direction = "_reverse",
                ("BiRnn" | "BiGru" | "BiLstm", "forward") | ("Rnn", "gate") => {}
                ("Gru", field) => part = among(field, &["reset_gate", "update_gate", "new_gate"]),
                ("Lstm", field) => {
                    part = among(field, &["input_gate", "forget_gate", "cell_gate", "output_gate"])
                }
                ("GateController", "input_transform") => suffix = "_ih_l0",
                ("GateController", "hidden_transform") => suffix = "_hh_l0",

                (_, field) => words.push(field),
            }
        }
        let last = format!("{prefix}{}{suffix}{direction}", words.pop().unwrap_or_default());
        words.push(&last);
        (words.join("."), part)
    }
}
