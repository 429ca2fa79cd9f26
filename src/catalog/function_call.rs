//! A module as the one function call that it makes.

use super::definition::split_heading;
use super::given::Given;
use super::signature::literal;
use super::{Entry, Statistic, find};
use crate::value::{Answer, Args, Fault, Kind, Map, Mode, Value};

#[derive(Clone, Debug)]
pub(crate) struct FunctionCall {
    pub function: &'static Entry,
    /// By the function's parameters, in their order. The others keep their defaults.
    pub operands: Vec<(&'static str, Operand)>,
    /// State that goes up by one at each call in training mode.
    #[cfg_attr(not(feature = "script"), expect(dead_code, reason = "only graphs ask"))]
    pub counter: Option<&'static str>,
    /// Unless empty, the module rejects an `input` of any other rank, though the function may not.
    #[cfg_attr(not(feature = "script"), expect(dead_code, reason = "only graphs ask"))]
    pub input_ranks: Vec<usize>,
}

/// Where one of the function's arguments comes from.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Operand {
    /// An option, or its default.
    Constant(Value),
    /// The argument of the module's `forward` with this name.
    Argument(&'static str),
    /// The module's parameter or buffer with this name.
    State(&'static str),
    /// Whether the module is in training mode.
    Training,
}

impl Given<'_> {
    pub(super) fn input_ranks(&self) -> Vec<usize> {
        self.entry.rules.extra_axes.iter().map(|extra| extra + self.entry.rank).collect()
    }

    pub(super) fn function_call(&self) -> Answer<Option<FunctionCall>> {
        let Some((name, renamed)) = self.entry.calls.map(split_heading) else { return Ok(None) };
        let function = find(Kind::Function, name).expect("modules call functions of the catalog");
        let slots = self.slots()?;
        let present = |name| slots.iter().find(|slot| slot.name == name).map(|slot| slot.present);
        let is_set = |name| self.lookup(name).is_some_and(|value| *value != Value::None);
        let operand = |source: &'static str| match (literal(source), present(source)) {
            (Some(value), _) => Some(Operand::Constant(value)),
            (_, Some(true)) => Some(Operand::State(source)),
            (_, Some(false)) => Some(Operand::Constant(Value::None)),
            _ if self.entry.call.parameter(source).is_some() => {
                self.call.values.contains_key(source).then_some(Operand::Argument(source))
            }
            // With no running statistics, those of the batch serve in both modes.
            _ if source == "training" && present("running_mean") == Some(false) => {
                Some(Operand::Constant(true.into()))
            }
            _ if source == "training" => Some(Operand::Training),
            // A module forgets its `reduction` for the deprecated flags, but `kl_div` would heed both.
            _ if source == "reduction" && (is_set("size_average") || is_set("reduce")) => None,
            _ => self.lookup(source).cloned().map(Operand::Constant),
        };
        let operands = function.call.parameters().iter().filter_map(|parameter| {
            let mut pairs = renamed.split(", ").filter_map(|pair| pair.split_once('='));
            let source = pairs.find(|pair| pair.0 == parameter.name).map_or(parameter.name, |pair| pair.1);
            let operand = match (operand(source)?, self.entry.rules.repeats) {
                (Operand::Constant(lone @ (Value::Int(_) | Value::Float(_))), Some((name, times)))
                    if name == parameter.name =>
                {
                    Operand::Constant(Value::List(vec![lone; times * self.entry.rank.max(1)]))
                }
                (operand, _) => operand,
            };
            Some((parameter.name, operand))
        });
        let counter = Some(Statistic::BatchCount.name()).filter(|&name| present(name) == Some(true));
        Ok(Some(FunctionCall {
            function,
            operands: operands.collect(),
            counter,
            input_ranks: self.input_ranks(),
        }))
    }

    /// The function that this module calls, with its arguments.
    pub(super) fn function(&self, mode: Mode) -> Answer<Option<Given<'static>>> {
        let Some(call) = self.function_call()? else { return Ok(None) };
        let state = self.state()?;
        let value = |operand| match operand {
            Operand::Constant(value) => value,
            Operand::Argument(name) => self.call.values[name].clone(),
            Operand::State(name) => state[name].clone().into(),
            Operand::Training => (mode == Mode::Train).into(),
        };
        let values: Map<Value> =
            call.operands.into_iter().map(|(name, from)| (name.into(), value(from))).collect();
        Given::new(call.function, &Args::default(), &Args::new([], values), self.dtype).map(Some)
    }

    pub(super) fn function_output(&self) -> Answer<Value> {
        // Evaluation accepts whatever training does, and gives the same shapes.
        let no_rule = || Fault::unsupported(format_args!("{} has no shape rule", self.entry.name));
        self.function(Mode::Eval)?.ok_or_else(no_rule)?.output()
    }
}
