//! `nnparity init`: sets up a first parity test.

mod manifest;
mod model;
mod package;
mod source;

use std::io;
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use manifest::Manifest;
use model::{Framework, Starter};
use source::Source;

use super::{Ending, say};
use crate::spec::{TASKS, Task};
use crate::value::files;

#[derive(clap::Args)]
pub(super) struct Request {
    /// The crate's folder, or that of a port in C or Python
    #[arg(value_name = "FOLDER", default_value = ".")]
    folder: PathBuf,
    /// Test a whole model and not a layer. TYPE is the `model_type` in its config.json, such as `mistral`
    #[arg(long, value_name = "TYPE", value_parser = plain_name)]
    model: Option<String>,
    /// What the model's port is written with
    #[arg(long = "for", value_name = "FRAMEWORK", default_value = "ndarray", requires = "model")]
    framework: Framework,
    /// What the model does [default: what it does in the bundled models, or else causal_lm]
    #[arg(long, requires = "model", value_parser = task())]
    task: Option<Task>,
    /// The name of the test, and of its spec
    #[arg(long, default_value = "parity", value_parser = plain_name)]
    name: String,
    #[command(flatten)]
    source: Source,
}

impl Request {
    fn exists(&self, path: &str) -> bool {
        self.folder.join(path).symlink_metadata().is_ok()
    }
}

fn plain_name(name: &str) -> Result<String, &'static str> {
    let fits = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
    let is_valid = name.starts_with(|c: char| c.is_ascii_alphabetic()) && name.chars().all(fits);
    is_valid.then(|| name.to_owned()).ok_or("use a letter, then letters, digits, `-` and `_`")
}

fn task() -> impl TypedValueParser<Value = Task> {
    PossibleValuesParser::new(TASKS.map(|(name, _)| name)).try_map(|given| {
        TASKS.iter().find(|(name, _)| *name == given).map(|(_, task)| *task).ok_or("no such task")
    })
}

/// All that is to be written, so that whatever can be refused is refused before the first file.
struct Additions {
    /// Paths within the folder, with their texts. A file that is there already stays as it is.
    files: Vec<(String, String)>,
    manifests: Vec<Manifest>,
    /// What runs the test.
    command: String,
}

pub(super) fn init(request: &Request) -> Ending {
    let model = request.model.as_deref().map(|name| Starter::new(name, request.task, request.framework));
    let Additions { files, manifests, command } = match &model {
        Some(model) if [Framework::C, Framework::Python].contains(&model.framework) => {
            outside_rust(request, model)?
        }
        _ => package::additions(request, model.as_ref())?,
    };
    let failed = |path: &Path, error: io::Error| format!("{}: {error}", path.display());
    for (path, text) in files.iter().filter(|(path, _)| !request.exists(path)) {
        let path = request.folder.join(path);
        files::write_whole(&path, |out| out.write_all(text.as_bytes()))
            .map_err(|error| failed(&path, error))?;
        say(&format!("created {}", shown(&path)));
    }
    for manifest in manifests.iter().filter(|manifest| !manifest.additions.is_empty()) {
        manifest.save().map_err(|error| failed(&manifest.path, error))?;
        manifest
            .additions
            .iter()
            .for_each(|words| say(&format!("added to {}: {words}", shown(&manifest.path))));
    }
    say(&match (model, files.last()) {
        (Some(_), Some((port, _))) => format!("put your model in {port}, and then: {command}"),
        _ => format!("the test is set up: {command}"),
    });
    Ok(true)
}

fn outside_rust(request: &Request, model: &Starter) -> Result<Additions, String> {
    let (name, is_c) = (&request.name, model.framework == Framework::C);
    let (port, spec) = (format!("{name}.{}", if is_c { "c" } else { "py" }), format!("specs/{name}.yaml"));
    if request.exists(&port) {
        return Err(format!("there is a {port} already; choose another name with --name"));
    }
    let mut files = Vec::from_iter(model.spec().map(|cases| (spec.clone(), cases)));
    let run = format!("nnparity run {}", if files.is_empty() { "--models" } else { &spec });
    let command = match is_c {
        true => format!("cc -shared -fPIC -O2 {port} -o lib{name}.so && {run} --subject lib:lib{name}.so"),
        false => format!("{run} --subject python:{port}"),
    };
    files.extend(is_c.then(|| ("nnparity.h".to_owned(), crate::side::HEADER.to_owned())));
    files.push((port.clone(), model.source(&port, &spec)));
    Ok(Additions { files, manifests: Vec::new(), command })
}

fn shown(path: &Path) -> String {
    path.strip_prefix(".").unwrap_or(path).display().to_string()
}
