//! Looks up a case's names and sizes, without computing anything.

use std::env::consts;

use super::draw::{Drawer, Purpose, draw_trial, given_state, opened};
use super::scripts;
use super::trial::Trial;
use crate::catalog::{self, Entry};
use crate::side::Description;
use crate::spec::{Case, Fill, Lined, Origin, Problem, Recipe};
use crate::value::{Answer, DType, Kind, Tensor, Value, did_you_mean};

/// What PyTorch defines for the case's module or function, unless the name is the user's own.
pub(crate) fn catalog_entry(case: &Case) -> Option<&'static Entry> {
    catalog::find(case.kind, &case.target.value).filter(|_| !case.custom && !has_own_graph(case))
}

fn has_own_graph(case: &Case) -> bool {
    case.load.is_some() || scripts::is_scripts_own(case)
}

pub(crate) fn offers(side: &Description, kind: Kind, name: &str) -> bool {
    if kind == Kind::Function { side.functions.contains(name) } else { side.modules.contains(name) }
}

pub(super) fn each_recipe<'a>(recipe: &'a Recipe, visit: &mut dyn FnMut(&'a Recipe)) {
    visit(recipe);
    match recipe {
        Recipe::List(items) | Recipe::Tuple(items) => items.iter().for_each(|item| each_recipe(item, visit)),
        Recipe::Map(items) => items.values().for_each(|item| each_recipe(item, visit)),
        Recipe::Module(module) => {
            let keywords = module.arguments.keywords.values().map(|keyword| &keyword.value);
            module.arguments.positional.iter().chain(keywords).for_each(|item| each_recipe(item, visit));
        }
        Recipe::Plain(_) | Recipe::Tensor(_) => {}
    }
}

fn call_recipes(case: &Case) -> impl Iterator<Item = &Recipe> {
    let keywords = case.kwargs.values().map(|keyword| &keyword.value);
    case.inputs.iter().chain(&case.loss_target).chain(&case.extra_args).chain(keywords)
}

/// The case's own module or function, then the modules among its arguments.
pub(crate) fn names_used(case: &Case) -> Vec<(Kind, &Lined<String>)> {
    let mut names = vec![(case.kind, &case.target)];
    for arguments in std::iter::once(&case.constructor).chain(&case.reference_constructor) {
        let keywords = arguments.keywords.values().map(|keyword| &keyword.value);
        for recipe in arguments.positional.iter().chain(keywords).chain(call_recipes(case)) {
            each_recipe(recipe, &mut |recipe| {
                if let Recipe::Module(module) = recipe {
                    names.push((Kind::Module, &module.name));
                }
            });
        }
    }
    names
}

/// The case's own type, or else the widest that its inputs and the sides allow.
pub(crate) fn case_dtype(case: &Case, sides: [&Description; 2]) -> DType {
    case.dtype.unwrap_or_else(|| {
        let mut complex = false;
        call_recipes(case)
            .for_each(|recipe| each_recipe(recipe, &mut |recipe| complex |= is_complex(recipe)));
        match complex {
            true => DType::C128,
            false if sides.iter().all(|side| side.dtypes.contains(&DType::F64)) => DType::F64,
            false => DType::F32,
        }
    })
}

fn is_complex(recipe: &Recipe) -> bool {
    let Recipe::Tensor(tensor) = recipe else { return false };
    let found = || match &tensor.origin {
        Origin::Values(values) => Some(values.dtype()),
        Origin::Drawn { fill: Fill::Constant(number), .. } if number.im != 0.0 => Some(DType::C128),
        Origin::File { path, key } => Some(opened(path).ok()?.placeholder(key.as_deref()).ok()?.dtype()),
        _ => None,
    };
    tensor.dtype.or_else(found).is_some_and(DType::is_complex)
}

/// Why `only_with` leaves the case out of a run of these two sides, if it does.
pub(crate) fn left_out(case: &Case, subject: &str, reference: &str) -> Option<String> {
    // `torch` also stands for `torch:FILE`, and `lib` for any library.
    let spellings =
        |side: &'_ str| [side.to_owned(), side.split(':').next().unwrap_or(side).to_owned()].to_vec();
    let platform = [consts::OS, consts::FAMILY, consts::ARCH].map(str::to_owned).to_vec();
    let only = &case.only_with;
    let conditions = [
        ("subject", &only.subject, spellings(subject)),
        ("reference", &only.reference, spellings(reference)),
        ("platform", &only.platform, platform),
    ];
    let unmet = conditions
        .iter()
        .find(|(_, allowed, now)| !allowed.is_empty() && !now.iter().any(|n| allowed.contains(n)));
    unmet.map(|(key, allowed, _)| format!("only with the {key} {}", allowed.join(" or ")))
}

