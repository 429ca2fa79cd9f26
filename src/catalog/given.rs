//! An entry with its arguments: what every rule starts from.

use super::shaped::{Shaped, Size};
use super::slot::{self, Slot};
use super::{BindError, Entry, Randomness, find};
use crate::value::{Answer, Args, DType, Fault, FromValue, Kind, Mode, ModuleArg, State, Value, require};

#[derive(Clone)]
pub(super) struct Given<'a> {
    pub entry: &'a Entry,
    pub constructor: Args,
    pub call: Args,
    /// The type of floating state and of new floating tensors.
    pub dtype: DType,
}

/// Keyword arguments.
pub(super) fn keywords(arguments: &[(&str, Value)]) -> Args {
    Args::new([], arguments.iter().map(|(name, value)| ((*name).to_owned(), value.clone())).collect())
}

fn rejection(error: BindError) -> Fault {
    Fault::rejected(error.message)
}

impl<'a> Given<'a> {
    pub fn new(entry: &'a Entry, constructor: &Args, call: &Args, dtype: DType) -> Answer<Self> {
        let constructor = entry.constructor.bind(constructor.clone()).map_err(rejection)?;
        let call = entry.call.bind(call.clone()).map_err(rejection)?;
        Ok(Self { entry, constructor, call, dtype })
    }

    /// The argument of the call or the constructor with this name, else its default.
    pub fn lookup(&self, name: &str) -> Option<&Value> {
        let default = || self.entry.call.parameter(name).or(self.entry.constructor.parameter(name));
        let given = self.call.values.get(name).or(self.constructor.values.get(name));
        given.or_else(|| default()?.default.as_ref())
    }

    pub fn get<T: FromValue>(&self, name: &str) -> Answer<T> {
        let given = self.constructor.iter().chain(self.call.iter()).map(|(name, _)| name);
        let missing = || Fault::missing_argument(name, given);
        let value = self.lookup(name).ok_or_else(missing)?;
        value.to().map_err(|fault| fault.about(format_args!("argument `{name}`")))
    }

    /// A list or a tuple, where PyTorch does not take a lone number for one.
    pub fn sequence<T: FromValue>(&self, name: &str) -> Answer<Vec<T>> {
        require!(self.get::<Value>(name)?.items().is_some(), "`{name}` must be a list or a tuple");
        self.get(name)
    }

    /// Whether the entry has such an argument, and it is not `None`.
    pub fn has(&self, name: &str) -> bool {
        !matches!(self.lookup(name), None | Some(Value::None))
    }

    pub fn optional<T: FromValue>(&self, name: &str) -> Answer<Option<T>> {
        self.has(name).then(|| self.get(name)).transpose()
    }

    /// False if the entry has no such argument.
    pub fn flag(&self, name: &str) -> Answer<bool> {
        Ok(self.optional(name)?.unwrap_or(false))
    }

    pub fn tensor(&self, name: &str) -> Answer<Shaped> {
        self.get(name)
    }

    /// A tensor that must have one of these ranks.
    pub fn ranked(&self, name: &str, ranks: &[usize]) -> Answer<Shaped> {
        let tensor = self.tensor(name)?;
        let allowed = || ranks.iter().map(usize::to_string).collect::<Vec<_>>().join(" or ");
        require!(ranks.contains(&tensor.rank()), "`{name}` must have {} axes, but is {tensor}", allowed());
        Ok(tensor)
    }

    /// A tensor that must have this many axes or more.
    pub fn at_least(&self, name: &str, rank: usize) -> Answer<Shaped> {
        let tensor = self.tensor(name)?;
        require!(tensor.rank() >= rank, "`{name}` must have {rank} or more axes, but is {tensor}");
        Ok(tensor)
    }

    /// `input` with channels, the entry's spatial axes, and perhaps a batch axis.
    pub fn spatial_input(&self) -> Answer<Shaped> {
        self.ranked("input", &[self.entry.rank + 1, self.entry.rank + 2])
    }

    /// Rejects a tensor of another shape; one that is left out is fine.
    pub fn expect_shape(&self, name: &str, shape: &[Size]) -> Answer<()> {
        let Some(tensor) = self.optional::<Shaped>(name)? else { return Ok(()) };
        require!(tensor.shape == shape, "`{name}` must have the shape {shape:?}, but is {tensor}");
        Ok(())
    }

    pub fn positive(&self, name: &str) -> Answer<Size> {
        let number = self.get(name)?;
        require!(number > 0, "`{name}` must be positive, but is {number}");
        Ok(number)
    }

