//! Whole jobs against the oracle. `ITEMSETS_FUZZ_ROUNDS` makes a long fuzz of it, and
//! `ITEMSETS_FUZZ_SEED` sets the first round's seed, so that a failure can be run alone.

mod cases;
mod oracle;

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;

use self::cases::{Case, dataset, random_rows, shape, transposed};
use self::oracle::Itemset;
use super::*;
use crate::pieces::{self, Prices, Runner};
use crate::query::{Bounds, Kind, Support};
use crate::search::{Direction, Form};
use crate::simd;
use crate::sink::{Columns, Count, ListColumn, Spectrum};

const DIRECTIONS: [Direction; 2] = [Direction::ByItems, Direction::ByRows];
const DEFAULT_ROUNDS: u64 = 600;

/// Runs one in `stride` of the rounds, and names the seeds of all that fail.
fn fuzz(stride: usize, mut round: impl FnMut(&mut Rng)) {
    let setting = |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let first = setting("ITEMSETS_FUZZ_SEED", 0);
    let seeds = (first..first + setting("ITEMSETS_FUZZ_ROUNDS", DEFAULT_ROUNDS)).step_by(stride);
    let fails =
        |&seed: &u64| catch_unwind(AssertUnwindSafe(|| round(&mut Rng::with_seed(seed)))).is_err();
    let failed: Vec<_> = seeds.filter(fails).take(10).collect();
    assert!(failed.is_empty(), "failed with ITEMSETS_FUZZ_SEED in {failed:?}");
}

#[derive(Clone, Copy, Debug)]
enum Route {
    Whole {
        threads: usize,
    },
    /// Cut as for a cluster, into parts as small as they come.
    Pieces,
    /// Tasks split off as for idle threads, every few nodes.
    Splits(Direction),
}

