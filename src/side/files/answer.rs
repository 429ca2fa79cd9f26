//! Reads a port's `answer/` folder.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde::Deserialize;
use serde_json::Value as Json;

use super::request::{Object, Slot};
use super::{ANSWER, Emitted};
use crate::side::Gradients;
use crate::value::{Answer, DType, Fault, FaultKind, Map, State, Tensor, Value, did_you_mean, files};

/// With one of these files, a port says why it has no answer.
const REFUSALS: [(&str, FaultKind); 2] =
    [("unsupported.txt", FaultKind::Unsupported), ("rejected.txt", FaultKind::Rejected)];

enum Found {
    Tensor(Tensor),
    /// Elements alone, whose type and shape the case gives.
    Raw(PathBuf),
}

pub(super) struct Answers {
    pub emitted: Rc<Emitted>,
    folder: PathBuf,
    /// By name, without the ending of a file.
    found: Map<Found>,
}

impl Answers {
    pub fn read(emitted: Rc<Emitted>) -> Answer<Self> {
        let mut answers = Self { folder: emitted.folder.join(ANSWER), emitted, found: Map::new() };
        for (name, kind) in REFUSALS {
            if let Ok(reason) = fs::read(answers.folder.join(name)) {
                return Err(Fault::new(kind, String::from_utf8_lossy(&reason).trim()));
            }
        }
        let mut paths: Vec<_> =
            fs::read_dir(&answers.folder).into_iter().flatten().flatten().map(|it| it.path()).collect();
        paths.sort();
        paths.iter().try_for_each(|path| answers.add(path))?;
        if answers.found.is_empty() {
            return Err(answers.blame("there is no answer: let the port write its files there"));
        }
        answers.refuse_unknown_names()?;
        Ok(answers)
    }

    fn add(&mut self, path: &Path) -> Answer<()> {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let found = match path.extension().and_then(|ending| ending.to_str()) {
            _ if stem.starts_with('.') => return Ok(()),
            Some("bin") => vec![(stem, Found::Raw(path.to_owned()))],
            Some("npy" | "npz" | "safetensors") => {
                let each = files::read_checkpoint(path, true)?.into_iter();
                each.map(|(name, it)| (if name.is_empty() { stem.clone() } else { name }, Found::Tensor(it)))
                    .collect()
            }
            _ => return Ok(()),
        };
        for (name, found) in found {
            if self.found.insert(name.clone(), found).is_some() {
                return Err(self.blame(format_args!("it holds `{name}` twice; remove the older file")));
            }
        }
        Ok(())
    }

    /// A misspelt gradient would else go uncompared.
    fn refuse_unknown_names(&self) -> Answer<()> {
        let steps = || self.emitted.request.steps.iter().map(|step| &step.answer);
        let mut known = HashSet::new();
        for asked in steps() {
            let others = asked.argument_gradients.values().chain(asked.parameter_gradients.values());
            others.chain([&asked.output]).for_each(|json| names_in(json, &mut known));
        }
        let is_free = |name: &str| {
            let rests = steps().filter_map(|asked| name.strip_prefix(&asked.prefix));
            name.starts_with("state.")
                || rests.into_iter().any(|rest| rest.starts_with("state.") || rest.starts_with("tap."))
        };
        match self.found.keys().find(|name| !known.contains(*name) && !is_free(name)) {
            Some(name) => {
                let hint = did_you_mean(name, known.iter().map(String::as_str));
                Err(self.blame(format_args!("`{name}` is nothing that `case.json` asks for{hint}")))
            }
            None => Ok(()),
        }
    }

    fn blame(&self, message: impl std::fmt::Display) -> Fault {
        Fault::broke(message).about(self.folder.display())
    }

    fn tensor(&self, name: &str, slot: Option<&Slot>) -> Answer<Option<Tensor>> {
        let dtype = slot.and_then(|slot| DType::from_name(&slot.dtype));
        match (self.found.get(name), slot.zip(dtype)) {
            (None, _) => Ok(None),
            // numpy has no bf16, so f32 stands for it.
            (Some(Found::Tensor(tensor)), Some((_, DType::Bf16))) if tensor.dtype() == DType::F32 => {
                Ok(Some(tensor.cast(DType::Bf16)))
            }
            (Some(Found::Tensor(tensor)), _) => Ok(Some(tensor.clone())),
            (Some(Found::Raw(_)), None) => Err(self.blame(format_args!(
                "`case.json` gives no shape for {name}.bin; check its name, or write .npy"
            ))),
            (Some(Found::Raw(path)), Some((Slot { shape, .. }, dtype))) => {
                let (length, wanted) =
                    (fs::metadata(path)?.len(), shape.iter().product::<usize>() * dtype.size());
                if length != wanted as u64 {
                    return Err(self.blame(format_args!(
                        "{name}.bin has {length} bytes, but {dtype} of the shape {shape:?} takes {wanted}: write \
                         just those elements, in row-major order"
                    )));
                }
                Tensor::from_bytes(dtype, shape, &fs::read(path)?).map(Some)
            }
        }
    }

