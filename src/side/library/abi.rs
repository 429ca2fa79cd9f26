//! `cpp/include/nnparity.h` in Rust. The header documents every field.

use std::ffi::{c_char, c_void};

use crate::value::DType;

pub const VERSION: u32 = 1;

pub type Status = i32;
pub const OK: Status = 0;
pub const UNSUPPORTED: Status = 1;
pub const REJECTED: Status = 2;
pub const BROKE: Status = 3;

pub const NONE: i32 = 0;
pub const BOOL: i32 = 1;
pub const INT: i32 = 2;
pub const FLOAT: i32 = 3;
pub const STRING: i32 = 4;
pub const TENSOR: i32 = 5;
pub const LIST: i32 = 6;
pub const TUPLE: i32 = 7;
pub const MAP: i32 = 8;

pub const CPU: i32 = 1;
pub const REQUIRES_GRAD: u32 = 1;

pub const RUNS_GRAPHS: u32 = 1;
pub const CHANGES_ARGUMENTS: u32 = 2;
pub const MARKS_READS: u32 = 4;
pub const PLAIN_ARITHMETIC: u32 = 8;
/// In the order of `Precision::ALL`.
pub const PRECISIONS: [u32; 4] = [16, 32, 64, 128];

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dtype {
    pub code: u8,
    pub bits: u8,
    pub lanes: u16,
}

