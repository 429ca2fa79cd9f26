//! A script on its way to a program: its top level and its constructors run here, once.

use std::path::Path;

use super::array::Backend;
use super::compile::compile;
use super::encoding::encode_arguments;
use super::files::{File, read_text};
use super::graph::Program;
use super::heap::{Cell, Heap, Item, LIBRARY_NAMESPACE, Object, TYPES};
use super::interpreter::Interpreter;
use super::shapes::Shapes;
use crate::catalog::{self, Entry, Signature};
use crate::value::{Answer, Args, DType, Kind, Map, Value};

/// In the order in which they run.
const LIBRARY: [&str; 15] = [
    include_str!("library/core.script"),
    include_str!("library/collections.script"),
    include_str!("library/formatting.script"),
    include_str!("library/records.script"),
    include_str!("library/tensor.script"),
    include_str!("library/memory.script"),
    include_str!("library/indexing.script"),
    include_str!("library/torch.script"),
    include_str!("library/modules.script"),
    include_str!("library/layers.script"),
    include_str!("library/weight_norm.script"),
    include_str!("library/einops.script"),
    include_str!("library/packages.script"),
    include_str!("library/imports.script"),
    include_str!("library/entry.script"),
];

/// A script whose top level has run.
pub(crate) struct Script<'a> {
    program: Program,
    globals: Item,
    backend: &'a mut dyn Backend,
}

impl<'a> Script<'a> {
    /// With no path, there are only the catalog's names. `dtype` is that of the run, and a request for one of
    /// the `widened` types gives f64.
    pub fn open(
        path: Option<&Path>,
        dtype: DType,
        widened: &[DType],
        backend: &'a mut dyn Backend,
    ) -> Answer<Self> {
        let Some(path) = path else { return Self::new(Path::new(""), "", dtype, widened, backend) };
        Self::new(path, &read_text(path)?, dtype, widened, backend)
    }

    pub fn new(
        path: &Path,
        text: &str,
        dtype: DType,
        widened: &[DType],
        backend: &'a mut dyn Backend,
    ) -> Answer<Self> {
        thread_local!(static LOADED: Answer<Program> = load_library());
        let mut program = LOADED.with(Clone::clone)?;
        let globals = program.add_namespace(0);
        program.heap.set(&globals, ".has_begun", true.into());
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        program.files =
            vec![File { name, origin: path.canonicalize().ok().map(|path| (path, globals.clone())) }];
        let top_level = compile(&mut program, text, 0, &globals)?;
        let dtypes = [dtype.real()].into_iter().chain(widened.iter().copied());
        call_library(&mut program, backend, ".begin", dtypes.map(|dtype| dtype.name().into()).collect())?;
        Interpreter::new(&mut program, backend).call(&top_level, Vec::new(), Vec::new())?;
        Ok(Self { program, globals, backend })
    }

    /// All that is outside the subset in the script, and in what it uses of other files.
    #[cfg(feature = "cli")]
    pub fn gaps(self) -> Vec<String> {
        self.program.gaps()
    }

    /// What a function of no arguments returns.
    pub fn evaluate(mut self, name: &str) -> Answer<Value> {
        let result =
            call_library(&mut self.program, self.backend, ".evaluate", vec![self.globals, name.into()])?;
        self.program.heap.export(&result)
    }

    pub fn build(mut self, kind: Kind, name: &str, args: &Args) -> Answer<Program> {
        let args = if kind == Kind::Function { Value::None } else { encode_arguments(args) };
        let arguments = vec![self.globals, name.into(), self.program.heap.import(&args)];
        self.program.entry = call_library(&mut self.program, self.backend, ".make_entry", arguments)?;
        Ok(self.program.pruned())
    }
}

fn call_library(
    program: &mut Program,
    backend: &mut dyn Backend,
    name: &str,
    arguments: Vec<Item>,
) -> Answer<Item> {
    let function = program.heap.own(&LIBRARY_NAMESPACE, name).cloned().unwrap_or_default();
    Interpreter::new(program, backend).call(&function, arguments, Vec::new())
}

fn load_library() -> Answer<Program> {
    let types = Object { parent: None, attributes: [("library".into(), LIBRARY_NAMESPACE)].into() };
    let mut heap = Heap { cells: vec![Cell::Object(types)] };
    heap.add_object(&Item::None, &[("__name__", "".into())]);
    let mut program = Program {
        files: vec![File::named("the library")],
        skipped: Vec::new(),
        graphs: Vec::new(),
        heap,
        entry: TYPES,
    };
    let backend = &mut Shapes(DType::F64);
    for file in LIBRARY {
        let top_level = compile(&mut program, file, 0, &LIBRARY_NAMESPACE)?;
        Interpreter::new(&mut program, backend).call(&top_level, Vec::new(), Vec::new())?;
    }
    let arguments = [Kind::Function, Kind::Module].map(|kind| {
        let entries =
            catalog::entries().iter().filter(|entry| entry.kind == kind && !entry.is_for_training());
        let described: Map<Value> = entries.map(|entry| (entry.name.to_owned(), describe(entry))).collect();
        program.heap.import(&described.into())
    });
    call_library(&mut program, backend, ".install", arguments.into())?;
    Ok(program)
}

/// A function's signature, or the members of a layer's class.
fn describe(entry: &Entry) -> Value {
    if entry.kind == Kind::Function {
        return describe_signature(&entry.call);
    }
    let members: [(&str, Value); 7] = [
        ("__name__", entry.name.into()),
        (".name", entry.name.into()),
        (".constructor", describe_signature(&entry.constructor)),
        (".call", describe_signature(&entry.call)),
        (".axes", entry.convolution_axes().into()),
        (".stateless", entry.is_stateless().into()),
        (".may_be_none", entry.optional_state().into()),
    ];
    Value::Map(members.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
}

/// The names that go by position, all names, and the defaults.
fn describe_signature(signature: &Signature) -> Value {
    let all = signature.parameters().iter();
    let positional: Vec<_> = all.clone().filter(|one| !one.keyword_only).map(|one| one.name).collect();
    let names: Vec<_> = all.clone().map(|one| one.name).collect();
    let defaults: Map<Value> =
        all.filter_map(|one| Some((one.name.to_owned(), one.default.clone()?))).collect();
    Value::Tuple(vec![positional.into(), names.into(), defaults.into()])
}
