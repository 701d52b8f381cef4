//! A search that is ready to run: a whole job, or a part of one.

use std::sync::Arc;

use itemsets_core::{Answer, Columns, Control, Job, Piece, Runner, Schema, Sink};

use crate::arrow::column::Column;
use crate::failure::Outcome;
use crate::output::answer::{Decoding, Guard};
use crate::output::decode::with_decoder;

pub enum Work {
    Whole(Box<Job>),
    Part(Arc<Runner>, Vec<Piece>),
}

impl Work {
    pub fn schema(&self) -> Schema {
        match self {
            Work::Whole(job) => job.schema(),
            Work::Part(runner, _) => runner.job.schema(),
        }
    }

    pub fn run<S: Sink>(
        self,
        control: &Control,
        new: &(dyn Fn() -> S + Sync),
    ) -> itemsets_core::Result<Vec<S>> {
        match self {
            Work::Whole(job) => job.run(control, new),
            Work::Part(runner, pieces) => runner.run(&pieces, control, new),
        }
    }

    pub fn collect(
        self,
        decoding: &Decoding,
        control: &Control,
        guard: Option<Guard>,
    ) -> Outcome<Column> {
        let schema = self.schema();
        with_decoder!(&decoding.vocabulary.items, decoder => {
            let sinks = self.run(control, &|| Columns::new(schema, decoder.items(), None))?;
            let chunks = sinks.into_iter().flat_map(Columns::into_chunks).collect();
            decoding.column(Answer { fields: schema.fields(), chunks }, &decoder, guard, control)
        })
    }
}
