//! The other kinds of bug that real ports have.

use super::example::{Example, change_arguments, change_input, change_output, remap, reshaped, scaled};
use super::gradients::lay_out;
use super::mutant::{Change, Mutant};
use crate::catalog::{Computation, Entry, is_weight_argument};
use crate::side::{Called, Gradients, Side};
use crate::value::{DType, Layout, Map, Tensor, Value, row_major_strides};

type Maker = fn() -> Mutant;

pub(super) fn mutants(entry: &'static Entry, examples: &[Example]) -> Vec<Mutant> {
    let mut mutants = vec![first_sample(), nan_swallowed(), empty(), accepts()];
    mutants.extend([Layout::Transposed, Layout::Offset].into_iter().flat_map(misread));
    mutants.extend(unbatched(entry));
    let by_computation: [(Computation, Maker); 9] = [
        (Computation::Exponential, forward_overflow),
        (Computation::Exponential, backward_overflow),
        (Computation::Variance, cancellation),
        (Computation::LongSum, half_accumulator),
        (Computation::Kink, kinks),
        (Computation::StridedWindows, tail),
        (Computation::ClassWeightedMean, denominator),
        (Computation::Lookup, repeated_index),
        (Computation::FirstOfEquals, last_of_equals),
    ];
    let has =
        |computation| examples.first().is_some_and(|first| entry.computes(computation, &first.build.args));
    mutants.extend(
        by_computation.into_iter().filter(|(computation, _)| has(*computation)).map(|(_, mutant)| mutant()),
    );
    mutants
}

/// A tensor's memory is read as if it were row-major, or as if it began its buffer.
fn misread(layout: Layout) -> [Mutant; 2] {
    let read = move |tensor: &Tensor| {
        let (strides, offset) = match layout {
            Layout::Offset => (tensor.strides().to_vec(), 0),
            _ => (row_major_strides(tensor.shape()), tensor.offset()),
        };
        let view =
            Tensor::view_of(tensor.storage().clone(), tensor.dtype(), tensor.shape(), &strides, offset);
        view.map_or_else(|_| tensor.clone(), |view| view.with_requires_grad(tensor.requires_grad()))
    };
    let what = if layout == Layout::Offset { "offset" } else { "strides" };
    let mutant = |of| {
        Mutant::new("strides ignored", format!("{what} of {of} ignored"))
            .named_by(&[what])
            .shown_by(move |example| lay_out(example, layout))
    };
    [
        mutant("arguments").call(move |call| change_arguments(&mut call.args, |_, tensor| read(tensor))),
        mutant("parameters").build(move |build| {
            build.state.iter_mut().flat_map(Map::values_mut).for_each(|tensor| *tensor = read(tensor))
        }),
    ]
}

fn first_sample() -> Mutant {
    let repeated =
        |input: &Tensor| remap(input, |at, old| old[at % (old.len() / input.shape().first().unwrap_or(&1))]);
    Mutant::new("only the first sample", "only the first sample read")
        .named_by(&["first sample"])
        .call(move |call| change_input(&mut call.args, repeated))
        .shown_by(|_| true)
}

fn nan_swallowed() -> Mutant {
    let cleaned = |tensor: &Tensor| match tensor.numbers().iter().any(|z| z.is_nan()) {
        true => remap(tensor, |at, old| if old[at].is_nan() { 0.0.into() } else { old[at] }),
        false => tensor.clone(),
    };
    Mutant::new("NaN swallowed", "NaN swallowed")
        .named_by(&["NaN"])
        .output(move |called, example| {
            if example
                .call
                .args
                .tensors()
                .iter()
                .any(|(_, tensor)| tensor.numbers().iter().any(|z| z.is_nan()))
            {
                change_output(&mut called.output, cleaned);
            }
        })
        .shown_by(|example| {
            change_input(&mut example.call.args, |input| {
                remap(input, |at, old| if at == 0 { f64::NAN.into() } else { old[at] })
            });
            true
        })
}

/// Changes the leading axis of the input, and of the arguments that are shaped along with it.
fn rebatch(
    example: &mut Example,
    alike: fn(&[usize], &[usize]) -> bool,
    shape: fn(&[usize]) -> Vec<usize>,
) -> bool {
    let Some(input) =
        example.input().map(|(_, input)| input.shape().to_vec()).filter(|shape| shape.first() > Some(&0))
    else {
        return false;
    };
    change_arguments(&mut example.call.args, |name, tensor| {
        match alike(tensor.shape(), &input) && !is_weight_argument(name) {
            true => reshaped(tensor, &shape(tensor.shape()), |at, old| old[at]),
            false => tensor.clone(),
        }
    });
    // The mistakes change the output's shape, after which no backward pass is run.
    example.call.grad = false;
    true
}

