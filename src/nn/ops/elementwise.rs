//! Operations on each element, with PyTorch's broadcasting and type promotion.

use std::rc::Rc;

use num_complex::Complex64;

use super::broadcast_shapes;
use crate::nn::Var;
use crate::nn::kernels::{self, Arithmetic, OUTSIDE, dispatch};
use crate::value::{Answer, DType, require};

/// The larger number, or NaN if either is.
pub(in crate::nn) fn larger(a: f64, b: f64) -> f64 {
    if a >= b || a.is_nan() { a } else { b }
}

/// The smaller number, or NaN if either is.
pub(in crate::nn) fn smaller(a: f64, b: f64) -> f64 {
    -larger(-a, -b)
}

/// Zero at zero and at NaN.
pub(in crate::nn) fn sign(x: f64) -> f64 {
    f64::from(i8::from(x > 0.0) - i8::from(x < 0.0))
}

/// Booleans, integers, reals and complex numbers, in that order.
fn category(dtype: DType) -> u8 {
    u8::from(dtype != DType::Bool) + u8::from(dtype.is_floating()) + u8::from(dtype.is_complex())
}

fn promote(a: DType, b: DType) -> DType {
    let (low, high) = if (category(a), a.size()) <= (category(b), b.size()) { (a, b) } else { (b, a) };
    match (low, high) {
        (DType::F16, DType::Bf16) | (DType::Bf16, DType::F16) => DType::F32,
        (DType::F64, DType::C64) => DType::C128,
        _ => high,
    }
}

/// The type of an operation's result. A tensor with no axes counts only if it is of a higher category.
pub(in crate::nn) fn result_type(operands: &[&Var]) -> DType {
    let of = |scalars: bool| {
        operands.iter().filter(|x| (x.rank() == 0) == scalars).map(|x| x.dtype()).reduce(promote)
    };
    match (of(false), of(true)) {
        (Some(tensor), Some(scalar)) if category(scalar) <= category(tensor) => tensor,
        (Some(tensor), Some(_)) if tensor.is_floating() => tensor.complex(),
        (tensor, scalar) => scalar.or(tensor).unwrap_or(DType::Bool),
    }
}

impl Var {
    /// Both operands in the result's type and shape.
    pub fn aligned(&self, other: &Self) -> Answer<(Self, Self)> {
        let (dtype, shape) = (result_type(&[self, other]), broadcast_shapes(&self.shape, &other.shape)?);
        Ok((self.cast(dtype).expand(&shape)?, other.cast(dtype).expand(&shape)?))
    }

    fn arithmetic(&self, operation: Arithmetic, other: &Self) -> Answer<Self> {
        let (a, b) = self.detach().aligned(&other.detach())?;
        let elements = dispatch!(&*a.elements, |x| kernels::arithmetic(operation, x, &b.elements));
        Ok(Self::new(a.dtype(), &a.shape, elements))
    }

    pub fn add(&self, other: &Self) -> Answer<Self> {
        Ok(self.arithmetic(Arithmetic::Add, other)?.passing_to(self).passing_to(other))
    }

    pub fn sub(&self, other: &Self) -> Answer<Self> {
        Ok(self.arithmetic(Arithmetic::Sub, other)?.passing_to(self).backward(other, |g| g.scale(-1.0)))
    }

    pub fn mul(&self, other: &Self) -> Answer<Self> {
        let (a, b) = (self.clone(), other.clone());
        let product = self.arithmetic(Arithmetic::Mul, other)?;
        Ok(product.backward(self, move |g| g.mul(&b.conj())).backward(other, move |g| g.mul(&a.conj())))
    }

    pub fn div(&self, other: &Self) -> Answer<Self> {
        let quotient = self.arithmetic(Arithmetic::Div, other)?;
        let (y, b, divisor) = (quotient.clone(), other.clone(), other.clone());
        Ok(quotient
            .backward(self, move |g| g.div(&divisor.conj()))
            .backward(other, move |g| g.mul(&y.div(&b)?.conj())?.scale(-1.0)))
    }

    /// A number as an operand, in the precision of this tensor's arithmetic.
    fn with_number(&self, number: f64, operation: fn(&Self, &Self) -> Answer<Self>) -> Answer<Self> {
        let wide = self.widened();
        Ok(operation(&wide, &Self::scalar(wide.dtype(), number))?.cast(self.dtype()))
    }

    pub fn scale(&self, factor: f64) -> Answer<Self> {
        self.with_number(factor, Self::mul)
    }

    pub fn shift(&self, amount: f64) -> Answer<Self> {
        self.with_number(amount, Self::add)
    }

    pub fn over(&self, divisor: f64) -> Answer<Self> {
        self.with_number(divisor, Self::div)
    }

