//! Turns a spec's recipes into values.

use super::{Seed, opened};
use crate::catalog::{self, Signature};
use crate::side::RustSide;
use crate::side::{Build, Call, NoHost, Side};
use crate::spec::{Arguments, Case, Fill, Invocation, Origin, Problem, Recipe, TensorRecipe};
use crate::value::{
    Answer, Args, DType, Fault, Kind, Map, ModuleArg, Tensor, Value, did_you_mean, join_path,
};

/// What a value is for, which decides the defaults of its tensors.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    /// Floating tensors get gradients.
    Input,
    Argument,
    /// Numbers keep all their digits.
    Expected,
}

/// Draws the values of one constructor or one call.
pub(crate) struct Drawer<'a> {
    case: &'a Case,
    dtype: DType,
    /// `None` gives placeholders, and reads no more of a file than its header.
    seed: Option<Seed>,
    /// By label, for `same_as`.
    earlier: Map<Tensor>,
    /// Whether `{result: ...}` has anything to stand for.
    pub has_step_before: bool,
}

impl<'a> Drawer<'a> {
    pub fn new(case: &'a Case, dtype: DType, seed: Option<Seed>) -> Self {
        Self { case, dtype, seed, earlier: Map::new(), has_step_before: false }
    }

    pub fn value(&mut self, recipe: &Recipe, label: &str, purpose: Purpose) -> Result<Value, Problem> {
        Ok(match recipe {
            Recipe::Plain(value) => value.clone(),
            Recipe::List(items) => Value::List(self.values(items, label, purpose)?),
            Recipe::Tuple(items) => Value::Tuple(self.values(items, label, purpose)?),
            Recipe::Map(items) => Value::Map(self.named(items.iter(), label, purpose)?),
            Recipe::Module(module) => {
                let name = &module.name.value;
                let signature = catalog::find(Kind::Module, name).map(|entry| &entry.constructor);
                ModuleArg { name: name.clone(), args: self.args(&module.arguments, label, signature)? }.into()
            }
            Recipe::Result(path) if self.has_step_before => Value::result_at(&path.value),
            Recipe::Result(path) => {
                let message =
                    "`result` is what the step before returned, so only a later one of `steps` can take it";
                return Err(self.problem(path.line, message));
            }
            Recipe::Tensor(recipe) => {
                let tensor = self.tensor(recipe, label, purpose)?;
                self.earlier.insert(label.to_owned(), tensor.clone());
                tensor.into()
            }
        })
    }

    pub fn values(
        &mut self,
        recipes: &[Recipe],
        label: &str,
        purpose: Purpose,
    ) -> Result<Vec<Value>, Problem> {
        recipes
            .iter()
            .enumerate()
            .map(|(i, recipe)| self.value(recipe, &join_path(label, i), purpose))
            .collect()
    }

