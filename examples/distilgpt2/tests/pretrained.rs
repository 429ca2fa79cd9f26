mod glue;

fn main() -> std::process::ExitCode {
    glue::harness(6, 12).reference_named("torch").specs("specs/pretrained.yaml").test()
}