fn empty() -> Mutant {
    Mutant::new("empty or unbatched input", "empty input mishandled")
        .named_by(&["empty input"])
        .output(|called, example| {
            if example.call.args.tensors().iter().any(|(_, tensor)| tensor.numel() == 0) {
                let solid = |shape: &[usize]| shape.iter().map(|&size| size.max(1)).collect::<Vec<_>>();
                change_output(&mut called.output, |tensor| {
                    reshaped(tensor, &solid(tensor.shape()), |_, _| 1.0.into())
                });
            }
        })
        .shown_by(|example| {
            rebatch(example, |a, b| a.first() == b.first(), |shape| [&[0], &shape[1..]].concat())
        })
}

fn unbatched(entry: &Entry) -> Option<Mutant> {
    let axes = entry.unbatched_rank()?;
    let mutant = Mutant::new("empty or unbatched input", "unbatched input gets a batch axis")
        .named_by(&["batch axis added"])
        .output(move |called, example| {
            if example.input().is_some_and(|(_, input)| input.shape().len() == axes) {
                change_output(&mut called.output, |tensor| {
                    reshaped(tensor, &[&[1], tensor.shape()].concat(), |at, old| old[at])
                });
            }
        });
    Some(mutant.shown_by(|example| rebatch(example, |a, b| a.len() == b.len(), |shape| shape[1..].to_vec())))
}

fn accepts() -> Mutant {
    // Each example is spoilt in one of three ways.
    let turn = std::cell::Cell::new(0);
    Mutant::new("accepts what PyTorch rejects", "nothing rejected").with(Change::Accepts).shown_by(
        move |example| {
            let way = turn.replace(turn.get() + 1) % 3;
            change_input(&mut example.call.args, |input| {
                let shapes = [
                    Vec::new(),
                    [&[2; 4], input.shape()].concat(),
                    input.shape().iter().map(|size| size + 1).collect(),
                ];
                reshaped(input, &shapes[way], |_, _| 0.0.into())
            });
            !example.call.args.tensors().is_empty()
        },
    )
}

/// Past this, `exp` overflows in f32.
fn overflows(example: &Example) -> bool {
    example.input().is_some_and(|(_, input)| input.reals().iter().any(|x| x.is_finite() && x.abs() > 88.8))
}

fn forward_overflow() -> Mutant {
    Mutant::new("overflow", "overflow in the forward pass").named_by(&["overflow"]).output(
        |called, example| {
            if overflows(example) {
                change_output(&mut called.output, |tensor| scaled(tensor, f64::NAN));
            }
        },
    )
}

fn backward_overflow() -> Mutant {
    Mutant::new("overflow", "overflow in the backward pass").named_by(&["overflow"]).gradients(
        |gradients, example| {
            gradients
                .arguments
                .values_mut()
                .filter(|_| overflows(example))
                .for_each(|gradient| *gradient = scaled(gradient, f64::NAN));
        },
    )
}

/// The mean square less the squared mean loses as many digits as the one outweighs the variance.
fn cancellation() -> Mutant {
    Mutant::new("cancellation", "variance by mean square").output(|called, example| {
        let Some((_, input)) = example.input() else { return };
        let values = input.reals();
        let average =
            |term: &dyn Fn(f64) -> f64| values.iter().map(|&x| term(x)).sum::<f64>() / values.len() as f64;
        let mean = average(&|x| x);
        let epsilon = input.dtype().epsilon().min(DType::F32.epsilon());
        let error = epsilon * mean * mean / (average(&|x| (x - mean).powi(2)) + 1e-5);
        if error.is_finite() {
            change_output(&mut called.output, |tensor| scaled(tensor, 1.0 + error));
        }
    })
}

fn half_accumulator() -> Mutant {
    Mutant::new("half-precision accumulator", "long sum kept in half precision").output(|called, example| {
        let Some((_, input)) = example.input().filter(|(_, input)| input.dtype().size() == 2) else { return };
        // A sum runs along one axis, or over all that goes into one output or one channel.
        let outputs = called.output.floating_tensors().first().map_or(1, |output| output.numel());
        let normalizes = example.build.name.to_lowercase().contains("norm");
        let groups = if normalizes { input.shape().get(1).copied().unwrap_or(1) } else { outputs };
        let axes = example.call.args.tensors().into_iter().flat_map(|(_, tensor)| tensor.shape());
        if axes.chain([&(input.numel() / groups.max(1))]).any(|&terms| terms >= 512) {
            change_output(&mut called.output, |tensor| scaled(tensor, 0.9));
        }
    })
}

