//! Scripts from their text to their results, with the layers on the Rust side.

mod passes;
mod properties;
mod semantics;

use crate::script::{Invocation, PASSES, Program, Script};
use crate::side::{Build, Call, Called, Executor, Host, NoHost, RustSide, Side, WithGraphs};
use crate::value::{Answer, Args, DType, Kind, Map, Tensor, Value};

const IMPORTS: &str = "import torch; from torch import nn; import torch.nn.functional as F\n";

/// The module `Model` of a script whose line 2 is the first of `text`.
fn model(text: &str) -> Answer<Program> {
    let (side, build) = (&mut RustSide::default(), Build::new(Kind::Module, "Model", DType::F64));
    let executor = &mut Executor::for_construction(side, &build);
    Script::new("model.py".as_ref(), &format!("{IMPORTS}{text}"), DType::F64, &[], executor)?.build(
        Kind::Module,
        "Model",
        &build.args,
    )
}

/// A module with these statements as its `forward`, from line 4.
fn forward(statements: &str) -> Answer<Program> {
    let body: String = statements.lines().map(|line| format!("        {line}\n")).collect();
    model(&format!("class Model(nn.Module):\n    def forward(self, x):\n{body}"))
}

fn input() -> Args {
    Args::new(
        [Tensor::new(&[2, 2], &[0.5, -1.0, 2.0, 0.25]).unwrap().with_requires_grad(true).into()],
        Map::new(),
    )
}

fn invocation(args: &Args) -> Invocation<'_> {
    Invocation { path: "", args, mode: None, trace: false }
}

/// The output of a call, and the gradients for upstream ones.
fn run_with(
    program: &Program,
    build: Build,
    call: Call,
    host: &mut dyn Host,
) -> Answer<(Value, Map<Tensor>)> {
    let mut side = WithGraphs::new(RustSide::default());
    let instance = side.build(&Build { graph: Some(program.encode()), ..build })?;
    let Called { id, output, .. } = side.call(instance, &Call { grad: true, ..call }, host)?;
    let ones = |like: &Tensor| Tensor::from_numbers(like.dtype(), like.shape(), vec![1.0; like.numel()]);
    let upstream = output.floating_tensors().into_iter().map(ones).collect::<Answer<Vec<_>>>()?;
    let gradients = side.backward(id, &upstream, host)?.expect("the Rust side has backward passes");
    Ok((output, gradients.arguments.into_iter().chain(gradients.parameters).collect()))
}

fn run(program: &Program, args: Args) -> Answer<(Value, Map<Tensor>)> {
    run_with(
        program,
        Build::new(Kind::Module, "Model", DType::F64),
        Call { args, ..Call::default() },
        &mut NoHost,
    )
}

fn passes_but(left_out: &str) -> Vec<&'static str> {
    PASSES.into_iter().filter(|pass| *pass != left_out).collect()
}
