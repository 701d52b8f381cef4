//! The prefix tree on segments. A node's rows are copied out of its parent's, tallied, and then
//! split again or, once they are dense, handed to the kernels as masks.

use fearless_simd::{dispatch, prelude::*};

use super::dense::is_dense;
use super::goal::Goal;
use crate::model::batch::Detail;
use crate::model::itemsets::Itemsets;
use crate::model::kind::Kind;
use crate::model::query::Miner;
use crate::reduce::projections::{Projections, rounds};
use crate::reduce::ranking::Rank;
use crate::reduce::segment::Segment;
use crate::runtime::buffer::scratch;
use crate::runtime::error::Result;
use crate::runtime::simd::{Lanes, splat};
use crate::search::frame::Mask;
use crate::search::kernel::Kernel;
use crate::search::masks::MaskRows;
use crate::search::stack::Search;

/// A search that is still sparse at this depth has too many itemsets.
const DEEPEST: usize = 32;
/// The work between two looks at what the kernels have found.
const SLICE: u64 = 100_000;

/// A node that has been split.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    /// Those of each of its segments.
    pub projections: &'a [Projections],
    /// Each rank's code, and its support in this node.
    pub legend: &'a [u32],
    pub supports: &'a [u32],
}

/// The buffers of one depth.
#[derive(Default)]
struct Level {
    rows: Segment,
    projection: Projections,
    /// The candidates, as ranks of the parent.
    candidates: Vec<Rank>,
    legend: Vec<u32>,
    supports: Vec<u32>,
}

/// One thread's search.
pub struct Splitter<'a> {
    goal: &'a Goal<'a>,
    /// For each kind.
    pub found: Vec<Itemsets>,
    /// The items that the path has branched on, and the perfect candidates along it.
    pivots: Vec<u32>,
    perfect: Vec<u32>,
    spare_levels: Vec<Level>,
    /// For each rank of a parent: its support in the child, its rank there, and its bit. All are
    /// zero between uses.
    sums: Vec<u32>,
    new_ranks: Vec<Rank>,
    bits: Vec<Mask>,
    masks: MaskRows,
    search: Search<'a>,
}

impl<'a> Splitter<'a> {
    pub fn new(goal: &'a Goal) -> Self {
        let search =
            Search::new(Kernel::new(goal.table, Miner::PrefixTree, Detail::Items, goal.control));
        let (pivots, perfect, spare_levels, sums, new_ranks, bits, masks) = Default::default();
        let found = vec![Itemsets::default(); goal.kinds.len()];
        Self { goal, found, pivots, perfect, spare_levels, sums, new_ranks, bits, masks, search }
    }

    /// How many more items an itemset below the path needs.
    fn need(&self) -> usize {
        (self.goal.table.length.min as usize).saturating_sub(self.pivots.len() + self.perfect.len())
    }

    /// Searches the child of `parent` that adds the item of this `rank`.
    pub fn visit(&mut self, parent: Node, rank: usize) -> Result<()> {
        if u64::from(parent.supports[rank]) < self.goal.table.support.min || self.goal.is_given_up()
        {
            return Ok(());
        }
        let (mut level, perfect) =
            (self.spare_levels.pop().unwrap_or_default(), self.perfect.len());
        self.pivots.push(parent.legend[rank]);
        self.visit_in(&mut level, parent, rank)?;
        self.pivots.pop();
        self.perfect.truncate(perfect);
        self.spare_levels.push(level);
        Ok(())
    }

    fn visit_in(&mut self, level: &mut Level, parent: Node, rank: usize) -> Result<()> {
        let (&Goal { table, control, .. }, need) = (self.goal, self.need());
        control.check()?;
        level.rows.clear();
        if (self.pivots.len() as u64) < table.length.max {
            parent
                .projections
                .iter()
                .try_for_each(|projection| projection.append_to(rank, &mut level.rows, control))?;
        }
        // Rows that are too short are in no itemset that is long enough, so they need not count.
        let support = if need == 0 { parent.supports[rank] } else { level.rows.weight() };
        if u64::from(support) < table.support.min {
            return Ok(());
        }
        self.find_candidates(level, parent, rank, support);
        let (count, entries) =
            (level.candidates.len(), level.supports.iter().map(|&it| u64::from(it)).sum());
        if count < self.need() {
            return Ok(());
        } else if count > 1 && is_dense(count, entries, level.rows.weight().into(), control) {
            return self.hand_over(level, support);
        }
        self.report(&[], support, count == 0)?;
        if count == 1 {
            return self.report(&level.legend[1..], level.supports[1], true);
        } else if count > 1 {
            self.split(level)?;
        }
        Ok(())
    }

    /// Tallies the level's rows, has the perfect candidates join, and projections the others.
    fn find_candidates(&mut self, level: &mut Level, parent: Node, rank: usize, support: u32) {
        let Level { rows, candidates, legend, supports, .. } = level;
        let (sums, least) = (scratch(&mut self.sums, rank), self.goal.table.support.min as u32);
        rows.tally(sums);
        sums[0] = 0;
        candidates.clear();
        // Few rows are quicker to go through than all the ranks.
        let is_few = 8 * rows.ranks().len() < rank;
        if is_few {
            candidates
                .extend(rows.ranks().iter().filter(|&&rank| sums[usize::from(rank)] >= least));
            candidates.sort_unstable();
            candidates.dedup();
        } else {
            let blocks = (0..).step_by(32).zip(sums.chunks(32));
            for (first, block) in blocks
                .filter(|(_, block)| block.iter().fold(false, |any, &sum| any | (sum >= least)))
            {
                let frequent = block.iter().zip(first..).filter(|(sum, _)| **sum >= least);
                candidates.extend(frequent.map(|(_, rank): (_, u32)| rank as Rank));
            }
        }
        let code = |rank: &Rank| parent.legend[usize::from(*rank)];
        if !self.goal.kinds[0].keeps_perfect() {
            let is_perfect = |rank: &mut Rank| sums[usize::from(*rank)] == support;
            self.perfect.extend(candidates.extract_if(.., is_perfect).map(|rank| code(&rank)));
        }
        legend.clear();
        legend.extend([0].into_iter().chain(candidates.iter().map(code)));
        supports.clear();
        supports
            .extend([0].into_iter().chain(candidates.iter().map(|&rank| sums[usize::from(rank)])));
        if is_few {
            rows.ranks().iter().for_each(|&rank| sums[usize::from(rank)] = 0)
        } else {
            sums.fill(0)
        }
    }

