//! Itemsets that a caller brings, and rows rewritten in their terms.

use super::multiset::Quantities;
use crate::model::lists::Lists;
use crate::runtime::buffer;
use crate::runtime::control::Control;
use crate::runtime::error::Result;

pub struct GivenItemsets {
    /// Each itemset as distinct attributes below `width`.
    pub sets: Lists,
    pub width: usize,
    /// Without these, an attribute is an item.
    quantities: Option<Quantities>,
}

impl GivenItemsets {
    /// `itemsets` has codes below `items`, in any order. A repeat counts only in a `multiset`.
    pub fn new(itemsets: Lists, items: usize, multiset: bool, control: &Control) -> Result<Self> {
        let quantities =
            multiset.then(|| Quantities::new(&itemsets, items, control)).transpose()?;
        let width = quantities.as_ref().map_or(items, Quantities::len);
        let mut given = Self { sets: Lists::default(), width, quantities };
        given.sets = given.as_attributes(itemsets, control)?;
        Ok(given)
    }

    /// Rows as distinct attributes. `synonyms` has, for each of their codes, the itemsets' codes
    /// for that item: none or one, unless the rows' type is too coarse to tell some apart.
    pub fn translate(&self, rows: &Lists, synonyms: &Lists, control: &Control) -> Result<Lists> {
        let (mut known, mut pace) = (Lists::with_capacity(rows.len(), 0, control)?, control.pace());
        for row in rows.iter() {
            pace.advance(2 * row.len())?;
            buffer::reserve(&mut known.values, row.len(), control)?;
            known.push(row.iter().flat_map(|&code| &synonyms[code as usize]).copied());
        }
        self.as_attributes(known, control)
    }

    fn as_attributes(&self, mut lists: Lists, control: &Control) -> Result<Lists> {
        match &self.quantities {
            Some(quantities) => quantities.apply(&lists, control),
            None => lists.drop_repeats(self.width, control).map(|()| lists),
        }
    }
}
