//! Outputs that build no itemsets.

use foldhash::HashMap;

use super::{Origin, Output};
use crate::control::Result;
use crate::estimate::Size;
use crate::found::{Detail, Found};

#[derive(Default)]
pub struct Count(pub u64);

impl Output for Count {
    const DETAIL: Detail = Detail::Count;

    fn write(&mut self, _: Origin, found: &mut Found) -> Result<()> {
        self.0 += found.count;
        Ok(())
    }
}

#[derive(Default)]
pub struct Total(pub Size);

impl Output for Total {
    const DETAIL: Detail = Detail::Sizes;

    fn write(&mut self, _: Origin, found: &mut Found) -> Result<()> {
        self.0.add(Size::of(found, 0), 1.0);
        Ok(())
    }
}

/// How many itemsets there are of each (group, length, support).
#[derive(Default)]
pub struct Spectrum(HashMap<(u32, u32, u64), u64>);

impl Spectrum {
    /// The sum of several, ordered by group, length and support.
    pub fn merge(parts: Vec<Spectrum>) -> Vec<((u32, u32, u64), u64)> {
        let mut cells: Vec<_> = parts.into_iter().flat_map(|part| part.0).collect();
        cells.sort_unstable();
        cells.dedup_by(|later, earlier| {
            earlier.1 += if later.0 == earlier.0 { later.1 } else { 0 };
            later.0 == earlier.0
        });
        cells
    }
}

impl Output for Spectrum {
    const DETAIL: Detail = Detail::Sizes;

    fn write(&mut self, origin: Origin, found: &mut Found) -> Result<()> {
        let before = self.0.len();
        for (&length, &support) in found.lengths.iter().zip(&found.supports) {
            *self.0.entry((origin.group, length, support)).or_default() += 1;
        }
        // With large weights, nearly every itemset has a support of its own.
        origin.control.charge((self.0.len() - before) * 96)
    }
}
