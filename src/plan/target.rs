//! What a case builds and calls, and who knows those names.

use std::path::PathBuf;

use super::draw::call_recipes;
use super::graph::names_in_script;
use super::{Plan, Trial};
use crate::catalog::{self, Entry};
use crate::script::Saved;
use crate::side::{Build, Description};
use crate::spec::{Case, Lined, ModelOrigin, Problem, Quantized, Recipe};
use crate::value::{Args, DType, Kind, did_you_mean};

#[derive(Clone, Debug)]
pub(crate) struct Target {
    pub kind: Kind,
    pub name: String,
    /// The method or submodule to call; empty for the module itself.
    pub call: String,
    pub script: Option<PathBuf>,
    /// The saved module that it is loaded from.
    pub load: Option<PathBuf>,
    /// What PyTorch defines for it, unless the name is the user's own.
    pub entry: Option<&'static Entry>,
    /// Whether the script defines it or a module inside it, and not only the `*_fn` functions.
    pub is_in_script: bool,
    /// Its own name, then those of the modules among its arguments.
    pub names: Vec<(Kind, Lined<String>)>,
}

impl Target {
    pub fn of(case: &Case) -> Self {
        let path = |file: &Option<Lined<PathBuf>>| file.as_ref().map(|file| file.value.clone());
        let (script, load, names) = (path(&case.script), path(&case.load), names_used(case));
        let is_in_script = names_in_script(script.as_deref())
            .is_none_or(|defined| names.iter().any(|(_, name)| defined.contains(&name.value)));
        let is_users = case.custom || is_in_script || load.is_some();
        Self {
            kind: case.kind,
            name: case.target.value.clone(),
            call: case.call.clone(),
            entry: catalog::find(case.kind, &case.target.value).filter(|_| !is_users),
            script,
            load,
            is_in_script,
            names,
        }
    }

    /// A request to build it, with no arguments yet.
    pub fn build(&self, dtype: DType) -> Build {
        Build { script: self.script.clone(), ..Build::new(self.kind, &self.name, dtype) }
    }

    /// Whether a script or a saved module says what it computes.
    pub fn has_own_graph(&self) -> bool {
        self.load.is_some() || self.is_in_script
    }

    /// The catalog's entry, if the case calls what that describes and not another method.
    pub fn called_entry(&self) -> Option<&'static Entry> {
        self.entry.filter(|_| ["", "forward"].contains(&self.call.as_str()))
    }

    /// The entry that describes the trial's calls, which may be that of a part, with its constructor's arguments.
    pub(super) fn called(&self, trial: &Trial) -> Option<(&'static Entry, Args)> {
        let constructor = trial.reference_constructor();
        let whole = self.called_entry().map(|entry| (entry, constructor.clone()));
        whole.or_else(|| self.entry?.dropout_at(&self.call, constructor))
    }
}

pub(crate) fn offers(side: &Description, kind: Kind, name: &str) -> bool {
    match kind {
        _ if side.artifact.is_some() => true,
        Kind::Function => side.functions.contains(name),
        // A name in Python cannot hold the hyphen of `xlm-roberta`.
        Kind::Model => [name, &name.replace('-', "_")].iter().any(|name| side.modules.contains(*name)),
        _ => side.modules.contains(name),
    }
}

fn names_used(case: &Case) -> Vec<(Kind, Lined<String>)> {
    let constructors = std::iter::once(&case.constructor).chain(&case.reference_constructor);
    let recipes = constructors.flat_map(|arguments| arguments.recipes()).chain(call_recipes(case));
    let modules = recipes.flat_map(Recipe::walk).filter_map(|recipe| match recipe {
        Recipe::Module(module) => Some((Kind::Module, module.name.clone())),
        _ => None,
    });
    std::iter::once((case.kind, case.target.clone())).chain(modules).collect()
}

impl Plan {
    /// Files that are not there, and names that neither the catalog nor one of the sides knows.
    pub fn unknown_names(&self, sides: &[&Description]) -> Vec<Problem> {
        let case = &self.case;
        if let Some(Lined { line, value: Quantized::File(file) }) = &case.quantized
            && !file.exists()
        {
            return vec![Problem::at(
                &case.source,
                *line,
                format_args!("there is no file {}", file.display()),
            )];
        }
        if let Some(model) = &case.model {
            let ModelOrigin::Folder(folder) = &model.origin else { return Vec::new() };
            let missing =
                || self.problem(format_args!("there is no file {}", folder.join("config.json").display()));
            return Vec::from_iter((!folder.join("config.json").is_file()).then(missing));
        }
        let files = case.script.iter().chain(&case.load).filter(|file| !file.value.is_file());
        let missing = |file: &Lined<PathBuf>| {
            Problem::at(&case.source, file.line, format_args!("there is no file {}", file.value.display()))
        };
        if let (Some(file), true) = (&case.load, files.clone().next().is_none()) {
            let refused = Saved::read(&file.value).err();
            return refused.map(|fault| Problem::at(&case.source, file.line, fault)).into_iter().collect();
        }
        if self.target.has_own_graph() {
            return files.map(missing).collect();
        }
        let is_known = |kind, name: &str| {
            catalog::find(kind, name).is_some() || sides.iter().any(|side| offers(side, kind, name))
        };
        let problem = |(kind, name): &(Kind, Lined<String>)| {
            let (word, other, other_key) = match kind {
                Kind::Function => ("function", Kind::Module, "module_name"),
                _ => ("module", Kind::Function, "functional_name"),
            };
            let in_catalog = catalog::entries().iter().filter(|it| it.kind == *kind).map(|entry| entry.name);
            let offered = sides
                .iter()
                .flat_map(|side| if *kind == Kind::Function { &side.functions } else { &side.modules });
            let in_script = names_in_script(self.target.script.as_deref()).unwrap_or_default();
            let others = in_script.iter().chain(offered).map(String::as_str);
            let mut hint = did_you_mean(&name.value, in_catalog.chain(others));
            if is_known(other, &name.value) {
                hint += &format!(" (`{}` itself goes under `{other_key}`)", name.value);
            }
            let message = format!("nothing knows the {word} `{}`{hint}", name.value);
            Problem::at(&case.source, name.line, message)
        };
        self.target.names.iter().filter(|(kind, name)| !is_known(*kind, &name.value)).map(problem).collect()
    }
}
