//! The reports that were asked for, and the writing of them.

use std::env;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::Report;
use super::destination::{Destination, cannot_write};
use super::html::html;
use super::table::table;
use crate::value::files;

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

pub(super) struct Format {
    /// What follows `--report-`.
    pub name: &'static str,
    pub extensions: &'static [&'static str],
    /// What such a report starts with, and what comes soon after. They tell it from any other file.
    pub marks: [&'static str; 2],
    pub write: fn(&Report, &mut dyn Write) -> io::Result<()>,
}

/// In the order of the fields of [`Reports`].
static FORMATS: [Format; 4] = [
    Format {
        name: "json",
        extensions: &["json"],
        marks: ["{\n  \"format\": ", "\"subject\": "],
        write: json,
    },
    Format {
        name: "junit",
        extensions: &["xml"],
        marks: ["<?xml", " against "],
        #[cfg(feature = "junit")]
        write: |report, out| super::junit::junit(report).serialize(out).map_err(io::Error::other),
        #[cfg(not(feature = "junit"))]
        write: |_, _| Err(io::ErrorKind::Unsupported.into()),
    },
    Format {
        name: "html",
        extensions: &["html", "htm"],
        marks: ["<!doctype html>", "<title>nnparity</title>"],
        write: html,
    },
    Format {
        name: "table",
        extensions: &["md"],
        marks: ["# Parity of ", " with "],
        write: |report, out| out.write_all(table(report).as_bytes()),
    },
];

/// The places of a run's reports, checked and cleared.
pub(crate) struct Destinations(Vec<Destination>);

impl Reports {
    /// Those that a call asks for although it cannot be parsed, in its words or else in the environment.
    pub fn named_in(words: &[OsString]) -> Self {
        let [json, junit, html, table] = FORMATS.each_ref().map(|format| {
            let flag = format!("--report-{}", format.name);
            let apart = words.windows(2).find(|pair| pair[0] == *flag).map(|pair| pair[1].clone());
            let joined =
                || words.iter().find_map(|word| word.to_str()?.strip_prefix(&flag)?.strip_prefix('='));
            let variable = || env::var_os(format!("NNPARITY_REPORT_{}", format.name.to_uppercase()));
            apart.or_else(|| joined().map(OsString::from)).or_else(variable).map(PathBuf::from)
        });
        Self { json, junit, html, table }
    }

    fn wanted(&self) -> impl Iterator<Item = (&Path, &'static Format)> {
        let paths = [&self.json, &self.junit, &self.html, &self.table];
        paths.into_iter().zip(&FORMATS).filter_map(|(path, format)| Some((path.as_deref()?, format)))
    }

    pub fn is_empty(&self) -> bool {
        self.wanted().next().is_none()
    }

    /// Checks every path, so that a bad one shows before a long run, and removes the reports of an earlier
    /// run, so that none can pass for this run's. `inputs` are files that the run reads.
    pub fn prepare(&self, inputs: &[PathBuf]) -> Result<Destinations, String> {
        // All folders come first, since one report's folder may be another's path.
        for folder in self.wanted().filter_map(|(path, _)| path.parent()) {
            // Claiming the path gives the error.
            let _ = std::fs::create_dir_all(folder);
        }
        // One bad path does not keep the others from being cleared.
        let claims: Vec<_> =
            self.wanted().map(|(path, format)| Destination::claim(path, format, inputs)).collect();
        let destinations: Vec<Destination> = claims.into_iter().collect::<Result<_, _>>()?;
        for (index, destination) in destinations.iter().enumerate() {
            destinations[..index].iter().try_for_each(|other| destination.differs_from(other))?;
        }
        #[cfg(not(feature = "junit"))]
        if let Some(path) = &self.junit {
            return Err(format!(
                "cannot write {}: {}",
                path.display(),
                crate::value::Fault::left_out("junit")
            ));
        }
        Ok(Destinations(destinations))
    }

    /// Only removes the reports of an earlier run.
    pub fn clear(&self) {
        self.wanted().for_each(|(path, format)| drop(Destination::claim(path, format, &[])));
    }
}

impl Destinations {
    /// Writes every report that can be written, and gives the errors of the others.
    #[must_use]
    pub fn write(&self, report: &Report) -> Vec<String> {
        self.0.iter().filter_map(|destination| destination.write(report).err()).collect()
    }
}

pub(crate) fn write_json(report: &Report, path: &Path) -> Result<(), String> {
    files::write_whole(path, |out| json(report, out)).map_err(|error| cannot_write(path, &error))
}

fn json(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, report)?;
    writeln!(out)
}
