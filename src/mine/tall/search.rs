//! Decides whether a job is a tall one, and searches it if so.

use std::sync::atomic::AtomicUsize;

use super::dense::{self, is_dense};
use super::goal::Goal;
use super::root;
use super::sift::without_repeats;
use crate::mine::family::Family;
use crate::mine::schedule::Schedule;
use crate::mine::start::Start;
use crate::model::batch::Detail;
use crate::model::itemsets::Itemsets;
use crate::model::kind::Kind;
use crate::model::query::{Algorithm, Bounds, Miner, Query};
use crate::plan::choice::Plan;
use crate::reduce::ranking::{Block, Ranking, TallRows};
use crate::reduce::segment::{Segment, SegmentWriter};
use crate::reduce::table::Table;
use crate::runtime::control::Control;
use crate::runtime::error::Result;
use crate::runtime::threads::Workers;
use crate::search::masks::LANE_LIMIT;

/// A segment is made from about this many values, or more if there are many ranks.
const SEGMENT_VALUES: usize = 1 << 20;

pub struct Tall<'a> {
    pub rows: TallRows<'a>,
    pub total: u64,
    /// No item has more support than its count.
    counts: Vec<u64>,
    control: &'a Control,
}

impl<'a> Tall<'a> {
    /// `None` unless the rows are many, and the query is of the plain sort.
    pub fn new(rows: TallRows<'a>, query: &Query, control: &'a Control) -> Result<Option<Self>> {
        let is_plain = !query.multiset
            && query.containing.is_empty()
            && matches!(query.algorithm, Algorithm::Auto | Algorithm::Tuned(Miner::PrefixTree));
        if !is_plain || rows.source.rows() < control.tuning.tall_rows {
            return Ok(None);
        }
        let total = rows.total_weight();
        if total > LANE_LIMIT
            || query.top_k.is_none()
                && !Self::is_high(query.support(total).min, rows, total, control)
        {
            return Ok(None);
        }
        Ok(Some(Self { rows, total, counts: rows.count(control)?, control }))
    }

    /// Under a threshold of a few rows, most of the time goes into nodes, and the kernels do better.
    pub fn is_high(support: u64, rows: TallRows, total: u64, control: &Control) -> bool {
        support.saturating_mul(rows.source.rows() as u64) >= control.tuning.tall_support * total
    }

    /// A table with no rows for `query`, and its search. `None` if the usual search does better.
    pub fn start(&self, query: &Query, detail: Detail) -> Result<Option<(Table, Start<'a>)>> {
        let Some((ranking, table)) = self.rank(query) else { return Ok(None) };
        if self.is_dense(&ranking) {
            self.reach(query, "tall: dense");
            let masks = dense::masks(self.rows, &ranking, &table, self.control)?;
            let plan = Plan::of_masks(&table, masks, detail, self.control);
            return Ok(Some((table, Start::Tuned(Box::new(plan)))));
        }
        let Some(mut found) = self.split(&ranking, query, &[query.kind])? else { return Ok(None) };
        Ok(Some((table, Start::Found(found.pop().expect("one for each kind")))))
    }

    /// The itemsets of each of `kinds`, or a superset of the generators. The kinds all drop or join
    /// their perfect candidates, or there is only one. Unless the caller `needs_all`, it would
    /// rather go another way than hold more than the rows' size of them.
    pub fn families(
        &self,
        query: &Query,
        kinds: &[Kind],
        needs_all: bool,
    ) -> Result<Option<(Table, Vec<Family<'a>>)>> {
        let (Some((ranking, mut table)), control) = (self.rank(query), self.control) else {
            return Ok(None);
        };
        if !(needs_all && self.is_dense(&ranking)) {
            let Some(found) = self.split(&ranking, query, kinds)? else { return Ok(None) };
            let families = found.into_iter().map(|found| Family::holding(found, control));
            return Ok(Some((table, families.collect::<Result<_>>()?)));
        }
        let (masks, mut families) =
            (dense::masks(self.rows, &ranking, &table, control)?, Vec::new());
        // The search for generators leaves out the items of all rows, for their sifting to add.
        let support = |bit| if masks.all_have(bit) { self.total } else { 0 };
        table.supports = (0..table.codes.len()).map(support).collect();
        for &kind in kinds {
            table.kind = kind;
            let plan = Plan::of_masks(&table, masks.copied(control)?, Detail::Items, control);
            let schedule = Schedule::new(&table, 1.0 / kinds.len() as f64, control);
            families.extend(Family::gather_from(plan, &schedule, control, |_| Ok(()))?);
        }
        Ok(Some((table, families)))
    }

