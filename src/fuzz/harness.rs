//! Runs a job in any way, and compares its result with the right one.

use std::cmp::Reverse;
use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;
use fearless_simd::Level;

use super::cases::Case;
use super::oracle::Itemset;
use super::shapes::{one_in, pick};
use crate::cluster::cut::{Prices, cut};
use crate::cluster::runner::Runner;
use crate::mine::job::Job;
use crate::model::column::{Answer, Column, ListColumn};
use crate::model::query::Miner;
use crate::output::columns::Columns;
use crate::output::counts::{Count, Spectrum};
use crate::output::sink::Sink;
use crate::plan::choice::Plan;
use crate::runtime::control::Control;
use crate::runtime::instruction_sets;
use crate::runtime::tuning::Tuning;

pub const MINERS: [Miner; 2] = [Miner::PrefixTree, Miner::TripleEye];
pub const DEFAULT_ROUNDS: u64 = 1200;

/// Runs one in `stride` of the rounds, and names the seeds of all that fail.
pub fn fuzz(stride: usize, mut round: impl FnMut(&mut Rng)) {
    let setting = |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let first = setting("ITEMSETS_FUZZ_SEED", 0);
    let seeds = (first..first + setting("ITEMSETS_FUZZ_ROUNDS", DEFAULT_ROUNDS)).step_by(stride);
    let fails =
        |&seed: &u64| catch_unwind(AssertUnwindSafe(|| round(&mut Rng::with_seed(seed)))).is_err();
    let failed: Vec<_> = seeds.filter(fails).take(10).collect();
    assert!(failed.is_empty(), "failed with ITEMSETS_FUZZ_SEED in {failed:?}");
}

#[derive(Clone, Copy, Debug)]
pub enum Route {
    Whole {
        threads: usize,
    },
    /// Cut as for a cluster, into parts as small as they come.
    Pieces,
    /// Tasks split off as for idle threads, every few nodes.
    Splits(Miner),
}

/// All that must not change a result.
#[derive(Clone, Copy, Debug)]
pub struct Setting {
    pub route: Route,
    pub level: (&'static str, Level),
    pub tuning: Tuning,
}

impl Setting {
    pub fn plain() -> Self {
        Self {
            route: Route::Whole { threads: 1 },
            level: instruction_sets::levels()[0],
            tuning: Tuning::default(),
        }
    }

    pub fn any(rng: &mut Rng, route: Route) -> Self {
        let mut tuning = Tuning::default();
        if one_in(rng, 3) {
            // Cubes are then as small as for very long itemsets.
            tuning.visit_items = pick(rng, &[1, 50, 1000]);
        }
        if one_in(rng, 3) {
            tuning = tall(rng, tuning);
        }
        Self { route, level: pick(rng, &instruction_sets::levels()), tuning }
    }

    pub fn control(self) -> Control {
        let mut control =
            Control::unlimited(if let Route::Whole { threads } = self.route { threads } else { 1 });
        control.level = self.level.1;
        control.tuning = self.tuning;
        control
    }
}

/// Makes every table a tall one.
pub fn tall(rng: &mut Rng, tuning: Tuning) -> Tuning {
    let (few_items, sparsity) = pick(rng, &[(0, 0), (0, 2), (3, 3), (16, 12)]);
    let (tall_words, least_part) = (pick(rng, &[0, 50_000, 50_000]), pick(rng, &[1, 50, 5000]));
    Tuning { tall_rows: 1, tall_support: 1, tall_words, least_part, few_items, sparsity, ..tuning }
}

/// The miners that can end a case soon.
pub fn miners(case: &Case) -> Vec<Miner> {
    let only = case.only.or((!case.job.query.kind.is_symmetric()).then_some(Miner::PrefixTree));
    only.map_or(MINERS.to_vec(), |only| vec![only])
}

fn run<S: Sink>(job: &Job, setting: Setting, new: &(dyn Fn() -> S + Sync)) -> Vec<S> {
    let control = &setting.control();
    match setting.route {
        Route::Whole { .. } => job.clone().run(control, new).unwrap(),
        Route::Pieces => {
            let (parts, runner) = (
                cut(job, Prices { least_part: 1.0, value: 1.0 }, control).unwrap(),
                Runner::new(job.clone()),
            );
            parts.iter().flat_map(|part| runner.run(part, control, new).unwrap()).collect()
        }
        Route::Splits(miner) => {
            let mut sink = new();
            for number in 0..job.group_count() {
                let group = job.group(number, &mut Vec::new(), control).unwrap();
                let plan = Plan::of(&group.table, miner, S::DETAIL, control).unwrap();
                let (mut search, mut tasks) = (plan.into_search(), Vec::new());
                for step in 0.. {
                    search.advance(1 << (step % 12)).unwrap();
                    sink.write(group.origin(control), search.kernel.batch()).unwrap();
                    search.kernel.batch().clear();
                    tasks.extend(search.split().filter(|task| !task.frame.children.is_empty()));
                    if step % 5 == 0 {
                        tasks.extend(search.drain());
                    }
                    if search.is_done() {
                        let Some(task) = tasks.pop() else { break };
                        search.begin(task);
                    }
                }
            }
            sink.flush().unwrap();
            vec![sink]
        }
    }
}

/// One row of an answer. A column that it lacks reads as empty, or as zero.
pub struct Row<'a> {
    answer: &'a Answer<u32>,
    chunk: &'a [Column<u32>],
    at: usize,
}

