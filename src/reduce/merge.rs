//! Equal rows become one row that weighs more, and so do equal TID-lists.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;

use crate::model::lists::Lists;
use crate::runtime::control::Control;
use crate::runtime::error::Result;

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
