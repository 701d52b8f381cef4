//! Picks the miner, by pricing each one's search from a sample. All is counted in units of work.

use super::sample::{Effort, Sampler};
use crate::model::batch::{Detail, Size};
use crate::model::query::{Algorithm, Miner};
use crate::reduce::table::Table;
use crate::runtime::control::Control;
use crate::runtime::error::Result;
use crate::search::kernel::{Kernel, Task};
use crate::search::masks::MaskRows;
use crate::search::stack::Search;
use crate::search::{prefix_tree, tripleeye};

/// A table with no more entries than this is searched sooner than it is sampled.
const TINY_TABLE: usize = 600;
/// The share of the search's work that planning may take.
const PLANNING_SHARE: f64 = 0.01;
/// A search takes at least about this many times its `least_work`.
const LOOSENESS: f64 = 3.0;
/// An estimate of work that needs no more digits.
const HOPELESS: f64 = 1e18;

/// A search whose root has been visited.
pub struct Plan<'a> {
    pub kernel: Kernel<'a>,
    pub root: Option<Task>,
    /// The estimated work, if planning needed it.
    work: Option<f64>,
}

impl<'a> Plan<'a> {
    pub fn new(
        table: &Table,
        algorithm: Algorithm,
        detail: Detail,
        control: &'a Control,
    ) -> Result<Self> {
        let start = |miner| Plan::of(table, miner, detail, control);
        match algorithm {
            Algorithm::Tuned(miner) | Algorithm::Textbook(miner) => return start(miner),
            Algorithm::Auto if !table.kind.is_symmetric() => return start(Miner::PrefixTree),
            Algorithm::Auto => {}
        }
        let mut miners = [
            (prefix_tree::least_work(table), Miner::PrefixTree),
            (tripleeye::least_work(table), Miner::TripleEye),
        ];
        miners.sort_by(|a, b| a.0.total_cmp(&b.0));
        let [(_, likely), (least_other, other)] = miners;
        let first = start(likely)?;
        if table.entries() <= TINY_TABLE || first.root.is_none() {
            return Ok(first);
        }

        let mut effort = Effort { draws: 1, seed: 0, enough: HOPELESS };
        let mut samplers =
            [likely, other].map(|miner| Sampler::new(table, miner, Detail::Count, control));
        let mut first_work = first.sample(&mut samplers[0], effort)?.work;
        if first_work < least_other * LOOSENESS {
            return Ok(Plan { work: Some(first_work), ..first });
        }
        let second = start(other)?;
        // A clear lead settles it at once; a close race gets larger samples while they are cheap.
        let mut margin = 8.0;
        loop {
            let enough = first_work * margin;
            let second_work = second.sample(&mut samplers[1], Effort { enough, ..effort })?.work;
            let (best, worst) = (first_work.min(second_work), first_work.max(second_work));
            let spent = samplers[0].spent() + samplers[1].spent();
            if worst > best * margin || spent > (best * PLANNING_SHARE).min(1e8) {
                let winner = if first_work <= second_work { first } else { second };
                return Ok(Plan { work: Some(best), ..winner });
            }
            margin = margin.sqrt();
            effort = Effort { draws: effort.draws * 3, seed: effort.seed + 1, ..effort };
            first_work = first.sample(&mut samplers[0], effort)?.work;
        }
    }

    pub fn of(table: &Table, miner: Miner, detail: Detail, control: &'a Control) -> Result<Self> {
        let mut kernel = Kernel::new(table, miner, detail, control);
        let root = kernel.root(table)?;
        Ok(Self { kernel, root, work: None })
    }

    /// The prefix tree's search of `masks`, which are the rows of `table`.
    pub fn of_masks(table: &Table, masks: MaskRows, detail: Detail, control: &'a Control) -> Self {
        // A sample visits some of the root's largest children, which is cheap only for few rows.
        let work = Some(if masks.len() < 1 << 16 { HOPELESS } else { 0.0 });
        let mut kernel = Kernel::new(table, Miner::PrefixTree, detail, control);
        Self { root: kernel.root_of_masks(table.codes.len(), masks), kernel, work }
    }

    pub fn miner(&self) -> Miner {
        self.kernel.miner()
    }

    /// Whether the search may take long enough for a sample of it to cost nothing by comparison.
    pub fn may_be_long(&self, table: &Table) -> bool {
        self.work.map_or(table.entries() > TINY_TABLE, |work| work > 5e8)
    }

    /// The size of all that lies below the root.
    pub fn sample(&self, sampler: &mut Sampler, effort: Effort) -> Result<Size> {
        let Some(Task { frame, .. }) = &self.root else { return Ok(Size::default()) };
        sampler.sample(frame, frame.children.clone(), effort)
    }

    pub fn into_search(self) -> Search<'a> {
        self.kernel.control().note_miner(self.miner().name());
        let mut search = Search::new(self.kernel);
        if let Some(root) = self.root {
            search.begin(root);
        }
        search
    }
}