    /// Adds a bias, if there is one.
    pub fn add_some(&self, bias: Option<Self>) -> Answer<Self> {
        bias.map_or_else(|| Ok(self.clone()), |bias| self.add(&bias))
    }

    /// Multiplies by a weight, if there is one.
    pub fn mul_some(&self, weight: Option<Self>) -> Answer<Self> {
        weight.map_or_else(|| Ok(self.clone()), |weight| self.mul(&weight))
    }

    /// The complex conjugate, for backward rules: it passes no gradient on.
    pub fn conj(&self) -> Self {
        if self.dtype().is_complex() { self.each_complex(&|z| z.conj()) } else { self.detach() }
    }

    fn each_complex(&self, f: &dyn Fn(Complex64) -> Complex64) -> Self {
        Self::from_complexes(self.dtype(), &self.shape, self.complexes().iter().map(|&z| f(z)).collect())
    }

    /// A function of each real part, with no gradient.
    pub fn each(&self, f: &dyn Fn(f64) -> f64) -> Self {
        self.like(self.reals().iter().map(|&x| f(x)).collect())
    }

    /// A function of each pair of real parts, with no gradient.
    pub fn each_pair(&self, other: &Self, f: &dyn Fn(f64, f64) -> f64) -> Answer<Self> {
        let (a, b) = self.detach().aligned(&other.detach())?;
        Ok(a.like(a.reals().iter().zip(&*b.reals()).map(|(&a, &b)| f(a, b)).collect()))
    }

    /// A real function, rounded once like one from a maths library. `backward` takes `x` and its upstream gradient.
    pub fn map(
        &self,
        forward: impl Fn(f64) -> f64,
        backward: impl Fn(f64, f64) -> f64 + 'static,
    ) -> Answer<Self> {
        self.map_boxed(&forward, Box::new(backward))
    }

    fn map_boxed(
        &self,
        forward: &dyn Fn(f64) -> f64,
        backward: Box<dyn Fn(f64, f64) -> f64>,
    ) -> Answer<Self> {
        require!(!self.dtype().is_complex(), "expected real numbers, found {self}");
        let x = self.clone();
        Ok(self.each(forward).backward(self, move |g| {
            Ok(x.like(x.reals().iter().zip(&*g.reals()).map(|(&x, &g)| backward(x, g)).collect()))
        }))
    }

    /// A real function of two operands. `backward` takes both and the upstream gradient, and gives both gradients.
    pub fn zip(
        &self,
        other: &Self,
        forward: impl Fn(f64, f64) -> f64,
        backward: impl Fn(f64, f64, f64) -> [f64; 2] + 'static,
    ) -> Answer<Self> {
        self.zip_boxed(other, &forward, Rc::new(backward))
    }

    fn zip_boxed(
        &self,
        other: &Self,
        forward: &dyn Fn(f64, f64) -> f64,
        backward: Rc<dyn Fn(f64, f64, f64) -> [f64; 2]>,
    ) -> Answer<Self> {
        let (a, b) = self.detach().aligned(&other.detach())?;
        require!(!a.dtype().is_complex(), "expected real numbers, found {self} and {other}");
        let mut result = a.each_pair(&b, forward)?;
        for (which, input) in [self, other].into_iter().enumerate() {
            let (a, b, backward) = (a.clone(), b.clone(), backward.clone());
            result = result.backward(input, move |g| {
                let (a, b, upstream) = (a.reals(), b.reals(), g.reals());
                Ok(g.like((0..a.len()).map(|i| backward(a[i], b[i], upstream[i])[which]).collect()))
            });
        }
        Ok(result)
    }

    /// A function with a derivative, given for real and for complex arguments.
    fn analytic(&self, real: [fn(f64) -> f64; 2], complex: [fn(Complex64) -> Complex64; 2]) -> Answer<Self> {
        if !self.dtype().is_complex() {
            return self.map(real[0], move |x, g| g * real[1](x));
        }
        let z = self.clone();
        Ok(self
            .each_complex(&complex[0])
            .backward(self, move |g| g.mul(&z.each_complex(&|z| complex[1](z).conj()))))
    }

    pub fn exp(&self) -> Answer<Self> {
        self.analytic([f64::exp; 2], [Complex64::exp; 2])
    }

    pub fn log(&self) -> Answer<Self> {
        self.analytic([f64::ln, f64::recip], [Complex64::ln, Complex64::finv])
    }

    pub fn sqrt(&self) -> Answer<Self> {
        self.analytic([f64::sqrt, |x| 0.5 / x.sqrt()], [Complex64::sqrt, |z| 0.5 / z.sqrt()])
    }

    pub fn rsqrt(&self) -> Answer<Self> {
        self.analytic(
            [|x| 1.0 / x.sqrt(), |x| -0.5 / x.sqrt().powi(3)],
            [|z| 1.0 / z.sqrt(), |z| -0.5 / z.sqrt().powi(3)],
        )
    }

