//! The arguments of each scenario, and how they are cut into a port's calls.

use rand::RngExt;

use crate::plan::Seed;
use crate::side::Wire;
use crate::spec::{Fill, Model, Scenario, Task};
use crate::value::{Answer, Args, DType, Map, Tensor, Value};

/// A prompt is shorter than a miniature's window, so that a mistake in the window spares it.
const PROMPT: usize = 8;
/// The tokens that an encoder gives a decoder. No call has as many, which tells their taps apart.
const SOURCE: usize = 13;
const PADDING: usize = 3;
/// A long sequence has at least the first, and goes past no length above the second.
const LONG: [usize; 2] = [24, 1024];
/// A half type tells positions apart only up to 256, and in 8 bits a wrong frequency shows only far along.
const LONG_IF_COARSE: usize = 300;

/// What the reference has said of a model.
pub(super) struct Facts {
    /// Those that may be drawn, or those of a text in their order.
    tokens: Vec<usize>,
    is_text: bool,
    padding: usize,
    segments: usize,
    /// The shape of one image or sound.
    features: Vec<usize>,
    /// Its windows and trained lengths, by their options' names.
    lengths: Map<usize>,
    /// How many tokens it can take, if there is a limit.
    positions: Option<usize>,
}

impl Facts {
    pub fn unpack(described: &Value) -> Answer<Self> {
        Ok(Self {
            tokens: Wire::field(described, "tokens")?,
            is_text: Wire::field(described, "is_text")?,
            padding: Wire::field(described, "padding")?,
            segments: Wire::field(described, "segments")?,
            features: Wire::field(described, "features")?,
            lengths: Wire::field(described, "lengths")?,
            positions: Wire::field(described, "positions")?,
        })
    }

    fn long(&self, is_coarse: bool) -> usize {
        let longest = self.lengths.values().filter(|&&length| length <= LONG[1]).max();
        let least = if is_coarse { LONG_IF_COARSE } else { LONG[0] };
        longest.map_or(least, |length| least.max(length + PROMPT)).min(self.positions.unwrap_or(usize::MAX))
    }

    /// Row by row. Each row and each draw of a text starts at another word.
    fn rows(&self, rows: usize, length: usize, seed: Seed) -> Vec<i64> {
        let start = seed.with("start").generator().random_range(0..self.tokens.len().max(1));
        let generator = &mut seed.generator();
        let each = (0..rows * length).map(|i| match (i / length, i % length) {
            (_, 0) if self.is_text => 0,
            (row, position) if self.is_text => (start + position + 19 * row) % self.tokens.len(),
            _ => generator.random_range(0..self.tokens.len()),
        });
        each.map(|index| self.tokens[index] as i64).collect()
    }
}

pub(super) struct Drawn {
    pub args: Args,
    pub calls: Vec<usize>,
    pub notes: Vec<String>,
}

pub(super) fn draw(
    model: &Model,
    facts: &Facts,
    dtype: DType,
    is_quantized: bool,
    seed: Seed,
) -> Answer<Drawn> {
    use Scenario::*;
    let is_coarse = dtype.size() == 2 || (is_quantized && model.miniature);
    let (task, scenario, long) = (model.task, model.scenario, facts.long(is_coarse));
    let then_singles = |first: usize, count: usize| [vec![first], vec![1; count]].concat();
    let calls = match scenario {
        _ if task == Task::Image => Vec::new(),
        Cached => then_singles(5, 7),
        Chunks => vec![4, 3, 5],
        LeftPadded => then_singles(PROMPT - 1, 2),
        Long => vec![long],
        LongCached => then_singles(long.saturating_sub(6).max(1), 6),
        _ => vec![PROMPT],
    };
    let (rows, length) =
        (1 + usize::from(matches!(scenario, Batch | LeftPadded | RightPadded)), calls.iter().sum());
    let source = match task {
        Task::Seq2Seq if scenario == Long => long - 1,
        Task::Seq2Seq => SOURCE,
        _ => length,
    };
    let is_real = |i: usize| match (i / source, i % source) {
        (1, position) if scenario == LeftPadded => position >= PADDING,
        (1, position) if scenario == RightPadded => position + PADDING < source,
        _ => true,
    };
    let grid = |value: &dyn Fn(usize) -> i64| {
        Tensor::new(&[rows, source], &(0..rows * source).map(value).collect::<Vec<_>>())
    };

    let mut values = Map::new();
    let mut add = |name: &str, tensor: Tensor| values.insert(name.to_owned(), Value::from(tensor));
    if let Task::Speech | Task::Image = task {
        let (shape, normal) = ([&[rows], &facts.features[..]].concat(), Fill::Normal { mean: 0.0, std: 1.0 });
        let name = if task == Task::Image { "pixel_values" } else { "input_features" };
        add(name, seed.with(name).tensor(dtype, &shape, normal)?);
    } else {
        let tokens = facts.rows(rows, source, seed.with("input_ids"));
        add("input_ids", grid(&|i| if is_real(i) { tokens[i] } else { facts.padding as i64 })?);
    }
    if let Task::Seq2Seq | Task::Speech = task {
        add(
            "decoder_input_ids",
            Tensor::new(&[rows, length], &facts.rows(rows, length, seed.with("decoder")))?,
        );
    }
    if let LeftPadded | RightPadded = scenario {
        add("attention_mask", grid(&|i| is_real(i).into())?);
    } else if scenario == Segments && facts.segments > 1 {
        add("token_type_ids", grid(&|i| (i >= PROMPT / 2).into())?);
    }

    let unreached = facts.lengths.iter().filter(|(_, most)| scenario == Long && **most >= length);
    let notes = unreached.map(|(name, most)| {
        format!("{length} tokens do not go past `{name}` ({most}); a miniature that shrinks it would")
    });
    let positional = 1 + usize::from(values.contains_key("decoder_input_ids"));
    Ok(Drawn { args: Args { values, positional }, calls, notes: notes.collect() })
}
