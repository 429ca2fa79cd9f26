//! A graph's layers and functions, as requests to a side.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::tape::{Rule, Step, Tape, named_tensors};
use crate::catalog;
use crate::script::{Backend, Layer, Ran, Selection};
use crate::side::{Build, Call, Host, NoHost, Side};
use crate::value::{Answer, Args, DType, Fault, Kind, Map, Mode, State, Tensor, Value};

pub(crate) struct Executor<'a> {
    side: &'a mut dyn Side,
    host: Option<&'a mut dyn Host>,
    dtype: DType,
    case_dtype: DType,
    seed: u64,
    grad: bool,
    generator: Option<ChaCha8Rng>,
    tape: Tape,
}

impl<'a> Executor<'a> {
    /// For a script's top level, constructors and factories.
    pub fn for_construction(side: &'a mut dyn Side, build: &Build) -> Self {
        let Build { dtype, case_dtype, seed, .. } = *build;
        let generator = Some(ChaCha8Rng::seed_from_u64(seed));
        Self { side, host: None, dtype, case_dtype, seed, grad: false, generator, tape: Tape::default() }
    }

    pub(super) fn for_call(
        side: &'a mut dyn Side,
        host: &'a mut dyn Host,
        build: &Build,
        call: &Call,
    ) -> Self {
        let plain = Self::for_construction(side, build);
        Self { host: Some(host), seed: call.seed, grad: call.grad, generator: None, ..plain }
    }

    pub(super) fn into_tape(self) -> Tape {
        self.tape
    }

    fn request(&mut self, kind: Kind, name: &str, args: Args) -> Build {
        // Each random layer gets a seed of its own.
        self.seed = self.seed.wrapping_add(0x9E37_79B9_7F4A_7C15);
        Build { args, case_dtype: self.case_dtype, seed: self.seed, ..Build::new(kind, name, self.dtype) }
    }

    fn run(&mut self, build: Build, args: Args, mode: Option<Mode>) -> Answer<Ran> {
        let instance = self.side.build(&build)?;
        let (arguments, state) = (argument_tensors(&args), build.state.unwrap_or_default());
        let grad = arguments.values().chain(state.values()).any(Tensor::requires_grad);
        let call = Call { args, mode, grad, seed: build.seed, ..Call::default() };
        let answers = self.side.call(instance, &call, &mut NoHost).and_then(|called| {
            Ok((called, if state.is_empty() { None } else { self.side.state(instance)? }))
        });
        if !grad || answers.is_err() {
            let released = self.side.release(instance);
            released.or_else(|fault| if answers.is_ok() { Err(fault) } else { Ok(()) })?;
        }
        let (called, after) = answers?;
        let mut changed_state = after.unwrap_or_default();
        changed_state.retain(|name, new| state.get(name).is_some_and(|old| old != new));
        let output = if grad {
            let rule = Rule::Layer { name: build.name, instance, call: called.id, state };
            self.tape.record(Step { rule, arguments, output: called.output })?
        } else {
            called.output.map_tensors(&mut |tensor| Ok(super::untracked(tensor)))?
        };
        Ok(Ran { output, changed_arguments: called.changed, changed_state })
    }

    fn host(&mut self) -> Answer<&mut (dyn Host + 'a)> {
        self.host.as_deref_mut().ok_or_else(|| Fault::broke("a constructor has no host"))
    }
}

fn argument_tensors(args: &Args) -> Map<Tensor> {
    args.tensors().into_iter().map(|(name, tensor)| (name, tensor.clone())).collect()
}

impl Backend for Executor<'_> {
    fn computes(&self) -> bool {
        true
    }

    fn function(&mut self, name: &str, mut args: Args) -> Answer<Ran> {
        // A call that took the place of a layer names all its arguments.
        if let (0, Some(entry)) = (args.positional, catalog::find(Kind::Function, name)) {
            args = entry.call.with_leading_tensors_by_position(args);
        }
        let build = self.request(Kind::Function, name, Args::default());
        self.run(build, args, None)
    }

    fn module(&mut self, layer: Layer, args: Args) -> Answer<Ran> {
        let build =
            Build { state: Some(layer.state), ..self.request(Kind::Module, &layer.name, layer.options) };
        self.run(build, args, Some(if layer.training { Mode::Train } else { Mode::Eval }))
    }

    fn initial_state(&mut self, name: &str, options: Args) -> Answer<State> {
        let build = self.request(Kind::Module, name, options);
        let instance = self.side.build(&build)?;
        let state = self.side.state(instance);
        self.side.release(instance)?;
        state?.ok_or_else(|| Fault::unsupported("its initial state is not shown"))
    }

    fn derived(&mut self, source: &Tensor, selection: Option<Selection>, result: Tensor) -> Answer<Value> {
        if !source.requires_grad() {
            return Ok(result.into());
        }
        let arguments = named_tensors(&source.clone().into());
        self.tape.record(Step { rule: Rule::Derived(selection), arguments, output: result.into() })
    }

    fn tap(&mut self, name: &str, value: Value) -> Answer<Value> {
        let arguments = named_tensors(&value);
        let output = self.host()?.tap(name, &value)?.unwrap_or(value);
        let output = output.map_tensors(&mut |tensor| Ok(super::untracked(tensor)))?;
        if !arguments.values().any(Tensor::requires_grad) {
            return Ok(output);
        }
        self.tape.record(Step { rule: Rule::Tap(name.to_owned()), arguments, output })
    }

    fn delegate(&mut self, path: &str, args: Args) -> Answer<Value> {
        let (call, output) = self.host()?.delegate(path, &args)?;
        if !self.grad {
            return output.map_tensors(&mut |tensor| Ok(super::untracked(tensor)));
        }
        self.tape.record(Step { rule: Rule::Delegated(call), arguments: argument_tensors(&args), output })
    }

    fn generator(&mut self) -> Option<&mut ChaCha8Rng> {
        self.generator.as_mut()
    }
}