    pub fn sin(&self) -> Answer<Self> {
        self.analytic([f64::sin, f64::cos], [Complex64::sin, Complex64::cos])
    }

    pub fn cos(&self) -> Answer<Self> {
        self.analytic([f64::cos, |x| -x.sin()], [Complex64::cos, |z| -z.sin()])
    }

    pub fn tanh(&self) -> Answer<Self> {
        fn tanh(z: Complex64) -> Complex64 {
            if z.re.abs() > 20.0 { z.re.signum().into() } else { z.tanh() }
        }
        self.analytic([f64::tanh, |x| 1.0 - x.tanh().powi(2)], [tanh, |z| 1.0 - tanh(z).powi(2)])
    }

    pub fn sigmoid(&self) -> Answer<Self> {
        self.analytic(
            [|x| 1.0 / (1.0 + (-x).exp()), |x| 0.5 / (1.0 + x.cosh())],
            [|z| (1.0 + (-z).exp()).finv(), |z| 0.5 * (1.0 + z.cosh()).finv()],
        )
    }

    pub fn relu(&self) -> Answer<Self> {
        self.map(|x| larger(x, 0.0), |x, g| if x <= 0.0 { 0.0 } else { g })
    }

    /// Unlike `relu`, it passes the gradient at the bound.
    pub fn at_least(&self, bound: f64) -> Answer<Self> {
        let bound = self.rounded(bound);
        self.map(|x| larger(x, bound), move |x, g| if x >= bound { g } else { 0.0 })
    }

    pub fn abs(&self) -> Answer<Self> {
        if !self.dtype().is_complex() {
            return self.map(f64::abs, |x, g| g * sign(x));
        }
        let direction = self.each_complex(&|z| if z.norm() == 0.0 { z } else { z / z.norm() });
        let modulus = self.each_complex(&|z| z.norm().into()).cast(self.dtype().real());
        Ok(modulus.backward(self, move |g| g.mul(&direction)))
    }

    pub fn powf(&self, exponent: f64) -> Answer<Self> {
        self.pow(&Self::scalar(self.dtype().widened(), exponent)).map(|power| power.cast(self.dtype()))
    }

    pub fn pow(&self, exponent: &Self) -> Answer<Self> {
        if !result_type(&[self, exponent]).is_complex() {
            return self.zip(exponent, f64::powf, |x, p, g| {
                let of_base = if p == 0.0 { 0.0 } else { g * p * x.powf(p - 1.0) };
                [of_base, if x == 0.0 && p >= 0.0 { 0.0 } else { g * x.powf(p) * x.ln() }]
            });
        }
        let (z, p) = self.detach().aligned(&exponent.detach())?;
        let pairs = |f: fn(Complex64, Complex64) -> Complex64| {
            let values = z.complexes().iter().zip(&*p.complexes()).map(|(&z, &p)| f(z, p)).collect();
            Self::from_complexes(z.dtype(), &z.shape, values)
        };
        let of_base = pairs(|z, p| if p == Complex64::ZERO { p } else { (p * z.powc(p - 1.0)).conj() });
        let of_exponent = pairs(|z, p| if z == Complex64::ZERO { z } else { (z.powc(p) * z.ln()).conj() });
        let power = pairs(Complex64::powc).backward(self, move |g| g.mul(&of_base));
        Ok(power.backward(exponent, move |g| g.mul(&of_exponent)))
    }

    /// Equal operands share the gradient.
    pub fn minimum(&self, other: &Self) -> Answer<Self> {
        self.zip(other, smaller, |a, b, g| match a.partial_cmp(&b) {
            Some(std::cmp::Ordering::Equal) => [g / 2.0; 2],
            _ => [if a > b { 0.0 } else { g }, if a < b { 0.0 } else { g }],
        })
    }

    /// `yes` where this tensor is not zero, and `no` elsewhere.
    pub fn choose(&self, yes: &Self, no: &Self) -> Answer<Self> {
        let (yes, no) = yes.aligned(no)?;
        let shape = broadcast_shapes(&self.shape, &yes.shape)?;
        let both = Self::stack(&[yes.expand(&shape)?, no.expand(&shape)?], 0)?;
        let condition = self.detach().expand(&shape)?;
        let condition = condition.reals();
        let position = |i| if condition[i] == 0.0 { condition.len() + i } else { i };
        both.take((0..condition.len()).map(position).collect(), &shape)
    }

    /// Zero, whatever was there, at each row-major position that is not kept.
    pub fn keep(&self, kept: &dyn Fn(usize) -> bool) -> Answer<Self> {
        self.take((0..self.numel()).map(|i| if kept(i) { i } else { OUTSIDE }).collect(), &self.shape)
    }
}
