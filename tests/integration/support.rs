//! Runs the built command in a scratch folder.

use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Project(tempfile::TempDir);

pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    /// A folder that holds these files, each given as its path and its text.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| project.write(name, text));
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// `program`, to be run in the folder and without the options of the run that this test is part of.
    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        for (name, _) in std::env::vars_os() {
            let text = name.to_string_lossy();
            if (text.starts_with("NNPARITY_") && text != "NNPARITY_PYTHON")
                || text.starts_with("NEXTEST")
                || text.starts_with("GITHUB_")
            {
                command.env_remove(&name);
            }
        }
        command.current_dir(self.0.path()).env("NO_COLOR", "1");
        command
    }

    /// Runs `nnparity` with the words of `line`.
    pub fn nnparity(&self, line: &str) -> Run {
        let binary = env!("CARGO_BIN_EXE_nnparity");
        let mut run = Run::of(self.command(binary).args(shlex::split(line).unwrap()));
        run.stdout = run.stdout.replace(binary, "nnparity");
        run
    }

    /// Runs `nnparity` with a JSON report, and gives the report's cases too.
    pub fn reported(&self, line: &str) -> (Run, Vec<serde_json::Value>) {
        let run = self.nnparity(&format!("{line} --report-json report.json"));
        assert!(self.path("report.json").exists(), "no report: {}", run.stderr);
        let report: serde_json::Value = serde_json::from_str(&self.read("report.json")).unwrap();
        std::fs::remove_file(self.path("report.json")).unwrap();
        (run, report["cases"].as_array().unwrap().clone())
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    /// Asserts the exit status, and that each text was printed.
    #[track_caller]
    pub fn expect(&self, code: i32, texts: &[&str]) -> &Self {
        let printed = format!("{}{}", self.stdout, self.stderr);
        assert_eq!(self.code, Some(code), "it printed:\n{printed}");
        for text in texts {
            assert!(printed.contains(text), "{text:?} is not in:\n{printed}");
        }
        self
    }
}
