//! Which reference a case has. It is the run's, except that a whole model needs one that knows transformers.

use std::sync::OnceLock;

use tempfile::TempDir;

use super::Settings;
use crate::evidence::{Recordings, Renew, unpack_models};
use crate::plan::DESCRIBE_MODEL;
use crate::side::{Pool, Sides};
use crate::spec::Model;
use crate::value::{Answer, Fault};

/// The reference of a run that names none, and has no case but the bundled models.
pub(crate) const BUNDLED_MODELS: &str = "the bundled models";

#[derive(Clone, Copy)]
pub(crate) enum Reference<'a> {
    Live(&'a Pool),
    Recorded(&'a Recordings),
}

pub(super) struct References {
    live: Option<Pool>,
    recorded: Option<Recordings>,
    /// These two are opened by the first whole model that needs them.
    torch: OnceLock<Answer<Pool>>,
    bundled: OnceLock<Answer<(Recordings, TempDir)>>,
    sides: Sides,
    settings: Settings,
}

impl<'a> Reference<'a> {
    pub fn live(self) -> Option<&'a Pool> {
        if let Self::Live(pool) = self { Some(pool) } else { None }
    }

    /// The side that it is, or that was recorded.
    pub fn side(self) -> &'a str {
        match self {
            Self::Live(pool) => pool.name(),
            Self::Recorded(recordings) => recordings.side(),
        }
    }
}

impl References {
    pub fn open(sides: &Sides, settings: &Settings, renew: impl FnOnce() -> Renew) -> Result<Self, String> {
        let name = &settings.reference;
        if name.starts_with("files:") {
            return Err(format!(
                "`{name}` can only be the subject: a reference must run again to show its noise"
            ));
        }
        let replayed =
            name.strip_prefix("recording:").filter(|folder| !folder.is_empty() && settings.record.is_none());
        let is_live = replayed.is_none() && name != BUNDLED_MODELS;
        Ok(Self {
            live: is_live
                .then(|| Pool::open(sides, name, settings.in_process, settings.timeout))
                .transpose()?,
            recorded: replayed.map(|folder| Recordings::open(folder.as_ref(), renew())),
            torch: OnceLock::new(),
            bundled: OnceLock::new(),
            sides: sides.clone(),
            settings: settings.clone(),
        })
    }

    /// The run's own.
    pub fn named(&self) -> Option<Reference<'_>> {
        self.live.as_ref().map(Reference::Live).or(self.recorded.as_ref().map(Reference::Recorded))
    }

    pub fn of(&self, model: Option<&Model>) -> Answer<Reference<'_>> {
        let named = self.named().ok_or_else(|| Fault::broke("the run has no reference"));
        match model {
            Some(_) if self.live.as_ref().is_some_and(has_transformers) => named,
            Some(model) if model.is_bundled && self.settings.record.is_none() => self.bundled(),
            Some(_) if self.settings.reference == "native" || named.is_err() => {
                self.with_transformers().map(Reference::Live)
            }
            _ => named,
        }
    }

    /// A live reference for whole models, even if the run's is a recording.
    pub fn with_transformers(&self) -> Answer<&Pool> {
        if let Some(pool) = self.live.as_ref().filter(|pool| has_transformers(pool)) {
            return Ok(pool);
        }
        let open = || {
            Pool::open(&self.sides, "torch", self.settings.in_process, self.settings.timeout)
                .map_err(Fault::broke)
        };
        self.torch
            .get_or_init(open)
            .as_ref()
            .map_err(|fault| fault.clone().about("a whole model needs PyTorch as its reference"))
    }

    fn bundled(&self) -> Answer<Reference<'_>> {
        let renew = |_: &str, _: &_, _: &str| {
            "nnparity record --models --reference torch --out models/recordings".to_owned()
        };
        let open =
            || unpack_models().map(|folder| (Recordings::open(folder.path(), Box::new(renew)), folder));
        self.bundled
            .get_or_init(open)
            .as_ref()
            .map(|(recordings, _)| Reference::Recorded(recordings))
            .map_err(Clone::clone)
    }

    /// Those beside the run's own that a case has needed, each with its name.
    pub fn further(&self) -> impl Iterator<Item = (&str, Reference<'_>)> {
        let torch = self.torch.get().into_iter().flatten().map(|pool| (pool.name(), Reference::Live(pool)));
        torch.chain(
            self.bundled.get().into_iter().flatten().map(|(it, _)| (BUNDLED_MODELS, Reference::Recorded(it))),
        )
    }
}

pub(super) fn has_transformers(pool: &Pool) -> bool {
    pool.description().functions.contains(DESCRIBE_MODEL)
}