    pub fn named<'r>(
        &mut self,
        recipes: impl Iterator<Item = (&'r String, &'r Recipe)>,
        label: &str,
        purpose: Purpose,
    ) -> Result<Map<Value>, Problem> {
        recipes
            .map(|(key, recipe)| Ok((key.clone(), self.value(recipe, &join_path(label, key), purpose)?)))
            .collect()
    }

    /// A recipe that must give a tensor.
    pub fn only_tensor(
        &mut self,
        recipe: &Recipe,
        line: usize,
        label: &str,
        purpose: Purpose,
    ) -> Result<Tensor, Problem> {
        let value = self.value(recipe, label, purpose)?;
        value.to().map_err(|fault: Fault| self.problem(line, fault.about(format_args!("`{label}`"))))
    }

    /// Makes values that were made elsewhere available to `same_as`.
    pub fn remember(&mut self, label: &str, value: &Value) {
        self.earlier.extend(value.tensors(label).into_iter().map(|(label, tensor)| (label, tensor.clone())));
    }

    /// A constructor's arguments, under their names if the catalog has its signature.
    pub fn args(
        &mut self,
        given: &Arguments,
        label: &str,
        signature: Option<&Signature>,
    ) -> Result<Args, Problem> {
        let positional = self.values(&given.positional, label, Purpose::Argument)?;
        let keywords = given.keywords.iter().map(|(key, recipe)| (key, &recipe.value));
        let args = Args::new(positional, self.named(keywords, label, Purpose::Argument)?);
        self.bound(args, signature, given.line, |key| Some(given.keywords.get(key)?.line))
    }

    pub fn bound(
        &self,
        args: Args,
        signature: Option<&Signature>,
        line: usize,
        line_of: impl Fn(&str) -> Option<usize>,
    ) -> Result<Args, Problem> {
        let Some(signature) = signature else { return Ok(args) };
        signature.bind(args).map_err(|error| {
            self.problem(error.keyword.as_deref().and_then(line_of).unwrap_or(line), error.message)
        })
    }

    fn problem(&self, line: usize, message: impl std::fmt::Display) -> Problem {
        Problem::at(&self.case.source, line, message)
    }

    fn tensor(&mut self, recipe: &TensorRecipe, label: &str, purpose: Purpose) -> Result<Tensor, Problem> {
        let line = recipe.line;
        if let (Origin::SameAs(earlier), []) = (&recipe.origin, &recipe.then[..]) {
            return self.same_as(earlier).map_err(|fault| self.problem(line, fault));
        }
        let mut tensor = self.origin(recipe, label, purpose).map_err(|fault| self.problem(line, fault))?;
        for (i, step) in recipe.then.iter().enumerate() {
            tensor = self.transformed(tensor, step, &format!("{label}.then.{i}"))?;
        }
        let dtype = self
            .final_type(recipe.dtype, tensor.dtype(), purpose)
            .map_err(|fault| self.problem(line, fault))?;
        let requires_grad = recipe.requires_grad.unwrap_or(purpose == Purpose::Input && dtype.is_floating());
        if requires_grad && !dtype.is_floating() {
            return Err(self.problem(line, format_args!("a tensor of type {dtype} cannot have a gradient")));
        }
        let tensor = self.converted(&tensor, dtype).map_err(|fault| self.problem(line, fault))?;
        Ok(tensor.with_requires_grad(requires_grad))
    }

    fn same_as(&self, label: &str) -> Answer<Tensor> {
        self.earlier.get(label).cloned().ok_or_else(|| {
            let hint = did_you_mean(label, self.earlier.keys().map(String::as_str));
            Fault::broke(format_args!("`{label}` is no earlier tensor of this call{hint}"))
        })
    }

    /// The tensor before `then`: in f64 or c128, or in an exact type if it is meant to have one.
    fn origin(&self, recipe: &TensorRecipe, label: &str, purpose: Purpose) -> Answer<Tensor> {
        let tensor = match &recipe.origin {
            Origin::Drawn { shape, fill } => {
                let dtype = match fill {
                    Fill::Integers { .. } => DType::I64,
                    Fill::Constant(number) if number.im != 0.0 => DType::C128,
                    _ if purpose != Purpose::Expected && recipe.dtype.unwrap_or(self.dtype).is_complex() => {
                        DType::C128
                    }
                    _ => DType::F64,
                };
                match self.seed {
                    Some(seed) => seed.with(label).tensor(dtype, shape, *fill)?,
                    None => Tensor::placeholder(dtype, shape)?,
                }
            }
            // Whole numbers are written for floating tensors too. The copy keeps steps and cases apart.
            Origin::Values(values) if values.dtype() == DType::I64 && recipe.dtype.is_none() => {
                values.cast(DType::F64)
            }
            Origin::Values(values) => values.duplicate(),
            Origin::File { path, key } if self.seed.is_some() => opened(path)?.read(key.as_deref())?,
            Origin::File { path, key } => opened(path)?.placeholder(key.as_deref())?,
            Origin::SameAs(earlier) => self.same_as(earlier)?.with_requires_grad(false),
        };
        match (&recipe.then[..], recipe.dtype) {
            ([], _) => Ok(tensor),
            (_, Some(own)) if !tensor.dtype().is_complex() => self.converted(&tensor, own.widened()),
            _ => self.converted(&tensor, tensor.dtype().widened()),
        }
    }

    fn final_type(&self, own: Option<DType>, found: DType, purpose: Purpose) -> Answer<DType> {
        Ok(match own {
            Some(own) if found.is_complex() && !own.is_complex() => {
                return Err(Fault::broke(format_args!("complex values cannot have the type {own}")));
            }
            Some(own) if !own.is_floating() || purpose != Purpose::Expected => own,
            None if !found.is_floating() => found,
            _ if purpose == Purpose::Expected => {
                if found.is_complex() {
                    DType::C128
                } else {
                    DType::F64
                }
            }
            _ if found.is_complex() => self.dtype.complex(),
            _ => self.dtype,
        })
    }

    fn converted(&self, tensor: &Tensor, dtype: DType) -> Answer<Tensor> {
        if self.seed.is_none() { Tensor::placeholder(dtype, tensor.shape()) } else { Ok(tensor.cast(dtype)) }
    }

    /// One step of `then`.
    fn transformed(&mut self, tensor: Tensor, step: &Invocation, label: &str) -> Result<Tensor, Problem> {
        let (name, line) = (&step.name.value, step.name.line);
        let entry = catalog::find(Kind::Function, name).ok_or_else(|| {
            let functions = catalog::entries().iter().filter(|entry| entry.kind == Kind::Function);
            let hint = did_you_mean(name, functions.map(|entry| entry.name));
            self.problem(line, format_args!("`then` knows no function `{name}`{hint}"))
        })?;
        let rest = Self::new(self.case, DType::F64, self.seed).args(&step.arguments, label, None)?;
        let positional = std::iter::once(tensor.clone().into()).chain(rest.positional().cloned());
        let args = Args::new(positional, rest.values.clone().split_off(rest.positional));
        let args =
            self.bound(args, Some(&entry.call), line, |key| Some(step.arguments.keywords.get(key)?.line))?;

        let output = match self.seed {
            Some(seed) => {
                call_function(name, Call { args, seed: seed.with(label).number(), ..Call::default() })
            }
            // Where the shape depends on the data, the old one is the best guess at its size.
            None => entry.output(&Args::default(), &args, DType::F64).or_else(|fault| match fault.kind {
                crate::value::FaultKind::Unsupported => Ok(tensor.into()),
                _ => Err(fault),
            }),
        };
        output
            .and_then(|output| output.to())
            .map_err(|fault| self.problem(line, fault.about(format_args!("`{name}`"))))
    }
}

fn call_function(name: &str, call: Call) -> Answer<Value> {
    let mut side = RustSide::default();
    let instance = side.build(&Build::new(Kind::Function, name, DType::F64))?;
    Ok(side.call(instance, &call, &mut NoHost)?.output)
}
