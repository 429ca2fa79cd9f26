//! Running what `nnparity export` wrote.

use std::path::Path;

use super::registry::Opener;
use super::{Build, Call, InstanceId, NoHost, Side, Sides};
use crate::script::Saved;
use crate::value::{Answer, Args, DType, Fault, Kind, Map, Mode, State, Value};

/// A module that `nnparity export` saved, running in this process. It needs no script.
///
/// ```no_run
/// # use nnparity::{Answer, Args, Map, Mode, SavedModule, Tensor};
/// # fn main() -> Answer<()> {
/// let mut module = SavedModule::open("saved/encoder.nnp", "rust")?;
/// let input = Tensor::new(&[1, 2], &[0.5, -1.0])?.cast(module.dtype());
/// let output = module.call("", Args::new([input.into()], Map::new()), Some(Mode::Eval))?;
/// # Ok(())
/// # }
/// ```
pub struct SavedModule {
    side: Box<dyn Side>,
    instance: InstanceId,
    dtype: DType,
    compile_specs: Map<Map<Map<Value>>>,
    calls: u64,
}

impl SavedModule {
    /// Loads the file on `rust`, `native`, or a `lib:PATH` that runs graphs.
    pub fn open(file: impl AsRef<Path>, side: &str) -> Answer<Self> {
        let Saved { name, dtype, program, compile_specs } = Saved::read(file.as_ref())?;
        let unable = Fault::unsupported(format_args!("the side `{side}` runs no graphs"));
        let Opener::Rust(open) = Sides::default().opener(side)? else { return Err(unable) };
        let mut side = open()?;
        if !side.describe()?.graphs {
            return Err(unable);
        }
        let instance =
            side.build(&Build { graph: Some(program.encode()), ..Build::new(Kind::Module, &name, dtype) })?;
        Ok(Self { side, instance, dtype, compile_specs, calls: 0 })
    }

    /// The type of its floating tensors.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The compile specs that it was saved with: submodule path to method to key to value.
    pub fn compile_specs(&self) -> &Map<Map<Map<Value>>> {
        &self.compile_specs
    }

    /// Calls a method or submodule, or with an empty path the module itself. No mode keeps the last one.
    pub fn call(&mut self, path: &str, args: Args, mode: Option<Mode>) -> Answer<Value> {
        self.calls += 1;
        let call = Call { path: path.to_owned(), args, mode, seed: self.calls, ..Call::default() };
        Ok(self.side.call(self.instance, &call, &mut NoHost)?.output)
    }

    /// Its parameters and buffers as they are now.
    pub fn state(&mut self) -> Answer<State> {
        Ok(self.side.state(self.instance)?.unwrap_or_default())
    }
}

impl Drop for SavedModule {
    fn drop(&mut self) {
        let _ = self.side.release(self.instance);
    }
}
