//! `--known`

use crate::faulty::{Pair, project, statuses};
use crate::support::{Project, Run};

struct Bench(Project, Pair);

impl Bench {
    fn new(faults: &[&str]) -> Self {
        Self(project(faults), Pair::new())
    }

    fn run(&self, known: &str, more: &str) -> Run {
        self.0.write("known.yaml", known);
        self.0.nnparity(&format!("{} --known known.yaml {more}", self.1.run()))
    }
}

#[test]
fn an_entry_excuses_its_own_check_and_no_other() {
    let bench = Bench::new(&["wrong_gradient", "wrong_both", "sound"]);
    bench.0.write(
        "known.yaml",
        "- {cases: 'f::wrong_*', what: 'grad.*', reason: off by one, class: convention}",
    );
    let (run, cases) = bench.0.reported(&format!("{} --known known.yaml", bench.1.run()));
    assert_eq!(statuses(&cases), ["expected_mismatch", "mismatch", "pass"]);
    assert_eq!(
        cases[1]["mismatches"].as_array().unwrap().iter().map(|m| &m["what"]).collect::<Vec<_>>(),
        ["output"]
    );
    run.expect(1, &["known difference (`grad.*`, convention): off by one", "--known known.yaml --exact"]);

    bench
        .run("- {cases: [wrong_gradient, wrong_both], reason: both}", "")
        .expect(0, &["2 expected_mismatch"]);
}

#[test]
fn a_crash_or_an_error_is_excused_only_by_name() {
    let bench = Bench::new(&["abort", "null_result"]);
    bench.run("- {cases: '*', reason: anything}", "").expect(1, &["1 error, 1 crashed"]);
    bench.run("- {cases: '*', what: '*', reason: anything}", "").expect(1, &["1 error, 1 crashed"]);
    let named = "- {cases: abort, what: crash, reason: a}\n- {cases: null_result, what: error, reason: b}";
    bench.run(named, "").expect(1, &["2 cases: 2 expected_mismatch", "nothing was compared"]);

    let swapped =
        format!("run --subject {} --reference {} --known known.yaml", bench.1.1.side, bench.1.0.side);
    bench.0.nnparity(&swapped).expect(1, &["1 error, 1 crashed"]);
}

#[test]
fn a_wrong_reference_is_never_excused() {
    let bench = Bench::new(&[]);
    bench.0.write(
        "specs/f.yaml",
        "- {module_name: Faulty, inputs: [{values: [1]}], expect: {output: {values: [2]}}}",
    );
    bench.run("- {cases: Faulty, reason: wrong}", "").expect(1, &["reference 1.0, expected 2.0"]);
}

#[test]
fn a_stale_entry_fails_unless_a_filter_left_its_cases_out() {
    let bench = Bench::new(&["sound_1", "sound_2", "wrong_gradient"]);
    let live = "- {cases: '*', what: grad.inputs.0, reason: live}\n";
    bench.run(live, "").expect(0, &[]);
    bench.run(live, "--filter sound").expect(0, &[]);

    let named = format!("{live}- {{cases: sound_1, reason: fixed}}");
    bench
        .run(&named, "")
        .expect(1, &["unexpected_pass: f::sound_1", "known.yaml:2: `sound_1` no longer has"]);
    bench.run(&named, "--filter sound_2").expect(0, &[]);

    let pattern = format!("{live}- {{cases: 'f::sound_*', reason: fixed}}");
    bench.run(&pattern, "").expect(1, &["known.yaml:2: `f::sound_*` no longer has", "1 stale name"]);
    bench.run(&pattern, "--filter sound_2").expect(0, &[]);

    let other_check = format!("{live}- {{cases: wrong_gradient, what: output, reason: fixed}}");
    bench.run(&other_check, "").expect(1, &["no longer has this known difference in `output`"]);
}

#[test]
fn a_name_that_fits_no_case_fails_unless_it_may_be_another_specs() {
    let bench = Bench::new(&["sound"]);
    let misspelt = "- {cases: 'f::suond', reason: r}";
    for paths in ["", "specs/f.yaml"] {
        bench
            .run(misspelt, paths)
            .expect(1, &["known.yaml:1: `f::suond` names no case; did you mean `f::sound`?"]);
    }
    bench.run("- {cases: 'g::x', reason: r}", "specs/f.yaml").expect(0, &[]);
    bench.run("- {cases: 'g::x', reason: r}", "specs").expect(1, &["`g::x` names no case"]);
}

#[test]
fn a_bad_file_is_refused_with_every_line() {
    let bench = Bench::new(&["sound"]);
    let bad = "- {case: a, reason: r}\n- {cases: a}\n- {cases: [], reason: r}\n- {cases: a, reason: r, class: panik}\n";
    let errors = [
        "known.yaml:1: ",
        "`cases`?",
        "known.yaml:2: the key `reason`",
        "known.yaml:3: ",
        "known.yaml:4: ",
        "`panic`",
    ];
    bench.run(bad, "").expect(2, &errors);
    for (what, hint) in
        [("OUTPUT", "`output`?"), ("output.", "one name"), ("grad", "`grad.*`"), ("grads.*", "`grad`?")]
    {
        bench
            .run(&format!("- {{cases: sound, what: '{what}', reason: r}}"), "")
            .expect(2, &["known.yaml:1: ", hint]);
    }
    bench.run("cases: a\nreason: r", "").expect(2, &["a list of entries"]);
    bench.run("# Nothing differs any more.\n", "").expect(0, &["1 pass"]);
    bench.0.nnparity("run --known absent.yaml").expect(2, &["absent.yaml: cannot read"]);
}
