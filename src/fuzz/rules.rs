//! Rules with any options, against their definition.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use super::cases::{self, disguise, weights};
use super::harness::{Route, Row, Setting, fuzz};
use super::oracle;
use super::shapes::{dataset, one_in, pick, shape};
use crate::analysis::rules::query::RuleQuery;
use crate::analysis::rules::search::mine_rules;
use crate::mine::job::Job;
use crate::model::dataset::Dataset;
use crate::model::kind::Kind;
use crate::model::query::{Query, Support};

#[derive(Clone, Debug, PartialEq)]
pub struct Rule {
    group: u32,
    antecedent: Vec<u32>,
    consequent: Vec<u32>,
    support: u64,
    confidence: f64,
    lift: f64,
}

/// Every split of every frequent itemset that passes, in order. `None` if they are too many.
fn by_definition(job: &Job, query: &RuleQuery) -> Option<Vec<Rule>> {
    let frequent =
        Query { kind: Kind::Frequent, min_support: query.min_support, ..Query::default() };
    let itemsets = oracle::answer(&Job { query: frequent, ..job.clone() }, None, 1500)?;
    let supports: BTreeMap<_, _> =
        itemsets.iter().map(|it| ((it.group, &it.items[..]), it.support.0)).collect();
    let total = |group: u32| match &job.groups {
        Some(groups) => {
            groups[group as usize].iter().map(|&row| job.data.weight(row as usize)).sum()
        }
        None => job.data.total_weight(),
    };
    let mut rules = Vec::new();
    for (&(group, whole), &support) in &supports {
        let total = total(group) as f64;
        for split in 1..(1u32 << whole.len()) - 1 {
            let side = |bit| {
                Vec::from_iter(
                    (0..whole.len()).filter(|at| split >> at & 1 == bit).map(|at| whole[at]),
                )
            };
            let (antecedent, consequent) = (side(1), side(0));
            let [left, right] =
                [&antecedent, &consequent].map(|side| supports[&(group, &side[..])] as f64);
            let (confidence, lift) =
                (support as f64 / left, support as f64 * total / (left * right));
            if confidence >= query.min_confidence
                && lift >= query.min_lift
                && query.max_antecedent.is_none_or(|most| antecedent.len() as u64 <= most)
                && (query.consequent.is_empty() || query.consequent == consequent)
            {
                rules.push(Rule { group, antecedent, consequent, support, confidence, lift });
            }
        }
    }
    if !query.redundant {
        // A rule that another implies is implied by one that differs from it in a single item.
        let key = |rule: &Rule, left: Vec<u32>, right: Vec<u32>| {
            (rule.group, rule.support, supports[&(rule.group, &left[..])], left, right)
        };
        let with = |items: &[u32], item: u32| {
            Vec::from_iter(BTreeSet::from_iter(items.iter().copied().chain([item])))
        };
        let mut implied = BTreeSet::new();
        for rule in &rules {
            let (group, support, left_support, left, right) =
                key(rule, rule.antecedent.clone(), rule.consequent.clone());
            for item in (0..job.data.items as u32).filter(|item| !left.contains(item)) {
                let rest = Vec::from_iter(right.iter().copied().filter(|&other| other != item));
                let (is_moved, longer) = (rest.len() < right.len(), with(&left, item));
                if supports.get(&(group, &longer[..])) == Some(&left_support) {
                    implied.insert((group, support, left_support, longer, rest.clone()));
                }
                implied
                    .extend(is_moved.then(|| (group, support, left_support, left.clone(), rest)));
            }
        }
        rules.retain(|rule| {
            !implied.contains(&key(rule, rule.antecedent.clone(), rule.consequent.clone()))
        });
    }
    let rank = |rule: &Rule| {
        (
            rule.group,
            !rule.confidence.to_bits(),
            !rule.support,
            rule.antecedent.clone(),
            rule.consequent.clone(),
        )
    };
    rules.sort_by_cached_key(rank);
    Some(rules)
}

