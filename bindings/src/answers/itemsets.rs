//! An `itemsets` argument, which has a vocabulary of its own.

use itemsets_core::answers::wanted::Wanted;
use itemsets_core::control::Control;
use itemsets_core::lists::Lists;
use polars_core::prelude::*;

use crate::encode::encode;
use crate::failure::Outcome;
use crate::vocabulary::Vocabulary;

pub struct Itemsets {
    pub wanted: Wanted,
    vocabulary: Vocabulary,
}

impl Itemsets {
    /// No row holds a null itemset.
    pub fn new(column: &Series, multiset: bool, control: &Control) -> Outcome<Self> {
        let (mut sets, vocabulary) = encode(column, 1, control)?;
        let nowhere = vocabulary.items.len() as u32;
        if column.has_nulls() {
            let is_null = column.is_null();
            let marked = sets.iter().zip(is_null.iter()).map(|(set, is_null)| {
                set.iter().copied().chain((is_null == Some(true)).then_some(nowhere))
            });
            sets = marked.collect();
        }
        let wanted = Wanted::new(sets, nowhere as usize + 1, multiset, control)?;
        Ok(Self { wanted, vocabulary })
    }

    /// `rows`, whose codes are those of `vocabulary`, in the terms of `wanted`.
    pub fn translate(
        &self,
        rows: &Lists,
        vocabulary: &Vocabulary,
        control: &Control,
    ) -> Outcome<Lists> {
        let codes: Lists =
            vocabulary.look_up(&self.vocabulary.items, "itemsets")?.into_iter().collect();
        let synonyms = codes.transposed(vocabulary.items.len(), control)?;
        Ok(self.wanted.translate(rows, &synonyms, control)?)
    }
}
