//! Types and values, as messages show them.

use polars_arrow::array::Array;
use polars_arrow::datatypes::Field;
use polars_core::datatypes::DataType;

use super::keys::is_integer;
use super::read;

/// As at the head of a frame: `i64`, `list[str]`.
pub fn type_name(field: &Field) -> String {
    DataType::from_arrow_field(field).to_string()
}

/// A null, a text, a float or an integer.
pub fn value(array: &dyn Array, at: usize) -> Option<String> {
    if array.is_null(at) {
        Some("null".into())
    } else if let Some(text) = read::texts(array) {
        Some(format!("{:?}", text(at)))
    } else if let Some(float) = read::floats(array) {
        Some(format!("{:?}", float(at)))
    } else {
        let integer = read::integers(array).filter(|_| is_integer(array.dtype()))?(at);
        Some(format!("{}{}", if integer.is_negative { "-" } else { "" }, integer.size))
    }
}
