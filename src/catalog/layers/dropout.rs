//! Dropout of elements and of whole channels.

use super::*;

pub(super) fn definitions() -> Vec<Definition> {
    vec![
        module("Dropout(p=0.5, inplace=False)").state(valid_rate).calls("dropout"),
        module("Dropout#d(p=0.5, inplace=False)").state(valid_rate).calls("dropout#d"),
        module("AlphaDropout(p=0.5, inplace=False)").state(valid_rate).calls("alpha_dropout(inplace=False)"),
        module("FeatureAlphaDropout(p=0.5, inplace=False)")
            .state(valid_rate)
            .calls("feature_alpha_dropout(inplace=False)"),
        function("dropout(input, p=0.5, training=True, inplace=False)", dropout)
            .random(|given, _| randomness(given, false, |rank| rank)),
        function("dropout#d(input, p=0.5, training=True, inplace=False)", dropout).random(channel_randomness),
        function("alpha_dropout(input, p=0.5, training=False, inplace=False)", dropout)
            .random(|given, _| randomness(given, true, |rank| rank)),
        function("feature_alpha_dropout(input, p=0.5, training=False, inplace=False)", dropout)
            .random(|given, _| randomness(given, true, |_| 2)),
    ]
}

fn valid_rate(given: &Given) -> Answer<Vec<Slot>> {
    given.probability("p").map(|_| Vec::new())
}

fn dropout(given: &Given) -> Answer<Value> {
    given.probability("p")?;
    if given.entry.rank == 1 { given.spatial_input()?.value() } else { like_input(given) }
}

/// `drawn_axes` tells, from the input's rank, along how many leading axes the draws are independent.
fn randomness(given: &Given, alpha: bool, drawn_axes: impl Fn(usize) -> usize) -> Answer<Option<Randomness>> {
    let (p, rank) = (given.probability("p")?, given.optional("input")?.as_ref().map_or(0, Shaped::rank));
    let randomness = Randomness::Dropout { p, drawn_axes: drawn_axes(rank).min(rank), alpha };
    Ok((given.flag("training")? && p > 0.0 && p < 1.0).then_some(randomness))
}

/// `dropout2d` takes the first axis for a batch whatever the rank; the others know unbatched inputs.
fn channel_randomness(given: &Given, _: Mode) -> Answer<Option<Randomness>> {
    let spatial = given.entry.rank;
    randomness(given, false, |rank| if spatial == 2 || rank == spatial + 2 { 2 } else { 1 })
}
