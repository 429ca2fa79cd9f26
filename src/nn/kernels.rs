//! The loops that are generic over the element type. Their callers have checked every size and position.

use ndarray::linalg::general_mat_mul;
use ndarray::{ArrayView2, ArrayViewMut2, LinalgScalar};
use num_complex::{Complex32, Complex64};

/// A position outside a tensor: it reads as zero, and what is written there is dropped.
pub(super) const OUTSIDE: usize = usize::MAX;

/// Elements in row-major order. Half types are held as `f32`; integers and booleans as `i64`.
pub(super) enum Elements {
    F32(Vec<f32>),
    F64(Vec<f64>),
    C64(Vec<Complex32>),
    C128(Vec<Complex64>),
    Int(Vec<i64>),
}

/// Runs a kernel on elements of any type. Further operands must have the same type.
macro_rules! dispatch {
    ($elements:expr, |$x:ident| $kernel:expr) => {{
        use $crate::nn::kernels::Elements::*;
        match $elements {
            F32($x) => F32($kernel),
            F64($x) => F64($kernel),
            C64($x) => C64($kernel),
            C128($x) => C128($kernel),
            Int($x) => Int($kernel),
        }
    }};
}
pub(super) use dispatch;

pub(super) trait Scalar: LinalgScalar {
    /// The elements, or none if they have another type.
    fn slice(elements: &Elements) -> &[Self];

    fn plus(self, other: Self) -> Self {
        self + other
    }

    fn minus(self, other: Self) -> Self {
        self - other
    }

    fn times(self, other: Self) -> Self {
        self * other
    }

    fn over(self, other: Self) -> Self {
        self / other
    }

    /// Writes the product of an `m` by `k` and a `k` by `n` matrix over the zeros in `out`.
    fn multiply(a: &[Self], b: &[Self], out: &mut [Self], [m, k, n]: [usize; 3]) {
        let (a, b) = (ArrayView2::from_shape((m, k), a), ArrayView2::from_shape((k, n), b));
        if let (Ok(a), Ok(b), Ok(mut out)) = (a, b, ArrayViewMut2::from_shape((m, n), out)) {
            general_mat_mul(Self::one(), &a, &b, Self::zero(), &mut out);
        }
    }
}

macro_rules! scalars {
    ($($type:ty, $variant:ident, { $($methods:item)* })+) => {$(
        impl Scalar for $type {
            fn slice(elements: &Elements) -> &[Self] {
                if let Elements::$variant(values) = elements { values } else { &[] }
            }
            $($methods)*
        }
    )+};
}

scalars! {
    f32, F32, {}
    f64, F64, {}
    Complex32, C64, {
        fn over(self, other: Self) -> Self { self.fdiv(other) }
    }
    Complex64, C128, {
        fn over(self, other: Self) -> Self { self.fdiv(other) }
    }
    i64, Int, {
        fn plus(self, other: Self) -> Self { self.wrapping_add(other) }
        fn minus(self, other: Self) -> Self { self.wrapping_sub(other) }
        fn times(self, other: Self) -> Self { self.wrapping_mul(other) }
        fn over(self, other: Self) -> Self { self.checked_div(other).unwrap_or(0) }
        fn multiply(a: &[Self], b: &[Self], out: &mut [Self], [_, k, n]: [usize; 3]) {
            for (i, out) in out.iter_mut().enumerate() {
                *out = (0..k).fold(0, |sum: Self, j| sum.plus(a[i / n * k + j].times(b[j * n + i % n])));
            }
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Arithmetic {
    Add,
    Sub,
    Mul,
    Div,
}

pub(super) fn arithmetic<T: Scalar>(operation: Arithmetic, a: &[T], b: &Elements) -> Vec<T> {
    let (mut out, b) = (a.to_vec(), T::slice(b));
    let pairs = out.iter_mut().zip(b);
    match operation {
        Arithmetic::Add => pairs.for_each(|(a, b)| *a = a.plus(*b)),
        Arithmetic::Sub => pairs.for_each(|(a, b)| *a = a.minus(*b)),
        Arithmetic::Mul => pairs.for_each(|(a, b)| *a = a.times(*b)),
        Arithmetic::Div => pairs.for_each(|(a, b)| *a = a.over(*b)),
    }
    out
}

/// From `[outer, size, inner]`, the given positions of the middle axis.
pub(super) fn select<T: Scalar>(x: &[T], [outer, size, inner]: [usize; 3], positions: &[usize]) -> Vec<T> {
    let mut out = Vec::with_capacity(outer * positions.len() * inner);
    for block in 0..outer {
        let block = &x[block * size * inner..][..size * inner];
        for &position in positions {
            match position {
                OUTSIDE => out.resize(out.len() + inner, T::zero()),
                _ if inner == 1 => out.push(block[position]),
                _ => out.extend_from_slice(&block[position * inner..][..inner]),
            }
        }
    }
    out
}

/// The adjoint of [`select`]: adds each slice of `x` at its position in zeros of `[outer, size, inner]`.
pub(super) fn scatter<T: Scalar>(x: &[T], [outer, size, inner]: [usize; 3], positions: &[usize]) -> Vec<T> {
    let mut out = vec![T::zero(); outer * size * inner];
    let (out_slice, mut from) = (&mut out[..], 0);
    for block in 0..outer {
        for &position in positions {
            if position != OUTSIDE {
                let to = (block * size + position) * inner;
                for i in 0..inner {
                    out_slice[to + i] = out_slice[to + i].plus(x[from + i]);
                }
            }
            from += inner;
        }
    }
    out
}

/// Joins the parts' rows, of which each part has `rows`.
pub(super) fn concatenate<T: Scalar>(first: &[T], others: &[&Elements], rows: usize) -> Vec<T> {
    let parts: Vec<&[T]> = [first].into_iter().chain(others.iter().map(|part| T::slice(part))).collect();
    let mut out = Vec::new();
    for row in 0..rows {
        for part in &parts {
            let length = part.len() / rows;
            out.extend_from_slice(&part[row * length..][..length]);
        }
    }
    out
}

pub(super) fn sum_rows<T: Scalar>(x: &[T], rows: usize, length: usize) -> Vec<T> {
    (0..rows).map(|row| pairwise_sum(&x[row * length..][..length])).collect()
}

/// Halving keeps the rounding error logarithmic in the length.
fn pairwise_sum<T: Scalar>(x: &[T]) -> T {
    if x.len() <= 8 {
        return x.iter().fold(T::zero(), |sum, &x| sum.plus(x));
    }
    let (left, right) = x.split_at(x.len() / 2);
    pairwise_sum(left).plus(pairwise_sum(right))
}

/// One product for each pair of positions of a matrix in `a` and a matrix in `b`.
pub(super) fn matmul<T: Scalar>(
    a: &[T],
    b: &Elements,
    pairs: &[(usize, usize)],
    sizes: [usize; 3],
) -> Vec<T> {
    let ([m, k, n], b) = (sizes, T::slice(b));
    let mut out = vec![T::zero(); pairs.len() * m * n];
    for (out, (i, j)) in out.chunks_mut((m * n).max(1)).zip(pairs) {
        T::multiply(&a[i * m * k..][..m * k], &b[j * k * n..][..k * n], out, sizes);
    }
    out
}