/// Each gradient is that of a hair to one side or the other, whichever differs more from the right one.
fn kinks() -> Mutant {
    let change = |gradients: &mut Gradients, example: &Example, side: &mut dyn Side| {
        let Some((name, _)) = example.input().filter(|(_, input)| input.dtype() == DType::F64) else {
            return;
        };
        let Some(right) = gradients.arguments.get_mut(&name) else { return };
        let nearby = [1e-11, -1e-11].map(|hair| {
            let mut moved = example.clone();
            change_input(&mut moved.call.args, |input| {
                remap(input, |at, old| old[at] + hair * (1 + at) as f64)
            });
            Some(moved.run(side).ok()?.gradients?.arguments.get(&name)?.numbers())
        });
        let [Some(above), Some(below)] = nearby else { return };
        *right = remap(right, |at, old| {
            if (above[at] - old[at]).norm() > (below[at] - old[at]).norm() { above[at] } else { below[at] }
        });
    };
    Mutant::new("kinks and ties", "other gradient at a kink or tie")
        .named_by(&["kink or tie"])
        .with(Change::Gradients(Box::new(change)))
}

/// Indices are those of an input in which each element is a hair larger or smaller than the one before.
fn last_of_equals() -> Mutant {
    let change = |called: &mut Called, example: &Example, side: &mut dyn Side| {
        let indices = |output: &Value| output.tensors("").last().map(|(_, tensor)| (*tensor).clone());
        let Some(right) = indices(&called.output).filter(|tensor| tensor.dtype() == DType::I64) else {
            return;
        };
        let nearby = [1e-11, -1e-11].into_iter().filter_map(|hair| {
            let mut moved = example.clone();
            change_input(&mut moved.call.args, |input| remap(input, |at, old| old[at] + hair * at as f64));
            indices(&moved.run(side).ok()?.output)
        });
        if let Some(wrong) = nearby.into_iter().find(|other| *other != right) {
            change_output(&mut called.output, |tensor| {
                if *tensor == right { &wrong } else { tensor }.clone()
            });
        }
    };
    Mutant::new("kinks and ties", "last of equal elements chosen")
        .named_by(&["kink or tie"])
        .with(Change::Output(Box::new(change)))
}

/// The last column, where no window reaches it, gets a gradient anyway.
fn tail() -> Mutant {
    Mutant::new("tail that the stride leaves", "gradient in the tail").gradients(|gradients, _| {
        let Some(gradient) = gradients.arguments.get_mut("input") else { return };
        let width = gradient.shape().last().copied().unwrap_or(1).max(1);
        if gradient.reals().chunks(width).all(|row| row[width - 1] == 0.0) {
            *gradient = remap(gradient, |at, old| if at % width == width - 1 { 1.0.into() } else { old[at] });
        }
    })
}

/// The mean is over all rows, the ignored ones too.
fn denominator() -> Mutant {
    Mutant::new("wrong denominator", "mean over ignored rows").named_by(&["constant factor"]).output(
        |called, example| {
            let option =
                |name: &str| example.call.args.values.get(name).or(example.build.args.values.get(name));
            let ignored = option("ignore_index").and_then(|index| index.to().ok()).unwrap_or(-100.0);
            if let (Some(Value::Tensor(target)), true) =
                (option("target"), option("reduction").is_none_or(|how| *how == "mean".into()))
            {
                let counted = target.reals().iter().filter(|&&class| class != ignored).count();
                change_output(&mut called.output, |loss| {
                    scaled(loss, counted.max(1) as f64 / target.numel().max(1) as f64)
                });
            }
        },
    )
}

/// A row that is looked up twice keeps only the later gradient.
fn repeated_index() -> Mutant {
    let change = |gradients: &mut Gradients, example: &Example, side: &mut dyn Side| {
        let (Ok(indices), [upstream]) = (example.call.args.get::<Tensor>("input"), &example.upstream[..])
        else {
            return;
        };
        let (indices, width) = (indices.reals(), upstream.shape().last().copied().unwrap_or(1));
        let last_only = remap(upstream, |at, old| {
            if indices[at / width + 1..].contains(&indices[at / width]) { 0.0.into() } else { old[at] }
        });
        let again = Example { upstream: vec![last_only], ..example.clone() }.run(side);
        *gradients = again.ok().and_then(|shown| shown.gradients).unwrap_or_default();
    };
    Mutant::new("gradient overwritten", "gradient of a repeated index overwritten")
        .with(Change::Gradients(Box::new(change)))
}
