//! Work on several threads, with a progress bar if there is a terminal.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use indicatif::{ProgressBar, ProgressStyle};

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

/// The results are in the order of the items.
pub(super) fn in_parallel<T: Sync, R: Send>(
    items: &[T],
    jobs: Option<NonZeroUsize>,
    work: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let jobs = jobs.or(thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get).min(items.len());
    let next = AtomicUsize::new(0);
    let take_turns = || {
        let indices =
            std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|&i| i < items.len());
        indices.map(|i| (i, work(&items[i]))).collect::<Vec<_>>()
    };
    let mut results: Vec<(usize, R)> = thread::scope(|scope| {
        // The main thread's size, which the limits on nesting are made for.
        let start = |_| {
            thread::Builder::new()
                .stack_size(8 << 20)
                .spawn_scoped(scope, take_turns)
                .expect("a thread can start")
        };
        let threads: Vec<_> = (0..jobs).map(start).collect();
        threads
            .into_iter()
            .flat_map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    results.sort_by_key(|(i, _)| *i);
    results.into_iter().map(|(_, result)| result).collect()
}
