//! The built-in Rust modules as a side.

use std::collections::HashMap;

use super::live_calls::LiveCalls;
use super::trace::Tracer;
use super::{Build, Call, CallId, Called, Description, Gradients, Host, InstanceId, Side};
use crate::nn::{self, Context, Initializer, Instance, Operands, Outside, Pass, Var};
use crate::value::{Answer, DType, Fault, Kind, Mode, State, Tensor, Value};

#[derive(Default)]
pub(crate) struct RustSide {
    instances: HashMap<InstanceId, Built>,
    /// The calls that a backward pass may follow.
    passes: LiveCalls<Pass>,
    last_id: u64,
}

struct Built {
    instance: Instance,
    dtype: DType,
    case_dtype: DType,
    mode: Mode,
    unread_state: Vec<String>,
}

impl RustSide {
    fn new_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    fn built(&mut self, instance: InstanceId) -> Answer<&mut Built> {
        self.instances.get_mut(&instance).ok_or_else(|| Fault::broke("there is no such instance"))
    }
}

impl Side for RustSide {
    fn describe(&mut self) -> Answer<Description> {
        Ok(Description {
            name: format!("nnparity {} (Rust)", env!("CARGO_PKG_VERSION")),
            modules: nn::module_names().cloned().collect(),
            functions: nn::function_names().cloned().collect(),
            dtypes: DType::FLOATING.into(),
            backward: true,
            state: true,
            changes_arguments: true,
            marks_reads: true,
            plain_arithmetic: false,
            precision: None,
            artifact: None,
            ..Description::default()
        })
    }

    fn build(&mut self, build: &Build) -> Answer<InstanceId> {
        let mut instance = Instance(match build.kind {
            Kind::Function => nn::build_function(&build.name)?,
            _ => {
                let options = Operands::from_args(&build.args, &mut Var::from_tensor)?;
                let seed = build.state.is_none().then_some(build.seed);
                nn::build_module(&build.name, options, &mut Initializer::new(build.dtype, seed))?
            }
        });
        let unread_state =
            build.state.as_ref().map(|state| instance.load(state)).transpose()?.unwrap_or_default();
        let id = InstanceId(self.new_id());
        let Build { dtype, case_dtype, .. } = *build;
        self.instances.insert(id, Built { instance, dtype, case_dtype, mode: Mode::Train, unread_state });
        Ok(id)
    }

    fn call(&mut self, instance: InstanceId, call: &Call, host: &mut dyn Host) -> Answer<Called> {
        let id = CallId(self.new_id());
        let built = self.built(instance)?;
        built.mode = call.mode.unwrap_or(built.mode);
        let mut pass = Pass::new(call.grad);
        let tracer = call.trace.then(|| Tracer::new(host, pass.tape.clone()));
        let mut context = Context::new(built.dtype, built.case_dtype, built.mode == Mode::Train, call.seed);
        context.interceptor = tracer.as_ref().map(|tracer| tracer as &dyn nn::Interceptor);
        let output = built.instance.call(&call.path, &call.args, &mut pass, &context)?;
        let (output, changed) = pass.finish(&output, &context)?;
        let called = Called { changed, unread_state: built.unread_state.clone(), ..Called::new(id, output) };
        if call.grad {
            self.passes.insert(instance, id, pass);
        }
        Ok(called)
    }

    fn backward(
        &mut self,
        call: CallId,
        upstream: &[Tensor],
        host: &mut dyn Host,
    ) -> Answer<Option<Gradients>> {
        let (_, pass) =
            self.passes.remove(call).ok_or_else(|| Fault::broke("no such call awaits a backward pass"))?;
        let [arguments, parameters] = pass.backward(upstream, &mut Hosted(host))?;
        Ok(Some(Gradients { arguments, parameters, frozen: Vec::new() }))
    }

    fn state(&mut self, instance: InstanceId) -> Answer<Option<State>> {
        self.built(instance)?.instance.state().map(Some)
    }

    fn release(&mut self, instance: InstanceId) -> Answer<()> {
        self.instances.remove(&instance);
        self.passes.release(instance);
        Ok(())
    }
}

/// The host, as backward rules see it.
struct Hosted<'a>(&'a mut dyn Host);

impl Outside for Hosted<'_> {
    fn tap(&mut self, name: &str, value: &Value) -> Answer<Option<Value>> {
        self.0.tap(name, value)
    }
}
