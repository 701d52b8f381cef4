//! Itemsets that a caller brings, and rows rewritten in their terms.

use crate::control::{Control, Result};
use crate::lists::Lists;
use crate::multiset::Labels;

pub struct Wanted {
    /// Each itemset as distinct labels below `width`.
    pub sets: Lists,
    pub width: usize,
    /// Without these, a label is an item.
    labels: Option<Labels>,
}

impl Wanted {
    /// `itemsets` has codes below `items`, in any order. A repeat counts only in a `multiset`.
    pub fn new(itemsets: Lists, items: usize, multiset: bool, control: &Control) -> Result<Self> {
        let labels = multiset.then(|| Labels::new(&itemsets, items, control)).transpose()?;
        let width = labels.as_ref().map_or(items, Labels::len);
        let mut wanted = Self { sets: Lists::default(), width, labels };
        wanted.sets = wanted.labelled(itemsets, control)?;
        Ok(wanted)
    }

    /// Rows as distinct labels. `synonyms` has, for each of their codes, the itemsets' codes for
    /// that item: none or one, unless the rows' type is too coarse to tell some apart.
    pub fn translate(&self, rows: &Lists, synonyms: &Lists, control: &Control) -> Result<Lists> {
        let (mut known, mut pace) = (Lists::with_capacity(rows.len(), 0), control.pace());
        for row in rows.iter() {
            pace.advance(2 * row.len())?;
            known.push(row.iter().flat_map(|&code| &synonyms[code as usize]).copied());
        }
        self.labelled(known, control)
    }

    fn labelled(&self, mut lists: Lists, control: &Control) -> Result<Lists> {
        if let Some(labels) = &self.labels {
            return labels.apply(&lists, control);
        }
        let (mut last_lists, mut pace) = (vec![usize::MAX; self.width], control.pace());
        let (mut start, mut kept) = (0, 0);
        for (list, end) in lists.offsets[1..].iter_mut().enumerate() {
            pace.advance(*end - start)?;
            for at in start..*end {
                let item = lists.values[at];
                lists.values[kept] = item;
                kept +=
                    usize::from(std::mem::replace(&mut last_lists[item as usize], list) != list);
            }
            (start, *end) = (*end, kept);
        }
        lists.values.truncate(kept);
        Ok(lists)
    }
}
