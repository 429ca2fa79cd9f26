//! Takes what Rust's own test runner takes; libtest-mimic alone refuses some of it.

use libtest_mimic::Arguments;

const TAKE_A_VALUE: [&str; 6] = ["--test-threads", "--logfile", "--skip", "--color", "--format", "-Z"];
const OF_NO_EFFECT: [&str; 3] = ["--report-time", "--ensure-time", "--force-run-in-process"];

/// The arguments without their filters, and the filters.
pub(super) fn parse(given: impl IntoIterator<Item = String>) -> (Arguments, Vec<String>) {
    let mut given = given.into_iter();
    let mut kept: Vec<String> = given.next().into_iter().collect();
    let mut filters = Vec::new();
    while let Some(argument) = given.next() {
        let argument = if argument == "--no-capture" { "--nocapture".to_owned() } else { argument };
        match argument.as_str() {
            flag if TAKE_A_VALUE.contains(&flag) => kept.extend([argument].into_iter().chain(given.next())),
            "--" => filters.extend(given.by_ref()),
            flag if OF_NO_EFFECT.contains(&flag) => {}
            flag if flag.starts_with('-') && kept.contains(&argument) => {}
            flag if flag.starts_with('-') => kept.push(argument),
            _ => filters.push(argument),
        }
    }
    let mut arguments = Arguments::from_iter(kept);
    let from_environment = || std::env::var("RUST_TEST_THREADS").ok()?.parse().ok();
    arguments.test_threads = arguments.test_threads.or_else(from_environment).filter(|&threads| threads > 0);
    (arguments, filters)
}

#[cfg(test)]
mod tests {
    #[test]
    fn takes_what_libtest_takes() {
        let line =
            "specs one --no-capture --nocapture --report-time --skip slow --test-threads 0 two --exact";
        let (arguments, filters) = super::parse(line.split(' ').map(str::to_owned));
        assert_eq!(filters, ["one", "two"]);
        assert_eq!(arguments.skip, ["slow"]);
        assert_eq!((arguments.nocapture, arguments.exact, arguments.test_threads), (true, true, None));
    }
}
