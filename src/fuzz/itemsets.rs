//! Every kind of itemset, by every miner, instruction set and route.

use std::collections::{BTreeSet, HashSet};
use std::sync::Mutex;
use std::thread::{self, ThreadId};
use std::time::Duration;

use super::cases;
use super::harness::{MINERS, Route, Setting, check, fuzz, mine, miners};
use super::oracle::{self, Itemset};
use super::shapes::{dataset, one_in, pick, random_rows, shape, transposed};
use crate::mine::job::Job;
use crate::mine::ties;
use crate::model::batch::{Batch, Detail};
use crate::model::kind::Kind;
use crate::model::query::{Algorithm, Bounds, Query, Support};
use crate::output::sink::{Origin, Sink};
use crate::runtime::control::Control;
use crate::runtime::error::Result;
use crate::runtime::instruction_sets;
use crate::runtime::threads::Workers;

#[test]
fn every_miner_level_and_route_agrees_with_the_oracle() {
    fuzz(1, |rng| {
        let case = cases::draw(rng, 2000);
        let (mut job, levels) = (case.job.clone(), instruction_sets::levels());
        for miner in miners(&case) {
            job.query.algorithm = Algorithm::Tuned(miner);
            for &level in &levels {
                job.query.sort = job.query.top_k.is_some() || rng.bool();
                let route = Route::Whole { threads: 1 + 2 * rng.usize(..2) };
                check(&job, Setting { level, ..Setting::any(rng, route) }, &case.answer);
            }
        }
        (job.query.algorithm, job.query.sort) = (Algorithm::Auto, true);
        check(&job, Setting::any(rng, Route::Whole { threads: 3 }), &case.answer);
        // Generators are sifted as a whole, so their search is never cut up.
        if job.query.top_k.is_none() && job.query.kind != Kind::Generators {
            let miner = rng.choice(miners(&case)).unwrap();
            (job.query.algorithm, job.query.sort) = (Algorithm::Tuned(miner), false);
            let route = if rng.bool() { Route::Pieces } else { Route::Splits(miner) };
            check(&job, Setting::any(rng, route), &case.answer);
        }
    });
}

#[test]
fn a_category_that_only_a_rare_row_lacks_is_a_generator() {
    let rng = &mut fastrand::Rng::with_seed(0);
    let (food, stamp) = (20, 21);
    let basket = |_| (0..rng.u32(..=4)).map(|_| rng.u32(..20)).chain([food]).collect();
    let rows = (0..5000).map(basket).chain(vec![vec![stamp]; 100]).collect();
    let query =
        Query { kind: Kind::Generators, min_support: Support::Count(2), ..Query::default() };
    let first = &mine(&Job { data: dataset(&rows), query, ..Job::default() }, Setting::plain())[0];
    assert_eq!((&first.items, first.support.0), (&vec![food], 5000));
}

/// The jobs of the other tests seldom have enough ties to get there.
#[test]
fn ties_among_frequent_itemsets_come_in_order() {
    fuzz(4, |rng| {
        let (count, items) = (rng.u32(1..6), rng.u32(3..13));
        let data = dataset(&random_rows(rng, count, items, 0.8));
        let mut query = Query { kind: Kind::Frequent, ..Query::default() };
        cases::bound(rng, &data, &mut query);
        let (mut job, control) = (Job { data, query, ..Job::default() }, &Control::unlimited(1));
        let all = oracle::answer(&job, None, usize::MAX).unwrap();
        let Some(support) = rng.choice(&all).map(|itemset| itemset.support.0) else { return };
        let k = pick(rng, &[1, 2, 7, 50, 5000]);
        let tied = all.iter().filter(|itemset| itemset.support.0 == support).take(k);

        let mut table = job.group(0, &mut Vec::new(), control).unwrap().table;
        let (mut sorter, mut found) =
            (ties::first(&mut table, support, k, control).unwrap(), Vec::new());
        let runs = sorter.sort(k, &Workers::all(control)).unwrap();
        let items =
            |codes: &[u32]| Vec::from_iter(codes.iter().map(|&code| table.codes[code as usize]));
        let collect = |batch: &mut Batch| {
            batch.spell_out();
            found.extend(batch.iter().map(|(codes, _)| items(codes)));
            Ok(())
        };
        sorter.replay(&runs, collect).unwrap();
        assert!(tied.map(|itemset| &itemset.items).eq(&found), "{:?}", job.query);

        job.query.top_k = Some(k);
        check(&job, Setting::plain(), &all[..k.min(all.len())]);
    });
}

/// Notes the threads that find itemsets. Until there are two, it leaves the others time to start.
struct Witness<'a>(&'a Mutex<HashSet<ThreadId>>, u64);

impl Sink for Witness<'_> {
    const DETAIL: Detail = Detail::Sizes;

    fn write(&mut self, _: Origin, batch: &mut Batch) -> Result<()> {
        self.1 += batch.count;
        if batch.count > 0 && thread::current().name() == Some("itemsets") {
            self.0.lock().unwrap().insert(thread::current().id());
            if self.0.lock().unwrap().len() < 2 {
                thread::sleep(Duration::from_millis(50));
            }
        }
        Ok(())
    }
}

#[test]
fn threads_change_nothing() {
    fuzz(200, |rng| {
        let (items, density) = (rng.u32(250..350), 0.08 + rng.f64() / 50.0);
        let rows = random_rows(rng, 300, items, density);
        let rows = if rng.bool() { transposed(&rows) } else { rows };
        let mut job = Job { data: dataset(&rows), row_ids: one_in(rng, 2), ..Job::default() };
        let (answer, setting) = (
            oracle::answer(&job, None, usize::MAX).unwrap(),
            Setting::any(rng, Route::Whole { threads: 3 }),
        );
        for algorithm in MINERS.map(Algorithm::Tuned) {
            job.query = Query { algorithm, sort: rng.bool(), ..Query::default() };
            check(&job, setting, &answer);
            let threads = Mutex::default();
            let witnesses =
                job.clone().run(&Control::unlimited(3), &|| Witness(&threads, 0)).unwrap();
            assert_eq!(witnesses.iter().map(|witness| witness.1).sum::<u64>(), answer.len() as u64);
            assert!(threads.lock().unwrap().len() >= 2, "the search never spread");

            let k = rng.usize(1..answer.len());
            job.query = Query { algorithm, top_k: Some(k), ..Query::default() };
            check(&job, setting, &answer[..k]);
        }
    });
}

/// Laws need no oracle; it only keeps out tables that have too many itemsets.
#[test]
fn closure_transposition_and_row_order_obey_their_laws() {
    let closed = |rows: &Vec<Vec<u32>>, query: Query| {
        let job = Job { data: dataset(rows), query, row_ids: true, ..Job::default() };
        mine(&job, Setting::plain())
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
