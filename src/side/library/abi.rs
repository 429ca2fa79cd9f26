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
            DType::I64 | DType::I32 => 0,
            DType::U8 => 1,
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
    pub build: Option<unsafe extern "C" fn(&Host, *const Build, *mut Opaque) -> Status>,
    pub call: Option<unsafe extern "C" fn(&Host, Opaque, *const Call, *mut Opaque) -> Status>,
    pub backward:
        Option<unsafe extern "C" fn(&Host, Opaque, *const Call, Opaque, *const Slice<Value>) -> Status>,
    pub state: Option<unsafe extern "C" fn(&Host, Opaque, *const Build) -> Status>,
    pub release_call: Option<unsafe extern "C" fn(Opaque, Opaque)>,
    pub release: Option<unsafe extern "C" fn(Opaque)>,
}
