//! The cases reach every branch, for each kind that has it. Without this, a change to the shapes
//! or to the costs of forms could leave a kernel untested.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::harness::{DEFAULT_ROUNDS, MINERS, Setting, mine, miners};
use super::{cases, rules};
use crate::model::kind::Kind::{self, Closed, Frequent, Generators, Maximal};
use crate::model::query::{Algorithm, Miner};
use crate::search::cost::Operation;
use crate::search::coverage::{Reached, WIDTHS, observe};

const ALL: &[Kind] = &[Closed, Maximal, Frequent, Generators];

/// The branches that are marked by name, and the operations that not every kind has.
const BRANCHES: &[(&str, &[Kind])] = &[
    ("shedding", &[Closed, Frequent, Generators]),
    ("shedding, of elements too", &[Closed, Frequent]),
    ("short elements, by bit", &[Closed, Maximal, Frequent]),
    ("short elements, sparse", &[Closed, Maximal, Frequent]),
    ("merged elements", ALL),
    ("merged splitters", &[Closed, Maximal]),
    ("merged twins", &[Closed, Maximal]),
    ("singles", &[Closed]),
    ("a leader that is a repeat", &[Closed]),
    ("frequent prefix, by bit", &[Maximal]),
    ("frequent prefix, by set", &[Maximal]),
    ("TabulateLeaders", &[Closed]),
    ("CheckLeaders", &[Closed]),
    ("TestExtension", &[Maximal]),
    ("CarryFinished", &[Closed, Maximal]),
    ("DropRepeats", &[Closed, Maximal]),
    ("EntryCube", &[Closed, Frequent, Generators]),
    ("Draw", &[]),
    ("Stratify", &[]),
];

fn branches_of(kind: Kind) -> impl Iterator<Item = &'static str> {
    let kinds =
        |name| BRANCHES.iter().find(|branch| branch.0 == name).map_or(ALL, |branch| branch.1);
    let names = BRANCHES.iter().map(|branch| branch.0).chain(Operation::NAMES.iter().copied());
    names.filter(move |&name| kinds(name).contains(&kind))
}

/// Runs the fuzz's own rounds until nothing is `missing`.
fn reach(mut missing: Reached, stride: usize, round: impl Fn(&mut Rng)) {
    for seed in (0..DEFAULT_ROUNDS).step_by(stride) {
        missing = &missing - &observe(|| round(&mut Rng::with_seed(seed)));
        if missing.is_empty() {
            return;
        }
    }
    panic!("no case reaches {missing:#?}");
}

#[test]
fn the_itemset_cases_reach_every_branch_of_every_kind() {
    let mut wanted = BTreeSet::new();
    for &kind in ALL {
        for miner in
            MINERS.into_iter().filter(|&miner| kind == Closed || miner == Miner::PrefixTree)
        {
            wanted.extend(
                branches_of(kind)
                    .chain(WIDTHS.concat())
                    .chain(["sparse"])
                    .map(|branch| (kind, miner, branch)),
            );
        }
    }
    wanted.remove(&(Closed, Miner::TripleEye, "merged twins"));
    reach(wanted, 1, |rng| {
        let case = cases::draw(rng, 2000);
        for miner in miners(&case) {
            let mut job = case.job.clone();
            job.query.algorithm = Algorithm::Tuned(miner);
            mine(&job, Setting::plain());
        }
    });
}

/// Rules search for generators and closed itemsets, or for frequent ones. No length bounds them.
#[test]
fn the_rule_cases_reach_every_branch_of_their_searches() {
    let is_unused =
        |branch: &&str| branch.starts_with("short elements, sparse") || *branch == "merged twins";
    let branches = |kind| {
        branches_of(kind)
            .filter(move |branch| !is_unused(branch))
            .map(move |branch| (kind, Miner::PrefixTree, branch))
    };
    reach([Generators, Closed, Frequent].into_iter().flat_map(branches).collect(), 3, |rng| {
        let (job, query, _) = rules::draw(rng);
        rules::mine(&job, &query, Setting::plain());
    });
}
