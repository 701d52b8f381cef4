//! Reduces encoded rows to the table that is searched. No answer changes on the way.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;

use crate::control::{Control, Result};
use crate::found::MASK_ITEMS;
use crate::lists::Lists;
use crate::multiset::Labels;
use crate::names::Names;
use crate::query::{Bounds, Kind, Query};
use crate::search::{Side, Sparse};

/// Rows of item codes, in any order and with any repeats.
#[derive(Clone, Default)]
pub struct Dataset {
    pub rows: Lists,
    /// Every code is below this. Codes ascend with the items that they stand for.
    pub items: usize,
    /// How often each row counts. The sum must be below 2^63.
    pub weights: Option<Vec<u64>>,
}

impl Dataset {
    pub fn total_weight(&self) -> u64 {
        self.weights.as_ref().map_or(self.rows.len() as u64, |weights| weights.iter().sum())
    }

    #[inline]
    pub fn weight(&self, row: usize) -> u64 {
        self.weights.as_ref().map_or(1, |weights| weights[row])
    }

    /// These rows alone, with codes of their own, and what each new code was. `numbers` is scratch
    /// that spares a small group the cost of a large vocabulary.
    pub fn subset(&self, rows: &[u32], numbers: &mut Vec<u32>) -> (Dataset, Vec<u32>) {
        numbers.resize(self.items, DROPPED);
        let entries = rows.iter().map(|&row| self.rows.span(row as usize).len()).sum();
        let mut lists = Lists::with_capacity(rows.len(), entries);
        rows.iter().for_each(|&row| lists.push(self.rows[row as usize].iter().copied()));
        let (mut codes, mut distinct) = (vec![0; self.items.min(entries) + 1], 0);
        for &code in &lists.values {
            codes[distinct] = code;
            distinct += usize::from(std::mem::replace(&mut numbers[code as usize], 0) == DROPPED);
        }
        codes.truncate(distinct);
        codes.sort_unstable();
        (0..).zip(&codes).for_each(|(number, &code)| numbers[code as usize] = number);
        lists.values.iter_mut().for_each(|code| *code = numbers[*code as usize]);
        codes.iter().for_each(|&code| numbers[code as usize] = DROPPED);
        let weights =
            self.weights.as_ref().map(|all| rows.iter().map(|&row| all[row as usize]).collect());
        (Dataset { rows: lists, items: codes.len(), weights }, codes)
    }
}

pub struct Table {
    /// Rows are its elements. Its splitters are labels: items or, in a multiset, runs of copies.
    pub by_items: Sparse,
    pub names: Names,
    /// The items that are left get codes of their own; this is each one's code in the dataset.
    pub codes: Vec<u32>,
    /// Each label's support.
    pub supports: Vec<u64>,
    /// The labels that every itemset must hold.
    pub forced: Vec<u32>,
    pub kind: Kind,
    pub multiset: bool,
    pub length: Bounds,
    pub support: Bounds,
}

impl Table {
    pub fn new(data: Dataset, query: &Query, control: &Control) -> Result<Table> {
        let support = query.support(data.total_weight());
        let mut weights = data.weights.unwrap_or_else(|| vec![1; data.rows.len()]);
        let mut rows = data.rows;
        if !query.containing.is_empty() {
            keep_holders(&rows, &mut weights, query, control)?;
        }
        let labels = if query.multiset {
            let labels = Labels::new(&rows, data.items, control)?;
            rows = labels.apply(&rows, control)?;
            labels
        } else {
            Labels::one_each(data.items)
        };

        let mut reducer = Reducer {
            rows,
            weights,
            copies: labels.copies.clone(),
            origins: (0..labels.len() as u32).collect(),
        };
        let supports = reducer.run(support.min, query.length.min, query.multiset, control)?;
        let Reducer { mut rows, mut weights, copies, origins } = reducer;
        merge_equal(&mut rows, &mut weights, control, |_, _| {})?;

        let mut codes: Vec<u32> =
            origins.iter().map(|&label| labels.items[label as usize]).collect();
        codes.dedup();
        let mut names = Names::new(codes.len());
        let (mut code, mut label_names, mut forced) =
            (0, Vec::with_capacity(origins.len()), Vec::new());
        for (label, (&origin, &times)) in origins.iter().zip(&copies).enumerate() {
            code += usize::from(codes[code] != labels.items[origin as usize]);
            label_names.push(names.repeat(code as u32, times));
            if query.containing.contains(&codes[code]) {
                forced.push(label as u32);
            }
        }
        let by_items = Sparse {
            holders: rows,
            held: Lists::default(),
            elements: Side { weights, names: Vec::new() },
            splitters: Side { weights: copies, names: label_names },
        };
        let (kind, multiset, length) = (query.kind, query.multiset, query.length);
        Ok(Table { by_items, names, codes, supports, forced, kind, multiset, length, support })
    }

    /// Whether each itemset fits one mask.
    pub fn is_masked(&self) -> bool {
        self.codes.len() <= MASK_ITEMS && !self.multiset
    }

    pub fn entries(&self) -> usize {
        self.by_items.holders.values.len()
    }

    pub fn total_weight(&self) -> u64 {
        self.by_items.elements.weights.iter().sum()
    }
}

/// Takes the weight from rows that lack an item of `query.containing`.
fn keep_holders(rows: &Lists, weights: &mut [u64], query: &Query, control: &Control) -> Result<()> {
    let mut wanted = query.containing.clone();
    wanted.sort_unstable();
    let mut pace = control.pace();
    for (row, weight) in rows.iter().zip(weights) {
        pace.advance(row.len())?;
        let holds = wanted.chunk_by(|a, b| a == b).all(|copies| {
            let needed = if query.multiset { copies.len() } else { 1 };
            row.iter().filter(|&&item| item == copies[0]).count() >= needed
        });
        *weight *= u64::from(holds);
    }
    Ok(())
}