    pub fn output(&self, step: usize) -> Answer<Value> {
        self.filled(&self.emitted.request.steps[step].answer.output)
    }

    fn filled(&self, asked: &Json) -> Answer<Value> {
        let Ok(slot) = Slot::deserialize(asked) else {
            return Ok(match asked {
                Json::Array(items) => {
                    Value::Tuple(items.iter().map(|it| self.filled(it)).collect::<Answer<_>>()?)
                }
                Json::Object(map) => Value::Map(
                    map.iter().map(|(key, it)| Ok((key.clone(), self.filled(it)?))).collect::<Answer<_>>()?,
                ),
                _ => Value::None,
            });
        };
        let missing = || self.blame(format_args!("there is no {}: let the port write its answer", slot.file));
        let tensor = self.tensor(stem(&slot), Some(&slot))?.ok_or_else(missing)?;
        Ok(match (tensor.dtype(), &tensor.reals()[..usize::from(slot.number && tensor.numel() == 1)]) {
            (DType::Bool, &[flag]) => Value::Bool(flag != 0.0),
            (dtype, &[real]) if dtype.is_floating() => Value::Float(real),
            (_, &[_]) => Value::Int(tensor.cast(DType::I64).to_vec()?[0]),
            _ => tensor.into(),
        })
    }

    /// Those of these that the port wrote, in their order.
    fn listed(&self, asked: &Object) -> Answer<Map<Tensor>> {
        let mut tensors = Map::new();
        for (name, slot) in asked {
            let slot = Slot::deserialize(slot)?;
            tensors.extend(self.tensor(stem(&slot), Some(&slot))?.map(|tensor| (name.clone(), tensor)));
        }
        Ok(tensors)
    }

    /// All whose names start so, by the rest of their names. `slots` has the shapes of those that are known.
    fn starting(&self, start: &str, slots: &Object) -> Answer<Map<Tensor>> {
        let mut tensors = Map::new();
        for (name, rest) in self.found.keys().filter_map(|name| Some((name, name.strip_prefix(start)?))) {
            let slot = slots.get(rest).map(Slot::deserialize).transpose()?;
            tensors.extend(self.tensor(name, slot.as_ref())?.map(|tensor| (rest.to_owned(), tensor)));
        }
        Ok(tensors)
    }

    /// In the order in which the reference makes them, since files have none.
    pub fn taps(&self, step: usize) -> Answer<Map<Tensor>> {
        let asked = &self.emitted.request.steps[step].answer;
        let mut taps = self.listed(&asked.taps)?;
        taps.extend(self.starting(&format!("{}tap.", asked.prefix), &asked.taps)?);
        Ok(taps)
    }

    /// `None` if the port wrote no gradient.
    pub fn gradients(&self, step: usize) -> Answer<Option<Gradients>> {
        let asked = &self.emitted.request.steps[step].answer;
        let (arguments, parameters) =
            (self.listed(&asked.argument_gradients)?, self.listed(&asked.parameter_gradients)?);
        Ok((arguments.len() + parameters.len() > 0).then_some(Gradients {
            arguments,
            parameters,
            frozen: Vec::new(),
        }))
    }

    /// After a step, or as it was built.
    pub fn state(&self, step: Option<usize>) -> Answer<State> {
        let request = &self.emitted.request;
        let prefix = step.map_or("", |step| &request.steps[step].answer.prefix);
        self.starting(&format!("{prefix}state."), &request.state)
    }
}

fn stem(slot: &Slot) -> &str {
    slot.file.trim_end_matches(".npy")
}

fn names_in(asked: &Json, names: &mut HashSet<String>) {
    match (Slot::deserialize(asked), asked) {
        (Ok(slot), _) => _ = names.insert(stem(&slot).to_owned()),
        (_, Json::Array(items)) => items.iter().for_each(|item| names_in(item, names)),
        (_, Json::Object(map)) => map.values().for_each(|item| names_in(item, names)),
        _ => {}
    }
}
