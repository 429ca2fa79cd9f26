//! A folder of recordings: one file for each case, and one for each large set of weights.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::once::OncePerFile;
use super::origin::{Origins, imported_files};
use super::store::{self, Contents};
use super::{Recorded, format};
use crate::execute::Session;
use crate::plan::{Plan, Provenance, state_bytes};
use crate::side::Wire;
use crate::value::files::{self, TensorFile, file_stem, short_file_stem};
use crate::value::{Answer, DType, Fault, Map, State, Value};

const FORMAT: &str = "2";
/// The format that has no checksums and lists no imports.
const FIRST_FORMAT: &str = "1";

/// State of more bytes goes in a file of its own, which cases with equal state share.
const LARGE_STATE: u128 = 1 << 20;
const WEIGHTS: &str = "weights-";

/// Gives the command that records a test, from the side to record, the folder and the test's name.
pub(crate) type Renew = Box<dyn Fn(&str, &Path, &str) -> String + Send + Sync>;

pub(crate) struct Recordings {
    folder: PathBuf,
    /// The side that made them, as far as one of them tells.
    side: String,
    renew: Renew,
    origins: Origins,
    /// The weight files that this run has written, or has found whole.
    whole_weights: OncePerFile<()>,
    /// The versions of the side that made the recordings which this run has found.
    versions: Mutex<BTreeSet<String>>,
}

/// A case's file, which is whole and not stale.
pub(crate) struct Recording<'a> {
    recordings: &'a Recordings,
    case: Provenance,
    file: TensorFile,
    path: PathBuf,
}

impl Recordings {
    fn new(folder: &Path, renew: Renew) -> Self {
        let (origins, whole_weights, versions) = Default::default();
        Self { folder: folder.to_owned(), side: "torch".to_owned(), renew, origins, whole_weights, versions }
    }

    /// A folder that is not there holds none, so each case can say how to record it.
    pub fn open(folder: &Path, renew: Renew) -> Self {
        let mut recordings = Self::new(folder, renew);
        let files = recordings.files().into_iter().filter_map(|path| TensorFile::open(path).ok());
        let mut files = files.filter(|file| file.metadata().contains_key("side")).peekable();
        // If all are damaged, one still names the side, so that its cases fail and are not skipped.
        let first = files.peek().cloned();
        if let Some(file) = files.find(|file| flaw(file).is_none()).or(first) {
            recordings.side = file.metadata()["side"].clone();
        }
        recordings
    }

    /// A folder to record into.
    pub fn create(folder: &Path, renew: Renew) -> Result<Self, String> {
        std::fs::create_dir_all(folder)
            .and_then(|()| files::remove_unfinished(folder))
            .map_err(|error| format!("cannot write {}: {error}", folder.display()))?;
        Ok(Self::new(folder, renew))
    }

    /// The name of the side that is recorded.
    pub fn side(&self) -> &str {
        &self.side
    }

    pub fn holds(&self, case: &Provenance) -> bool {
        self.path(case).exists()
    }

    fn files(&self) -> Vec<PathBuf> {
        let entries =
            std::fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let mut files: Vec<_> =
            entries.filter(|path| path.extension() == Some("safetensors".as_ref())).collect();
        files.sort();
        files
    }

    fn named(&self, stem: String) -> PathBuf {
        self.folder.join(stem + ".safetensors")
    }

    fn path(&self, case: &Provenance) -> PathBuf {
        self.locate(case).1
    }

    /// The test name that the case is or will be recorded under, and its file. A test's name depends on the
    /// folder that a run was given, so one recorded from further up counts.
    fn locate(&self, case: &Provenance) -> (String, PathBuf) {
        let existing = |name: String| {
            let (path, short) = (self.named(file_stem(&name)), self.named(short_file_stem(&name)));
            // Two tests can have the same short name, so that file must say whose it is.
            let is_its_own = || metadata(&short, "case").is_none_or(|owner| name.ends_with(&owner));
            let found =
                if path.exists() { Some(path) } else { (short.exists() && is_its_own()).then_some(short) };
            Some((name, found?))
        };
        let found = case.longer_test_names.iter().rev().chain([&case.test_name]).cloned().find_map(existing);
        found.unwrap_or_else(|| (case.test_name.clone(), self.named(file_stem(&case.test_name))))
    }

