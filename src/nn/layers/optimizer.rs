//! Optimisers, and the clipping of gradients. A step is computed in f64, and what it leaves is rounded once.

use super::prelude::*;
use crate::nn::ops::{larger, smaller};

pub(super) fn register(r: &mut Registry) {
    type Class = fn(&Call) -> Answer<Var>;
    let classes: [(&str, Class); 9] = [
        ("SGD", sgd),
        ("Adam", |c| adam(Step::begin(c, 1e-3, 0.0, false)?)),
        ("AdamW", |c| adam(Step::begin(c, 1e-3, 1e-2, true)?)),
        ("RMSprop", rmsprop),
        ("Adagrad", adagrad),
        ("Adadelta", adadelta),
        ("Adamax", adamax),
        ("NAdam", nadam),
        ("RAdam", radam),
    ];
    for (name, step) in classes {
        r.module(name, step).taking(&["grad"]).built_by(check_options);
    }
    r.function("clip_grad_norm_", clip_norm);
    r.general_function("clip_grad_value_", clip_value);
}

fn check_options(m: &mut Builder) -> Answer<()> {
    m.module.makes_state_in_calls = true;
    let names = "lr eps weight_decay momentum alpha rho lr_decay momentum_decay initial_accumulator_value";
    for name in names.split(' ') {
        require!(m.get_or(name, 0.0)? >= 0.0, "`{name}` must not be negative");
    }
    require!(m.get_or("rho", 0.0)? <= 1.0, "`rho` must be at most 1");
    require!(betas(m)?.iter().all(|beta| (0.0..1.0).contains(beta)), "`betas` must be from 0 to below 1");
    let is_plain_momentum = m.get_or("momentum", 0.0)? > 0.0 && m.get_or("dampening", 0.0)? == 0.0;
    require!(
        is_plain_momentum || !m.get_or("nesterov", false)?,
        "`nesterov` needs a momentum and no dampening"
    );
    Ok(())
}

fn betas(options: &Operands) -> Answer<[f64; 2]> {
    let betas = options.optional_sequence("betas")?.unwrap_or(vec![0.9, 0.999]);
    betas.try_into().map_err(|_| Fault::rejected("`betas` must be two numbers"))
}

/// A complex number counts as two real ones.
fn parts(x: &Var) -> Answer<Vec<f64>> {
    Ok(if x.dtype().is_complex() { x.detach().as_pairs()?.reals().into() } else { x.reals().into() })
}

/// What all optimisers share: the sign of the gradient, the weight decay, and the keeping of state.
struct Step<'a> {
    c: &'a Call<'a>,
    /// The gradient as it was given, whose type and shape all state has.
    given: Var,
    lr: f64,
    param: Vec<f64>,
    grad: Vec<f64>,
}

impl<'a> Step<'a> {
    /// Takes the defaults of the rate, of the weight decay, and of whether that is decoupled.
    fn begin(c: &'a Call<'a>, lr: f64, decay: f64, is_decoupled: bool) -> Answer<Self> {
        let given = c.tensor("grad")?;
        require!(given.dtype().is_floating(), "a gradient must be floating, but is {given}");
        let sign = if c.get_or("maximize", false)? { -1.0 } else { 1.0 };
        let grad = parts(&given)?.iter().map(|g| sign * g).collect();
        let given = c.half.map_or(given.clone(), |half| given.cast(half));
        let mut step = Self { c, given, lr: c.get_or("lr", lr)?, param: Vec::new(), grad };
        step.param = step.held("param", 0.0)?;
        let (decay, is_decoupled) =
            (c.get_or("weight_decay", decay)?, c.get_or("decoupled_weight_decay", is_decoupled)?);
        for (p, g) in step.param.iter_mut().zip(&mut step.grad).filter(|_| decay != 0.0) {
            if is_decoupled { *p *= 1.0 - step.lr * decay } else { *g += decay * *p }
        }
        Ok(step)
    }

    fn held(&self, name: &str, initial: f64) -> Answer<Vec<f64>> {
        let held = self.c.shaped(name, self.given.shape(), &self.given)?;
        held.map_or(Ok(vec![initial; self.grad.len()]), |held| parts(&held))
    }

    fn keep(&self, name: &str, values: &[f64]) -> Answer<Var> {
        let (dtype, shape) = (self.given.dtype(), self.given.shape());
        let var = match dtype.is_complex() {
            true => Var::from_reals(dtype.real(), &[shape, &[2]].concat(), values.to_vec()).paired()?,
            false => Var::from_reals(dtype, shape, values.to_vec()),
        };
        self.c.context.leave_state(name, &var, name == "param");
        Ok(var)
    }

