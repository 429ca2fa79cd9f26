//! A case as its spec gives it, after defaults and expansion. No name in it has been looked up.

use std::path::PathBuf;
use std::sync::Arc;

use super::{Arguments, Model, Recipe, Source, StepKeys};
use crate::value::{DType, Kind, Layout, Map, Mode, Precision, Selection, Value};

/// Something from a spec, with the line (from 1) that it stands on.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Lined<T> {
    pub line: usize,
    pub value: T,
}

/// Paths in a case are joined to its spec's folder already.
#[derive(Clone, Debug)]
pub(crate) struct Case {
    pub source: Arc<Source>,
    pub line: usize,
    /// After expansion, without the spec's name: `Conv2d_sweep_f32_stride_2`.
    pub name: String,
    /// The keys that decide what the reference computes, in a spelling that never changes and does not
    /// depend on how they were typed. A recording holds its hash, to notice that it is stale.
    pub definition: Arc<str>,

    /// From `module_name`, `functional_name` or `constructor`, without any `nn.` or `F.`. With `load`
    /// alone, it is a module named after the file.
    pub target: Lined<String>,
    pub kind: Kind,
    pub model: Option<Model>,
    pub script: Option<Lined<PathBuf>>,
    pub load: Option<Lined<PathBuf>>,
    pub custom: bool,
    /// With a module's `matrix` keywords.
    pub constructor: Arguments,
    /// From `cpp_constructor_args`, with the `matrix` keywords too.
    pub reference_constructor: Option<Arguments>,
    pub constructor_args_fn: Option<Lined<String>>,
    pub state: Lined<StateSource>,
    pub state_map: Map<Lined<StateRule>>,
    /// Patterns of names.
    pub ignore_state: Vec<String>,

    pub inputs: Vec<Recipe>,
    /// The key `target`.
    pub loss_target: Option<Recipe>,
    pub extra_args: Vec<Recipe>,
    /// With a function's `matrix` keywords.
    pub kwargs: Map<Lined<Recipe>>,
    pub input_fn: Option<Lined<String>>,
    pub target_fn: Option<Lined<String>>,
    pub kwargs_fn: Option<Lined<String>>,
    /// Empty for the module itself.
    pub call: String,
    pub dtype: Option<DType>,
    pub layout: Layout,
    /// The mode of each call, from `mode` and `steps`; never empty. `None` is as built.
    pub steps: Vec<Option<Mode>>,
    /// One for each step, or none if no step has keys of its own.
    pub step_keys: Vec<StepKeys>,
    pub select: Option<Selection>,
    pub mask: Option<Lined<String>>,
    pub seed: u64,
    pub no_grad: bool,
    pub grad_output: Option<Lined<Vec<Recipe>>>,

    pub expect: Expect,
    pub raises: bool,
    /// The subject is held against finite differences, and there is no reference.
    pub gradcheck: bool,
    pub tolerance: Option<Tolerance>,
    pub precision: Option<Precision>,
    pub quantized: Option<Lined<Quantized>>,
    pub taps: Vec<String>,
    pub has_parity: bool,
    /// The reason, from `skip`, `exclude` or `test_cpp_api_parity: false`.
    pub skip: Option<String>,
    pub only_with: OnlyWith,
    pub scripted: Option<bool>,
    pub save_load: bool,
    pub lower: Option<Lined<Lower>>,
}

impl Case {
    /// `<spec name>::<case name>`
    pub fn test_name(&self) -> String {
        format!("{}::{}", self.source.name, self.name)
    }

    /// The test names that it would have in runs of the folders further up, nearest first.
    pub fn longer_test_names(&self) -> Vec<String> {
        let path = std::path::absolute(&self.source.path).unwrap_or_default();
        let folders = path.ancestors().skip(self.source.name.split('/').count());
        let lengthen = |name: &mut String, folder: &std::ffi::OsStr| {
            *name = format!("{}/{name}", folder.display());
            Some(name.clone())
        };
        // With `a.yaml` and `specs/a.yaml` both in `specs`, the name `specs/a` belongs to the second.
        let root = folders.clone().next().unwrap_or(&path);
        let is_free = |name: &String| {
            let spec = &name[..name.len() - self.test_name().len() + self.source.name.len()];
            !["yaml", "yml"].iter().any(|extension| root.join(format!("{spec}.{extension}")).exists())
        };
        let names = folders.map_while(|folder| folder.file_name()).scan(self.test_name(), lengthen);
        names.filter(is_free).collect()
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum StateSource {
    #[default]
    Random,
    Reference,
    Initial,
    Given(Map<Lined<Recipe>>),
    File(PathBuf),
}

/// Where the weights are found that the subject really holds.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Quantized {
    /// It shows them as its state.
    Shown,
    File(PathBuf),
}

/// How one of the subject's tensors comes from one of the reference's.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct StateRule {
    pub from: String,
    /// Two axes to swap, after any chunk is taken; `transpose: true` is the last two, `[-2, -1]`.
    pub transpose: Option<[i64; 2]>,
    pub chunk: Option<Chunk>,
}

/// Part `index` of `count` equal parts along the axis `dim`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Chunk {
    pub index: usize,
    pub count: usize,
    pub dim: i64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Expect {
    pub output: Option<Lined<Recipe>>,
    pub grads: Map<Lined<Recipe>>,
    pub state: Map<Lined<Recipe>>,
    pub shape: Option<Lined<Vec<usize>>>,
    pub nodes: Option<Lined<Vec<String>>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Tolerance {
    pub rtol: f64,
    pub atol: f64,
}

/// An empty list allows anything.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct OnlyWith {
    pub line: usize,
    pub subject: Vec<String>,
    pub reference: Vec<String>,
    /// Spelt as in `std::env::consts`: an `OS`, a `FAMILY` or an `ARCH`.
    pub platform: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Lower {
    /// Empty for the whole module.
    pub at: String,
    pub to: String,
    /// Method to key to value.
    pub compile_spec: Map<Map<Value>>,
}
