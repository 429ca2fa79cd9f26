mod glue;

fn main() -> std::process::ExitCode {
    glue::harness(2, 2).reference_named("recording:recordings").specs("specs/miniature.yaml").test()
}