impl From<DType> for Dtype {
    fn from(dtype: DType) -> Self {
        let code = match dtype {
            DType::I64 | DType::I32 | DType::I16 | DType::I8 => 0,
            DType::U64 | DType::U32 | DType::U16 | DType::U8 => 1,
            DType::F64 | DType::F32 | DType::F16 => 2,
            DType::Bf16 => 4,
            DType::C64 | DType::C128 => 5,
            DType::Bool => 6,
        };
        Self { code, bits: 8 * dtype.size() as u8, lanes: 1 }
    }
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Tensor {
    pub data: *mut u8,
    pub device_type: i32,
    pub device_id: i32,
    pub ndim: i32,
    pub dtype: Dtype,
    pub shape: *const i64,
    pub strides: *const i64,
    pub byte_offset: u64,
}

/// `nnp_string`, `nnp_list` and `nnp_map`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Slice<T> {
    pub start: *mut T,
    pub count: usize,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Value {
    pub kind: i32,
    pub flags: u32,
    pub payload: Payload,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub union Payload {
    pub integer: i64,
    pub real: f64,
    pub string: Slice<u8>,
    pub tensor: Tensor,
    pub list: Slice<Value>,
    pub map: Slice<Entry>,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Entry {
    pub key: *const c_char,
    pub value: Value,
    pub read: i32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Args {
    pub map: Slice<Entry>,
    pub positional: usize,
}

#[repr(C)]
pub struct Build {
    pub size: usize,
    pub kind: i32,
    pub name: *const c_char,
    pub args: Args,
    pub state: *const Slice<Entry>,
    pub dtype: Dtype,
    pub case_dtype: Dtype,
    pub seed: u64,
    pub graph: *const Value,
    pub delegated: Slice<Value>,
    pub compile_spec: Slice<Entry>,
}

#[repr(C)]
pub struct Call {
    pub size: usize,
    pub build: *const Build,
    pub path: *const c_char,
    pub args: Args,
    pub mode: i32,
    pub grad: i32,
    pub trace: i32,
    pub seed: u64,
    pub plain: i32,
}

#[repr(C)]
pub struct Host {
    pub size: usize,
    pub context: *mut c_void,
    pub answer: unsafe extern "C" fn(&Host, *const Value) -> Status,
    pub fail: unsafe extern "C" fn(&Host, Status, *const c_char) -> Status,
    pub allocate: unsafe extern "C" fn(&Host, Dtype, i32, *const i64, *mut Value) -> Status,
    pub tap: unsafe extern "C" fn(&Host, *const c_char, *const Value, *mut *const Value) -> Status,
    pub delegate:
        unsafe extern "C" fn(&Host, *const c_char, *const Args, *mut *const Value, *mut u64) -> Status,
    pub delegate_backward: unsafe extern "C" fn(&Host, u64, *const Slice<Value>, *mut *const Value) -> Status,
}

/// An instance or a call's handle: the library's own pointer.
pub type Opaque = *mut c_void;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Side {
    pub size: usize,
    pub version: u32,
    pub dtypes: u32,
    pub features: u32,
    pub name: *const c_char,
    pub modules: *const *const c_char,
    pub functions: *const *const c_char,
    pub build: Option<unsafe extern "C-unwind" fn(&Host, *const Build, *mut Opaque) -> Status>,
    pub call: Option<unsafe extern "C-unwind" fn(&Host, Opaque, *const Call, *mut Opaque) -> Status>,
    pub backward: Option<
        unsafe extern "C-unwind" fn(&Host, Opaque, *const Call, Opaque, *const Slice<Value>) -> Status,
    >,
    pub state: Option<unsafe extern "C-unwind" fn(&Host, Opaque, *const Build) -> Status>,
    pub release_call: Option<unsafe extern "C-unwind" fn(Opaque, Opaque)>,
    pub release: Option<unsafe extern "C-unwind" fn(Opaque)>,
}

#[cfg(test)]
mod tests {
    use std::mem::offset_of;

    use super::*;
    use crate::side::tests::compile::library;

    /// Pairs of a C expression and its value in Rust. A field is `rust`, or `rust = c` if the names differ.
    macro_rules! layouts {
        ($($c:ident = $rust:ty { $($field:ident $(= $c_field:literal)?),+ })+) => {
            vec![$(
                (format!("sizeof({})", stringify!($c)), size_of::<$rust>()),
                $((
                    format!("offsetof({}, {})", stringify!($c), [$($c_field,)? stringify!($field)][0]),
                    offset_of!($rust, $field),
                ),)+
            )+]
        };
    }

    macro_rules! constants {
        ($($name:ident),+) => { [$((format!("NNP_{}", stringify!($name)), $name as usize)),+] };
    }

    #[test]
    fn the_header_agrees() {
        let mut facts = layouts! {
            nnp_dtype = Dtype { code, bits, lanes }
            nnp_tensor = Tensor { data, device_type, device_id, ndim, dtype, shape, strides, byte_offset }
            nnp_string = Slice<u8> { start = "text", count = "length" }
            nnp_list = Slice<Value> { start = "items", count }
            nnp_map = Slice<Entry> { start = "entries", count }
            nnp_value = Value { kind, flags, payload = "as" }
            nnp_entry = Entry { key, value, read }
            nnp_args = Args { map, positional }
            nnp_build = Build {
                size, kind, name, args, state, dtype, case_dtype, seed, graph, delegated, compile_spec
            }
            nnp_call = Call { size, build, path, args, mode, grad, trace, seed, plain }
            nnp_host = Host { size, context, answer, fail, allocate, tap, delegate, delegate_backward }
            nnp_side = Side {
                size, version, dtypes, features, name, modules, functions,
                build, call, backward, state, release_call, release
            }
        };
        facts.extend(constants![OK, UNSUPPORTED, REJECTED, BROKE, REQUIRES_GRAD]);
        facts.extend(constants![NONE, BOOL, INT, FLOAT, STRING, TENSOR, LIST, TUPLE, MAP]);
        facts.extend(constants![RUNS_GRAPHS, CHANGES_ARGUMENTS, MARKS_READS, PLAIN_ARITHMETIC]);
        for (precision, bit) in crate::Precision::ALL.into_iter().zip(PRECISIONS) {
            facts.push((format!("NNP_PRECISION_{}", precision.name().to_uppercase()), bit as usize));
        }
        facts.push(("NNP_ABI_VERSION".to_owned(), VERSION as usize));
        for (bit, dtype) in DType::FLOATING.into_iter().enumerate() {
            facts.push((format!("NNP_{}", dtype.name().to_uppercase()), 1 << bit));
        }
        let codes = ["FLOAT", "FLOAT", "FLOAT", "BFLOAT", "COMPLEX", "COMPLEX", "INT", "INT", "UINT", "BOOL"];
        for (dtype, code) in
            DType::ALL.into_iter().zip(codes.into_iter().chain(["INT", "INT", "UINT", "UINT", "UINT"]))
        {
            facts.push((format!("NNP_CODE_{code}"), Dtype::from(dtype).code.into()));
        }

        let asserts = facts.iter().map(|(c, rust)| format!("static_assert({c} == {rust}, \"{c}\");\n"));
        let source = tempfile::Builder::new().suffix(".cpp").tempfile().unwrap();
        std::fs::write(&source, format!("#include \"nnparity.h\"\n{}", String::from_iter(asserts))).unwrap();
        library(&source, &[]);
    }
}