fn run<O: Output>(job: &Job, route: Route, new: &(dyn Fn() -> O + Sync)) -> Vec<O> {
    let control = &Control::unlimited(1);
    match route {
        Route::Whole { threads } => job.clone().run(&Control::unlimited(threads), new).unwrap(),
        Route::Pieces => {
            let (parts, runner) = (
                pieces::cut(job, Prices { least_part: 1.0, value: 1.0 }, control).unwrap(),
                Runner::new(job.clone()),
            );
            parts.iter().flat_map(|part| runner.run(part, control, new).unwrap()).collect()
        }
        Route::Splits(direction) => {
            let mut output = new();
            for number in 0..job.group_count() {
                let group = job.group(number, &mut Vec::new(), control).unwrap();
                let plan = Plan::towards(&group.table, direction, O::DETAIL, control).unwrap();
                let (mut search, mut tasks) = (plan.into_search(control), Vec::new());
                for step in 0.. {
                    search.advance(1 << (step % 12)).unwrap();
                    output.write(group.origin(control), search.kernel.found()).unwrap();
                    search.kernel.found().clear();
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
            output.flush().unwrap();
            vec![output]
        }
    }
}

fn mine(job: &Job, route: Route) -> Vec<Itemset> {
    let vocabulary: Vec<u32> = (0..job.data.items as u32).collect();
    let list = |column: &ListColumn<u32>, at: usize| match column.offsets.get(at..at + 2) {
        Some(ends) => column.values[ends[0] as usize..ends[1] as usize].to_vec(),
        None => Vec::new(),
    };
    let mut found = Vec::new();
    let outputs = run(job, route, &|| Columns::new(&vocabulary, None));
    for chunk in outputs.into_iter().flat_map(Columns::into_chunks) {
        let groups = chunk.groups.iter().flat_map(|&(group, rows)| vec![group; rows]);
        found.extend(groups.enumerate().map(|(at, group)| Itemset {
            group,
            support: Reverse(chunk.supports[at] as u64),
            length: Reverse(chunk.lengths[at] as usize),
            items: list(&chunk.itemsets, at),
            rows: list(&chunk.rows, at),
        }));
    }
    found
}

/// Checks the itemsets, their spectrum and their count, which take different paths in the kernels.
fn check(job: &Job, route: Route, answer: &[Itemset], level: &str) {
    let context = format!(
        "{route:?} at {level} on {} rows, {} items, {} groups, weight {}: {:?}",
        job.data.rows.len(),
        job.data.items,
        job.group_count(),
        job.data.total_weight(),
        job.query,
    );
    let mut found = mine(job, route);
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
    let count: u64 = run(job, route, &Count::default).iter().map(|count| count.0).sum();
    assert_eq!(count, answer.len() as u64, "the count: {context}");
    let cell = |found: &Itemset| (found.group, found.length.0 as u32, found.support.0);
    let mut cells: Vec<_> = answer.iter().map(cell).collect();
    cells.sort_unstable();
    let cells = cells.chunk_by(|a, b| a == b).map(|same| (same[0], same.len() as u64));
    let spectrum = Spectrum::merge(run(job, route, &Spectrum::default));
    assert!(cells.eq(spectrum), "the spectrum: {context}");
}

fn directions(case: &Case) -> Vec<Direction> {
    let only = case.only.or((case.job.query.kind != Kind::Closed).then_some(Direction::ByItems));
    only.map_or(DIRECTIONS.to_vec(), |only| vec![only])
}

fn miner(direction: Direction) -> Algorithm {
    direction.orient(Algorithm::PrefixTree, Algorithm::TripleEye).0
}

#[test]
fn every_miner_level_and_route_agrees_with_the_oracle() {
    fuzz(1, |rng| {
        let case = cases::draw(rng, 2000);
        let (mut job, levels) = (case.job.clone(), simd::levels());
        for direction in directions(&case) {
            job.query.algorithm = miner(direction);
            for &(name, level) in &levels {
                simd::force(level);
                job.query.sort = job.query.top_k.is_some() || rng.bool();
                check(&job, Route::Whole { threads: 1 + 2 * rng.usize(..2) }, &case.answer, name);
            }
        }
        let (name, level) = rng.choice(levels).unwrap();
        simd::force(level);
        (job.query.algorithm, job.query.sort) = (Algorithm::Auto, true);
        check(&job, Route::Whole { threads: 3 }, &case.answer, name);
        if job.query.top_k.is_none() {
            let direction = rng.choice(directions(&case)).unwrap();
            (job.query.algorithm, job.query.sort) = (miner(direction), false);
            let route = if rng.bool() { Route::Pieces } else { Route::Splits(direction) };
            check(&job, route, &case.answer, name);
        }
    });
}

/// Searches and results that are large enough for threads to start.
#[test]
fn threads_change_nothing() {
    fuzz(200, |rng| {
        let (items, density) = (rng.u32(100..200), 0.7 + rng.f64() / 10.0);
        let rows = random_rows(rng, 16, items, density);
        let rows = if rng.bool() { transposed(&rows) } else { rows };
        let mut job = Job { data: dataset(&rows), row_ids: rng.bool(), ..Job::default() };
        let answer = oracle::answer(&job, None, usize::MAX).unwrap();
        for algorithm in DIRECTIONS.map(miner) {
            job.query = Query { algorithm, sort: rng.bool(), ..Query::default() };
            check(&job, Route::Whole { threads: 3 }, &answer, "any");
            let k = rng.usize(1..answer.len());
            job.query = Query { algorithm, top_k: Some(k), ..Query::default() };
            check(&job, Route::Whole { threads: 3 }, &answer[..k], "any");
        }
    });
}

/// Without this, a change to the costs of forms could leave a kernel untested.
#[test]
fn the_cases_reach_every_form_and_width() {
    const WIDE: usize = 5;
    let mut missing = BTreeSet::new();
    let key = |direction, form, planes| format!("{direction:?} {form:?} {planes}");
    for direction in DIRECTIONS {
        missing.insert(key(direction, Form::Sparse, 0));
        for form in [Form::ByBit, Form::BySet] {
            missing.extend((1..=WIDE).map(|planes| key(direction, form, planes)));
        }
    }
    let control = &Control::unlimited(1);
    for seed in 0..DEFAULT_ROUNDS {
        let case = cases::draw(&mut Rng::with_seed(seed), 2000);
        if case.job.groups.is_some() {
            continue;
        }
        let group = case.job.group(0, &mut Vec::new(), control).unwrap();
        for direction in directions(&case) {
            let mut plan = Plan::towards(&group.table, direction, Detail::Count, control).unwrap();
            let mut open = Vec::from_iter(plan.root.take());
            let mut search = plan.into_search(control);
            while let Some(task) = open.pop() {
                let form = task.frame.form;
                let planes = if form == Form::Sparse { 0 } else { task.frame.sets.planes };
                for child in task.frame.children.clone() {
                    missing.remove(&key(direction, form, planes.min(WIDE)));
                    open.extend(search.descend(&task, child).unwrap());
                }
            }
        }
        if missing.is_empty() {
            return;
        }
    }
    panic!("no case reaches {missing:?}");
}

/// Laws need no oracle; it only keeps out tables that have too many itemsets.
#[test]
fn closure_transposition_and_row_order_obey_their_laws() {
    let closed = |rows: &Vec<Vec<u32>>, query: Query| {
        let job = Job { data: dataset(rows), query, row_ids: true, groups: None };
        mine(&job, Route::Whole { threads: 1 })
    };
    let sorted = |found: &[Itemset], part: fn(&Itemset) -> (Vec<u32>, Vec<u32>)| {
        found.iter().map(part).collect::<BTreeSet<_>>()
    };
    fuzz(6, |rng| {
        let mut rows = shape(rng);
        if oracle::answer(&Job { data: dataset(&rows), ..Job::default() }, None, 800).is_none() {
            return;
        }
        let (length, support) = (rng.u64(1..4), rng.u64(1..4));
        let above = |min, support| Query {
            length: Bounds { min, max: u64::MAX },
            min_support: Support::Count(support),
            ..Query::default()
        };
        let found = closed(&rows, above(length, support));
        let dual = closed(&transposed(&rows), above(support, length));
        assert_eq!(
            sorted(&found, |it| (it.items.clone(), it.rows.clone())),
            sorted(&dual, |it| (it.rows.clone(), it.items.clone())),
            "transposing swaps items and rows"
        );

        let all = closed(&rows, Query::default());
        let again = closed(&all.iter().map(|it| it.items.clone()).collect(), Query::default());
        let items = |it: &Itemset| (it.items.clone(), Vec::new());
        assert_eq!(sorted(&all, items), sorted(&again, items), "closure is idempotent");

        rng.shuffle(&mut rows);
        let plain = |found: Vec<Itemset>| found.into_iter().map(|it| (it.items, it.support));
        assert!(plain(all).eq(plain(closed(&rows, Query::default()))), "row order changes nothing");
    });
}
