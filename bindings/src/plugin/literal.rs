//! Values that Python passes to each call whole: a literal whose bytes are an Arrow IPC stream.

use std::io::Cursor;

use polars_arrow::array::BinaryViewArray;
use polars_arrow::io::ipc::read::{StreamReader, read_stream_metadata};

use crate::arrow::column::Column;
use crate::arrow::read::downcast;
use crate::failure::Outcome;

/// The stream's only column. Polars may have repeated the literal.
pub fn deserialized(literal: &Column) -> Outcome<Column> {
    let arrays = literal.chunks.iter().filter_map(|it| downcast::<BinaryViewArray>(&**it));
    let bytes = arrays.flat_map(|array| array.values_iter()).next();
    let mut stream = Cursor::new(bytes.expect("Python passes bytes"));
    let metadata = read_stream_metadata(&mut stream)?;
    let field = metadata.schema.iter_values().next().expect("one column").clone();
    let mut chunks = Vec::new();
    for batch in StreamReader::new(stream, metadata, None) {
        chunks.extend(batch?.unwrap().into_arrays());
    }
    Ok(Column { field, chunks })
}
