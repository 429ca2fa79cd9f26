//! nextest starts a process for each test, so each writes its own part of the report.

use std::env;
use std::path::PathBuf;

use crate::report::{self, Part, Report, Reports};
use crate::value::files::file_stem;

pub(super) struct Nextest {
    /// Each run has its own, so that what an earlier one left can never stand in for a missing test.
    folder: Option<PathBuf>,
}

impl Nextest {
    /// `None` under any other runner.
    pub fn detect(reports: &Reports) -> Result<Option<Self>, String> {
        if env::var_os("NEXTEST").is_none() {
            return Ok(None);
        }
        if reports.json.is_none() && !reports.is_empty() {
            let advice =
                "set NNPARITY_REPORT_JSON to a folder, and give that to `nnparity report` afterwards";
            return Err(format!("under nextest no process sees the whole run: {advice}"));
        }
        let folder = reports.json.as_ref().map(|path| {
            let is_file_name = path.extension().is_some_and(|extension| extension == "json");
            let folder = if is_file_name { path.with_extension("") } else { path.clone() };
            folder.join(env::var_os("NEXTEST_RUN_ID").unwrap_or_default())
        });
        Ok(Some(Self { folder }))
    }

    pub fn write(&self, report: &mut Report, part: Part) -> Result<(), String> {
        let Some(folder) = &self.folder else { return Ok(()) };
        report.part = Some(part);
        let test = report.rows.first().filter(|_| part == Part::Test).map_or("listing", |row| &row.name);
        let name = format!("{}::{test}", env::var("NEXTEST_BINARY_ID").unwrap_or_default());
        report::write_json(report, &folder.join(format!("{}.json", file_stem(&name))))
    }
}
