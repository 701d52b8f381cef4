//! A plugin for benchmarks.

use polars_arrow::datatypes::{ArrowDataType, Field};
use serde::Deserialize;

use super::abi::{Plugin, export_plugin};
use crate::arrow::column::{Column, numbers};
use crate::failure::Outcome;

/// Does nothing; it shows what calling a plugin takes.
#[derive(Deserialize)]
struct Empty {}
export_plugin!(Empty, "empty");

impl Plugin for Empty {
    fn plan(&self, _: &[Field]) -> Outcome<ArrowDataType> {
        Ok(ArrowDataType::UInt32)
    }

    fn run(&self, _: Vec<Column>) -> Outcome<Column> {
        Ok(numbers::<u32>(Vec::new()).into())
    }
}
