//! A sparse Boolean matrix, in the neutral terms of the search.
//!
//! For the prefix tree, *splitters* are items and *elements* are rows. For TripleEye it is the
//! other way round. A splitter *holds* some elements.

use super::lists::Lists;
use crate::runtime::buffer;
use crate::runtime::control::Control;
use crate::runtime::error::Result;

/// The elements of a matrix, or its splitters.
#[derive(Clone, Default)]
pub struct Side {
    /// What a row adds to a support, or an item to a length.
    pub weights: Vec<u64>,
    /// What each stands for in an itemset; empty on the side of the rows.
    pub names: Vec<u32>,
}

impl Side {
    /// Becomes the given entries of `from`.
    #[inline(always)]
    pub fn select(
        &mut self,
        from: &Side,
        entries: impl ExactSizeIterator<Item = u32> + Clone,
        control: &Control,
    ) -> Result<()> {
        self.weights.clear();
        buffer::reserve(&mut self.weights, entries.len(), control)?;
        self.weights.extend(entries.clone().map(|entry| from.weights[entry as usize]));
        self.names.clear();
        if !from.names.is_empty() {
            self.names.extend(entries.map(|entry| from.names[entry as usize]));
        }
        Ok(())
    }

    #[inline(always)]
    pub fn name(&self, entry: u32) -> u32 {
        self.names.get(entry as usize).copied().unwrap_or(0)
    }

    pub fn copied(&self, control: &Control) -> Result<Side> {
        control.require_room(size_of_val(&self.weights[..]) + size_of_val(&self.names[..]))?;
        Ok(self.clone())
    }
}

#[derive(Clone, Default)]
pub struct Matrix {
    /// For each element, the splitters that hold it.
    pub holders: Lists,
    pub elements: Side,
    pub splitters: Side,
}

impl Matrix {
    pub fn transposed(&self, control: &Control) -> Result<Matrix> {
        Ok(Matrix {
            holders: self.holders.transposed(self.splitters.weights.len(), control)?,
            elements: self.splitters.copied(control)?,
            splitters: self.elements.copied(control)?,
        })
    }
}
