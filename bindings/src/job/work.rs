//! A search that is ready to run: a whole job, or a part of one.

use std::sync::Arc;

use itemsets_core::control::{self, Control};
use itemsets_core::job::Job;
use itemsets_core::pieces::{Piece, Runner};
use itemsets_core::sink::{Columns, Output};

use crate::arrow::column::Column;
use crate::failure::Outcome;
use crate::output::decode::with_decoder;
use crate::output::itemsets::{Decoding, Guard};

pub enum Work {
    Whole(Box<Job>),
    Part(Arc<Runner>, Vec<Piece>),
}

impl Work {
    pub fn run<O: Output>(
        self,
        control: &Control,
        new: &(dyn Fn() -> O + Sync),
    ) -> control::Result<Vec<O>> {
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
        with_decoder!(&decoding.vocabulary.items, decoder => {
            let outputs = self.run(control, &|| Columns::new(decoder.items(), None))?;
            decoding.column(outputs.into_iter().flat_map(Columns::into_chunks), &decoder, guard, control)
        })
    }
}