/// Drops rare labels and short rows, in place.
struct Reducer {
    rows: Lists,
    weights: Vec<u64>,
    /// What each label adds to a length.
    copies: Vec<u64>,
    /// Each label's number before any was dropped.
    origins: Vec<u32>,
}

const DROPPED: u32 = u32::MAX;

impl Reducer {
    /// Returns the supports of the labels that are left.
    fn run(
        &mut self,
        min_support: u64,
        minlen: u64,
        multiset: bool,
        control: &Control,
    ) -> Result<Vec<u64>> {
        let mut supports = self.count(if multiset { 1 } else { minlen }, control)?;
        loop {
            let (mut numbers, mut kept) = (Vec::with_capacity(supports.len() + 1), 0);
            for label in 0..supports.len() {
                let is_frequent = supports[label] >= min_support;
                numbers.push(if is_frequent { kept as u32 } else { DROPPED });
                (self.copies[kept], self.origins[kept]) = (self.copies[label], self.origins[label]);
                supports[kept] = supports[label];
                kept += usize::from(is_frequent);
            }
            numbers.push(DROPPED);
            self.copies.truncate(kept);
            self.origins.truncate(kept);
            supports.truncate(kept);
            self.renumber(&numbers, &mut supports, minlen, multiset, control)?;
            // The search drops the rest as it goes, so a pass that would gain little is not made.
            let rare = supports.iter().filter(|&&support| support < min_support).count();
            if rare * 8 <= kept {
                return Ok(supports);
            }
        }
    }

    /// The labels' supports. Rows shorter than `shortest` lose their weight, and a repeat in a row
    /// becomes the number after the last label.
    fn count(&mut self, shortest: u64, control: &Control) -> Result<Vec<u64>> {
        let labels = self.origins.len();
        let (mut tallies, mut pace) = (vec![(0u64, usize::MAX); labels], control.pace());
        let Lists { offsets, values } = &mut self.rows;
        for (row, (ends, weight)) in offsets.windows(2).zip(&mut self.weights).enumerate() {
            let items = &mut values[ends[0]..ends[1]];
            pace.advance(items.len())?;
            if (items.len() as u64) < shortest || *weight == 0 {
                *weight = 0;
                continue;
            }
            for label in items {
                let (support, last_row) = &mut tallies[*label as usize];
                if std::mem::replace(last_row, row) == row {
                    *label = labels as u32;
                } else {
                    *support += *weight;
                }
            }
        }
        Ok(tallies.into_iter().map(|(support, _)| support).collect())
    }

    /// Gives labels their new `numbers`, and drops the rows that are then too short.
    fn renumber(
        &mut self,
        numbers: &[u32],
        supports: &mut [u64],
        minlen: u64,
        multiset: bool,
        control: &Control,
    ) -> Result<()> {
        let (offsets, values) = (&mut self.rows.offsets[..], &mut self.rows.values[..]);
        let (mut kept_rows, mut filled, mut start, mut pace) = (0, 0, 0, control.pace());
        for row in 0..self.weights.len() {
            let (end, weight, first) = (offsets[row + 1], self.weights[row], filled);
            let span = std::mem::replace(&mut start, end)..end;
            pace.advance(span.len())?;
            if weight == 0 {
                continue;
            }
            for at in span {
                let label = numbers[values[at] as usize];
                values[filled] = label;
                filled += usize::from(label != DROPPED);
            }
            let kept = &values[first..filled];
            let copies = kept.iter().map(|&label| self.copies[label as usize]);
            if (if multiset { copies.sum() } else { kept.len() as u64 }) < minlen {
                kept.iter().for_each(|&label| supports[label as usize] -= weight);
                filled = first;
                continue;
            }
            (self.weights[kept_rows], offsets[kept_rows + 1]) = (weight, filled);
            kept_rows += 1;
        }
        self.rows.offsets.truncate(kept_rows + 1);
        self.rows.values.truncate(filled);
        self.weights.truncate(kept_rows);
        Ok(())
    }
}

/// Merges equal lists into the first of them, adding their weights. `on_list` gets each list's old
/// and new position. A small table of recent lists finds those that repeat often, and stays in cache.
pub fn merge_equal(
    lists: &mut Lists,
    weights: &mut Vec<u64>,
    control: &Control,
    mut on_list: impl FnMut(usize, usize),
) -> Result<()> {
    let slots = (2 * lists.len()).next_power_of_two().min(1 << 17);
    let mut recent = vec![(0u32, u32::MAX); slots];
    let (mut kept, mut start, mut pace) = (0, 0, control.pace());
    for list in 0..weights.len() {
        let end = lists.offsets[list + 1];
        let span = std::mem::replace(&mut start, end)..end;
        pace.advance(span.len())?;
        let hash = FixedState::default().hash_one(&lists.values[span.clone()]);
        let (slot, tag) = (&mut recent[hash as usize % slots], (hash >> 32) as u32);
        let twin = slot.1 as usize;
        if slot.0 == tag && twin < kept && lists[twin] == lists.values[span.clone()] {
            weights[twin] += weights[list];
            on_list(list, twin);
            continue;
        }
        *slot = (tag, kept as u32);
        let filled = lists.offsets[kept];
        if filled < span.start {
            lists.values.copy_within(span.clone(), filled);
        }
        (lists.offsets[kept + 1], weights[kept]) = (filled + span.len(), weights[list]);
        on_list(list, kept);
        kept += 1;
    }
    lists.offsets.truncate(kept + 1);
    lists.values.truncate(lists.offsets[kept]);
    weights.truncate(kept);
    Ok(())
}
