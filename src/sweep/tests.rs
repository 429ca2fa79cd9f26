use clap::Parser;
use ndarray::{Array1, Array3};

use super::finding::Finding;
use super::*;
use crate::compare::Difference;
use crate::runner::{Options, Runner};
use crate::spec::{self, SpecFile};
use crate::value::Layout;
use crate::{Answer, Context, Fault, Harness, Port, catalog};

/// Where a convolution reads its input: from the group, the sample, the output's place and the stride.
type Start = fn(usize, usize, usize, usize) -> usize;

fn convolution(cx: &Context, start: Start) -> Answer<Array3<f64>> {
    let one = |name, default| cx.arg_or::<Vec<usize>>(name, vec![default]).map(|values| values[0]);
    let (Ok(x), Ok(padding)) = (cx.input::<Array3<f64>>(0), one("padding", 0)) else {
        return Err(Fault::unsupported("only batches, and padding by number"));
    };
    if cx.arg_or("padding_mode", "zeros".to_owned())? != "zeros" || cx.dtype().is_complex() {
        return Err(Fault::unsupported("only real numbers, padded with zeros"));
    }
    let (stride, dilation, groups) = (one("stride", 1)?, one("dilation", 1)?, one("groups", 1)?);
    let weight: Array3<f64> = cx.state("weight")?;
    let ((batch, _, length), (filters, channels, kernel)) = (x.dim(), weight.dim());
    let bias = cx.state_or("bias", Array1::<f64>::zeros(filters))?;
    let places = (length + 2 * padding - dilation * (kernel - 1) - 1) / stride + 1;
    Ok(Array3::from_shape_fn((batch, filters, places), |(sample, filter, place)| {
        let group = filter / (filters / groups);
        let term = |(channel, tap): (usize, usize)| {
            let at = (start(group, sample, place, stride) + tap * dilation).checked_sub(padding)?;
            Some(x.get((sample, group * channels + channel, at))? * weight[(filter, channel, tap)])
        };
        bias[filter] + ndarray::indices((channels, kernel)).into_iter().filter_map(term).sum::<f64>()
    }))
}

fn runner(start: Start) -> Runner {
    let port = move || {
        Port::new("test").dtypes([crate::DType::F64]).forward("Conv1d", move |cx| convolution(cx, start))
    };
    let options =
        Options::parse_from(["nnparity", "--in-process", "--subject", "port", "--reference", "rust"]);
    Runner::open(&Harness::new().subject("port", port).defaults, &[], options, Box::new(|_| String::new()))
        .unwrap()
}

fn bundled() -> Vec<Case> {
    spec::bundled().iter().flat_map(|file| file.read().cases).collect()
}

fn read(yaml: &str) -> Case {
    let mut reading = SpecFile::in_memory("specs/pasted.yaml", "pasted", yaml.as_bytes().to_vec()).read();
    assert!(reading.errors.is_empty(), "{}\n{yaml}", reading.errors[0]);
    reading.cases.remove(0)
}

/// How many of 80 draws fail, and what they come down to.
fn swept(runner: &Runner) -> (usize, Vec<Finding>) {
    let file = spec::bundled().into_iter().find(|file| file.name == "convolution").unwrap();
    let cases = file.read().cases;
    let sweep = Sweep::new(cases.iter().filter(|case| case.target.value == "Conv1d")).unwrap();
    let judge = |case: &Case| runner.engine.probe(case);
    let draws: Vec<_> = (0..80).filter_map(|number| sweep.draw(0, number, &judge).judged).collect();
    assert!(draws.len() > 60, "the port supports only {} draws", draws.len());
    let failing: Vec<&Case> =
        draws.iter().filter(|(_, verdict)| fails(verdict)).map(|(case, _)| case).collect();
    (failing.len(), findings(&failing, &judge))
}

const RIGHT: Start = |_, _, place, stride| place * stride;
const LATER_GROUPS_IGNORE_THE_STRIDE: Start =
    |group, _, place, stride| place * if group > 0 { 1 } else { stride };

#[test]
fn a_bug_that_needs_two_options_is_found_shrunk_and_reproduced() {
    let runner = runner(LATER_GROUPS_IGNORE_THE_STRIDE);
    let (failing, findings) = swept(&runner);
    let [finding] = &findings[..] else {
        panic!("{:#?}", findings.iter().map(|it| &it.yaml).collect::<Vec<_>>())
    };
    assert_eq!(finding.trigger, "only with groups > 1 and stride > 1");
    assert_eq!(finding.accounts_for.len(), failing);

    let pasted = read(&finding.yaml);
    assert_eq!(pasted.name, "Conv1d_sweep_groups_2_stride_2");
    assert!(finding.yaml.contains("[2, 2, 1]") && finding.yaml.contains("[1, 2, 3]"), "{}", finding.yaml);
    assert_eq!(runner.engine.run(&pasted).status, Status::Mismatch);
    assert_eq!(self::runner(RIGHT).engine.run(&pasted).status, Status::Pass);
}

#[test]
fn a_right_port_has_no_finding() {
    assert_eq!(swept(&runner(RIGHT)).0, 0);
}

