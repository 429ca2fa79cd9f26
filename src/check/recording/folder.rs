//! A folder of recordings: one file for each case, and one for each large set of weights.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::{Take, format, origin, store};
use crate::check::dump::file_stem;
use crate::side::{Description, Pool, Wire};
use crate::spec::Case;
use crate::value::files::TensorFile;
use crate::value::{Answer, DType, Fault, Map, State, Value};

const FORMAT: &str = "1";

/// State of more bytes goes in a file of its own, which cases with equal state share.
const LARGE_STATE: usize = 1 << 20;
const WEIGHTS: &str = "weights-";

/// Gives the command that records a test, from the side to record, the folder and the test's name.
pub(crate) type Renew = Box<dyn Fn(&str, &Path, &str) -> String + Send + Sync>;

pub(crate) struct Recordings {
    folder: PathBuf,
    /// The side that makes or made them, as far as one of them tells.
    side: String,
    renew: Renew,
}

/// A case's file, which is whole and not stale.
pub(super) struct Recording<'a> {
    recordings: &'a Recordings,
    file: TensorFile,
    path: PathBuf,
}

impl Recordings {
    /// A folder that is not there holds none, so each case can say how to record it.
    pub fn open(folder: &Path, renew: Renew) -> Self {
        let mut recordings = Self { folder: folder.to_owned(), side: "torch".to_owned(), renew };
        if let Some(side) = recordings.files().iter().find_map(|path| metadata(path, "side")) {
            recordings.side = side;
        }
        recordings
    }

    /// A folder to record `side` into.
    pub fn create(folder: &Path, side: &str, renew: Renew) -> Result<Self, String> {
        std::fs::create_dir_all(folder)
            .map_err(|error| format!("cannot write {}: {error}", folder.display()))?;
        Ok(Self { folder: folder.to_owned(), side: side.to_owned(), renew })
    }

    /// A pool that takes the place of the recorded side.
    pub fn stand_in(&self) -> Pool {
        let offer = Description { dtypes: DType::FLOATING.into(), ..Description::default() };
        Pool::absent(&self.side, offer, "a recording cannot be run again")
    }

    pub fn holds(&self, case: &Case) -> bool {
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

    /// A test's name depends on the folder that a run was given, so one recorded from further up counts.
    fn path(&self, case: &Case) -> PathBuf {
        let named = |name: &String| self.folder.join(format!("{}.safetensors", file_stem(name)));
        let recorded = case.longer_test_names().iter().rev().map(named).find(|path| path.exists());
        recorded.unwrap_or_else(|| named(&case.test_name()))
    }

    /// Stores the case's takes, one for each type, in place of any earlier ones.
    pub(super) fn write(&self, case: &Case, takes: &[Take], offer: &Description) -> Answer<()> {
        let dtypes: Vec<&str> = takes.iter().map(|take| take.evidence.trial.build.dtype.name()).collect();
        let facts = [
            ("nnparity_recording", FORMAT),
            ("case", &case.test_name()),
            ("side", &self.side),
            ("side_version", &offer.name),
            ("dtypes", &dtypes.join(" ")),
        ];
        let mut metadata: Map<String> = facts.map(|(key, text)| (key.to_owned(), text.to_owned())).into();
        metadata.extend(origin::hashes(case)?);
        let mut values = Map::new();
        for (take, dtype) in takes.iter().zip(dtypes) {
            values.insert(dtype.to_owned(), format::pack(take));
            match &take.evidence.trial.build.state {
                Some(state)
                    if state.values().map(|t| t.numel() * t.dtype().size()).sum::<usize>() > LARGE_STATE =>
                {
                    metadata.insert(format!("{dtype}.weights"), self.write_weights(state)?);
                }
                state => values.extend([(format!("{dtype}.state"), state.pack())]),
            }
        }
        store::save(&self.path(case), metadata, &values)
    }

    /// The file is named after its contents, so a recording can never be paired with other weights.
    fn write_weights(&self, state: &State) -> Answer<String> {
        let mut hasher = Sha256::new();
        for (name, tensor) in state {
            let first = state.values().position(|other| other.is_same(tensor));
            hasher.update(format!("{name} {tensor} {} {first:?}", tensor.requires_grad()));
            hasher.update(tensor.bytes());
        }
        let name = format!("{WEIGHTS}{}.safetensors", &origin::hex(hasher)[..16]);
        let values = Map::from([("state".to_owned(), state.pack())]);
        store::save(&self.folder.join(&name), Map::new(), &values)?;
        Ok(name)
    }

    pub(super) fn find(&self, case: &Case) -> Answer<Recording<'_>> {
        let path = self.path(case);
        if !path.exists() {
            return Err(self.unusable(
                case,
                &self.side,
                format!("{} holds no recording of it", self.folder.display()),
            ));
        }
        let damaged = |fault| self.unusable(case, &self.side, format!("its recording is damaged: {fault}"));
        let recording = Recording { recordings: self, file: TensorFile::open(&path).map_err(damaged)?, path };
        let flaw = match recording.fact("nnparity_recording") {
            Some(FORMAT) => origin::first_change(case, recording.file.metadata())?
                .map(|changed| format!("is stale: {changed} has changed")),
            Some(other) => Some(format!("has format {other}, but this nnparity reads format {FORMAT}")),
            None => Some("is some other safetensors file".to_owned()),
        };
        flaw.map_or(Ok(()), |flaw| Err(recording.unusable(case, &flaw)))?;
        Ok(recording)
    }

    fn unusable(&self, case: &Case, side: &str, why: String) -> Fault {
        Fault::broke(format_args!(
            "{why}\nto record it: {}",
            (self.renew)(side, &self.folder, &case.test_name())
        ))
    }

    /// The files that none of these cases uses. Unless the cases are `all` that there are, only
    /// recordings from their own specs count.
    pub fn unused(&self, cases: &[Case], all: bool) -> Vec<PathBuf> {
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

fn metadata(path: &Path, key: &str) -> Option<String> {
    TensorFile::open(path).ok()?.metadata().get(key).cloned()
}

impl Recording<'_> {
    fn fact(&self, key: &str) -> Option<&str> {
        self.file.metadata().get(key).map(String::as_str)
    }

    fn unusable(&self, case: &Case, flaw: &str) -> Fault {
        let side = self.fact("side").unwrap_or(&self.recordings.side);
        self.recordings.unusable(case, side, format!("its recording, {}, {flaw}", self.path.display()))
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

    pub fn take(&self, case: &Case, dtype: DType, with_weights: bool) -> Answer<Take> {
        let damaged = |fault| self.unusable(case, &format!("is damaged: {fault}"));
        let state = match self.weights_file(dtype) {
            None => store::load(&self.file, &format!("{dtype}.state")).map_err(damaged)?,
            Some(_) if !with_weights => Value::None,
            Some(path) => TensorFile::open(path)
                .and_then(|file| store::load(&file, "state"))
                .map_err(|fault| self.unusable(case, &format!("needs its weights: {fault}")))?,
        };
        let unpack =
            || format::unpack(&store::load(&self.file, dtype.name())?, case, dtype, Wire::unpack(&state)?);
        unpack().map_err(damaged)
    }
}
