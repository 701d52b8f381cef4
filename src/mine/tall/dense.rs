//! A tall table of few items, such as one of categories, goes straight into masks.

use fearless_simd::{dispatch, prelude::*};

use crate::model::batch::Detail;
use crate::model::query::Miner;
use crate::reduce::ranking::{Block, Rank, Ranking, TallRows};
use crate::reduce::table::Table;
use crate::runtime::buffer::scratch;
use crate::runtime::control::Control;
use crate::runtime::error::Result;
use crate::runtime::simd::{Lanes, splat};
use crate::runtime::threads::Workers;
use crate::runtime::tuning::Tuning;
use crate::search::frame::Mask;
use crate::search::kernel::Kernel;
use crate::search::masks::{MASK_BITS, MaskRows};

/// The values whose rows are merged at a time, in cache.
const PART_VALUES: usize = 1 << 20;

/// Whether masks are the better form for so many `items`, whose supports sum to `entries` in rows
/// that weigh `total`. A child takes a cycle for each row of its parent as masks, and twenty for
/// each of its own rows as ranks. Masks also merge, and end in cubes.
pub fn is_dense(items: usize, entries: u64, total: u64, control: &Control) -> bool {
    let Tuning { few_items, sparsity, .. } = control.tuning;
    items <= few_items || items <= MASK_BITS && sparsity * entries > items as u64 * total
}

/// The rows as masks, in which an item's bit is its code in `table`.
pub fn masks(
    rows: TallRows,
    ranking: &Ranking,
    table: &Table,
    control: &Control,
) -> Result<MaskRows> {
    let mut bits: Vec<Mask> =
        ranking.legend.iter().map(|&code| MaskRows::mask_of(code as usize)).collect();
    bits[0] = Mask::default();
    let (workers, width) = (Workers::for_work(rows.source.values(), control), table.codes.len());
    let parts = workers.map(rows.parts(PART_VALUES, &workers, control).into_iter(), |part| {
        let (mut masks, mut ranks) = (MaskRows::default(), Vec::new());
        masks.reset(width, part.len(), control)?;
        rows.read(part, &mut Block::default(), control, |block| {
            let ranks = scratch(&mut ranks, block.codes().len());
            ranking.apply(block.codes(), ranks);
            dispatch!(control.level, simd => write(simd, block, rows.weights, ranks, &bits, &mut masks));
            Ok(())
        })?;
        Kernel::new(table, Miner::PrefixTree, Detail::Count, control).merge(&mut masks);
        masks.copied(control)
    })?;
    MaskRows::concat(parts, width, control)
}

#[inline(always)]
fn write<S: Simd>(
    simd: S,
    block: &Block,
    weights: Option<&[u64]>,
    ranks: &[Rank],
    bits: &[Mask],
    masks: &mut MaskRows,
) {
    for (span, weight) in block.rows(weights) {
        let mut mask = splat(simd, 0);
        for &rank in &ranks[span] {
            mask |= Lanes::load_array(simd, bits[usize::from(rank)]);
        }
        masks.push(mask, weight as u32);
    }
}