    pub fn probability(&self, name: &str) -> Answer<f64> {
        let p = self.get(name)?;
        require!((0.0..=1.0).contains(&p), "`{name}` must be between 0 and 1, but is {p}");
        Ok(p)
    }

    /// A string that must be one of these.
    pub fn choice(&self, name: &str, choices: &[&str]) -> Answer<String> {
        let text: String = self.get(name)?;
        require!(choices.contains(&&*text), "`{name}` must be one of {choices:?}, but is {text:?}");
        Ok(text)
    }

    /// One value for each of `rank` axes; a lone value stands for all.
    pub fn per_axis<T: FromValue + Clone>(&self, name: &str, rank: usize) -> Answer<Vec<T>> {
        let values: Vec<T> = self.get(name)?;
        require!([1, rank].contains(&values.len()), "`{name}` has {} values for {rank} axes", values.len());
        Ok(values.into_iter().cycle().take(rank).collect())
    }

    /// The position in `tensor`'s shape of the axis that an argument names.
    pub fn axis(&self, name: &str, tensor: &Shaped) -> Answer<usize> {
        super::shaped::axis(self.get(name)?, tensor.rank())
    }

    /// A module inside this one, not yet called.
    pub fn part(&self, module: &ModuleArg) -> Answer<Given<'static>> {
        let unknown = || Fault::unsupported(format_args!("`{}` is not in the catalog", module.name));
        let entry = find(Kind::Module, &module.name).ok_or_else(unknown)?;
        Given::new(entry, &module.args, &Args::default(), self.dtype).map_err(|fault| fault.about(entry.name))
    }

    /// A module inside this one, built with these options and with those of this one that it shares.
    pub fn derived(&self, name: &str, options: &[(&str, Value)]) -> Answer<Given<'static>> {
        let mut part = self.part(&ModuleArg { name: name.to_owned(), args: keywords(options) })?;
        for parameter in part.entry.constructor.parameters() {
            if let Some(shared) = self.lookup(parameter.name) {
                part.constructor.values.entry(parameter.name.to_owned()).or_insert_with(|| shared.clone());
            }
        }
        Ok(part)
    }

    /// The modules among the constructor's arguments, each under its keyword, index or key.
    pub fn module_arguments(&self) -> Vec<(&str, ModuleArg)> {
        let flattened = self.constructor.iter().flat_map(|(name, value)| match value {
            Value::Map(map) if value.to::<ModuleArg>().is_err() => {
                map.iter().map(|(key, item)| (key.as_str(), item)).collect()
            }
            _ => vec![(name, value)],
        });
        flattened.filter_map(|(name, value)| Some((name, value.to().ok()?))).collect()
    }

    pub fn slots(&self) -> Answer<Vec<Slot>> {
        self.entry.rules.state.map_or(Ok(Vec::new()), |rule| rule(self))
    }

    pub fn state(&self) -> Answer<State> {
        slot::placeholders(self.slots()?, self.dtype)
    }

    pub fn output(&self) -> Answer<Value> {
        let ranks = self.input_ranks();
        if !ranks.is_empty() {
            self.ranked("input", &ranks)?;
        }
        match self.entry.rules.output {
            Some(rule) => self.slots().and_then(|_| rule(self)),
            None => self.function_output(),
        }
    }

    /// What this module returns for other arguments.
    pub fn output_for(&self, call: &Args) -> Answer<Value> {
        Self::new(self.entry, &self.constructor, call, self.dtype)?.output()
    }

    pub fn randomness(&self, mode: Mode) -> Answer<Option<Randomness>> {
        if let Some(rule) = self.entry.rules.randomness {
            return rule(self, mode);
        }
        if let Some(function) = self.function(mode)? {
            return function.randomness(mode);
        }
        Ok(self.any_part(&|part| Ok(part.randomness(mode)?.is_some())).then_some(Randomness::Buried))
    }

    pub fn has_surrogate_gradient(&self) -> Answer<bool> {
        match (self.entry.rules.surrogate_gradient, self.function(Mode::Train)?) {
            (Some(rule), _) => rule(self),
            (None, Some(function)) => function.has_surrogate_gradient(),
            (None, None) => Ok(self.any_part(&|part| part.has_surrogate_gradient())),
        }
    }

    pub fn any_part(&self, holds: &dyn Fn(&Given) -> Answer<bool>) -> bool {
        let modules = self.module_arguments();
        modules.iter().any(|(_, module)| self.part(module).and_then(|part| holds(&part)) == Ok(true))
    }
}
