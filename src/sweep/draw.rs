//! New cases from written ones: a draw starts at an example and takes random steps that keep it valid.

use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use rand_chacha::ChaCha8Rng;

use super::draft::{Argument, Draft, Place};
use super::numbers::{LIGHT, ways};
use crate::plan::Target;
use crate::spec::{Case, Fill, OnlyWith, Origin, Recipe, StateSource};
use crate::value::{DType, Kind, Layout, Map, Mode, Tensor, Value};

/// An example with more bytes of tensors is too slow to draw from.
const HEAVY: u128 = 1 << 20;
/// Mostly small, and now and then around the width of a vector register or a tile.
const SIZES: [i64; 24] = [1, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 5, 5, 6, 6, 7, 8, 9, 11, 12, 16, 17, 31, 33];
const SMALL_SIZES: usize = 13;
const SCALES: [f64; 5] = [0.01, 0.1, 3.0, 10.0, 30.0];
const FACTORS: [f64; 5] = [0.3, 0.7, 1.3, 2.0, 5.0];

/// What the written cases of one module or function show to be valid.
pub(super) struct Examples {
    drafts: Vec<Draft>,
    /// The values that each argument has in them, with the method that takes it.
    values: Map<Vec<(Argument, Option<String>)>>,
    /// The least whole number that each argument has in them or by default, and at most 1.
    floors: Map<i64>,
    dtypes: Vec<DType>,
}

impl Examples {
    /// `None` if no case is an ordinary, valid call.
    pub fn new<'a>(cases: impl Iterator<Item = &'a Case>) -> Option<Self> {
        let mut all = Self { drafts: Vec::new(), values: Map::new(), floors: Map::new(), dtypes: Vec::new() };
        for case in cases.filter(|case| is_ordinary(case)) {
            let mut draft = Draft::of(case);
            if has_staged_input(&mut draft) || draft.weight().is_none_or(|bytes| bytes > HEAVY) {
                continue;
            }
            all.dtypes.extend(case.dtype.filter(|dtype| !all.dtypes.contains(dtype)));
            draft.settings.grad_output = None;
            if all.drafts.iter().all(|known| known.arguments != draft.arguments) {
                all.learn(&draft);
                all.drafts.push(draft);
            }
        }
        (!all.drafts.is_empty()).then_some(all)
    }

    fn learn(&mut self, draft: &Draft) {
        let is_tensor = |argument: &Argument| matches!(argument.recipe, Recipe::Tensor(_));
        for argument in draft.arguments.iter().filter(|it| it.is_optional() || !is_tensor(it)) {
            let values = self.values.entry(argument.name.clone()).or_default();
            let method = (argument.place.keyword() == Place::Keyword).then(|| draft.settings.call.clone());
            if values.iter().all(|(known, taker)| known.recipe != argument.recipe || *taker != method) {
                values.push((argument.clone(), method));
            }
        }
        for number in draft.numbers().into_iter().filter(|number| number.axis.is_none()) {
            let default = draft.argument(&number.argument).and_then(|it| it.default()?.to::<i64>().ok());
            let floor = self.floors.entry(number.argument).or_insert(1);
            *floor = number.value.min(default.unwrap_or(1)).clamp(-4, *floor);
        }
    }

    pub fn first(&self) -> &Draft {
        &self.drafts[0]
    }

    pub fn draw(&self, generator: &mut ChaCha8Rng) -> Draft {
        let mut draft = pick(&self.drafts, generator).clone();
        let limit = draft.weight().unwrap_or(0).max(LIGHT);
        let fits = |draft: &Draft| draft.weight().is_some_and(|bytes| bytes <= limit);

        let mut options: Vec<_> = self.values.values().collect();
        options.shuffle(generator);
        for values in &options[..generator.random_range(0..=options.len())] {
            let (option, method) = pick(values, generator);
            if method.as_ref().is_some_and(|method| *method != draft.settings.call) {
                continue;
            }
            let changed = draft.changed(|draft| draft.set(option));
            draft = changed.repaired(&option.name, 4, generator).filter(fits).unwrap_or(draft);
        }
        draft = Some(draft.changed(|draft| vary_leaves(draft, generator))).filter(fits).unwrap_or(draft);
        for _ in 0..generator.random_range(0..=draft.numbers().len().min(12)) {
            draft = self.renumbered(&draft, &fits, generator).unwrap_or(draft);
        }
        self.vary_settings(&mut draft, generator);
        draft
    }

    /// Gives another value to one option or size, and to whatever must agree with it.
    fn renumbered(
        &self,
        draft: &Draft,
        fits: &dyn Fn(&Draft) -> bool,
        generator: &mut ChaCha8Rng,
    ) -> Option<Draft> {
        let numbers = draft.numbers();
        let at = generator.random_range(0..numbers.len());
        let (name, is_axis) = (&numbers[at].argument, numbers[at].axis.is_some());
        let is_option = !is_axis && draft.argument(name)?.is_optional();
        let floor = self.floors.get(name).filter(|_| !is_axis).map_or(1, |floor| *floor);
        let new = match floor < 1 && generator.random_ratio(1, 3) {
            true => generator.random_range(floor..1),
            false => *pick(&SIZES[..if is_option { SMALL_SIZES } else { SIZES.len() }], generator),
        };
        if is_option {
            return draft.with(&vec![(at, new)]).repaired(name, 6, generator).filter(fits);
        }
        let mut ways = ways(&numbers, at, new);
        ways.retain(|way| new > 0 || way.len() == 1);
        // Changing a size alone often just broadcasts.
        let skipped = usize::from(ways.len() > 1 && new == 1 && generator.random_bool(0.5));
        ways[skipped..].iter().map(|way| draft.with(way)).find(fits)
    }

    fn vary_settings(&self, draft: &mut Draft, generator: &mut ChaCha8Rng) {
        if generator.random_ratio(1, 3) {
            let (scale, all) = (*pick(&SCALES, generator), generator.random_bool(0.5));
            draft.each_normal(&mut |_, mean, std| {
                if all || generator.random_bool(0.5) {
                    (*mean, *std) = (rounded(*mean * scale), rounded(*std * scale));
                }
            });
        }
        // Inputs that a type cannot hold would test nothing but its underflow.
        let mut least = f64::INFINITY;
        draft.each_leaf(&mut |_, leaf| least = least.min(magnitude(leaf).unwrap_or(least)));
        let case = &mut draft.settings;
        case.dtype = self
            .dtypes
            .choose(generator)
            .copied()
            .filter(|dtype| generator.random_bool(0.5) && dtype.smallest_normal() <= least);
        case.layout =
            if generator.random_bool(0.5) { *pick(&Layout::ALL, generator) } else { Layout::default() };
        let takes_steps = Target::of(case).entry.is_some_and(|entry| entry.takes_steps());
        case.steps = match generator.random_range(0..10) {
            more if takes_steps => vec![None; 3 + more],
            _ if case.kind == Kind::Function => vec![None],
            0 => vec![Some(Mode::Train), Some(Mode::Train), Some(Mode::Eval)],
            1..=3 => vec![Some(Mode::Eval)],
            _ => vec![None],
        };
    }
}

