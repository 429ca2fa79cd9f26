//! What only the end of a run can tell: known differences and recordings that no case needs.

use std::collections::HashSet;

use super::Runner;
use crate::report::{Report, console, counted};
use crate::spec::Case;

const MOST_LISTED: usize = 10;

impl Runner {
    /// Warns of unused recordings, and fails on stale known differences. `cases` are those that were
    /// read, before any filter, and `all` says that no spec was left unread.
    pub fn audit(&self, report: &Report, cases: &[Case], all: bool) -> Result<(), String> {
        let unused = self.engine.unused_recordings(cases, all);
        for path in unused.iter().take(MOST_LISTED) {
            console::warning(format_args!("no case uses the recording {}", path.display()));
        }
        if unused.len() > MOST_LISTED {
            console::warning(format_args!("and {} more", unused.len() - MOST_LISTED));
        }

        let ran: HashSet<&str> = report.rows.iter().map(|row| row.name.as_str()).collect();
        let stale = self.known.stale(cases, all, &|case| ran.contains(case.test_name().as_str()));
        stale.iter().for_each(console::error);
        match stale.len() {
            0 => Ok(()),
            count => Err(format!("the known differences have {}", counted(count, "stale name"))),
        }
    }
}