/// Names that neither the catalog nor a side knows, and files that are not there.
pub(crate) fn unknown_names(case: &Case, sides: [&Description; 2]) -> Vec<Problem> {
    let files = case.script.iter().chain(&case.load).filter(|file| !file.value.is_file());
    let missing = |file: &Lined<std::path::PathBuf>| {
        Problem::at(&case.source, file.line, format_args!("there is no file {}", file.value.display()))
    };
    if let (Some(file), true) = (&case.load, files.clone().next().is_none()) {
        let refused = crate::script::Saved::read(&file.value).err();
        return refused.map(|fault| Problem::at(&case.source, file.line, fault)).into_iter().collect();
    }
    if has_own_graph(case) {
        return files.map(missing).collect();
    }
    let known =
        |kind, name: &str| catalog::find(kind, name).is_some() || sides.iter().any(|s| offers(s, kind, name));
    let unknown = names_used(case).into_iter().filter(|(kind, name)| !known(*kind, &name.value));
    let problem = |(kind, name): (Kind, &Lined<String>)| {
        let (word, other, other_key) = match kind {
            Kind::Function => ("function", Kind::Module, "module_name"),
            _ => ("module", Kind::Function, "functional_name"),
        };
        let in_catalog = catalog::entries().iter().filter(|entry| entry.kind == kind).map(|entry| entry.name);
        let offered = sides
            .iter()
            .flat_map(|side| if kind == Kind::Function { &side.functions } else { &side.modules });
        let in_script = scripts::names_in_script(case).unwrap_or_default();
        let others = in_script.iter().chain(offered).map(String::as_str);
        let mut hint = did_you_mean(&name.value, in_catalog.chain(others));
        if known(other, &name.value) {
            hint += &format!(" (`{}` itself goes under `{other_key}`)", name.value);
        }
        Problem::at(&case.source, name.line, format_args!("nothing knows the {word} `{}`{hint}", name.value))
    };
    unknown.map(problem).collect()
}

/// A case with placeholders for its tensors.
pub(crate) struct Outline {
    /// What the catalog's rule gives, if it has one for this call.
    pub output: Option<Answer<Value>>,
    /// How its graph differs from `expect.nodes`.
    pub nodes: Answer<Option<super::Mismatch>>,
    /// A lower bound on the memory that its tensors take.
    pub bytes: u128,
}

/// Fails on what is wrong with the case's values whatever the sides do.
pub(crate) fn outline(case: &Case, dtype: DType) -> Result<Outline, Problem> {
    let nothing = &mut |_: &str, _| Ok(Value::List(Vec::new()));
    let trial = draw_trial(case, dtype, None, nothing)
        .map_err(|fault| Problem::at(&case.source, case.line, fault))??;
    let given = given_state(case, dtype, None)?;

    let mut drawer = Drawer::new(case, dtype, None);
    let expect = &case.expect;
    let recipes =
        expect.output.iter().chain(expect.grads.values()).chain(expect.state.values()).map(|r| &r.value);
    let recipes = recipes.chain(case.grad_output.iter().flat_map(|given| &given.value));
    let pinned =
        recipes.map(|recipe| drawer.value(recipe, "", Purpose::Expected)).collect::<Result<_, _>>()?;

    let has_factories =
        case.input_fn.is_some() || case.target_fn.is_some() || case.constructor_args_fn.is_some();
    let output = inferred_output(case, &trial, 0).filter(|_| !has_factories);
    let state = given.or_else(|| match catalog_entry(case) {
        Some(entry) => entry.state(&trial.build.args, dtype).ok(),
        None => scripts::inferred_state(case, &trial.build).ok(),
    });
    let nodes = if has_factories { Ok(None) } else { scripts::nodes_mismatch(case, &trial) };

    let size = |tensor: &Tensor| tensor.numel() as u128 * tensor.dtype().size() as u128;
    let of_value =
        |value: &Value| value.tensors("").into_iter().map(|(_, tensor)| size(tensor)).sum::<u128>();
    let of_args = |args: &crate::Args| args.iter().map(|(_, value)| of_value(value)).sum::<u128>();
    let of_state = state.iter().flat_map(|state| state.values()).map(size).sum::<u128>();
    let per_step =
        of_args(&trial.steps[0].call.args) + output.iter().flatten().map(of_value).sum::<u128>() + of_state;
    let bytes =
        of_args(&trial.build.args) + of_value(&Value::List(pinned)) + per_step * case.steps.len() as u128;
    Ok(Outline { output, nodes, bytes })
}

/// What the catalog's shape rule or the script's graph gives for one step on the reference, if it is known.
pub(crate) fn inferred_output(case: &Case, trial: &Trial, step: usize) -> Option<Answer<Value>> {
    let output = if has_own_graph(case) {
        scripts::inferred_output(case, trial, step)
    } else {
        let entry = catalog_entry(case).filter(|_| ["", "forward"].contains(&case.call.as_str()))?;
        let constructor = trial.reference_args.as_ref().unwrap_or(&trial.build.args);
        entry.output(constructor, &trial.steps[step].call.args, trial.build.dtype)
    };
    Some(output).filter(|output| !matches!(output, Err(fault) if fault.kind == crate::FaultKind::Unsupported))
}
