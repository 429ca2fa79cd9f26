//! Mistakes in each option of an entry's signatures.

use super::example::Example;
use super::mutant::{Change, Mutant};
use crate::catalog::{Entry, Parameter};
use crate::value::{Args, DType, Value};

pub(super) fn mutants(entry: &'static Entry, examples: &[Example]) -> Vec<Mutant> {
    let mut mutants = Vec::new();
    for (constructor, signature) in [(true, &entry.constructor), (false, &entry.call)] {
        // The case's type overrules a constructor's.
        let matters = |parameter: &&Parameter| {
            !parameter.changes_no_result() && (!constructor || parameter.name != "dtype")
        };
        let parameters: Vec<&'static Parameter> = signature.parameters().iter().filter(matters).collect();
        let options = parameters.iter().map(|&parameter| Setting { entry, constructor, parameter, examples });
        for option in options {
            mutants.extend(
                [option.ignored(), option.other_default(), option.fixed(), option.reversed()]
                    .into_iter()
                    .flatten(),
            );
        }
        mutants.extend(parameters.windows(2).filter_map(|pair| swapped(constructor, pair[0], pair[1])));
    }
    mutants
}

/// Arguments are changed by name, so none stays positional.
fn changing(mutant: Mutant, constructor: bool, change: impl Fn(&mut Args) + 'static) -> Mutant {
    let change = Box::new(move |args: &mut Args| {
        args.positional = 0;
        change(args);
    });
    mutant.with(Change::Options { constructor, change })
}

/// A value of the same kind that is likely to be valid too.
fn another(value: &Value) -> Option<Value> {
    Some(match value {
        Value::Bool(flag) => (!flag).into(),
        Value::Int(-100) => Value::Int(0),
        Value::Int(number) => (number + number.signum().min(0) * 2 + 1).into(),
        Value::Float(0.0) => 0.25.into(),
        Value::Float(number) => (number / 2.0).into(),
        Value::List(items) | Value::Tuple(items) if !items.is_empty() => {
            Value::List(items.iter().map(another).collect::<Option<_>>()?)
        }
        _ => return None,
    })
}

/// One parameter of a constructor or a call.
struct Setting<'a> {
    entry: &'static Entry,
    constructor: bool,
    parameter: &'static Parameter,
    examples: &'a [Example],
}

impl Setting<'_> {
    /// What the examples give it, other than tensors and modules.
    fn given(&self) -> impl Iterator<Item = &Value> {
        let all = self
            .examples
            .iter()
            .map(|example| if self.constructor { &example.build.args } else { &example.call.args });
        let values = all.filter_map(|args| args.values.get(self.parameter.name));
        values.filter(|value| value.tensors("").is_empty() && !matches!(value, Value::Map(_) | Value::None))
    }

    fn mutant(&self, kind: &'static str, did: &str, change: impl Fn(&mut Args, &str) + 'static) -> Mutant {
        let name = self.parameter.name;
        // The old flags are only another way to spell a reduction.
        let names =
            if ["size_average", "reduce"].contains(&name) { &[name, "reduction"][..] } else { &[name] };
        changing(Mutant::new(kind, format!("{name} {did}")).named_by(names), self.constructor, move |args| {
            change(args, name)
        })
    }

    fn ignored(&self) -> Option<Mutant> {
        self.parameter.default.as_ref()?;
        Some(self.mutant("option ignored", "ignored", |args, name| drop(args.values.shift_remove(name))))
    }

    fn other_default(&self) -> Option<Mutant> {
        let default = self.parameter.default.as_ref()?;
        // For a flag that may be `None`, that means false, except in the deprecated ones and two of `stft`.
        let is_on =
            self.parameter.deprecated || ["onesided", "return_complex"].contains(&self.parameter.name);
        let meant = if *default == Value::None { &Value::Bool(is_on) } else { default };
        let seen = self.given().filter(|value| ![default, meant].contains(value)).cloned();
        let candidates: Vec<Value> = another(default).into_iter().chain(seen).collect();
        let wrong =
            candidates.iter().find(|value| self.could_default_to(value)).or(candidates.first())?.clone();
        Some(self.mutant("wrong default", "has another default", move |args, name| {
            args.values.entry(name.to_owned()).or_insert_with(|| wrong.clone());
        }))
    }

    /// Whether some example that leaves the option out is valid with this value.
    fn could_default_to(&self, value: &Value) -> bool {
        self.examples.iter().cloned().any(|mut example| {
            let given = example
                .arguments(self.constructor)
                .values
                .insert(self.parameter.name.to_owned(), value.clone());
            given.is_none() && !example.is_invalid(self.entry)
        })
    }

    /// A required option is stuck at its first value. One that shapes the state cannot be.
    fn fixed(&self) -> Option<Mutant> {
        let first = self.given().next().filter(|_| self.parameter.default.is_none())?.clone();
        if self.constructor {
            let shapes = |args: &Args| {
                let state = self.entry.state(args, DType::F64).ok()?;
                Some(state.values().map(|tensor| tensor.shape().to_vec()).collect::<Vec<_>>())
            };
            let mut args = self.examples.first()?.build.args.clone();
            let before = shapes(&args);
            args.values.insert(self.parameter.name.to_owned(), another(&first)?);
            (shapes(&args) == before).then_some(())?;
        }
        Some(self.mutant("option fixed", "fixed", move |args, name| {
            drop(args.values.insert(name.to_owned(), first.clone()))
        }))
    }

    fn reversed(&self) -> Option<Mutant> {
        self.entry.has_value_per_axis(self.parameter.name).then(|| {
            self.mutant("axes swapped", "reversed", |args, name| {
                if let Some(Value::List(items) | Value::Tuple(items)) = args.values.get_mut(name) {
                    items.reverse();
                }
            })
        })
    }
}

/// Neighbours of one kind change places, as when they are passed by position.
fn swapped(constructor: bool, a: &'static Parameter, b: &'static Parameter) -> Option<Mutant> {
    let (first, second) = (a.default.clone()?, b.default.clone()?);
    let alike = matches!(
        (&first, &second),
        (Value::Int(_), Value::Int(_))
            | (Value::Float(_), Value::Float(_))
            | (Value::Bool(_), Value::Bool(_))
    );
    let mutant = Mutant::new("options swapped", format!("{} and {} swapped", a.name, b.name))
        .named_by(&[a.name, b.name]);
    alike.then(|| {
        changing(mutant, constructor, move |args| {
            let value = |name: &str, default: &Value| args.values.get(name).unwrap_or(default).clone();
            let (first, second) = (value(a.name, &first), value(b.name, &second));
            if first != second {
                args.values.extend([(a.name.to_owned(), second), (b.name.to_owned(), first)]);
            }
        })
    })
}
