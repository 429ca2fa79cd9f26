//! Mistakes in each gradient.

use indexmap::IndexSet;

use super::example::{Example, change_arguments, scaled};
use super::mutant::Mutant;
use crate::catalog::Entry;
use crate::side::Gradients;
use crate::value::{Layout, Map, Tensor};

pub(super) fn mutants(_: &'static Entry, examples: &[Example]) -> Vec<Mutant> {
    let mut names = IndexSet::new();
    for example in examples {
        let arguments =
            example.call.args.tensors().into_iter().filter(|(_, tensor)| tensor.dtype().is_floating());
        names.extend(arguments.map(|(name, _)| (false, name)));
        // A stack's later layers are copies of its first two.
        let repeats =
            |name: &str| name.split_once("layers.").is_some_and(|(_, rest)| !rest.starts_with(['0', '1']));
        let parameters = example
            .build
            .state
            .iter()
            .flatten()
            .filter(|(name, tensor)| tensor.requires_grad() && !repeats(name));
        names.extend(parameters.map(|(name, _)| (true, name.clone())));
    }
    let mut mutants: Vec<Mutant> =
        names.into_iter().flat_map(|(parameter, name)| of_one(parameter, name)).collect();
    mutants.extend([fast_path(Layout::Contiguous), fast_path(Layout::Transposed), overwritten()]);
    mutants
}

fn of_one(parameter: bool, name: String) -> [Mutant; 2] {
    [
        ("gradient dropped", "dropped", 0.0, "missing gradient"),
        ("gradient scaled", "scaled", 1.01, "constant factor"),
    ]
    .map(|(kind, did, factor, cause)| {
        let (changed, asked) = (name.clone(), name.clone());
        Mutant::new(kind, format!("gradient of {name} {did}"))
            .named_by(&[cause])
            .gradients(move |gradients, _| {
                let all = if parameter { &mut gradients.parameters } else { &mut gradients.arguments };
                all.get_mut(&changed).into_iter().for_each(|gradient| *gradient = scaled(gradient, factor));
            })
            .shown_by(move |example| {
                // The suite may never ask for an argument's gradient.
                change_arguments(&mut example.call.args, |name, tensor| {
                    tensor.clone().with_requires_grad(name == asked)
                });
                example.call.grad = true;
                let held = example.build.state.as_ref().is_some_and(|state| state.contains_key(&asked));
                if parameter {
                    held
                } else {
                    example.call.args.tensors().iter().any(|(name, _)| *name == asked)
                }
            })
    })
}

pub(super) fn lay_out(example: &mut Example, layout: Layout) -> bool {
    change_arguments(&mut example.call.args, |_, tensor| layout.apply(tensor));
    let parameters =
        example.build.state.iter_mut().flat_map(Map::values_mut).filter(|tensor| tensor.requires_grad());
    parameters.for_each(|tensor| *tensor = layout.apply(tensor));
    true
}

fn fast_path(layout: Layout) -> Mutant {
    Mutant::new("no gradient on one path", format!("no gradient for a {} input", layout.name()))
        .named_by(&["missing gradient"])
        .gradients(move |gradients, example| {
            if example
                .input()
                .is_some_and(|(_, input)| input.is_contiguous() == (layout == Layout::Contiguous))
            {
                *gradients = Gradients::default();
            }
        })
        .shown_by(move |example| lay_out(example, layout))
}

/// The names of the first two arguments that get gradients and are a pair in this way.
fn pair(example: &Example, paired: impl Fn(&Tensor, &Tensor) -> bool) -> Option<(String, String)> {
    let mut tensors = example.call.args.tensors();
    tensors.retain(|(_, tensor)| tensor.requires_grad());
    tensors.iter().enumerate().find_map(|(at, first)| {
        let second = tensors[at + 1..].iter().find(|second| paired(first.1, second.1))?;
        Some((first.0.clone(), second.0.clone()))
    })
}

/// Of a tensor that is given twice, only the later use gets a gradient.
fn overwritten() -> Mutant {
    let separate = |example: &mut Example| {
        let Some((first, _)) = pair(example, Tensor::is_same) else { return };
        change_arguments(&mut example.call.args, |name, tensor| match name == first {
            true => tensor.duplicate().with_requires_grad(false),
            false => tensor.clone(),
        });
    };
    let change = move |gradients: &mut Gradients, example: &Example, side: &mut dyn crate::side::Side| {
        if pair(example, Tensor::is_same).is_some() {
            let mut example = example.clone();
            separate(&mut example);
            *gradients = example.run(side).ok().and_then(|shown| shown.gradients).unwrap_or_default();
        }
    };
    Mutant::new("gradient overwritten", "gradient of a repeated input overwritten")
        .with(super::mutant::Change::Gradients(Box::new(change)))
        .shown_by(|example| {
            let Some((first, second)) = pair(example, |a, b| a.shape() == b.shape()) else { return false };
            let all: Map<Tensor> = example
                .call
                .args
                .tensors()
                .into_iter()
                .map(|(name, tensor)| (name, tensor.clone()))
                .collect();
            change_arguments(&mut example.call.args, |name, _| {
                all[if name == second { &first } else { name }].clone()
            });
            true
        })
}
