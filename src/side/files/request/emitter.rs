//! Writes a case's folder.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value as Json, json};

use super::{FORMAT, Object, Questions, Request, Slot, Step, digest, digest_of_build, digest_of_call};
use crate::side::files::{ANSWER, CASE};
use crate::side::{Build, Call, Wire};
use crate::value::{Answer, DType, Fault, Map, Tensor, Value, files, join_path};

/// Where an answer to an earlier version of the case is put.
const OLD_ANSWER: &str = "answer.old";

/// One call, with tensors of the types and shapes that its answer must have.
pub(crate) struct Wanted<'a> {
    pub call: &'a Call,
    /// What the spec calls each tensor argument.
    pub labels: &'a Map<String>,
    pub upstream: Option<&'a [Tensor]>,
    pub output: Value,
    pub taps: Map<Tensor>,
}

pub(crate) struct Emitter {
    folder: PathBuf,
    /// The tensors to write, by the names of their files.
    tensors: Map<Tensor>,
}

impl Emitter {
    /// `checkpoint` is a miniature's folder, which is copied since it is gone after the run.
    pub fn emit(
        folder: &Path,
        case: &str,
        build: &Build,
        steps: &[Wanted<'_>],
        checkpoint: Option<&Path>,
    ) -> Answer<()> {
        let mut emitter = Self { folder: folder.to_owned(), tensors: Map::new() };
        let mut request = emitter.request(case, build, steps)?;
        if checkpoint.is_some() {
            request.constructor_args.insert("checkpoint".to_owned(), "checkpoint".into());
        }
        emitter.write(&format!("{:#}\n", serde_json::to_value(&request)?), checkpoint)
    }

    fn request(&mut self, case: &str, build: &Build, steps: &[Wanted<'_>]) -> Answer<Request> {
        let state =
            Value::Map(build.state.iter().flatten().map(|(name, it)| (name.clone(), it.pack())).collect());
        let mut request = Request {
            format: FORMAT,
            case: case.to_owned(),
            kind: build.kind.pack().to()?,
            name: build.name.clone(),
            dtype: build.dtype.to_string(),
            constructor_args: self
                .given(&Value::Map(build.args.values.clone()), &|path| join_path("constructor_args", path)),
            state: self.given(&state, &|path| join_path("state", path)),
            steps: Vec::new(),
            digest: digest_of_build(build)?,
        };
        for (i, wanted) in steps.iter().enumerate() {
            let prefix = if steps.len() > 1 { format!("step{}.", i + 1) } else { String::new() };
            request.steps.push(self.step(wanted, build, prefix)?);
        }
        Ok(request)
    }

    fn step(&mut self, wanted: &Wanted<'_>, build: &Build, prefix: String) -> Answer<Step> {
        let Wanted { call, labels, upstream, output, taps } = wanted;
        let label = |name: &str| labels.get(name).map_or(name, String::as_str).to_owned();
        let asked = |name: &str, file: String, tensor: &Tensor| {
            (name.to_owned(), json!(slot(&(prefix.clone() + &file), tensor)))
        };
        let is_trained = |tensor: &Tensor| upstream.is_some() && tensor.requires_grad();
        let arguments = call.args.tensors().into_iter().filter(|(_, tensor)| is_trained(tensor));
        let parameters = build.state.iter().flatten().filter(|(_, tensor)| is_trained(tensor));
        // A parameter can have the name of an argument.
        let of_parameter = |name: &String| match labels.values().any(|label| label == name) {
            true => format!("grad.state.{name}"),
            false => format!("grad.{name}"),
        };
        let answer = Questions {
            output: asked_for(output, &format!("{prefix}output"))?,
            argument_gradients: arguments
                .map(|(name, it)| asked(&name, format!("grad.{}", label(&name)), it))
                .collect(),
            parameter_gradients: parameters.map(|(name, it)| asked(name, of_parameter(name), it)).collect(),
            taps: taps.iter().map(|(name, it)| asked(name, format!("tap.{name}"), it)).collect(),
            prefix: prefix.clone(),
        };
        let gradients = upstream.unwrap_or_default().iter().enumerate();
        Ok(Step {
            call: call.path.clone(),
            mode: call.mode.pack().to()?,
            arguments: self
                .given(&Value::Map(call.args.values.clone()), &|path| prefix.clone() + &label(path)),
            positional: call.args.positional,
            grad_output: gradients.map(|(i, it)| self.add(&format!("{prefix}grad_output.{i}"), it)).collect(),
            answer,
            digest: digest_of_call(call),
            grad_output_digest: upstream.map(|all| digest(all.iter().cloned().map(Value::from))),
        })
    }

    fn add(&mut self, name: &str, tensor: &Tensor) -> Slot {
        let slot = slot(name, tensor);
        self.tensors.insert(slot.file.clone(), tensor.clone());
        slot
    }

    /// A map with each tensor in a file, which `name` gives for its path.
    fn given(&mut self, map: &Value, name: &dyn Fn(&str) -> String) -> Object {
        let json = described(map, "", &mut |path, leaf| match leaf {
            Value::Tensor(tensor) => json!(self.add(&name(path), tensor)),
            // JSON has neither infinity nor NaN.
            Value::Float(x) if !x.is_finite() => x.to_string().to_lowercase().into(),
            other => other.to_json(),
        });
        if let Json::Object(object) = json { object } else { Object::new() }
    }

    /// `case.json` goes first and comes last, so a folder that was cut short is never taken for a whole one.
    fn write(&self, text: &str, checkpoint: Option<&Path>) -> Answer<()> {
        let (case, answer) = (self.folder.join(CASE), self.folder.join(ANSWER));
        let is_answered = fs::read_dir(&answer).is_ok_and(|mut files| files.next().is_some());
        if is_answered && fs::read_to_string(&case).is_ok_and(|old| old != text) {
            let free =
                (1..).map(|n| self.folder.join(format!("{OLD_ANSWER}{n}"))).find(|path| !path.exists());
            fs::rename(&answer, free.unwrap_or_default())?;
        }
        fs::create_dir_all(&answer)?;
        files::remove_unfinished(&self.folder)?;
        if case.exists() {
            fs::remove_file(&case)?;
        }
        for (file, tensor) in &self.tensors {
            files::write_npy(&self.folder.join(file), tensor)?;
        }
        if let Some(checkpoint) = checkpoint {
            files::copy_checkpoint(checkpoint, &self.folder.join("checkpoint"))?;
        }
        Ok(files::write_whole(&case, |out| out.write_all(text.as_bytes()))?)
    }
}

/// Names come from the user's modules, and must not lead out of the folder.
fn slot(name: &str, tensor: &Tensor) -> Slot {
    let file = format!("{}.npy", name.replace('%', "%25").replace('/', "%2F").replace('\\', "%5C"));
    Slot { file, dtype: tensor.dtype().to_string(), shape: tensor.shape().to_vec(), number: false }
}

fn described(value: &Value, path: &str, leaf: &mut dyn FnMut(&str, &Value) -> Json) -> Json {
    match value {
        Value::List(items) | Value::Tuple(items) => {
            items.iter().enumerate().map(|(i, item)| described(item, &join_path(path, i), leaf)).collect()
        }
        Value::Map(map) => {
            map.iter().map(|(key, item)| (key, described(item, &join_path(path, key), leaf))).collect()
        }
        other => leaf(path, other),
    }
}

fn asked_for(output: &Value, name: &str) -> Answer<Json> {
    let mut text_at = None;
    let json = described(output, name, &mut |path, leaf| {
        let dtype = match leaf {
            Value::Tensor(tensor) => return json!(slot(path, tensor)),
            Value::Bool(_) => DType::Bool,
            Value::Int(_) => DType::I64,
            Value::Float(_) => DType::F64,
            other => {
                text_at = text_at.take().or((*other != Value::None).then(|| path.to_owned()));
                return Json::Null;
            }
        };
        json!(Tensor::placeholder(dtype, &[]).ok().map(|one| Slot { number: true, ..slot(path, &one) }))
    });
    text_at.map_or(Ok(json), |path| {
        Err(Fault::unsupported(format_args!("`{path}` is text, which no file of numbers holds")))
    })
}
