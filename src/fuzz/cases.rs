//! Random jobs of every kind, with any options, whose results stay small.

use fastrand::Rng;

use super::oracle::{self, Itemset};
use super::shapes::{Rows, dataset, item_count, one_in, pick, shape, transposed};
use crate::mine::job::Job;
use crate::model::dataset::Dataset;
use crate::model::kind::Kind;
use crate::model::lists::Lists;
use crate::model::query::{Miner, Query, Support};

pub struct Case {
    pub job: Job,
    pub answer: Vec<Itemset>,
    /// The one miner that can end soon, where it takes a lower bound to keep the result small.
    pub only: Option<Miner>,
}

/// Renames and shuffles the items, and repeats some.
pub fn disguise(rng: &mut Rng, rows: &mut Rows, repeats: bool) {
    let mut names: Vec<u32> = (0..item_count(rows) as u32 + 2).collect();
    rng.shuffle(&mut names);
    let (most, everywhere) = (pick(rng, &[1, 2, 3, 40, 150]), one_in(rng, 6));
    let (repeating, shuffled) = (if most > 3 { 2 } else { rng.u32(1..12) }, rng.bool());
    for row in rows {
        for item in row.clone().into_iter().filter(|&item| repeats && item < repeating) {
            row.extend(std::iter::repeat_n(item, pick(rng, &[0, 1, most / 2, most])));
        }
        row.extend(everywhere.then_some(names.len() as u32 - 1));
        row.iter_mut().for_each(|item| *item = names[*item as usize]);
        if shuffled { rng.shuffle(row) } else { row.sort_unstable() }
    }
}

pub fn weights(rng: &mut Rng, rows: usize) -> Option<Vec<u64>> {
    let at_lane_limit = (1 << 31) / rows.max(1) as u64;
    let options: &[u64] = match rng.u32(..14) {
        0 => &[0, 1, 1],
        1 | 2 => &[0, 1, 2, 3],
        3 => &[1, 1, 1, 1, 31, 32, 33, 64, 65, 1000],
        4 => &[1, 2, (1 << 31) - 2, 1 << 31, (1 << 32) + 1],
        5 => &[at_lane_limit - 1, at_lane_limit, at_lane_limit + 1, at_lane_limit + 1],
        6 => &[1, 1 << 20, 1 << 40, 1 << 52],
        _ => return None,
    };
    Some((0..rows).map(|_| pick(rng, options)).collect())
}

/// Bounds that are taken from the data, so that some itemsets lie right on them.
pub fn bound(rng: &mut Rng, data: &Dataset, query: &mut Query) {
    let Some(row) = rng.choice(data.rows.iter()).filter(|row| !row.is_empty()) else { return };
    let support = |rng: &mut Rng, items: usize| {
        let items: Vec<u32> = (0..items).map(|_| pick(rng, row)).collect();
        let holds = |&at: &usize| items.iter().all(|item| data.rows[at].contains(item));
        let count = (0..data.rows.len()).filter(holds).map(|at| data.weight(at)).sum::<u64>();
        match rng.u32(..4) {
            0 if count > 0 => Support::Share(count as f64 / data.total_weight() as f64),
            1 => Support::Count(rng.u64(1..5)),
            _ => Support::Count(count.max(1)),
        }
    };
    if rng.bool() {
        let items = rng.usize(1..6);
        query.min_support = support(rng, items);
    }
    if one_in(rng, 5) {
        query.max_support = support(rng, 1);
    }
    if one_in(rng, 3) {
        let longest = pick(rng, &[3, row.len() / 2 + 1, row.len()]);
        query.length.min = rng.u64(1..=longest as u64);
    }
    if one_in(rng, 4) {
        let longest = pick(rng, &[2, row.len()]);
        query.length.max = query.length.min + rng.u64(..=longest as u64);
    }
    if one_in(rng, 4) {
        query.containing = (0..rng.u32(1..4)).map(|_| pick(rng, row)).collect();
        query.containing.extend(one_in(rng, 10).then(|| rng.u32(..data.items as u32)));
    }
}

pub fn groups(rng: &mut Rng, rows: usize) -> Option<Lists> {
    one_in(rng, 6).then(|| {
        let keys: Rows = (0..rows).map(|_| vec![pick(rng, &[0, 0, 0, 1, 2, 3])]).collect();
        transposed(&keys).into_iter().filter(|group| !group.is_empty()).collect()
    })
}

/// A job that the oracle answers after looking at no more than `most` sets.
pub fn draw(rng: &mut Rng, most: usize) -> Case {
    let kind =
        pick(rng, &[Kind::Closed, Kind::Closed, Kind::Maximal, Kind::Frequent, Kind::Generators]);
    let multiset = kind.takes_closure() && one_in(rng, 5);
    let (mut rows, repeats) = (shape(rng), multiset || one_in(rng, 8));
    disguise(rng, &mut rows, repeats);
    let data = Dataset { weights: weights(rng, rows.len()), ..dataset(&rows) };
    let top_k = one_in(rng, 5).then(|| pick(rng, &[1, 2, 5, 20, 100, 10_000]));
    let mut query = Query { kind, multiset, top_k, ..Query::default() };
    bound(rng, &data, &mut query);
    let groups = groups(rng, rows.len());
    let mut job = Job { data, groups, query, row_ids: one_in(rng, 4), source: None };
    if let Some(answer) = oracle::answer(&job, None, most) {
        return Case { job, answer, only: None };
    }

    // Too many itemsets: lower one threshold from the top, for as long as they stay few.
    let by_rows = kind == Kind::Closed && rng.bool();
    let only = Some(if by_rows { Miner::TripleEye } else { Miner::PrefixTree });
    if !kind.takes_closure() {
        job.query.length.min = job.query.length.min.min(3);
        job.query.length.max = job.query.length.min + rng.u64(..3);
    }
    let longest = rows.iter().map(Vec::len).max().unwrap_or(0) as u64;
    let (mut threshold, mut case) = (if by_rows { longest } else { job.data.total_weight() }, None);
    while threshold > 0 {
        if by_rows {
            (job.query.length.min, job.query.length.max) = (threshold, u64::MAX);
        } else {
            job.query.min_support = Support::Count(threshold);
        }
        let Some(answer) = oracle::answer(&job, only, most) else { break };
        let is_enough = answer.len() > most / 8;
        case = Some(Case { job: job.clone(), answer, only });
        threshold = if is_enough { 0 } else { threshold / 4 * 3 };
    }
    case.unwrap_or_else(|| draw(rng, most))
}