    /// Stores what was recorded of a case, once for each type, in place of anything earlier. `side` names the reference.
    pub fn write(
        &self,
        case: &Provenance,
        all: &[Recorded],
        side: &str,
        reference: &mut Session<'_>,
    ) -> Answer<()> {
        let dtypes: Vec<&str> =
            all.iter().map(|recorded| recorded.evidence.trial.build.dtype.name()).collect();
        let (name, earlier) = self.locate(case);
        let facts = [
            ("nnparity_recording", FORMAT),
            ("case", &name),
            ("side", side),
            ("side_version", &reference.description.name),
            ("dtypes", &dtypes.join(" ")),
        ];
        let mut metadata: Map<String> = facts.map(|(key, text)| (key.to_owned(), text.to_owned())).into();
        metadata.extend(self.origins.hashes(case, &imported_files(case, reference)?)?);
        let mut values = Map::new();
        for (recorded, dtype) in all.iter().zip(dtypes) {
            values.insert(dtype.to_owned(), format::pack(recorded));
            let trial = &recorded.evidence.trial;
            match &trial.build.state.clone().filter(|_| trial.model.is_none()) {
                Some(state) if state_bytes(state) > LARGE_STATE => {
                    metadata.insert(format!("{dtype}.weights"), self.write_weights(state)?);
                }
                state => values.extend([(format!("{dtype}.state"), state.pack())]),
            }
        }
        let path = self.named(file_stem(&name));
        Contents::new(metadata, &values)?.save(&path)?;
        if earlier != path {
            std::fs::remove_file(&earlier).map_err(|error| Fault::from(error).about(earlier.display()))?;
        }
        Ok(())
    }

    /// The file is named after its contents, so a recording can never be paired with other weights.
    fn write_weights(&self, state: &State) -> Answer<String> {
        let contents = Contents::new(Map::new(), &Map::from([("state".to_owned(), state.pack())]))?;
        let name = weights_name(contents.checksum());
        let path = self.folder.join(&name);
        self.whole_weights.get(&path, || contents.save(&path))?;
        Ok(name)
    }

    pub fn find(&self, case: Provenance) -> Answer<Recording<'_>> {
        let (path, unusable) = (self.path(&case), |why| self.unusable(&case, &self.side, why));
        if !path.exists() {
            return Err(unusable(format!("{} holds no recording of it", self.folder.display())));
        }
        let file =
            TensorFile::open(&path).map_err(|it| unusable(format!("its recording is damaged: {it}")))?;
        if let Some(flaw) = flaw(&file) {
            return Err(unusable(format!("its recording, {}, {flaw}", path.display())));
        }
        let change = self.origins.first_change(&case, file.metadata())?;
        let recording = Recording { recordings: self, case, file, path };
        if let Some(change) = change {
            return Err(recording.unusable(&format!("is stale: {change}")));
        }
        self.versions().extend(recording.fact("side_version").map(str::to_owned));
        Ok(recording)
    }

    pub fn versions(&self) -> MutexGuard<'_, BTreeSet<String>> {
        self.versions.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn unusable(&self, case: &Provenance, side: &str, why: String) -> Fault {
        Fault::broke(format_args!(
            "{why}\nto record it: {}",
            (self.renew)(side, &self.folder, &case.test_name)
        ))
    }

    /// The files that none of these cases uses. Unless the cases are `all` that there are, only
    /// recordings from their own specs count.
    pub fn unused(&self, cases: &[Provenance], all: bool) -> Vec<PathBuf> {
        let used: HashSet<PathBuf> = cases.iter().map(|case| self.path(case)).collect();
        let mut unused = self.files();
        unused.retain(|path| !used.contains(path));
        if !all {
            let specs: HashSet<String> = cases.iter().map(|case| format!("{}::", case.source.name)).collect();
            let is_theirs = |name: String| specs.iter().any(|spec| name.starts_with(spec));
            unused.retain(|path| metadata(path, "case").is_some_and(is_theirs));
        } else if !unused.is_empty() {
            let files = used.iter().filter_map(|path| TensorFile::open(path).ok());
            let named = files.flat_map(|file| file.metadata().values().cloned().collect::<Vec<_>>());
            let weights: HashSet<_> =
                named.filter(|text| text.starts_with(WEIGHTS)).map(|name| self.folder.join(name)).collect();
            unused.retain(|path| !weights.contains(path));
        }
        unused
    }
}

