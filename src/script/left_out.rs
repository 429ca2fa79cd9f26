//! Stands in for this folder when the feature `script` is off, so that its users need no conditions.
//!
//! Every way to get a program fails with the feature's name. The types that only such a success could
//! produce have no values, so their methods are never called.

use std::convert::Infallible;
use std::path::{Path, PathBuf};

use crate::value::{Answer, Args, DType, Fault, Kind, Map, Mode, ModuleArg, State, Value};

pub(crate) const PASSES: [&str; 0] = [];

pub(crate) fn defined_names(_source: &str) -> Option<Vec<String>> {
    None
}

pub(crate) fn parameters_of(_source: &str, _name: &str) -> Option<Map<Value>> {
    None
}

pub(crate) fn imported_files(_script: &Path) -> Vec<PathBuf> {
    Vec::new()
}

pub(crate) fn depends_on_data(_: &Fault) -> bool {
    false
}

pub(crate) trait Backend {
    fn computes(&self) -> bool {
        false
    }
}

#[expect(dead_code, reason = "only the interpreter reads the type")]
pub(crate) struct Shapes(pub DType);

impl Backend for Shapes {}

#[expect(dead_code, reason = "only the interpreter reads a call")]
pub(crate) struct Invocation<'a> {
    pub path: &'a str,
    pub args: &'a Args,
    pub mode: Option<Mode>,
    pub trace: bool,
}

/// Declares methods of a type that has no values.
macro_rules! never_called {
    ($(fn $name:ident($receiver:ty $(, $parameter:ty)*) -> $result:ty;)+) => {$(
        pub fn $name(self: $receiver, $(_: $parameter),*) -> $result {
            unreachable!("the type has no values")
        }
    )+};
}

pub(crate) struct Script(Infallible);

impl Script {
    pub fn open(_: Option<&Path>, _: DType, _: &[DType], _: &mut dyn Backend) -> Answer<Self> {
        Err(Fault::left_out("script"))
    }

    never_called! {
        fn evaluate(Self, &str) -> Answer<Value>;
        fn build(Self, Kind, &str, &Args) -> Answer<Program>;
    }
}

#[derive(Clone)]
pub(crate) struct Program(Infallible);

impl Program {
    pub fn decode(_: &Value) -> Answer<Self> {
        Err(Fault::left_out("script"))
    }

    never_called! {
        fn encode(&Self) -> Value;
        fn pruned(&Self) -> Self;
        fn optimised(Self, &Invocation, &[&str]) -> Answer<Self>;
        fn optimised_for(Self, &Invocation, &[&str], &dyn Fn(&str) -> bool) -> Answer<Self>;
        fn operations(&Self, &str) -> Answer<Vec<String>>;
        fn state(&mut Self) -> Answer<State>;
        fn set_state(&mut Self, &State) -> Answer<()>;
        fn infer(&mut Self, &Invocation, DType) -> Answer<Value>;
        fn class_at(&mut Self, &str) -> Answer<(String, bool)>;
        fn module_at(&mut Self, &str) -> Answer<ModuleArg>;
    }
}

pub(crate) struct Saved {
    pub name: String,
    pub dtype: DType,
    pub program: Program,
    pub compile_specs: Map<Map<Map<Value>>>,
}

impl Saved {
    pub fn read(_: &Path) -> Answer<Self> {
        Err(Fault::left_out("script"))
    }

    never_called! {
        fn to_bytes(&Self) -> Vec<u8>;
        fn program_in(&Self, DType) -> Answer<Program>;
    }
}
