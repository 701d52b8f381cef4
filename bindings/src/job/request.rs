//! Columns and options, as a job for the core. Python has checked the options; the checks that
//! need the data are here, where the functions and the expression share them.

use std::sync::Arc;

use itemsets_core::{Control, Dataset, Job, Kind, Lists};
use pyo3::FromPyObject;

use super::options::Options;
use crate::arrow::column::{Column, Values};
use crate::failure::Outcome;
use crate::input::categories::categorize;
use crate::input::encode::source;
use crate::input::positions::lists_of_positions;
use crate::input::vocabulary::mismatch;
use crate::input::weights::weights;
use crate::output::answer::Decoding;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Request {
    pub items: Column,
    /// If `items` holds the codes of categories: those that occur, and their codes, which ascend.
    pub categories: Option<(Values, Values)>,
    pub weights: Option<Column>,
    /// For each group, the positions of its rows.
    pub groups: Option<Column>,
    pub containing: Option<Values>,
    pub ignore: Option<Values>,
    pub row_values: Option<Values>,
}

impl Request {
    pub fn job(self, options: &Options, control: &Control) -> Outcome<(Job, Decoding)> {
        let mut query = options.query()?;
        let weights = self
            .weights
            .as_ref()
            .map(|column| weights(column, self.items.len(), control))
            .transpose()?;
        // A generator is judged against its subsets, which short rows can hold.
        let shortest = if query.kind == Kind::Generators { 1 } else { query.length.min as usize };
        let (mut rows, mut vocabulary) = source(&self.items, shortest, control)?;
        if let Some(categories) = self.categories {
            vocabulary = categorize(&mut rows, &vocabulary, categories, control)?;
        }
        let items = vocabulary.len();
        if let Some(ignore) = &self.ignore {
            let codes = vocabulary.look_up(ignore, mismatch!("ignore"), control)?;
            rows.ignore(&codes.into_iter().flatten().collect::<Vec<_>>(), items, control)?;
        }
        if let Some(containing) = &self.containing {
            // An item that the data lacks gets a code that no row has.
            let codes = vocabulary.look_up(containing, mismatch!("containing"), control)?;
            query.containing = codes.into_iter().map(|code| code.unwrap_or(items as u32)).collect();
        }
        let groups =
            self.groups.map(|groups| lists_of_positions(&groups, self.items.len())).transpose()?;
        let decoding = Decoding { vocabulary, row_values: self.row_values };
        let job = Job {
            data: Dataset { rows: Lists::default(), items, weights },
            groups,
            query,
            row_ids: options.row_ids,
            source: Some(Arc::new(rows)),
        };
        Ok((job, decoding))
    }
}
