//! Polars' plugin interface, version 0.1: the C functions that it looks for, and its structures.
#![allow(unsafe_code, reason = "Polars calls these functions with raw pointers")]

use std::any::Any;
use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::slice;

use polars_arrow::array::new_empty_array;
use polars_arrow::datatypes::{ArrowDataType, Field};
use polars_arrow::ffi::{ArrowSchema, export_field_to_c, import_field_from_c};
use polars_core::prelude::{CompatLevel, Series};
use polars_ffi::version_0::{SeriesExport, export_series, import_series_buffer};
use serde::de::DeserializeOwned;

use crate::arrow::column::{Column, field};
use crate::failure::{Outcome, invalid};

/// An expression, as the `kwargs` that Python registered it with. Its result takes the name of its
/// first input.
pub trait Plugin: DeserializeOwned + 'static {
    /// The type of the result. Polars asks whenever it plans a query, so before each run.
    fn plan(&self, inputs: &[Field]) -> Outcome<ArrowDataType>;

    fn run(&self, inputs: Vec<Column>) -> Outcome<Column>;
}

/// Exports the [`Plugin`] `$plugin` for `register_plugin_function(function_name=$name)`.
macro_rules! export_plugin {
    ($plugin:ty, $name:literal) => {
        #[allow(unsafe_code, reason = "the plugin interface")]
        const _: () = {
            use polars_arrow::ffi::ArrowSchema;
            use polars_ffi::version_0::{CallerContext, SeriesExport};
            use $crate::plugin::abi;

            #[unsafe(export_name = concat!("_polars_plugin_", $name))]
            unsafe extern "C" fn run(
                inputs: *mut SeriesExport,
                len: usize,
                pickle: *const u8,
                pickle_len: usize,
                result: *mut SeriesExport,
                _: *mut CallerContext,
            ) {
                // SAFETY: only Polars calls this, as its interface lays down.
                unsafe { abi::run::<$plugin>(inputs, len, pickle, pickle_len, result) }
            }

            #[unsafe(export_name = concat!("_polars_plugin_field_", $name))]
            unsafe extern "C" fn plan(
                inputs: *const ArrowSchema,
                len: usize,
                result: *mut ArrowSchema,
                pickle: *const u8,
                pickle_len: usize,
            ) {
                // SAFETY: only Polars calls this, as its interface lays down.
                unsafe { abi::plan::<$plugin>(inputs, len, pickle, pickle_len, result) }
            }
        };
    };
}
pub(super) use export_plugin;

/// # Safety
///
/// `inputs` must be `len` valid Series, which this takes over; `pickle` must be `pickle_len` bytes;
/// and `result` must be an empty export.
pub unsafe fn run<P: Plugin>(
    inputs: *mut SeriesExport,
    len: usize,
    pickle: *const u8,
    pickle_len: usize,
    result: *mut SeriesExport,
) {
    reporting(|| {
        // SAFETY: the caller vouches for both.
        let (inputs, plugin) =
            unsafe { (import_series_buffer(inputs, len)?, unpickled::<P>(pickle, pickle_len)?) };
        let name = inputs[0].name().clone();
        let Column { field, mut chunks } = plugin.run(inputs.iter().map(column).collect())?;
        if chunks.is_empty() {
            chunks.push(new_empty_array(field.dtype.clone()));
        }
        let series = Series::try_from((&Field { name, ..field }, chunks))?;
        // SAFETY: the caller vouches for it, and an empty export has nothing to drop.
        unsafe { result.write(export_series(&series)) };
        Ok(())
    });
}

/// # Safety
///
/// `inputs` must be `len` valid schemas; `pickle` must be `pickle_len` bytes; and `result` must be
/// an empty schema.
pub unsafe fn plan<P: Plugin>(
    inputs: *const ArrowSchema,
    len: usize,
    pickle: *const u8,
    pickle_len: usize,
    result: *mut ArrowSchema,
) {
    reporting(|| {
        // SAFETY: the caller vouches for the schemas.
        let import = |nth| unsafe { import_field_from_c(&*inputs.add(nth)) };
        let inputs = (0..len).map(import).collect::<Result<Vec<_>, _>>()?;
        // SAFETY: the caller vouches for the bytes.
        let plugin = unsafe { unpickled::<P>(pickle, pickle_len) }?;
        let output = field(&inputs[0].name, plugin.plan(&inputs)?);
        // SAFETY: the caller vouches for it, and an empty schema has nothing to drop.
        unsafe { result.write(export_field_to_c(&output)) };
        Ok(())
    });
}

/// Each thread keeps its last answer, since the call for each group brings the same bytes.
///
/// # Safety
///
/// `pickle` must be `len` bytes.
unsafe fn unpickled<P: Plugin>(pickle: *const u8, len: usize) -> Outcome<Rc<P>> {
    thread_local! {
        static LAST: RefCell<(Vec<u8>, Rc<dyn Any>)> = RefCell::new((Vec::new(), Rc::new(())));
    }
    // SAFETY: the caller vouches for them.
    let pickle = unsafe { slice::from_raw_parts(pickle, len) };
    let known = LAST.with_borrow(|(bytes, plugin)| (bytes == pickle).then(|| plugin.clone()));
    if let Some(plugin) = known.and_then(|plugin| plugin.downcast().ok()) {
        return Ok(plugin);
    }
    let plugin: P = serde_pickle::from_slice(pickle, Default::default()).map_err(invalid)?;
    let plugin = Rc::new(plugin);
    LAST.set((pickle.to_vec(), plugin.clone()));
    Ok(plugin)
}

fn column(series: &Series) -> Column {
    let level = CompatLevel::newest();
    Column {
        field: series.dtype().to_arrow_field(series.name().clone(), level),
        chunks: (0..series.n_chunks()).map(|chunk| series.to_arrow(chunk, level)).collect(),
    }
}

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// Polars takes a result that stays empty for a failure, and asks for the message. A panic must
/// not unwind into it.
fn reporting(call: impl FnOnce() -> Outcome<()>) {
    let message = match catch_unwind(AssertUnwindSafe(call)) {
        Ok(Ok(())) => return,
        Ok(Err(failure)) => failure.to_string(),
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or_else(|| panic.downcast_ref::<&str>().copied());
            format!("polars-itemsets panicked: {}", text.unwrap_or("no reason was given"))
        }
    };
    LAST_ERROR.set(CString::new(message.replace('\0', "\\0")).unwrap_or_default());
}

#[unsafe(no_mangle)]
extern "C" fn _polars_plugin_get_last_error_message() -> *const c_char {
    LAST_ERROR.with_borrow(|message| message.as_ptr())
}

#[unsafe(no_mangle)]
extern "C" fn _polars_plugin_get_version() -> u32 {
    let (major, minor) = polars_ffi::get_version();
    u32::from(major) << 16 | u32::from(minor)
}
