//! Encoded rows.

use super::lists::Lists;
use crate::runtime::buffer;
use crate::runtime::control::Control;
use crate::runtime::error::Result;

/// Rows of item codes, in any order and with any repeats.
#[derive(Clone, Default)]
pub struct Dataset {
    pub rows: Lists,
    /// Every code is below this. Codes ascend with the items that they stand for.
    pub items: usize,
    /// How often each row counts. The sum must be below 2^63.
    pub weights: Option<Vec<u64>>,
}

/// Some rows of a dataset, with codes of their own.
pub struct Subset {
    pub data: Dataset,
    /// For each of those codes, the one in the whole dataset, ascending.
    pub codes: Vec<u32>,
}

impl Subset {
    /// An item that these rows lack gets a code that no row has.
    pub fn own_code(&self, code: u32) -> u32 {
        self.codes.binary_search(&code).unwrap_or(self.codes.len()) as u32
    }
}

impl Dataset {
    pub(crate) fn total_weight(&self) -> u64 {
        self.weights.as_ref().map_or(self.rows.len() as u64, |weights| weights.iter().sum())
    }

    #[inline]
    pub(crate) fn weight(&self, row: usize) -> u64 {
        self.weights.as_ref().map_or(1, |weights| weights[row])
    }

    pub(crate) fn copied(&self, control: &Control) -> Result<Dataset> {
        let weights =
            self.weights.as_ref().map(|all| buffer::collected(all.iter().copied(), control));
        Ok(Dataset {
            rows: self.rows.copied(control)?,
            items: self.items,
            weights: weights.transpose()?,
        })
    }

    /// `own_codes` is scratch that spares a small group the cost of a large vocabulary.
    pub(crate) fn subset(
        &self,
        rows: &[u32],
        own_codes: &mut Vec<u32>,
        control: &Control,
    ) -> Result<Subset> {
        const UNSEEN: u32 = u32::MAX;
        own_codes.resize(self.items, UNSEEN);
        let mut lists = self.rows.select(rows, control)?;
        let (mut codes, mut distinct) = (vec![0; self.items.min(lists.values.len()) + 1], 0);
        for &code in &lists.values {
            codes[distinct] = code;
            distinct += usize::from(std::mem::replace(&mut own_codes[code as usize], 0) == UNSEEN);
        }
        codes.truncate(distinct);
        codes.sort_unstable();
        (0..).zip(&codes).for_each(|(own, &code)| own_codes[code as usize] = own);
        lists.values.iter_mut().for_each(|code| *code = own_codes[*code as usize]);
        codes.iter().for_each(|&code| own_codes[code as usize] = UNSEEN);
        let select =
            |all: &Vec<u64>| buffer::collected(rows.iter().map(|&row| all[row as usize]), control);
        let weights = self.weights.as_ref().map(select).transpose()?;
        Ok(Subset { data: Dataset { rows: lists, items: codes.len(), weights }, codes })
    }
}
