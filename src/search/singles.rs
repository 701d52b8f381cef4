//! Nodes with a single element. With no threshold, sparse nodes are full of splitters that hold
//! one element each, yet all they lead to is that element by itself. So the search runs with a
//! threshold of two, and the elements that no other one contains are reported here.

use fearless_simd::prelude::*;

use super::frame::{MASK_PLANES, Sparse};
use super::{Direction, Kernel};
use crate::control::Result;
use crate::lists::Lists;
use crate::query::Kind;
use crate::table::Table;

pub fn are_set_apart(table: &Table, direction: Direction) -> bool {
    let (splitters, _) =
        direction.orient(table.supports.len(), table.by_items.elements.weights.len());
    let (_, remaining) = direction.orient(table.length, table.support);
    table.kind == Kind::Closed && remaining.min == 1 && splitters > 32 * MASK_PLANES
}

impl Kernel<'_> {
    #[inline(always)]
    pub(super) fn report_singles<S: Simd>(&mut self, simd: S, table: &Sparse) -> Result<()> {
        let (holders, width) = (&table.holders, table.splitters.weights.len());
        let mut held = Lists::default();
        holders.transpose_into(width, &mut held, &mut self.pace)?;
        // An element can only lie inside one that has its rarest splitter, and all its print.
        let (mut prints, mut rarest) = (Vec::with_capacity(holders.len()), Lists::default());
        for (splitters, &weight) in holders.iter().zip(&table.elements.weights) {
            self.pace.advance(splitters.len())?;
            let bit = |splitter: u32| 1u64 << (splitter.wrapping_mul(0x9E37_79B1) >> 26);
            prints.push(splitters.iter().fold(0, |print, &splitter| print | bit(splitter)));
            let key = |&splitter: &u32| {
                (held.span(splitter as usize).len() as u64) << 32 | u64::from(splitter)
            };
            rarest.push(
                splitters.iter().map(key).min().filter(|_| weight == 1).map(|key| key as u32),
            );
        }
        let mut anchored = Lists::default();
        rarest.transpose_into(width, &mut anchored, &mut self.pace)?;

        let (mut marks, mut their_prints) = (vec![u32::MAX; width], Vec::new());
        let mut rules = self.rules;
        rules.remaining.min = 1;
        for (elements, others) in
            anchored.iter().zip(held.iter()).filter(|(elements, _)| !elements.is_empty())
        {
            their_prints.clear();
            their_prints.extend(others.iter().map(|&other| prints[other as usize]));
            for &element in elements {
                let (own, print) = (&holders[element as usize], prints[element as usize]);
                own.iter().for_each(|&splitter| marks[splitter as usize] = element);
                let mut steps = own.len() + others.len() / 4;
                let mut contains = |other: u32| {
                    let theirs = &holders[other as usize];
                    steps += theirs.len();
                    let shared =
                        theirs.iter().filter(|&&splitter| marks[splitter as usize] == element);
                    other != element && theirs.len() >= own.len() && shared.count() == own.len()
                };
                let may_contain = |theirs: &u64| print & !theirs == 0;
                let is_inside =
                    their_prints.chunks(16).zip(others.chunks(16)).any(|(prints, others)| {
                        prints.iter().fold(false, |any, theirs| any | may_contain(theirs))
                            && prints
                                .iter()
                                .zip(others)
                                .any(|(theirs, &other)| may_contain(theirs) && contains(other))
                    });
                self.pace.advance(steps)?;
                let joined =
                    own.iter().map(|&splitter| table.splitters.weights[splitter as usize]).sum();
                if !is_inside && self.reporter.note(&rules, joined, 1) {
                    let (side, entries) = match rules.direction {
                        Direction::ByItems => (&table.splitters, own),
                        Direction::ByRows => (&table.elements, &[element][..]),
                    };
                    self.reporter.names(simd, entries.iter().map(|&entry| side.name(entry)));
                }
            }
        }
        Ok(())
    }
}