    fn is_dense(&self, ranking: &Ranking) -> bool {
        !ranking.codes.is_empty()
            && is_dense(ranking.codes.len(), ranking.entries, self.total, self.control)
    }

    /// Marks a branch that the fuzz must be seen to reach.
    pub(super) fn reach(&self, _query: &Query, _branch: &'static str) {
        #[cfg(test)]
        crate::search::coverage::reach(_query.kind, Miner::PrefixTree, _branch);
    }

    fn rank(&self, query: &Query) -> Option<(Ranking, Table)> {
        let ranking = Ranking::new(&self.counts, query.support(self.total).min)?;
        // Few rows may be long enough, and those may be many items wide: TripleEye's case.
        let is_long = query.length.min > 3
            && query.length.min.saturating_mul(self.total) > 2 * ranking.entries;
        let table = Table::without_rows(ranking.codes.clone(), self.total, query);
        (!is_long).then_some((ranking, table))
    }

    fn split(
        &self,
        ranking: &Ranking,
        query: &Query,
        kinds: &[Kind],
    ) -> Result<Option<Vec<Itemsets>>> {
        let (control, values) = (self.control, self.rows.source.values());
        // The longer and the more frequent itemsets are needed to tell the repeats among the others.
        let mut table = Table::without_rows(ranking.codes.clone(), self.total, query);
        let (length, support) = (table.length, table.support);
        table.support.max = u64::MAX;
        if kinds.iter().any(|kind| kind.takes_closure()) {
            table.length = Bounds { max: u64::MAX, ..length };
        }
        let workers = Workers::for_work(values, control);
        let segments = self.segments(ranking, length.min as usize, &workers)?;
        let most = values.max(control.tuning.tall_words);
        let goal = Goal { table: &table, kinds, most, words: AtomicUsize::new(0), control };
        let Some(found) = root::search(&goal, &segments, &ranking.legend, &workers)? else {
            self.reach(query, "tall: given up");
            return Ok(None);
        };
        drop((segments, workers));
        let finish = |(found, &kind)| {
            let before = Itemsets::len(&found);
            let mut found = without_repeats(found, kind, table.codes.len(), control)?;
            if found.len() < before {
                self.reach(query, "tall: sifted");
            }
            found.retain(
                |_, itemset, own| length.holds(itemset.len() as u64) && support.holds(own),
                control,
            )?;
            Ok(found)
        };
        control.note_miner(Miner::PrefixTree.name());
        found.into_iter().zip(kinds).map(finish).collect::<Result<_>>().map(Some)
    }

    fn segments(
        &self,
        ranking: &Ranking,
        minlen: usize,
        workers: &Workers,
    ) -> Result<Vec<Segment>> {
        let parts =
            self.rows.parts(SEGMENT_VALUES.max(256 * ranking.legend.len()), workers, self.control);
        workers.map(parts.into_iter(), |part| {
            let (mut writer, mut segment) =
                (SegmentWriter::new(ranking, self.rows.weights, minlen), Segment::default());
            self.rows.read(part, &mut Block::default(), self.control, |block| {
                writer.append(block, &mut segment, self.control)
            })?;
            segment.shrink();
            Ok(segment)
        })
    }
}