pub fn draw(rng: &mut Rng) -> (Job, RuleQuery, Vec<Rule>) {
    let (mut rows, repeats) = (shape(rng), one_in(rng, 8));
    disguise(rng, &mut rows, repeats);
    let data = Dataset { weights: weights(rng, rows.len()), ..dataset(&rows) };
    let mut bounds = Query::default();
    cases::bound(rng, &data, &mut bounds);
    let mut query = RuleQuery {
        min_support: bounds.min_support,
        min_confidence: pick(rng, &[0.0, 0.05, 0.25, 0.5, 0.5, 1.0]),
        min_lift: pick(rng, &[0.0, 0.0, 1.0, 1.5]),
        max_antecedent: pick(rng, &[None, None, Some(1), Some(2)]),
        consequent: Vec::from_iter(BTreeSet::from_iter(bounds.containing)),
        redundant: one_in(rng, 3),
    };
    let job = Job { groups: cases::groups(rng, rows.len()), data, ..Job::default() };
    for share in [0.02, 0.05, 0.1, 0.2, 0.4, 0.7] {
        if let Some(rules) = by_definition(&job, &query) {
            return (job, query, rules);
        }
        query.min_support = Support::Share(share);
    }
    draw(rng)
}

pub fn mine(job: &Job, query: &RuleQuery, setting: Setting) -> Vec<Rule> {
    let vocabulary: Vec<u32> = (0..job.data.items as u32).collect();
    let answer = mine_rules(query, job.clone(), &vocabulary, &setting.control()).unwrap();
    let rule = |row: Row| Rule {
        group: row.integer("group") as u32,
        antecedent: row.list("antecedent"),
        consequent: row.list("consequent"),
        support: row.integer("support"),
        confidence: row.float("confidence"),
        lift: row.float("lift"),
    };
    Row::all(&answer).map(rule).collect()
}

#[test]
fn rules_agree_with_their_definition() {
    fuzz(3, |rng| {
        let ((job, query, answer), threads) = (draw(rng), pick(rng, &[1, 3]));
        let found = mine(&job, &query, Setting::any(rng, Route::Whole { threads }));
        if let Some(at) = (0..=answer.len()).find(|&at| found.get(at) != answer.get(at)) {
            let (sizes, got, wanted) = ((found.len(), answer.len()), found.get(at), answer.get(at));
            panic!("{query:?}\nsizes {sizes:?}; at {at}\n   got {got:?}\nwanted {wanted:?}");
        }
    });
}

/// Elimination finds, among the first 129 draws of a seed, some whose XOR is zero. Under hashes
/// from that seed, any two halves of those items would be the same consequent.
#[test]
fn items_that_are_chosen_to_collide_stay_apart() {
    let (mut random, mut basis) = (Rng::with_seed(0), Vec::<(u128, BTreeSet<u32>)>::new());
    let colliding = (0..).find_map(|item| {
        let (mut hash, mut items) = (random.u128(..), BTreeSet::from([item]));
        for (other, theirs) in &basis {
            if hash ^ other < hash {
                (hash, items) = (hash ^ other, &items ^ theirs);
            }
        }
        basis.push((hash, items.clone()));
        (hash == 0).then(|| Vec::from_iter(items))
    });
    let colliding = colliding.unwrap();
    let (first, second) = colliding.split_at(colliding.len() / 2);
    // Every item must stay in the table, so that its code is the one that was drawn for.
    let mut rows: Vec<Vec<u32>> = (0..200).map(|item| vec![item]).collect();
    rows.extend([[first, &[200]].concat(), [second, &[201]].concat()]);
    let job = Job { data: dataset(&rows), ..Job::default() };
    let query = RuleQuery {
        min_support: Support::Count(1),
        min_confidence: 1.0,
        min_lift: 0.0,
        max_antecedent: None,
        consequent: Vec::new(),
        redundant: false,
    };
    let rules = mine(&job, &query, Setting::plain());
    let consequent =
        |item| &rules.iter().find(|rule| rule.antecedent == [item]).unwrap().consequent[..];
    assert_eq!((consequent(200), consequent(201)), (first, second));
}
