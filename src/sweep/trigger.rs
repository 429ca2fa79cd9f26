//! What a failure needs. Each condition is an experiment: with only that undone, the case passes.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::Failure;
use super::draft::Draft;
use super::numbers::ways;
use super::traits::Trait;
use crate::spec::Recipe;
use crate::value::Value;

/// On how many seeds a failure is tried, to see whether it hangs on the values.
const SEEDS: u64 = 5;
/// How often other sizes are drawn to fit a changed option.
const REPAIRS: usize = 300;

pub(super) struct Trigger {
    pub traits: Vec<Trait>,
    /// `only with groups > 1 and stride > 1`
    pub text: String,
}

impl Trigger {
    pub fn of(smallest: &Draft, failure: &Failure<'_>) -> Self {
        let traits = needed(smallest, failure);
        let mut conditions: Vec<String> = traits.iter().map(|it| condition(smallest, it, failure)).collect();
        if conditions.is_empty() {
            conditions = sizes(smallest, failure);
        }
        let mut text = match &conditions[..] {
            [] => "no option, setting or size was found that makes it pass".to_owned(),
            _ => format!("only with {}", conditions.join(" and ")),
        };
        let reseeded =
            |n| smallest.changed(|draft| draft.settings.seed = draft.settings.seed.wrapping_add(n));
        let failing = 1 + (1..SEEDS).filter(|&n| failure.recurs(&reseeded(n))).count() as u64;
        if failing < SEEDS {
            text += &format!("; it depends on the values, and fails on {failing} of {SEEDS} seeds");
        }
        Self { traits, text }
    }
}

fn needed(smallest: &Draft, failure: &Failure<'_>) -> Vec<Trait> {
    let cures = |draft: &Draft, lost| undone(draft, lost).is_some_and(|draft| failure.is_gone(&draft));
    let traits = smallest.traits();
    let (alone, rest): (Vec<&Trait>, Vec<&Trait>) = traits.iter().partition(|lost| cures(smallest, lost));
    // Two options may be valid only together.
    let in_a_pair = |lost| rest.iter().any(|&other| other != lost && cures(&smallest.without(other), lost));
    traits.iter().filter(|&lost| alone.contains(&lost) || in_a_pair(lost)).cloned().collect()
}

/// The draft without one trait, and with other sizes if that needs them.
pub(super) fn undone(draft: &Draft, lost: &Trait) -> Option<Draft> {
    draft.without(lost).repaired("", REPAIRS, &mut ChaCha8Rng::seed_from_u64(0))
}

fn condition(smallest: &Draft, needed: &Trait, failure: &Failure<'_>) -> String {
    let threshold = if let Trait::Option(name) = needed { threshold(smallest, name, failure) } else { None };
    threshold.unwrap_or_else(|| smallest.describe(needed))
}

/// `stride > 1`, if the value below this one passes and the next two above it fail where they are valid.
fn threshold(smallest: &Draft, name: &str, failure: &Failure<'_>) -> Option<String> {
    let Recipe::Plain(Value::Int(value @ 1..1000)) = smallest.argument(name)?.recipe else { return None };
    let at = smallest.numbers().iter().position(|number| number.argument == name)?;
    let generator = &mut ChaCha8Rng::seed_from_u64(0);
    let mut with = |new| smallest.with(&vec![(at, new)]).repaired(name, REPAIRS, generator);
    with(value - 1).filter(|draft| failure.is_gone(draft))?;
    // A larger stride or kernel may need a larger input to do anything, so sizes grow with it.
    let fails = |new| {
        let attempts = [with(new), grown(smallest, at, new)];
        let verdicts: Vec<bool> = attempts.iter().flatten().map(|draft| failure.recurs(draft)).collect();
        (!verdicts.is_empty()).then(|| verdicts.contains(&true))
    };
    let above: Vec<bool> = [value + 1, value + 2].into_iter().filter_map(fails).collect();
    (!above.is_empty() && !above.contains(&false)).then(|| format!("{name} > {}", value - 1))
}

/// The draft with one number changed, and with each axis that can grow alone three times as long.
fn grown(draft: &Draft, at: usize, new: i64) -> Option<Draft> {
    let numbers = draft.numbers();
    let axes = numbers.iter().enumerate().filter(|(_, number)| number.axis.is_some() && number.value > 1);
    let larger = axes.fold(draft.clone(), |draft, (axis, number)| {
        Some(draft.with(&vec![(axis, 3 * number.value)])).filter(|it| it.weight().is_some()).unwrap_or(draft)
    });
    let generator = &mut ChaCha8Rng::seed_from_u64(1);
    larger.with(&vec![(at, new)]).repaired(&numbers[at].argument, REPAIRS, generator)
}

/// The sizes that cannot be one less without the failure going away.
fn sizes(smallest: &Draft, failure: &Failure<'_>) -> Vec<String> {
    let numbers = smallest.numbers();
    let (mut conditions, mut covered) = (Vec::new(), Vec::new());
    for (at, number) in numbers.iter().enumerate().filter(|(_, number)| number.value > 1) {
        let (name, less) = (&number.argument, number.value - 1);
        let valid = ways(&numbers, at, less).into_iter().find(|way| smallest.with(way).weight().is_some());
        let Some(way) = valid.filter(|way| !covered.contains(&at) && failure.is_gone(&smallest.with(way)))
        else {
            continue;
        };
        covered.extend(way.iter().map(|(tied, _)| *tied));
        conditions.push(match number.axis {
            Some([axis, _]) => format!("{name}.shape[{axis}] > {less}"),
            None => format!("{name} > {less}"),
        });
    }
    conditions.dedup();
    conditions
}
