//! Counts of chance events, and the one test that they all go through.

use crate::value::{Map, row_major_strides};

/// By Chernoff's bound, a right side's count is this surprising with a probability below
/// `2 * exp(-27)`, or 4e-12. That leaves room for 130 counts on each side at 1e-9 for a case.
const MOST_SURPRISE: f64 = 27.0;
/// A case must be large enough that a rate which is off by this share of itself is at that limit.
const RESOLUTION: f64 = 0.2;
/// Neighbours are compared along no more axes than this, which bounds the number of counts.
const MOST_AXES: usize = 32;

/// One event, independent of the others that are counted with it.
#[derive(Clone, Copy)]
pub(super) struct Coin {
    chance: f64,
    /// 1 if it happened, 0 if not, and a half if that cannot be told.
    outcome: f64,
    /// How far rounding may have moved the outcome or the chance. It counts in the side's favour.
    doubt: f64,
}

impl Coin {
    pub fn new(chance: f64, happened: Option<bool>) -> Self {
        let (outcome, doubt) = happened.map_or((0.5, 0.5), |happened| (f64::from(u8::from(happened)), 0.0));
        Self { chance, outcome, doubt }
    }

    pub fn doubted(self, doubt: f64) -> Self {
        Self { doubt: self.doubt + doubt, ..self }
    }

    /// The event that exactly one of the two happens.
    fn differs_from(self, other: Self) -> Self {
        let either = |a: f64, b: f64| a + b - 2.0 * a * b;
        let (chance, outcome) = (either(self.chance, other.chance), either(self.outcome, other.outcome));
        Self { chance, outcome, doubt: self.doubt + other.doubt }
    }
}

#[derive(Default)]
struct Tally {
    count: f64,
    expected: f64,
    seen: f64,
    doubt: f64,
    /// Whether the case must be large enough for this count.
    essential: bool,
}

/// The Kullback-Leibler divergence of one coin from another.
fn divergence(seen: f64, chance: f64) -> f64 {
    let term = |a: f64, b: f64| if a > 0.0 { a * (a / b.max(0.0)).ln() } else { 0.0 };
    term(seen, chance) + term(1.0 - seen, 1.0 - chance)
}

impl Tally {
    fn is_implausible(&self) -> bool {
        let (seen, chance, doubt) =
            (self.seen / self.count, self.expected / self.count, self.doubt / self.count);
        let gap = seen - chance;
        // The doubt may lie in the outcomes or in the chances.
        let shift = doubt.copysign(gap);
        let least = divergence(seen - shift, chance).min(divergence(seen, chance + shift));
        gap.abs() > doubt && self.count * least > MOST_SURPRISE
    }

    /// How many events it takes to reach the [`RESOLUTION`]; `None` if no number would do.
    fn needed(&self) -> Option<f64> {
        let chance = if self.count > 0.0 { self.expected / self.count } else { 0.5 };
        let rarer = chance.min(1.0 - chance);
        let margin = RESOLUTION * rarer - 2.0 * self.doubt / self.count.max(1.0);
        (margin > 0.0).then(|| (MOST_SURPRISE / divergence(rarer + margin, rarer)).ceil())
    }
}

/// Counts by the sentence that describes their event.
#[derive(Default)]
pub(super) struct Tallies {
    tallies: Map<Tally>,
    /// The draws of the last call, until the next is paired with them.
    unpaired: Option<Vec<Option<Coin>>>,
}

impl Tallies {
    pub fn count(&mut self, event: &str, coins: impl IntoIterator<Item = Coin>) {
        let tally = self.tallies.entry(event.to_owned()).or_default();
        for coin in coins {
            tally.count += 1.0;
            tally.expected += coin.chance;
            tally.seen += coin.outcome;
            tally.doubt += coin.doubt;
        }
    }

    /// Counts an event for which the case must be large enough.
    pub fn count_essential(&mut self, event: &str, coins: impl IntoIterator<Item = Coin>) {
        self.count(event, coins);
        self.tallies[event].essential = true;
    }

    /// Counts how often draws differ from their neighbours, along each axis and from call to call: a
    /// shared draw has the right rate too. `None` stands where the input hides a draw.
    pub fn count_neighbours(&mut self, shape: &[usize], coins: Vec<Option<Coin>>) {
        let differ = |a: Option<Coin>, b: Option<Coin>| Some(a?.differs_from(b?));
        for (axis, (&size, stride)) in shape.iter().zip(row_major_strides(shape)).enumerate().take(MOST_AXES)
        {
            let seconds = (0..coins.len()).filter(|at| at / stride % size % 2 == 1);
            let pairs = seconds.filter_map(|at| differ(coins[at - stride], coins[at]));
            self.count(&format!("neighbouring draws along axis {axis} differ"), pairs);
        }
        match self.unpaired.take() {
            Some(earlier) => {
                let pairs = earlier.into_iter().zip(coins).filter_map(|(a, b)| differ(a, b));
                self.count("the draws of two calls differ", pairs);
            }
            None => self.unpaired = Some(coins),
        }
    }

    /// Counts draws that should be uniform from 0 to 1, each known to lie between two numbers.
    pub fn count_uniform(&mut self, what: &str, shape: &[usize], draws: &[Option<(f64, f64)>]) {
        let below = |share: f64| {
            let coin = move |(low, high): (f64, f64)| {
                Coin::new(share, (high < share || low >= share).then_some(high < share))
            };
            draws.iter().map(move |draw| draw.map(coin))
        };
        self.count_essential(&format!("{what} is below its median"), below(0.5).flatten());
        for percent in [10, 25, 75, 90] {
            self.count(
                &format!("{what} is below its {percent}th percentile"),
                below(f64::from(percent) / 100.0).flatten(),
            );
        }
        self.count_neighbours(shape, below(0.5).collect());
    }

    pub fn implausible(&self) -> impl Iterator<Item = String> {
        self.tallies.iter().filter(|(_, tally)| tally.is_implausible()).map(|(event, tally)| {
            let Tally { seen, count, expected, .. } = tally;
            format!("{event} {seen:.0} times in {count}, where about {expected:.0} are expected")
        })
    }

    pub fn weakness(&self) -> Option<String> {
        self.tallies.iter().filter(|(_, tally)| tally.essential).find_map(|(event, tally)| match tally.needed() {
            Some(needed) if needed <= tally.count => None,
            Some(needed) => Some(format!(
                "{} draws are too few to tell how often {event}: it takes {needed}. Use a larger input or more \
                 `steps`, or `mode: eval` to test what is not random",
                tally.count
            )),
            None => Some(format!("rounding or ties hide how often {event}: use a wider type, or drawn inputs")),
        })
    }
}
