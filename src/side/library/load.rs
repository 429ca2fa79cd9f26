//! From a file to a checked table of functions.

use std::collections::BTreeSet;
use std::error::Error;
use std::ffi::c_char;
use std::mem::{self, offset_of};
use std::path::Path;

use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};

use super::entry::Turn;
use super::{abi, read};
use crate::side::Description;
use crate::value::{Answer, DType, Fault, Precision};

/// Loads a library for good: unloading one that has threads or thread-local objects is rarely safe.
pub(super) fn table(path: &Path) -> Answer<abi::Side> {
    // Given a bare file name, the loader would search the system's folders instead.
    let absolute = std::path::absolute(path)?;
    if !absolute.is_file() {
        return Err(Fault::broke(format_args!("there is no file {}", absolute.display())));
    }
    let _turn = Turn::take();
    // Binding now reports an undefined symbol here, instead of as a crash in some case.
    // SAFETY: loading runs the library's initialisers, which the user asked for by naming it.
    let library = unsafe { Library::open(Some(&absolute), RTLD_NOW | RTLD_LOCAL) }.map_err(|error| {
        Fault::broke(format_args!("it cannot be loaded: {}", error.source().unwrap_or(&error)))
    })?;
    let library = mem::ManuallyDrop::new(library);
    // SAFETY: the header gives the symbol this type.
    let export = unsafe { library.get::<unsafe extern "C" fn() -> *const abi::Side>("nnparity_side") };
    let export = export.map_err(|_| {
        Fault::broke(
            "it does not export `nnparity_side`; define that function in a file that includes nnparity.h",
        )
    })?;
    // SAFETY: the function takes nothing, and returns null or a table that begins with its size.
    unsafe { checked(export()) }
}

unsafe fn checked(given: *const abi::Side) -> Answer<abi::Side> {
    if given.is_null() {
        return Err(Fault::broke("its `nnparity_side` returned a null pointer"));
    }
    // SAFETY: every version of the table begins with these two fields.
    let (size, version) = unsafe { ((*given).size, (*given).version) };
    if version != abi::VERSION {
        return Err(Fault::broke(format_args!(
            "it has ABI version {version}, but this nnparity has version {}; rebuild it with the header that \
             `nnparity header` prints, and set `version` to NNP_ABI_VERSION",
            abi::VERSION
        )));
    }
    if size < offset_of!(abi::Side, backward) || size % align_of::<abi::Side>() != 0 {
        return Err(Fault::broke(format_args!("its table's `size` is {size}; set it to sizeof(nnp_side)")));
    }
    // SAFETY: zeros are a valid table, and no more is copied than both tables hold.
    let table = unsafe {
        let mut table: abi::Side = mem::zeroed();
        (&raw mut table).cast::<u8>().copy_from(given.cast(), size.min(size_of::<abi::Side>()));
        table
    };
    match table {
        abi::Side { call: None, .. } => Err(Fault::broke("its table has no `call` function")),
        abi::Side { dtypes: 0, .. } => {
            Err(Fault::broke("its table's `dtypes` is 0; set it to NNP_F32 or others"))
        }
        _ => Ok(table),
    }
}

#[cfg(feature = "native")]
pub(super) fn native_table() -> Answer<abi::Side> {
    struct Shared(abi::Side);
    // SAFETY: a table and its strings never change, and a `Turn` guards its functions.
    unsafe impl Sync for Shared {}
    // SAFETY: as above.
    unsafe impl Send for Shared {}

    static LIBRARY: &[u8] = include_bytes!(env!("NNPARITY_NATIVE_LIBRARY"));
    static TABLE: std::sync::OnceLock<Answer<Shared>> = std::sync::OnceLock::new();
    // Before the cell's own lock, which is the order in which a delegating thread takes the two.
    let _turn = Turn::take();
    let loaded = TABLE.get_or_init(|| crate::side::platform::with_file(LIBRARY, table)?.map(Shared));
    loaded.as_ref().map(|shared| shared.0).map_err(Fault::clone)
}

#[cfg(not(feature = "native"))]
pub(super) fn native_table() -> Answer<abi::Side> {
    Err(Fault::left_out("native"))
}

/// What a table offers. `unnamed` stands in for a name that it does not give.
pub(super) fn describe(table: &abi::Side, unnamed: &str) -> Description {
    let names = |list: *const *const c_char| -> BTreeSet<String> {
        // SAFETY: a list that is not null holds C strings up to a null, where this stops.
        (0..).take_while(|_| !list.is_null()).map_while(|i| unsafe { read::text(*list.add(i)) }).collect()
    };
    let offered = DType::FLOATING.into_iter().enumerate().filter(|(bit, _)| table.dtypes >> bit & 1 == 1);
    let mut declared =
        Precision::ALL.into_iter().zip(abi::PRECISIONS).filter(|(_, bit)| table.features & bit != 0);
    Description {
        // SAFETY: the name is null or a C string.
        name: unsafe { read::text(table.name) }.unwrap_or_else(|| unnamed.to_owned()),
        modules: names(table.modules),
        functions: names(table.functions),
        dtypes: offered.map(|(_, dtype)| dtype).collect(),
        backward: table.backward.is_some(),
        state: table.state.is_some(),
        graphs: table.features & abi::RUNS_GRAPHS != 0,
        python: false,
        changes_arguments: table.features & abi::CHANGES_ARGUMENTS != 0,
        plain_arithmetic: table.features & abi::PLAIN_ARITHMETIC != 0,
        keeps_outputs: false,
        precision: declared.next_back().map(|(precision, _)| precision),
        artifact: None,
        marks_reads: table.features & abi::MARKS_READS != 0,
    }
}