    /// Gives each element of some state a new value, from its position and its old one.
    fn advance(&self, name: &str, initial: f64, next: impl Fn(usize, f64) -> f64) -> Answer<Vec<f64>> {
        let values: Vec<f64> =
            self.held(name, initial)?.into_iter().enumerate().map(|(i, old)| next(i, old)).collect();
        self.keep(name, &values).map(|_| values)
    }

    /// A moving average of a power of the gradient.
    fn average(&self, name: &str, rate: f64, power: i32) -> Answer<Vec<f64>> {
        self.advance(name, 0.0, |i, old| rate * old + (1.0 - rate) * self.grad[i].powi(power))
    }

    /// The same for state that is a single number.
    fn advance_number(&self, name: &str, initial: f64, next: impl Fn(f64) -> f64) -> Answer<f64> {
        let old = self.c.optional_tensor(name)?.and_then(|old| old.reals().first().copied());
        let (new, dtype) = (next(old.unwrap_or(initial)), self.c.context.dtype);
        self.c.context.leave_state(
            name,
            &Var::scalar(if dtype == DType::F64 { dtype } else { DType::F32 }, new),
            false,
        );
        Ok(new)
    }

    /// The number of this step, from 1.
    fn count(&self) -> Answer<f64> {
        self.advance_number("step", 0.0, |steps| steps + 1.0)
    }

    /// Moves each element of the parameter by the rate times its `direction`.
    fn finish(&self, direction: impl Fn(usize) -> f64) -> Answer<Var> {
        let moved = self.param.iter().enumerate().map(|(i, p)| p - self.lr * direction(i));
        self.keep("param", &moved.collect::<Vec<_>>())
    }
}

fn sgd(c: &Call) -> Answer<Var> {
    let (s, momentum) = (Step::begin(c, 1e-3, 0.0, false)?, c.get_or("momentum", 0.0)?);
    if momentum == 0.0 {
        return s.finish(|i| s.grad[i]);
    }
    // The first gradient starts the buffer undamped.
    let share = if c.given("momentum_buffer").is_some() { 1.0 - c.get_or("dampening", 0.0)? } else { 1.0 };
    let buffer = s.advance("momentum_buffer", 0.0, |i, old| momentum * old + share * s.grad[i])?;
    let looks_ahead = c.get_or("nesterov", false)?;
    s.finish(|i| if looks_ahead { s.grad[i] + momentum * buffer[i] } else { buffer[i] })
}

/// The averages of the gradient and of its square, with what corrects the bias of each after `t` steps.
struct Moments {
    t: f64,
    mean: Vec<f64>,
    square: Vec<f64>,
    corrections: [f64; 2],
}

impl Moments {
    fn advance(s: &Step) -> Answer<Self> {
        let (t, betas) = (s.count()?, betas(s.c)?);
        let (mean, square) = (s.average("exp_avg", betas[0], 1)?, s.average("exp_avg_sq", betas[1], 2)?);
        Ok(Self { t, mean, square, corrections: betas.map(|beta| 1.0 - beta.powf(t)) })
    }
}

fn adam(s: Step) -> Answer<Var> {
    let (Moments { mean, mut square, corrections, .. }, eps) =
        (Moments::advance(&s)?, s.c.get_or("eps", 1e-8)?);
    if s.c.get_or("amsgrad", false)? {
        square = s.advance("max_exp_avg_sq", 0.0, |i, old| larger(old, square[i]))?;
    }
    s.finish(|i| mean[i] / corrections[0] / ((square[i] / corrections[1]).sqrt() + eps))
}

fn nadam(c: &Call) -> Answer<Var> {
    let s = Step::begin(c, 2e-3, 0.0, false)?;
    let (Moments { t, mean, square, corrections }, eps) = (Moments::advance(&s)?, c.get_or("eps", 1e-8)?);
    let (beta, decay) = (betas(c)?[0], c.get_or("momentum_decay", 4e-3)?);
    let [now, next] = [t, t + 1.0].map(|t| beta * (1.0 - 0.5 * 0.96_f64.powf(t * decay)));
    let product = s.advance_number("mu_product", 1.0, |product| product * now)?;
    let (of_grad, of_mean) = ((1.0 - now) / (1.0 - product), next / (1.0 - product * next));
    s.finish(|i| (of_grad * s.grad[i] + of_mean * mean[i]) / ((square[i] / corrections[1]).sqrt() + eps))
}

fn radam(c: &Call) -> Answer<Var> {
    let s = Step::begin(c, 1e-3, 0.0, false)?;
    let (Moments { t, mean, square, corrections }, eps) = (Moments::advance(&s)?, c.get_or("eps", 1e-8)?);
    let beta = betas(c)?[1];
    // About how many gradients the average of squares holds in the end, and now.
    let most = 2.0 / (1.0 - beta) - 1.0;
    let held = most - 2.0 * t * beta.powf(t) / corrections[1];
    let trust = |count: f64| (count - 4.0) * (count - 2.0) / count;
    let rectified = (trust(held) / trust(most) * corrections[1]).sqrt();
    s.finish(|i| {
        mean[i] / corrections[0] * if held > 5.0 { rectified / (square[i].sqrt() + eps) } else { 1.0 }
    })
}

