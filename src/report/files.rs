//! The reports that were asked for, and the writing of them.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use super::Report;
use super::html::html;
use super::junit::junit;
use super::table::table;

#[derive(Clone, Debug, clap::Args)]
pub(crate) struct Reports {
    /// Write a JSON report
    #[arg(long = "report-json", env = "NNPARITY_REPORT_JSON", value_name = "FILE")]
    pub json: Option<PathBuf>,
    /// Write a JUnit XML report
    #[arg(long = "report-junit", env = "NNPARITY_REPORT_JUNIT", value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write one HTML page with every case, each layer's error, and heat maps
    #[arg(long = "report-html", env = "NNPARITY_REPORT_HTML", value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write a Markdown table with one row for each module
    #[arg(long = "report-table", env = "NNPARITY_REPORT_TABLE", value_name = "FILE")]
    table: Option<PathBuf>,
}

type Format = fn(&Report, &mut dyn Write) -> io::Result<()>;

impl Reports {
    fn wanted(&self) -> impl Iterator<Item = (&Path, Format)> {
        let formats: [(&Option<PathBuf>, Format); 4] = [
            (&self.json, json),
            (&self.junit, |report, out| junit(report).serialize(out).map_err(io::Error::other)),
            (&self.html, html),
            (&self.table, |report, out| out.write_all(table(report).as_bytes())),
        ];
        formats.into_iter().filter_map(|(path, format)| Some((path.as_deref()?, format)))
    }

    pub fn is_empty(&self) -> bool {
        self.wanted().next().is_none()
    }

    /// Makes the folders, so that a bad path shows before a long run and not after it.
    pub fn prepare(&self) -> Result<(), String> {
        self.wanted().try_for_each(|(path, _)| make_room(path).map_err(|error| cannot_write(path, &error)))
    }

    pub fn write(&self, report: &Report) -> Result<(), String> {
        self.wanted().try_for_each(|(path, format)| write(report, path, format))
    }
}

pub(crate) fn write_json(report: &Report, path: &Path) -> Result<(), String> {
    write(report, path, json)
}

fn json(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, report)?;
    writeln!(out)
}

fn write(report: &Report, path: &Path, format: Format) -> Result<(), String> {
    let attempt = || {
        make_room(path)?;
        let mut out = BufWriter::new(File::create(path)?);
        format(report, &mut out)?;
        out.flush()
    };
    attempt().map_err(|error| cannot_write(path, &error))
}

fn make_room(path: &Path) -> io::Result<()> {
    if path.is_dir() {
        return Err(io::ErrorKind::IsADirectory.into());
    }
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

fn cannot_write(path: &Path, error: &io::Error) -> String {
    format!("cannot write {}: {error}", path.display())
}
