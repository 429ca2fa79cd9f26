//! Element types.

use std::fmt;

use bytemuck::{CheckedBitPattern, NoUninit};
use half::{bf16, f16};
use num_complex::{Complex32, Complex64};

/// The type of a tensor's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum DType {
    F64,
    F32,
    F16,
    Bf16,
    C64,
    C128,
    I64,
    I32,
    U8,
    Bool,
    I16,
    I8,
    U64,
    U32,
    U16,
}

use DType::*;

impl DType {
    pub(crate) const ALL: [Self; 15] =
        [F64, F32, F16, Bf16, C64, C128, I64, I32, U8, Bool, I16, I8, U64, U32, U16];
    /// Integer types that a side may hold and return, but that the built-in sides do not compute in.
    pub(crate) const RARE: [Self; 5] = [I16, I8, U64, U32, U16];
    /// The types that a case can have.
    pub(crate) const FLOATING: [Self; 6] = [F64, F32, F16, Bf16, C64, C128];

    /// The name that specs and reports use.
    pub fn name(self) -> &'static str {
        [
            "f64", "f32", "f16", "bf16", "c64", "c128", "i64", "i32", "u8", "bool", "i16", "i8", "u64",
            "u32", "u16",
        ][self as usize]
    }

    pub(crate) fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|dtype| dtype.name() == name)
    }

    /// Bytes in one element.
    pub fn size(self) -> usize {
        for_element!(self, T => size_of::<T>())
    }

    /// Whether it is a floating type, real or complex.
    pub fn is_floating(self) -> bool {
        Self::FLOATING.contains(&self)
    }

    pub(crate) fn is_integer(self) -> bool {
        !self.is_floating() && self != Bool
    }

    /// Whether it is a complex type.
    pub fn is_complex(self) -> bool {
        matches!(self, C64 | C128)
    }

    /// The type of the real part.
    pub(crate) fn real(self) -> Self {
        match self {
            C64 => F32,
            C128 => F64,
            other => other,
        }
    }

    /// The narrowest complex type that holds this one.
    pub(crate) fn complex(self) -> Self {
        if self.real() == F64 { C128 } else { C64 }
    }

    /// f64 for a real floating type, c128 for a complex one, and any other as it is.
    pub(crate) fn widened(self) -> Self {
        match self {
            F32 | F16 | Bf16 => F64,
            C64 => C128,
            other => other,
        }
    }

    /// The gap between 1 and the next number; zero for exact types.
    pub(crate) fn epsilon(self) -> f64 {
        match self.real() {
            F64 => f64::EPSILON,
            F32 => f32::EPSILON.into(),
            F16 => f16::EPSILON.into(),
            Bf16 => bf16::EPSILON.into(),
            _ => 0.0,
        }
    }

    /// The smallest positive number with full precision; zero for exact types.
    pub(crate) fn smallest_normal(self) -> f64 {
        match self.real() {
            F64 => f64::MIN_POSITIVE,
            F32 | Bf16 => f32::MIN_POSITIVE.into(),
            F16 => f16::MIN_POSITIVE.into(),
            _ => 0.0,
        }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// Evaluates the expression with `$T` standing for the Rust type of a [`DType`].
macro_rules! for_element {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::value::for_element!(@arms $dtype, $T, $body;
            F64 f64, F32 f32, F16 half::f16, Bf16 half::bf16,
            C64 num_complex::Complex32, C128 num_complex::Complex64,
            I64 i64, I32 i32, U8 u8, Bool bool, I16 i16, I8 i8, U64 u64, U32 u32, U16 u16)
    };
    (@arms $dtype:expr, $T:ident, $body:expr; $($variant:ident $type:ty),+) => {
        match $dtype {
            $($crate::value::DType::$variant => {
                type $T = $type;
                $body
            })+
        }
    };
}
pub(crate) use for_element;

/// A Rust type that a tensor can hold: `f32`, `half::f16`, `num_complex::Complex64`, `i64` and so on.
pub trait Element: Number + NoUninit + CheckedBitPattern + fmt::Debug + Send + Sync {
    /// The matching element type.
    const DTYPE: DType;
}

/// Conversion between element types. Not exported, which keeps [`Element`] closed.
pub trait Number: Copy {
    fn widen(self) -> Complex64;
    fn narrow(number: Complex64) -> Self;
}

macro_rules! elements {
    ($($type:ty, $dtype:ident, |$x:ident| $widen:expr, |$z:ident| $narrow:expr;)+) => {$(
        impl Element for $type {
            const DTYPE: DType = $dtype;
        }
        impl Number for $type {
            fn widen(self) -> Complex64 {
                let $x = self;
                $widen
            }
            fn narrow($z: Complex64) -> Self {
                $narrow
            }
        }
    )+};
}

elements! {
    f64, F64, |x| x.into(), |z| z.re;
    f32, F32, |x| f64::from(x).into(), |z| z.re as f32;
    f16, F16, |x| x.to_f64().into(), |z| f16::from_f32(z.re as f32);
    bf16, Bf16, |x| x.to_f64().into(), |z| bf16::from_f32(z.re as f32);
    Complex32, C64, |x| Complex64::new(x.re.into(), x.im.into()), |z| Complex32::new(z.re as f32, z.im as f32);
    Complex64, C128, |x| x, |z| z;
    i64, I64, |x| (x as f64).into(), |z| z.re as i64;
    i32, I32, |x| f64::from(x).into(), |z| z.re as i32;
    i16, I16, |x| f64::from(x).into(), |z| z.re as i16;
    i8, I8, |x| f64::from(x).into(), |z| z.re as i8;
    u64, U64, |x| (x as f64).into(), |z| z.re as u64;
    u32, U32, |x| f64::from(x).into(), |z| z.re as u32;
    u16, U16, |x| f64::from(x).into(), |z| z.re as u16;
    u8, U8, |x| f64::from(x).into(), |z| z.re as u8;
    bool, Bool, |x| f64::from(u8::from(x)).into(), |z| z.re != 0.0 || z.im != 0.0;
}
