//! What only the end of a run can tell: known differences and recordings that no case needs.

use std::collections::HashSet;

use super::Runner;
use crate::report::{Report, counted};
use crate::spec::Case;

const MOST_LISTED: usize = 10;

impl Runner {
    /// Whether [`audit`](Self::audit) has anything to look at.
    pub fn audits(&self) -> bool {
        self.options.known.is_some() || self.engine.recordings().is_some()
    }

    /// Warns of unused recordings, and fails on stale known differences. `cases` are those that were
    /// read, before any filter, and `all` says that no spec was left unread.
    pub fn audit(&self, report: &Report, cases: &[Case], all: bool) -> Result<(), String> {
        let unused = self.engine.recordings().map(|folder| folder.unused(cases, all)).unwrap_or_default();
        for path in unused.iter().take(MOST_LISTED) {
            eprintln!("warning: no case uses the recording {}", path.display());
        }
        if unused.len() > MOST_LISTED {
            eprintln!("warning: and {} more", unused.len() - MOST_LISTED);
        }

        let ran: HashSet<&str> = report.rows.iter().map(|row| row.name.as_str()).collect();
        let stale = self.known.stale(cases, all, &|case| ran.contains(case.test_name().as_str()));
        stale.iter().for_each(|problem| eprintln!("error: {problem}"));
        match stale.len() {
            0 => Ok(()),
            count => Err(format!("the known differences have {}", counted(count, "stale name"))),
        }
    }
}
