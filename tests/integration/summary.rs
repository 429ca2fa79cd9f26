//! What the end of a run says: whether anything was compared, what was not, and by which versions.

use crate::support::Project;

const BREAKS: &str =
    "- {module_name: LayerNorm, constructor_args: [7], cpp_constructor_args: [8], input_size: [4, 8]}\n";
const EXCUSE: &str = "- {cases: LayerNorm, what: error, reason: not ported yet}";
const RELU: &str = "- {module_name: ReLU, input_size: [2]}\n";

#[test]
fn a_run_of_excused_errors_alone_fails() {
    let raises = "- {module_name: Linear, constructor_args: [2, 2], input_size: [3], raises: true}";
    let project = Project::with(&[("a.yaml", BREAKS), ("raises.yaml", raises), ("known.yaml", EXCUSE)]);
    project
        .nnparity("run a.yaml --known known.yaml --report-json a.json --report-junit a.xml")
        .expect(1, &["1 expected_mismatch", "nothing was compared"]);
    assert!(project.read("a.xml").contains("<skipped"));
    project.nnparity("report a.json").expect(1, &["nothing was compared"]);
    project.nnparity("run raises.yaml --report-json raises.json").expect(0, &[]);
    project.nnparity("report a.json raises.json").expect(0, &[]);
}

#[test]
fn a_module_that_was_never_compared_is_named_until_a_shard_compares_it() {
    let sound = "- {module_name: LayerNorm, desc: sound, constructor_args: [8], input_size: [4, 8]}";
    let project =
        Project::with(&[("a.yaml", &format!("{BREAKS}{RELU}")), ("b.yaml", sound), ("known.yaml", EXCUSE)]);
    project
        .nnparity("run a.yaml --known known.yaml --report-json a.json --report-table a.md")
        .expect(0, &["offered by the subject, but never compared: LayerNorm\n"]);
    assert!(project.read("a.md").contains("never compared: LayerNorm."));
    project.nnparity("report a.json").expect(0, &["never compared: LayerNorm\n"]);
    project.nnparity("run b.yaml --report-json b.json").expect(0, &[]);
    assert!(!project.nnparity("report a.json b.json").stdout.contains("never compared"));
}

#[test]
fn each_sides_version_is_in_the_summary_and_in_every_report() {
    let project = Project::with(&[("specs/a.yaml", RELU)]);
    let [rust, native] = ["Rust", "C++"].map(|it| format!("nnparity {} ({it})", env!("CARGO_PKG_VERSION")));
    let line = format!("subject: {rust}; reference: {native}\n");
    let formats = ["json", "junit", "html", "table"];
    let flags = formats.map(|format| format!("--report-{format} {format}")).join(" ");
    project.nnparity(&format!("run {flags}")).expect(0, &[&line]);
    for format in formats {
        let text = project.read(format).replace('\\', "");
        assert!(text.contains(&rust) && text.contains(&native), "{format}");
    }
    project.nnparity("record --out kept").expect(0, &[&format!("reference: {native}\n")]);
    project.nnparity("run --reference recording:kept").expect(0, &[&line]);
}

#[test]
fn a_near_miss_in_only_with_is_pointed_out() {
    let only =
        |desc, sides| format!("- {{module_name: Tanh, desc: {desc}, input_size: [2], only_with: {sides}}}\n");
    let spec = [
        only("a", "{reference: natve}"),
        only("b", "{subject: [rust, 'troch:m.py']}"),
        only("c", "{subject: [mine, burn, 'lib:./a.so']}"),
    ];
    let run = Project::with(&[("specs/a.yaml", &spec.concat())]).nnparity("run");
    run.expect(0, &["a.yaml:1: `only_with` names `natve`", "did you mean `native`?", "mean `torch:m.py`?"]);
    assert_eq!(run.stderr.matches("warning").count(), 2);
}
