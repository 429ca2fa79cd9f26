//! On random options and shapes, burn differs in the known ways, and in no other.

use std::process::Command;

#[test]
fn the_seeded_sweep_finds_only_known_differences() {
    let output = Command::new(env!("CARGO_BIN_EXE_nnparity-burn"))
        .args(["sweep", "--draws", "10", "--seed", "0", "--known", "../known.yaml"])
        .args(["--subject", "burn", "--reference", "native"])
        .output()
        .unwrap();
    let text = String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned();
    assert!(output.status.success(), "{text}");

    // An adapter that called nearly everything unsupported would succeed too.
    let passes = text.rsplit_once(" cases: ").and_then(|(_, counts)| counts.split_once(" pass"));
    let passes: usize = passes.and_then(|(count, _)| count.parse().ok()).expect(&text);
    assert!(passes > 2000, "{text}");
}