#[test]
fn a_written_case_shrinks_to_the_size_that_triggers_it() {
    let runner = runner(|_, sample, place, stride| place * stride + sample / 2);
    let judge = |case: &Case| runner.engine.probe(case);
    let case = read(
        "- {module_name: Conv1d, constructor_args: [6, 9, 3, 2], options: {groups: 3}, input_size: [7, 6, 20], \
         layout: offset, expect: {shape: [7, 9, 9]}}",
    );
    let finding = smallest(&case, &judge).unwrap();
    assert_eq!(finding.trigger, "only with input.shape[0] > 2");
    assert!(
        finding.yaml.ends_with("constructor_args: [1, 1, 1]\n  inputs: [{shape: [3, 1, 1]}]\n"),
        "{}",
        finding.yaml
    );

    let unmet = read(
        "- {module_name: Conv1d, constructor_args: [1, 1, 1], input_size: [1, 1, 2], expect: {shape: [3]}}",
    );
    assert_eq!(smallest(&unmet, &judge).err(), Some("it does not fail by a difference between the sides"));
}

/// Shrinks a case that has the bug and an offset, while `change` alters the mismatches of those with none.
fn shrunk_with(change: fn(&mut Verdict)) -> Finding {
    let runner = runner(LATER_GROUPS_IGNORE_THE_STRIDE);
    let judge = |case: &Case| {
        let mut verdict = runner.engine.probe(case);
        if verdict.status == Status::Mismatch && case.layout != Layout::Offset {
            change(&mut verdict);
        }
        verdict
    };
    let case = "- {module_name: Conv1d, constructor_args: [2, 2, 1], options: {groups: 2, stride: 2}, \
                input_size: [1, 2, 5], layout: offset}";
    smallest(&read(case), &judge).unwrap()
}

#[test]
fn what_only_keeps_a_failure_from_being_excused_is_no_trigger() {
    let finding = shrunk_with(|verdict| verdict.status = Status::ExpectedMismatch);
    assert_eq!(finding.trigger, "only with groups > 1 and stride > 1");
}

#[test]
fn a_wrong_value_does_not_shrink_to_a_missing_gradient() {
    assert_eq!(shrunk_with(|_| {}).case.layout, Layout::Contiguous);
    let finding = shrunk_with(|verdict| {
        verdict.mismatches[0].difference =
            Difference::Unlike { aspect: "gradient", actual: "none".into(), wanted: "some".into() };
    });
    assert_eq!(finding.case.layout, Layout::Offset);
}

#[test]
fn every_bundled_case_means_the_same_when_written_out() {
    for case in bundled().iter().filter(|case| obstacle(case).is_none()) {
        let again = read(&written(&Draft::of(case).case()));
        assert_eq!((&again.name, &again.definition), (&case.name, &case.definition));
    }
}

#[test]
fn every_entry_of_the_catalog_has_a_case_to_start_from() {
    let cases = bundled();
    let lacks =
        |name: &&str| Sweep::new(cases.iter().filter(|case| case.target.value == *name).take(30)).is_none();
    let lacking: Vec<&str> = catalog::entries().iter().map(|entry| entry.name).filter(lacks).collect();
    assert_eq!(lacking, ["SampleModule"]);
}

#[test]
fn a_method_gets_no_keyword_of_another() {
    let cases = ["call: encode, kwargs: {causal: true}", "call: decode, constructor_kwargs: {width: 2}"]
        .map(|keys| read(&format!("- {{module_name: Mine, input_size: [2], {keys}}}")));
    let (examples, generator) =
        (Examples::new(cases.iter()).unwrap(), &mut Seed::of(&cases[0], 0).generator());
    let drafts: Vec<Draft> = (0..50).map(|_| examples.draw(generator)).collect();
    let has =
        |method, name| drafts.iter().any(|it| it.settings.call == method && it.argument(name).is_some());
    assert!(has("encode", "width") && has("encode", "causal") && !has("decode", "causal"));
}

#[test]
fn calls_on_which_pytorch_is_undefined_are_not_drawn() {
    let bag =
        "module_name: EmbeddingBag, constructor_args: [5, 1], inputs: [{values: [2, 4, 0], dtype: i64}, ";
    let ctc =
        "functional_name: ctc_loss, input_size: [4, 1, 3], extra_args: [[4], [1]], target: {dtype: i64, ";
    let antialiased =
        "functional_name: interpolate, input_size: [1, 1, 5, 3], kwargs: {mode: bilinear, antialias: true, ";
    for (start, inside, outside) in [
        ("module_name: CircularPad1d, input_size: [1, 3], constructor_args: ", "[[-1, 2]]", "[[-2, 2]]"),
        ("module_name: MaxPool1d, constructor_args: [2, 1, 1, 2], input_size: ", "[1, 2]", "[1, 1]"),
        (bag, "{values: [0, 1, 2], dtype: i64}]", "{values: [0, 2, 1], dtype: i64}]"),
        (ctc, "values: [[2]]}", "values: [[3]]}"),
        ("functional_name: var, input_size: [2, 3], kwargs: {dim: 0, correction: ", "1}", "2.5}"),
        ("functional_name: sum, input_size: [2, 3], kwargs: {keepdim: false, ", "dim: 0}", "dtype: f64}"),
        (antialiased, "size: [2, 2]}", "size: [2, 1]}"),
    ] {
        let is_drawn = |end| Draft::of(&read(&format!("- {{{start}{end}}}"))).weight().is_some();
        assert!(is_drawn(inside) && !is_drawn(outside), "{start}");
    }
}
