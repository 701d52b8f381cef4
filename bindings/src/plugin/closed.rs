//! The `closed_itemsets` expression.

use itemsets_core::Schema;
use polars_arrow::datatypes::{ArrowDataType, Field};
use serde::Deserialize;

use super::abi::{Plugin, export_plugin};
use super::budget::Call;
use super::literal::deserialized;
use crate::arrow::column::Column;
use crate::failure::Outcome;
use crate::input::encode::item_field;
use crate::job::options::Options;
use crate::job::request::Request;
use crate::job::work::Work;
use crate::output::answer::arrow_fields;

#[derive(Deserialize)]
struct Closed {
    options: Options,
    call: Call,
    /// Which of weight, containing and ignore follow the items among the inputs.
    given: (bool, bool, bool),
}
export_plugin!(Closed, "closed");

impl Plugin for Closed {
    fn plan(&self, inputs: &[Field]) -> Outcome<ArrowDataType> {
        self.call.begin_run();
        Ok(ArrowDataType::Struct(arrow_fields(
            &Schema::default().fields(),
            item_field(&inputs[0])?,
            None,
        )))
    }

    fn run(&self, inputs: Vec<Column>) -> Outcome<Column> {
        let Self { options, call, given } = self;
        let mut inputs = inputs.into_iter();
        let items = inputs.next().expect("Python passes the items");
        let [weights, containing, ignore] =
            <[bool; 3]>::from(*given).map(|given| given.then(|| inputs.next()).flatten());
        let literal = |column| deserialized(column).map(|values| values.joined());
        let request = Request {
            items,
            weights,
            containing: containing.as_ref().map(literal).transpose()?,
            ignore: ignore.as_ref().map(literal).transpose()?,
            categories: None,
            groups: None,
            row_values: None,
        };
        // Polars copies the groups' results into one column, so it needs room for two.
        let reservation = call.account(2).reserve();
        let control = &reservation.control;
        let (job, decoding) = request.job(options, control)?;
        Work::Whole(Box::new(job)).collect(&decoding, control, Some(reservation.clone()))
    }
}