/// Turns some switches, scales some real options, and deals some written-out indices and masks anew.
fn vary_leaves(draft: &mut Draft, generator: &mut ChaCha8Rng) {
    draft.each_leaf(&mut |_, leaf| match leaf {
        _ if !generator.random_ratio(1, 3) => {}
        Recipe::Plain(Value::Bool(flag)) => *flag = !*flag,
        Recipe::Plain(Value::Float(number)) => *number = rounded(*number * pick(&FACTORS, generator)),
        Recipe::Tensor(tensor) => {
            if let Origin::Values(values) = &mut tensor.origin {
                let mut numbers = values.numbers();
                numbers.shuffle(generator);
                *values =
                    Tensor::from_numbers(values.dtype(), values.shape(), numbers).expect("none is lost");
            }
        }
        _ => {}
    });
}

/// Whether its sides must simply agree, whatever its sizes.
fn is_ordinary(case: &Case) -> bool {
    let anywhere = OnlyWith { line: case.only_with.line, ..OnlyWith::default() };
    super::obstacle(case).is_none()
        && (case.has_parity && case.skip.is_none() && case.only_with == anywhere)
        && !matches!(case.state.value, StateSource::Given(_) | StateSource::File(_))
        // Other options may leave the module without a part that lies deep inside it.
        && !case.call.contains('.')
}

/// Whether an input was chosen to be empty, to sit on a kink or to overflow. Varying it spoils its point.
fn has_staged_input(draft: &mut Draft) -> bool {
    let inputs = draft.arguments.iter().filter(|argument| argument.place == Place::Input);
    let inputs: Vec<String> = inputs.map(|argument| argument.name.clone()).collect();
    let mut found = false;
    draft.each_leaf(&mut |name, leaf| {
        let Recipe::Tensor(tensor) = leaf else { return };
        let (shape, is_chosen) = match &tensor.origin {
            Origin::Values(values) => (values.shape(), values.dtype() != DType::Bool),
            Origin::Drawn { shape, fill } => (&shape[..], matches!(fill, Fill::Constant(_) | Fill::Arange)),
            _ => return,
        };
        let is_floating_input =
            inputs.iter().any(|it| it == name) && tensor.dtype.is_none_or(DType::is_floating);
        found |= shape.contains(&0) || (is_chosen && is_floating_input);
    });
    found
}

/// About how large the elements of a drawn tensor are.
fn magnitude(leaf: &Recipe) -> Option<f64> {
    let Recipe::Tensor(tensor) = leaf else { return None };
    match tensor.origin {
        Origin::Drawn { fill: Fill::Normal { mean, std }, .. } => Some(mean.abs() + std),
        Origin::Drawn { fill: Fill::Uniform { low, high }, .. } => Some(low.abs().max(high.abs())),
        _ => None,
    }
}

fn pick<'a, T>(items: &'a [T], generator: &mut ChaCha8Rng) -> &'a T {
    items.choose(generator).expect("there is something to choose from")
}

/// To three digits, for a case that is pleasant to read.
fn rounded(number: f64) -> f64 {
    format!("{number:.2e}").parse().unwrap_or(number)
}