fn adamax(c: &Call) -> Answer<Var> {
    let (s, [first, second], eps) = (Step::begin(c, 2e-3, 0.0, false)?, betas(c)?, c.get_or("eps", 1e-8)?);
    let (t, mean) = (s.count()?, s.average("exp_avg", first, 1)?);
    let largest = s.advance("exp_inf", 0.0, |i, old| larger(second * old, s.grad[i].abs() + eps))?;
    s.finish(|i| mean[i] / (1.0 - first.powf(t)) / largest[i])
}

fn rmsprop(c: &Call) -> Answer<Var> {
    let (s, alpha, eps) =
        (Step::begin(c, 1e-2, 0.0, false)?, c.get_or("alpha", 0.99)?, c.get_or("eps", 1e-8)?);
    s.count()?;
    let mut variance = s.average("square_avg", alpha, 2)?;
    if c.get_or("centered", false)? {
        variance
            .iter_mut()
            .zip(s.average("grad_avg", alpha, 1)?)
            .for_each(|(square, mean)| *square -= mean * mean);
    }
    let (scaled, momentum) = (|i: usize| s.grad[i] / (variance[i].sqrt() + eps), c.get_or("momentum", 0.0)?);
    if momentum == 0.0 {
        return s.finish(scaled);
    }
    let buffer = s.advance("momentum_buffer", 0.0, |i, old| momentum * old + scaled(i))?;
    s.finish(|i| buffer[i])
}

fn adagrad(c: &Call) -> Answer<Var> {
    let (s, eps) = (Step::begin(c, 1e-2, 0.0, false)?, c.get_or("eps", 1e-10)?);
    let slowing = 1.0 + (s.count()? - 1.0) * c.get_or("lr_decay", 0.0)?;
    let sum =
        s.advance("sum", c.get_or("initial_accumulator_value", 0.0)?, |i, old| old + s.grad[i].powi(2))?;
    s.finish(|i| s.grad[i] / (sum[i].sqrt() + eps) / slowing)
}

fn adadelta(c: &Call) -> Answer<Var> {
    let (s, rho, eps) = (Step::begin(c, 1.0, 0.0, false)?, c.get_or("rho", 0.9)?, c.get_or("eps", 1e-6)?);
    s.count()?;
    let (square, earlier) = (s.average("square_avg", rho, 2)?, s.held("acc_delta", 0.0)?);
    let delta = |i: usize| ((earlier[i] + eps) / (square[i] + eps)).sqrt() * s.grad[i];
    s.advance("acc_delta", 0.0, |i, old| rho * old + (1.0 - rho) * delta(i).powi(2))?;
    s.finish(delta)
}

/// One tensor, or a list of them.
fn gradients(c: &Call) -> Answer<Vec<Var>> {
    let all = c.tensor("parameters").map(|lone| vec![lone]).or_else(|_| c.tensors("parameters"))?;
    require!(all.iter().all(|gradient| gradient.dtype().is_floating()), "gradients must be floating");
    Ok(all)
}

fn clip_norm(c: &Call) -> Answer<Var> {
    let (gradients, most) = (gradients(c)?, c.get::<f64>("max_norm")?);
    let p = if c.get::<String>("norm_type").is_ok_and(|p| p == "inf") {
        f64::INFINITY
    } else {
        c.get_or("norm_type", 2.0)?
    };
    if gradients.is_empty() {
        return Ok(Var::scalar(c.context.dtype, 0.0));
    }
    let norms =
        gradients.iter().map(|x| x.detach().flatten_from(0)?.norm(p, &[0])).collect::<Answer<Vec<_>>>()?;
    let total = Var::cat(&norms, 0)?.norm(p, &[0])?.reshape(&[])?;
    let size = total.reals()[0];
    require!(
        size.is_finite() || !c.get_or("error_if_nonfinite", false)?,
        "the norm of the gradients is {size}"
    );
    for gradient in &gradients {
        c.context
            .overwrite(gradient, &c.context.current(gradient).scale(smaller(most / (size + 1e-6), 1.0))?);
    }
    Ok(total)
}

fn clip_value(c: &Call) -> Answer<Operand> {
    let bound: f64 = c.get("clip_value")?;
    for gradient in gradients(c)? {
        require!(gradient.is_real(), "complex numbers have no order");
        c.context.overwrite(&gradient, &gradient.each(&|x| smaller(larger(x, -bound), bound)));
    }
    Ok(Operand::NONE)
}
