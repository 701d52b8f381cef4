//! The way of tall tables. Small tables are sent down it, and checked against the oracle; large
//! ones take it by themselves, and are checked against the usual search.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::harness::{Route, Setting, check, fuzz, mine, miners, tall};
use super::shapes::{Rows, dataset, pick};
use super::{cases, rules};
use crate::mine::job::Job;
use crate::model::dataset::Dataset;
use crate::model::kind::Kind::{Closed, Frequent, Generators, Maximal};
use crate::model::query::{Bounds, Miner, Query, Support};
use crate::runtime::tuning::Tuning;
use crate::search::coverage::{Reached, observe};

fn setting(rng: &mut Rng) -> Setting {
    let threads = pick(rng, &[1, 3]);
    let setting = Setting::any(rng, Route::Whole { threads });
    Setting { tuning: tall(rng, setting.tuning), ..setting }
}

/// A long run may start anywhere, but the usual rounds must reach all of these.
fn assert_reaches(wanted: Reached, rounds: impl FnOnce()) {
    let missing = &wanted - &observe(rounds);
    assert!(
        missing.is_empty() || std::env::var("ITEMSETS_FUZZ_ROUNDS").is_ok(),
        "no case reaches {missing:?}"
    );
}

#[test]
fn small_tables_agree_with_the_oracle_on_every_branch() {
    let mut wanted = BTreeSet::new();
    for kind in [Closed, Maximal, Frequent] {
        let branches = ["tall: dense", "tall: split again", "tall: handed over", "tall: given up"];
        wanted.extend(branches.map(|branch| (kind, Miner::PrefixTree, branch)));
    }
    wanted.extend([Closed, Maximal].map(|kind| (kind, Miner::PrefixTree, "tall: sifted")));
    wanted.insert((Generators, Miner::PrefixTree, "tall: handed over"));
    assert_reaches(wanted, || {
        fuzz(2, |rng| {
            let case = cases::draw(rng, 2000);
            if miners(&case).contains(&Miner::PrefixTree) {
                check(&case.job, setting(rng), &case.answer);
            }
        });
        fuzz(12, |rng| {
            let (job, query, answer) = rules::draw(rng);
            assert!(rules::mine(&job, &query, setting(rng)) == answer, "{query:?}");
        });
    });
}

/// Popular and rare items, of which some are twins. A few rows are longer than a vector.
fn baskets(rng: &mut Rng, count: usize) -> Rows {
    let items = pick(rng, &[30f64, 400.0, 5000.0]);
    let basket = |_| {
        let draws = pick(rng, &[0, 1, 2, 3, 4, 6, 8, 18]);
        let mut row: Vec<u32> =
            (0..draws).map(|_| (4.0 * (items / 4.0).powf(rng.f64())) as u32).collect();
        row.extend(row.clone().into_iter().filter(|item| item % 8 < 2).map(|item| item ^ 1));
        row
    };
    (0..count).map(basket).collect()
}

#[test]
fn large_tables_agree_with_the_usual_search() {
    let wanted = ["tall: guessed", "tall: dense", "tall: sifted"]
        .map(|branch| (Closed, Miner::PrefixTree, branch));
    let usual = Setting {
        tuning: Tuning { tall_rows: usize::MAX, ..Tuning::default() },
        ..Setting::plain()
    };
    assert_reaches(wanted.into(), || {
        fuzz(100, |rng| {
            let rows = baskets(rng, 40_000);
            let weights = rng.bool().then(|| rows.iter().map(|_| rng.u64(..4)).collect());
            let (kind, top_k) =
                pick(rng, &[(Closed, None), (Closed, Some(20)), (Maximal, None), (Frequent, None)]);
            let (length, min_support) =
                (Bounds { min: rng.u64(1..4), ..Bounds::ANY }, Support::Share(0.01));
            let query = Query { kind, top_k, length, min_support, ..Query::default() };
            let job = Job { data: Dataset { weights, ..dataset(&rows) }, query, ..Job::default() };
            let answer = mine(&job, usual);
            for threads in [1, 3] {
                check(
                    &job,
                    Setting { route: Route::Whole { threads }, ..Setting::plain() },
                    &answer,
                );
            }
        });
    });
}
