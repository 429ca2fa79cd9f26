//! The side `files:DIR`: answers that another program wrote into the folders of `nnparity emit`.
//!
//! A folder is found by the digests of what the side is asked, so an answer to an older case is never used.

mod answer;
mod request;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use answer::Answers;
#[cfg(feature = "cli")]
pub(crate) use request::{Emitter, Wanted};
use request::{Request, digest, digest_of_build, digest_of_call};

use super::{Artifact, Build, Call, CallId, Called, Description, Gradients, Host, InstanceId, Side};
use crate::value::{Answer, DType, Fault, State, Tensor, Value};

const CASE: &str = "case.json";
const ANSWER: &str = "answer";

pub(crate) struct FilesSide {
    folder: PathBuf,
    /// The folders by the digest of their build. They are read at the first request.
    emitted: Option<HashMap<String, Vec<Rc<Emitted>>>>,
    instances: HashMap<InstanceId, Instance>,
    /// The instance and the step of each call.
    calls: HashMap<CallId, (InstanceId, usize)>,
    last_id: u64,
}

struct Emitted {
    folder: PathBuf,
    request: Request,
}

struct Instance {
    /// Those that were emitted for all that it has been asked so far. There is at least one.
    folders: Vec<Rc<Emitted>>,
    given: State,
    steps: usize,
    /// What the first of the folders holds, once that is read.
    answers: Option<Answers>,
}

impl Instance {
    fn answers(&mut self) -> Answer<&Answers> {
        let folder = &self.folders[0];
        let read = self.answers.take().filter(|answers| Rc::ptr_eq(&answers.emitted, folder));
        Ok(self.answers.insert(read.map_or_else(|| Answers::read(folder.clone()), Ok)?))
    }
}

impl FilesSide {
    pub fn open(folder: &Path) -> Answer<Self> {
        if !folder.is_dir() {
            let folder = folder.display();
            return Err(Fault::broke(format_args!(
                "{folder} is no folder; `nnparity emit --out DIR` makes one"
            )));
        }
        let (instances, calls) = Default::default();
        Ok(Self { folder: folder.to_owned(), emitted: None, instances, calls, last_id: 0 })
    }

    fn read_folders(&self) -> Answer<HashMap<String, Vec<Rc<Emitted>>>> {
        let mut emitted: HashMap<_, Vec<_>> = HashMap::new();
        for entry in walkdir::WalkDir::new(&self.folder).max_depth(2).follow_links(true).sort_by_file_name() {
            let path = entry?.into_path();
            if path.ends_with(CASE) {
                let request = Request::read(&path)?;
                let folder = path.with_file_name("");
                emitted.entry(request.digest.clone()).or_default().push(Rc::new(Emitted { folder, request }));
            }
        }
        Ok(emitted)
    }

    fn not_emitted(&self) -> Fault {
        let folder = self.folder.display();
        Fault::broke(format_args!(
            "no folder in {folder} was emitted for the case as it is now: run `nnparity emit` with the same specs, \
             reference and seed, and let the port answer again"
        ))
    }

    fn instance(&mut self, id: InstanceId) -> Answer<&mut Instance> {
        self.instances.get_mut(&id).ok_or_else(|| Fault::broke("there is no such instance"))
    }
}

impl Side for FilesSide {
    fn describe(&mut self) -> Answer<Description> {
        Ok(Description {
            name: "answers in files".to_owned(),
            dtypes: DType::FLOATING.to_vec(),
            backward: true,
            state: true,
            keeps_outputs: true,
            artifact: Some(Artifact::Answers),
            ..Description::default()
        })
    }

    fn build(&mut self, build: &Build) -> Answer<InstanceId> {
        if build.graph.is_some() || !build.delegated.is_empty() {
            return Err(Fault::unsupported("answers in files run no graphs, and hand over no submodules"));
        }
        if self.emitted.is_none() {
            self.emitted = Some(self.read_folders()?);
        }
        let digest = digest_of_build(build)?;
        let folders =
            self.emitted.as_ref().and_then(|all| all.get(&digest)).ok_or_else(|| self.not_emitted())?;
        let given = build.state.clone().unwrap_or_default();
        self.last_id += 1;
        let instance = Instance { folders: folders.clone(), given, steps: 0, answers: None };
        self.instances.insert(InstanceId(self.last_id), instance);
        Ok(InstanceId(self.last_id))
    }

    fn call(&mut self, id: InstanceId, call: &Call, host: &mut dyn Host) -> Answer<Called> {
        let (stale, digest) = (self.not_emitted(), digest_of_call(call));
        let instance = self.instance(id)?;
        let step = instance.steps;
        let fits = |it: &&Rc<Emitted>| it.request.steps.get(step).is_some_and(|step| step.digest == digest);
        let folders: Vec<_> = instance.folders.iter().filter(fits).cloned().collect();
        if folders.is_empty() {
            return Err(stale);
        }
        (instance.folders, instance.steps) = (folders, step + 1);
        let answers = instance.answers()?;
        let output = answers.output(step)?;
        for (name, tensor) in answers.taps(step)? {
            host.tap(&name, &tensor.into())?;
        }
        self.last_id += 1;
        self.calls.insert(CallId(self.last_id), (id, step));
        Ok(Called::new(CallId(self.last_id), output))
    }

    fn backward(&mut self, call: CallId, upstream: &[Tensor], _: &mut dyn Host) -> Answer<Option<Gradients>> {
        let (id, step) = self.calls.remove(&call).ok_or_else(|| Fault::broke("there is no such call"))?;
        let stale = self.not_emitted();
        let answers = self.instance(id)?.answers()?;
        let given = digest(upstream.iter().cloned().map(Value::from));
        match answers.gradients(step)? {
            Some(_) if answers.emitted.request.steps[step].grad_output_digest != Some(given) => Err(stale),
            gradients => Ok(gradients),
        }
    }

    fn state(&mut self, id: InstanceId) -> Answer<Option<State>> {
        let instance = self.instance(id)?;
        let step = instance.steps.checked_sub(1);
        let mut state = instance.answers()?.state(step)?;
        for (name, tensor) in &mut state {
            let is_parameter = instance.given.get(name).is_none_or(Tensor::requires_grad);
            *tensor = tensor.clone().with_requires_grad(is_parameter && tensor.dtype().is_floating());
        }
        Ok(Some(state).filter(|state| !state.is_empty()))
    }

    fn release(&mut self, id: InstanceId) -> Answer<()> {
        self.instances.remove(&id);
        self.calls.retain(|_, (instance, _)| *instance != id);
        Ok(())
    }
}