    /// The items that every itemset of this `kind` has, below the path.
    fn path(&self, kind: Kind) -> impl Iterator<Item = u32> {
        self.pivots.iter().chain(self.perfect.iter().filter(move |_| kind.takes_closure())).copied()
    }

    /// Notes the itemset of the path and `more`.
    fn report(&mut self, more: &[u32], support: u32, is_leaf: bool) -> Result<()> {
        for (nth, &kind) in self.goal.kinds.iter().enumerate() {
            let mut itemset: Vec<u32> = self.path(kind).chain(more.iter().copied()).collect();
            if (is_leaf || !kind.wants_leaves())
                && self.goal.table.length.holds(itemset.len() as u64)
            {
                itemset.sort_unstable();
                self.found[nth].push(&itemset, support.into(), self.goal.control)?;
                self.goal.hold(1, itemset.len());
            }
        }
        Ok(())
    }

    fn split(&mut self, level: &mut Level) -> Result<()> {
        if self.pivots.len() == DEEPEST {
            self.goal.give_up();
            return Ok(());
        }
        let (need, Level { rows, projection, candidates, legend, supports }) = (self.need(), level);
        self.search.kernel.context.reach("tall: split again", true);
        let new_ranks = scratch(&mut self.new_ranks, self.sums.len());
        candidates.iter().zip(1..).for_each(|(&rank, new)| new_ranks[usize::from(rank)] = new);
        // A row of one candidate has done its part, in the support of that one.
        rows.renumber(new_ranks, need.max(2));
        candidates.iter().for_each(|&rank| new_ranks[usize::from(rank)] = 0);
        let control = self.goal.control;
        for pivots in
            rounds(projection.measure(rows, legend.len()), std::slice::from_ref(rows), control)
        {
            projection.fill(rows, pivots.clone(), need.max(2) - 1, control)?;
            let node = Node { projections: std::slice::from_ref(projection), legend, supports };
            pivots.into_iter().try_for_each(|rank| self.visit(node, rank))?;
        }
        Ok(())
    }

    /// Has the kernels report the node and all below it.
    fn hand_over(&mut self, level: &mut Level, support: u32) -> Result<()> {
        let (&Goal { kinds, control, .. }, Level { rows, candidates, legend, .. }) =
            (self.goal, level);
        // Bits in the order of the items make itemsets come out sorted.
        let mut items: Vec<(u32, Rank)> =
            legend[1..].iter().copied().zip(candidates.iter().copied()).collect();
        items.sort_unstable();
        let bits = scratch(&mut self.bits, self.sums.len());
        (0..)
            .zip(&items)
            .for_each(|(bit, &(_, rank))| bits[usize::from(rank)] = MaskRows::mask_of(bit));
        let codes: Vec<u32> = items.iter().map(|&(code, _)| code).collect();
        self.masks.reset(codes.len(), rows.rows + 1, control)?;
        dispatch!(control.level, simd => write_masks(simd, rows, support, &self.bits, &mut self.masks));
        for (nth, &kind) in kinds.iter().enumerate() {
            let mut copy =
                (nth + 1 < kinds.len()).then(|| self.masks.copied(control)).transpose()?;
            self.search.kernel.context.constraints.kind = kind;
            self.search.kernel.context.reach("tall: handed over", true);
            let path: Vec<u32> = self.path(kind).collect();
            self.search.begin_with_masks(&path, &codes, copy.as_mut().unwrap_or(&mut self.masks));
            loop {
                let batch = self.search.kernel.batch();
                batch.spell_out();
                self.found[nth].add(batch, control)?;
                self.goal.hold(batch.lengths.len(), batch.codes.len());
                batch.clear();
                if self.search.is_done() || self.goal.is_given_up() {
                    break;
                }
                self.search.advance(SLICE)?;
                control.check()?;
            }
        }
        candidates.iter().for_each(|&rank| self.bits[usize::from(rank)] = Mask::default());
        Ok(())
    }
}

/// Writes the mask of each of `rows`, and one with no bit for the rest of `support`.
#[inline(always)]
fn write_masks<S: Simd>(
    simd: S,
    rows: &Segment,
    support: u32,
    bits: &[Mask],
    masks: &mut MaskRows,
) {
    let (mut ended, mut mask, mut row) = ([Mask::default(); 256], splat(simd, 0), 0);
    for ranks in rows.ranks().chunks(255) {
        // Each step writes the mask so far, and a zero moves on to the next place.
        let mut count = 0u8;
        for &rank in ranks {
            mask |= Lanes::load_array(simd, bits[usize::from(rank)]);
            ended[usize::from(count)] = mask.to_array();
            count += u8::from(rank == 0);
            mask &= splat(simd, u32::from(rank == 0).wrapping_sub(1));
        }
        for &ended in &ended[..usize::from(count)] {
            masks.push(Lanes::load_array(simd, ended), rows.weights.get(row).copied().unwrap_or(1));
            row += 1;
        }
    }
    masks.push(splat(simd, 0), support - rows.weight());
}