fn weights_name(checksum: &str) -> String {
    format!("{WEIGHTS}{}.safetensors", &checksum[..32])
}

/// Why nothing that the file says can be believed.
fn flaw(file: &TensorFile) -> Option<String> {
    match file.metadata().get("nnparity_recording").map(String::as_str) {
        Some(FORMAT) => store::verify(file).err().map(|fault| format!("is damaged: {fault}")),
        Some(FIRST_FORMAT) => None,
        Some(other) => Some(format!(
            "has format {other}, but this nnparity reads formats up to {FORMAT}: a later one wrote it, or it is damaged"
        )),
        None => Some("is damaged, or is some other safetensors file".to_owned()),
    }
}

fn metadata(path: &Path, key: &str) -> Option<String> {
    TensorFile::open(path).ok()?.metadata().get(key).cloned()
}

impl Recording<'_> {
    fn fact(&self, key: &str) -> Option<&str> {
        self.file.metadata().get(key).map(String::as_str)
    }

    fn unusable(&self, flaw: &str) -> Fault {
        let side = self.fact("side").unwrap_or(&self.recordings.side);
        self.recordings.unusable(&self.case, side, format!("its recording, {}, {flaw}", self.path.display()))
    }

    /// `wanted` if the case was recorded in it, and else the type that it was recorded in.
    pub fn dtype(&self, wanted: DType) -> DType {
        let recorded: Vec<_> =
            self.fact("dtypes").unwrap_or_default().split(' ').filter_map(DType::from_name).collect();
        recorded.first().copied().filter(|_| !recorded.contains(&wanted)).unwrap_or(wanted)
    }

    pub fn weights_file(&self, dtype: DType) -> Option<PathBuf> {
        Some(self.recordings.folder.join(self.fact(&format!("{dtype}.weights"))?))
    }

    fn read_weights(&self, path: &Path) -> Answer<Value> {
        if !path.exists() {
            return Err(Fault::broke(format_args!("{} is missing", path.display())));
        }
        let read = || {
            let file = TensorFile::open(path)?;
            if self.fact("nnparity_recording") != Some(FIRST_FORMAT) {
                self.recordings.whole_weights.get(path, || {
                    match path.ends_with(weights_name(store::verify(&file)?)) {
                        true => Ok(()),
                        false => Err(Fault::broke("it holds other weights than its name says")),
                    }
                })?;
            }
            store::load(&file, "state")
        };
        read().map_err(|fault| fault.about(format_args!("{} is damaged", path.display())))
    }

    /// What was recorded in the plan's type.
    pub fn read(&self, plan: &Plan, with_weights: bool) -> Answer<Recorded> {
        let dtype = plan.dtype;
        let damaged = |fault| self.unusable(&format!("is damaged: {fault}"));
        let state = match self.weights_file(dtype) {
            None => store::load(&self.file, &format!("{dtype}.state")).map_err(damaged)?,
            Some(_) if !with_weights => Value::None,
            Some(path) => self
                .read_weights(&path)
                .map_err(|fault| self.unusable(&format!("needs its weights: {fault}")))?,
        };
        let unpack = || format::unpack(&store::load(&self.file, dtype.name())?, plan, Wire::unpack(&state)?);
        // A model that is not on this machine is no damage.
        unpack().map_err(|fault: Fault| if plan.model().is_some() { fault } else { damaged(fault) })
    }
}
