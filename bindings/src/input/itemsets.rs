//! An `itemsets` argument, which has a vocabulary of its own.

use itemsets_core::{Control, GivenItemsets, Lists};

use super::encode::encode;
use super::vocabulary::{Vocabulary, mismatch};
use crate::arrow::column::Column;
use crate::failure::Outcome;

pub struct Itemsets {
    pub given: GivenItemsets,
    pub vocabulary: Vocabulary,
}

impl Itemsets {
    /// No row holds a null itemset.
    pub fn new(column: &Column, multiset: bool, control: &Control) -> Outcome<Self> {
        let (mut sets, vocabulary) = encode(column, control)?;
        let nowhere = vocabulary.len() as u32;
        if column.chunks.iter().any(|chunk| chunk.has_nulls()) {
            let nulls = column.chunks.iter().flat_map(|it| (0..it.len()).map(|at| it.is_null(at)));
            let marked = sets
                .iter()
                .zip(nulls)
                .map(|(set, is_null)| set.iter().copied().chain(is_null.then_some(nowhere)));
            sets = marked.collect();
        }
        let given = GivenItemsets::new(sets, nowhere as usize + 1, multiset, control)?;
        Ok(Self { given, vocabulary })
    }

    /// `rows`, whose codes are those of `vocabulary`, in the terms of `given`.
    pub fn translate(
        &self,
        rows: &Lists,
        vocabulary: &Vocabulary,
        control: &Control,
    ) -> Outcome<Lists> {
        let codes: Lists = vocabulary
            .look_up(&self.vocabulary.items, mismatch!("itemsets"), control)?
            .into_iter()
            .collect();
        let synonyms = codes.transposed(vocabulary.len(), control)?;
        Ok(self.given.translate(rows, &synonyms, control)?)
    }
}
