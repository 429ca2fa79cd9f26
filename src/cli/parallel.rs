//! Work on several threads, with a progress bar if there is a terminal.

use std::num::NonZeroUsize;

use indicatif::{ProgressBar, ProgressStyle};

use crate::runner::in_parallel;

pub(super) fn with_progress<T: Sync, R: Send>(
    items: &[T],
    jobs: Option<NonZeroUsize>,
    work: impl Fn(&T, &ProgressBar) -> R + Sync,
) -> Vec<R> {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} cases, {elapsed}")
        .expect("the template is valid");
    let bar = ProgressBar::new(items.len() as u64).with_style(style);
    let results = in_parallel(items, jobs, |item| {
        let result = work(item, &bar);
        bar.inc(1);
        result
    });
    bar.finish_and_clear();
    results
}