impl Row<'_> {
    pub fn all(answer: &Answer<u32>) -> impl Iterator<Item = Row<'_>> {
        answer.chunks.iter().flat_map(move |chunk| {
            assert!(
                chunk.iter().map(Column::dtype).eq(answer.fields.iter().map(|field| field.dtype))
            );
            assert!(chunk.iter().all(|column| column.len() == chunk[0].len()));
            (0..chunk[0].len()).map(move |at| Row { answer, chunk, at })
        })
    }

    fn column(&self, name: &str) -> Option<&Column<u32>> {
        Some(&self.chunk[self.answer.fields.iter().position(|field| field.name == name)?])
    }

    pub fn list(&self, name: &str) -> Vec<u32> {
        let Some(Column::Items(lists) | Column::Rows(lists)) = self.column(name) else {
            return Vec::new();
        };
        let ListColumn { offsets, values } = lists;
        values[offsets[self.at] as usize..offsets[self.at + 1] as usize].to_vec()
    }

    pub fn integer(&self, name: &str) -> u64 {
        match self.column(name) {
            Some(Column::Int64(values)) => values[self.at] as u64,
            Some(Column::UInt32(values)) => values[self.at].into(),
            _ => 0,
        }
    }

    pub fn float(&self, name: &str) -> f64 {
        if let Some(Column::Float64(values)) = self.column(name) { values[self.at] } else { 0.0 }
    }
}

pub fn mine(job: &Job, setting: Setting) -> Vec<Itemset> {
    let vocabulary: Vec<u32> = (0..job.data.items as u32).collect();
    let sinks = run(job, setting, &|| Columns::new(job.schema(), &vocabulary, None));
    let chunks = sinks.into_iter().flat_map(Columns::into_chunks).collect();
    let itemset = |row: Row| Itemset {
        group: row.integer("group") as u32,
        support: Reverse(row.integer("support")),
        length: Reverse(row.integer("length") as usize),
        items: row.list("itemset"),
        closure: row.list("closure"),
        rows: row.list("rows"),
    };
    Row::all(&Answer { fields: job.schema().fields(), chunks }).map(itemset).collect()
}

/// Checks the itemsets, their spectrum and their count, which take different paths in the kernels.
pub fn check(job: &Job, setting: Setting, answer: &[Itemset]) {
    let context = format!(
        "{setting:?} on {} rows, {} items, {} groups, weight {}: {:?}",
        job.data.rows.len(),
        job.data.items,
        job.group_count(),
        job.data.total_weight(),
        job.query,
    );
    let mut found = mine(job, setting);
    if !job.query.sort {
        found.sort();
    }
    if let Some(at) = (0..=answer.len()).find(|&at| found.get(at) != answer.get(at)) {
        let (sizes, got, wanted) = ((found.len(), answer.len()), found.get(at), answer.get(at));
        panic!("{context}\nsizes {sizes:?}; at {at}\n   got {got:?}\nwanted {wanted:?}");
    }
    if job.query.top_k.is_some() {
        return;
    }
    let count: u64 = run(job, setting, &Count::default).iter().map(|count| count.0).sum();
    assert_eq!(count, answer.len() as u64, "the count: {context}");
    let cell = |found: &Itemset| (found.group, found.length.0 as u32, found.support.0);
    let mut cells: Vec<_> = answer.iter().map(cell).collect();
    cells.sort_unstable();
    let cells = cells.chunk_by(|a, b| a == b).map(|same| (same[0], same.len() as u64));
    let spectrum = Spectrum::merge(run(job, setting, &Spectrum::default));
    assert!(cells.eq(spectrum), "the spectrum: {context}");
}
