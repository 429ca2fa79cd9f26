//! The place of one report. A report never replaces a file that the user would miss.

use std::fmt::Display;
use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use super::Report;
use super::files::Format;
use crate::spec;
use crate::value::files;

/// The extensions of specs and scripts. A report under such a name would be read as one.
const SOURCES: [&str; 3] = ["yaml", "yml", "py"];
/// These lead to what the process has open. Even where that is a file, others write to it too.
const DESCRIPTORS: [&str; 4] = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"];
const MOST_LINKS: usize = 40;

pub(super) struct Destination {
    /// As the user gave it.
    path: PathBuf,
    format: &'static Format,
    /// The file that the path leads to. This is `None` for a pipe or a device, which is written to in place.
    file: Option<PathBuf>,
    /// Those of the file that was there before.
    permissions: Option<Permissions>,
}

impl Destination {
    /// Checks that the report can and may be written there, and removes an earlier one.
    pub fn claim(path: &Path, format: &'static Format, inputs: &[PathBuf]) -> Result<Self, String> {
        let mut destination = Self { path: path.to_owned(), format, file: None, permissions: None };
        destination.make_room(inputs).map_err(|error| cannot_write(path, &error))?;
        Ok(destination)
    }

    fn make_room(&mut self, inputs: &[PathBuf]) -> io::Result<()> {
        let Self { path, format, .. } = &*self;
        let refuse = |why: &str| {
            Err(io::Error::other(format!("{why}; give --report-{} a file name of its own", format.name)))
        };
        let existing = match fs::metadata(path) {
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
            found => found.ok(),
        };
        let last_part = path.as_os_str().as_encoded_bytes().rsplit(|&byte| byte == b'/').next();
        if matches!(last_part, Some(b"" | b"." | b"..")) || existing.as_ref().is_some_and(|it| it.is_dir()) {
            return refuse("it names a folder");
        }
        if existing.as_ref().is_some_and(|it| !it.is_file())
            || DESCRIPTORS.iter().any(|it| path.starts_with(it))
        {
            return Ok(());
        }

        let file = followed(path)?;
        if has_extension(path, &SOURCES) || has_extension(&file, &SOURCES) {
            return refuse("it is named like a spec or a script");
        }
        if inputs.iter().any(|input| input.canonicalize().is_ok_and(|input| input == file)) {
            return refuse("this run reads it");
        }
        if existing.is_some() {
            // Opening it for writing too lets a file that is marked read-only refuse.
            let mut head = Vec::new();
            File::options().read(true).write(true).open(&file)?.take(4096).read_to_end(&mut head)?;
            let (head, [first, second]) = (String::from_utf8_lossy(&head), format.marks);
            if head.starts_with(first) && head.contains(second) {
                fs::remove_file(&file)?;
            } else if !head.is_empty()
                && (!has_extension(&file, format.extensions) || head.contains('\0') || is_spec(&file))
            {
                return refuse("it holds something other than such a report");
            }
        }
        files::check_writable(file.parent().unwrap_or(&file))?;
        (self.file, self.permissions) = (Some(file), existing.map(|it| it.permissions()));
        Ok(())
    }

    pub fn differs_from(&self, other: &Self) -> Result<(), String> {
        if self.file.is_some() && self.file == other.file {
            let (one, another) = (other.format.name, self.format.name);
            return Err(cannot_write(
                &self.path,
                &format!("--report-{one} and --report-{another} both name it"),
            ));
        }
        Ok(())
    }

    pub fn write(&self, report: &Report) -> Result<(), String> {
        let fill = |out: &mut dyn Write| (self.format.write)(report, out);
        let written = match &self.file {
            Some(file) => files::write_whole(file, fill)
                .and_then(|()| self.permissions.clone().map_or(Ok(()), |old| fs::set_permissions(file, old))),
            None => File::options().append(true).open(&self.path).and_then(|stream| {
                let mut out = BufWriter::new(stream);
                fill(&mut out).and_then(|()| out.flush())
            }),
        };
        written.map_err(|error| cannot_write(&self.path, &error))
    }
}

/// The one spelling of a path whose folder exists, after all links. The file itself may be absent.
fn followed(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MOST_LINKS {
        let Ok(target) = fs::read_link(&path) else { break };
        path.pop();
        path.push(target);
    }
    let (folder, name) = path.parent().zip(path.file_name()).ok_or(ErrorKind::IsADirectory)?;
    fs::create_dir_all(folder)?;
    Ok(folder.canonicalize()?.join(name))
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
}

/// JSON is YAML too, so a spec or a list of known differences may be named like a report.
fn is_spec(file: &Path) -> bool {
    let specs = spec::discover(&[file.to_owned()]).unwrap_or_default();
    specs.iter().any(|spec| !spec.read().cases.is_empty())
        || spec::read_known(file).is_ok_and(|entries| !entries.is_empty())
}

pub(super) fn cannot_write(path: &Path, cause: &dyn Display) -> String {
    format!("cannot write {}: {cause}", path.display())
}
