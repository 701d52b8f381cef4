//! Nodes with a single element. With no threshold, sparse nodes are full of splitters that hold
//! one element each, yet all they lead to is that element by itself. So the search runs with a
//! threshold of two, and the elements that no other one contains are reported here.

use fearless_simd::prelude::*;

use crate::model::batch::Detail;
use crate::model::lists::Lists;
use crate::model::matrix::Matrix;
use crate::model::query::Miner;
use crate::reduce::table::Table;
use crate::runtime::buffer;
use crate::runtime::control::Pace;
use crate::runtime::error::Result;
use crate::search::context::Context;
use crate::search::frame::MASK_PLANES;

pub fn are_set_apart(table: &Table, miner: Miner) -> bool {
    let (splitters, _) = miner.orient(table.supports.len(), table.weights().len());
    let (_, remaining) = miner.orient(table.length, table.support);
    table.kind.is_symmetric() && remaining.min == 1 && splitters > 32 * MASK_PLANES
}

/// Reports each element of weight 1 whose splitters no other element has all of.
#[inline(always)]
pub fn report<S: Simd>(simd: S, cx: &mut Context, matrix: &Matrix) -> Result<()> {
    cx.reach("singles", true);
    for element in uncontained(matrix, &mut cx.pace)? {
        let own = &matrix.holders[element as usize];
        let joined = own.iter().map(|&splitter| matrix.splitters.weights[splitter as usize]).sum();
        cx.pace.advance(own.len())?;
        if !cx.constraints.joined.holds(joined) {
            continue;
        } else if cx.constraints.detail == Detail::Count {
            cx.count(1);
        } else if cx.record(joined, 1) {
            let (side, entries) = match cx.constraints.miner {
                Miner::PrefixTree => (&matrix.splitters, own),
                Miner::TripleEye => (&matrix.elements, &[element][..]),
            };
            cx.reporter.names(simd, entries.iter().map(|&entry| side.name(entry)));
        }
    }
    Ok(())
}

/// An element can only lie inside one that has its rarest splitter, and all of its *signature*:
/// a word in which each of its splitters sets one bit.
#[inline(always)]
fn uncontained(matrix: &Matrix, pace: &mut Pace) -> Result<Vec<u32>> {
    let (holders, width, control) = (&matrix.holders, matrix.splitters.weights.len(), pace.control);
    let held = holders.transposed(width, control)?;
    let mut signatures = buffer::with_capacity(holders.len(), control)?;
    let mut rarest = Lists::with_capacity(holders.len(), holders.len(), control)?;
    for (splitters, &weight) in holders.iter().zip(&matrix.elements.weights) {
        pace.advance(splitters.len())?;
        let bit = |splitter: u32| 1u64 << (splitter.wrapping_mul(0x9E37_79B1) >> 26);
        signatures.push(splitters.iter().fold(0, |all, &splitter| all | bit(splitter)));
        let rarity = |&splitter: &u32| {
            (held.span(splitter as usize).len() as u64) << 32 | u64::from(splitter)
        };
        rarest
            .push(splitters.iter().map(rarity).min().filter(|_| weight == 1).map(|key| key as u32));
    }
    let by_rarest = rarest.transposed(width, control)?;

    // For each splitter, the element that is being tested, if it has it.
    let mut marks = vec![u32::MAX; width];
    let (mut their_signatures, mut found) = (Vec::new(), Vec::new());
    for (elements, others) in by_rarest.iter().zip(held.iter()).filter(|(own, _)| !own.is_empty()) {
        their_signatures.clear();
        their_signatures.extend(others.iter().map(|&other| signatures[other as usize]));
        for &element in elements {
            let (own, signature) = (&holders[element as usize], signatures[element as usize]);
            own.iter().for_each(|&splitter| marks[splitter as usize] = element);
            let mut steps = own.len() + others.len() / 4;
            let mut contains = |other: u32| {
                let theirs = &holders[other as usize];
                steps += theirs.len();
                let shared = theirs.iter().filter(|&&splitter| marks[splitter as usize] == element);
                other != element && theirs.len() >= own.len() && shared.count() == own.len()
            };
            let may_contain = |theirs: &u64| signature & !theirs == 0;
            // Sixteen signatures are tested at once, and mostly all fail.
            let is_inside =
                their_signatures.chunks(16).zip(others.chunks(16)).any(|(block, others)| {
                    block.iter().fold(false, |any, theirs| any | may_contain(theirs))
                        && block
                            .iter()
                            .zip(others)
                            .any(|(theirs, &other)| may_contain(theirs) && contains(other))
                });
            pace.advance(steps)?;
            found.extend((!is_inside).then_some(element));
        }
    }
    Ok(found)
}
