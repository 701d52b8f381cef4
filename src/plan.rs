//! Picks the miner, by pricing each one's search from a sample. All is counted in units of work.

use crate::control::{Control, Result};
use crate::estimate::{Effort, Sampler, Size};
use crate::found::Detail;
use crate::miners::Source;
use crate::query::{Algorithm, Kind};
use crate::search::{Direction, Kernel, Search, Task};
use crate::table::Table;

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
        let start = |direction| Plan::towards(table, direction, detail, control);
        match algorithm {
            Algorithm::TripleEye | Algorithm::TextbookTripleEye => return start(Direction::ByRows),
            Algorithm::Auto if table.kind == Kind::Closed => {}
            _ => return start(Direction::ByItems),
        }
        let mut directions =
            [Direction::ByItems, Direction::ByRows].map(|way| (least_work(table, way), way));
        directions.sort_by(|a, b| a.0.total_cmp(&b.0));
        let [(_, likely), (least_other, other)] = directions;
        let first = start(likely)?;
        if table.entries() <= TINY_TABLE || first.root.is_none() {
            return Ok(first);
        }

        let mut effort = Effort { draws: 1, seed: 0, enough: HOPELESS };
        let mut samplers =
            [likely, other].map(|way| Sampler::new(table, way, Detail::Count, control));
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

    pub fn towards(
        table: &Table,
        direction: Direction,
        detail: Detail,
        control: &'a Control,
    ) -> Result<Self> {
        let mut kernel = Kernel::new(table, direction, detail, control);
        let root = kernel.root(&Source::new(table, direction, control)?)?;
        Ok(Self { kernel, root, work: None })
    }

    pub fn direction(&self) -> Direction {
        self.kernel.rules.direction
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

    pub fn into_search(self, control: &Control) -> Search<'a> {
        *control.direction() = Some(self.direction());
        let mut search = Search::new(self.kernel);
        if let Some(root) = self.root {
            search.begin(root);
        }
        search
    }
}

/// About the least work that a search can take: building its root, and the root's children.
pub fn least_work(table: &Table, direction: Direction) -> f64 {
    let (rows, entries) = (&table.by_items.holders, table.entries() as f64);
    let rows_per_weight = rows.len() as f64 / table.total_weight().max(1) as f64;
    // An element is scanned once for each splitter that it could still carry to the lower bound.
    let scans = |size: f64, least: f64| size * (size - least + 1.0).max(0.0);
    let (splitters, elements, sparse): (usize, usize, f64) = match direction {
        Direction::ByItems => {
            let costs = rows.iter().map(|row| scans(row.len() as f64, table.length.min as f64));
            (table.supports.len(), rows.len(), costs.sum())
        }
        Direction::ByRows => {
            let least = table.support.min as f64 * rows_per_weight;
            let costs =
                table.supports.iter().map(|&weight| scans(weight as f64 * rows_per_weight, least));
            (rows.len(), table.supports.len(), costs.sum())
        }
    };
    let by_set = (splitters as f64).powi(2) * (1.0 + elements as f64 / 32.0) / 4.0;
    10.0 * entries + by_set.min(3.0 * sparse)
}
