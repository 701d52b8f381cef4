//! The right answer to a job, from the definitions. It shares no code with the miners.

use std::cmp::Reverse;

use foldhash::HashSet;

use crate::mine::job::Job;
use crate::model::kind::Kind;
use crate::model::query::{Miner, Query, Support};

/// One row of a result. The order of the fields is the order of the result.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Itemset {
    pub group: u32,
    pub support: Reverse<u64>,
    pub length: Reverse<usize>,
    pub items: Vec<u32>,
    /// Of a generator.
    pub closure: Vec<u32>,
    pub rows: Vec<u32>,
}

type Set = Vec<u64>;

fn set_of(size: usize, members: impl IntoIterator<Item = usize>) -> Set {
    let mut set = vec![0; size.div_ceil(64)];
    members.into_iter().for_each(|member| set[member / 64] |= 1 << (member % 64));
    set
}

fn members(set: &Set) -> Vec<usize> {
    let mut members = Vec::new();
    for (at, mut word) in set.iter().copied().enumerate() {
        while word != 0 {
            members.push(64 * at + word.trailing_zeros() as usize);
            word &= word - 1;
        }
    }
    members
}

fn meet(a: &Set, b: &Set) -> Set {
    a.iter().zip(b).map(|(a, b)| a & b).collect()
}

fn is_subset(a: &Set, b: &Set) -> bool {
    a.iter().zip(b).all(|(a, b)| a & !b == 0)
}

/// The positions of the `sets` that include `subset`.
fn supersets(subset: &Set, sets: &[Set]) -> Set {
    set_of(sets.len(), (0..sets.len()).filter(|&at| is_subset(subset, &sets[at])))
}

/// All intersections of `sets` that are large enough, unless there are more than `most`.
fn intersections(sets: &[Set], most: usize, enough: impl Fn(&Set) -> bool) -> Option<Vec<Set>> {
    let (mut family, mut seen, mut common) = (Vec::<Set>::new(), HashSet::default(), Set::new());
    let mut taken = HashSet::default();
    for set in sets.iter().filter(|&set| taken.insert(set)) {
        for earlier in (0..family.len()).map(Some).chain([None]) {
            let other = earlier.map_or(set, |at| &family[at]);
            common.clear();
            common.extend(other.iter().zip(set).map(|(a, b)| a & b));
            if !seen.contains(&common) && enough(&common) {
                seen.insert(common.clone());
                family.push(common.clone());
            }
        }
        if family.len() > most {
            return None;
        }
    }
    Some(family)
}

/// One group as a Boolean matrix. The `k`-th copy of an item has the label `(item, k)`.
struct Matrix {
    labels: Vec<(u32, usize)>,
    rows: Vec<Set>,
    columns: Vec<Set>,
    weights: Vec<u64>,
}

fn labelled(items: &[u32], multiset: bool) -> Vec<(u32, usize)> {
    let mut items = items.to_vec();
    items.sort_unstable();
    let copies = |run: &[u32]| if multiset { run.len() } else { 1 };
    let runs = items.chunk_by(|a, b| a == b);
    runs.flat_map(|run| (0..copies(run)).map(|copy| (run[0], copy))).collect()
}

impl Matrix {
    fn new(job: &Job, positions: &[u32]) -> Self {
        let row = |&at: &u32| labelled(&job.data.rows[at as usize], job.query.multiset);
        let rows: Vec<_> = positions.iter().map(row).collect();
        let mut labels = rows.concat();
        labels.extend(labelled(&job.query.containing, job.query.multiset));
        labels.sort_unstable();
        labels.dedup();
        let weights = positions.iter().map(|&at| job.data.weight(at as usize)).collect();
        let mut matrix = Self { labels, rows: Vec::new(), columns: Vec::new(), weights };
        matrix.rows = rows.iter().map(|row| matrix.set(row)).collect();
        let column = |label| supersets(&matrix.set(&[label]), &matrix.rows);
        matrix.columns = matrix.labels.iter().copied().map(column).collect();
        matrix
    }

    fn set(&self, labels: &[(u32, usize)]) -> Set {
        let position = |label| self.labels.binary_search(label).unwrap();
        set_of(self.labels.len(), labels.iter().map(position))
    }

    fn weight(&self, rows: &Set) -> u64 {
        members(rows).iter().map(|&row| self.weights[row]).sum()
    }

    /// The frequent supersets of `required`, level by level.
    fn frequent(
        &self,
        required: &Set,
        longest: u64,
        most: usize,
        is_frequent: impl Fn(&Set) -> bool,
    ) -> Option<Vec<Set>> {
        let mut found = vec![(members(required), supersets(required, &self.rows), 0)];
        let mut next = 0;
        while let Some((items, rows, from)) = found.get(next).cloned() {
            for label in (from..self.labels.len()).filter(|_| (items.len() as u64) < longest) {
                let rows = meet(&rows, &self.columns[label]);
                if !items.contains(&label) && is_frequent(&rows) {
                    found.push(([&items[..], &[label]].concat(), rows, label + 1));
                }
            }
            next += 1;
            if found.len() > most {
                return None;
            }
        }
        Some(found.into_iter().map(|(items, ..)| set_of(self.labels.len(), items)).collect())
    }

    /// The frequent itemsets that lose rows with each item. So do all their subsets.
    fn generators(
        &self,
        longest: u64,
        most: usize,
        is_frequent: impl Fn(&Set) -> bool,
    ) -> Option<Vec<Set>> {
        let all = set_of(self.rows.len(), 0..self.rows.len());
        let rows_of = |items: &mut dyn Iterator<Item = &usize>| {
            items.fold(all.clone(), |rows, &label| meet(&rows, &self.columns[label]))
        };
        let (mut found, mut next) = (vec![Vec::new()], 0);
        while let Some(items) =
            found.get(next).filter(|items| (items.len() as u64) < longest).cloned()
        {
            let before = rows_of(&mut items.iter());
            for label in items.last().map_or(0, |last| last + 1)..self.labels.len() {
                let rows = meet(&before, &self.columns[label]);
                if rows == before || !is_frequent(&rows) {
                    continue;
                }
                let items = [&items[..], &[label]].concat();
                if items.iter().all(|left_out| {
                    rows_of(&mut items.iter().filter(|&item| item != left_out)) != rows
                }) {
                    found.push(items);
                }
            }
            next += 1;
            if found.len() > most {
                return None;
            }
        }
        Some(found.into_iter().map(|items| set_of(self.labels.len(), items)).collect())
    }
}

/// `None` if more than `most` sets would have to be looked at. `pruning` names the miner whose
/// lower bound may keep their number down.
pub fn answer(job: &Job, pruning: Option<Miner>, most: usize) -> Option<Vec<Itemset>> {
    let whole = std::iter::once(0..job.data.rows.len() as u32).collect();
    let mut answer = Vec::new();
    for (group, positions) in (0..).zip(job.groups.as_ref().unwrap_or(&whole).iter()) {
        let mut positions = positions.to_vec();
        positions.retain(|&at| job.data.weight(at as usize) > 0);
        let matrix = Matrix::new(job, &positions);
        let describe = |itemset: &Set| {
            let (rows, labels) = (supersets(itemset, &matrix.rows), members(itemset));
            let is_generator = job.query.kind == Kind::Generators;
            let closure =
                if is_generator { members(&supersets(&rows, &matrix.columns)) } else { Vec::new() };
            let ids = members(&rows).into_iter().filter(|_| job.row_ids);
            Itemset {
                group,
                support: Reverse(matrix.weight(&rows)),
                length: Reverse(labels.len()),
                items: labels.iter().map(|&label| matrix.labels[label].0).collect(),
                closure: closure.iter().map(|&label| matrix.labels[label].0).collect(),
                rows: ids.map(|row| positions[row]).collect(),
            }
        };
        let mut found: Vec<_> =
            itemsets(&matrix, &job.query, pruning, most)?.iter().map(describe).collect();
        found.sort();
        found.truncate(job.query.top_k.unwrap_or(usize::MAX));
        answer.extend(found);
    }
    Some(answer)
}

fn itemsets(
    matrix: &Matrix,
    query: &Query,
    pruning: Option<Miner>,
    most: usize,
) -> Option<Vec<Set>> {
    let total: u64 = matrix.weights.iter().sum();
    let compare = |rows: &Set, bound| match bound {
        Support::Count(count) => matrix.weight(rows).cmp(&count),
        Support::Share(share) => (matrix.weight(rows) as f64 / total as f64).total_cmp(&share),
    };
    let is_frequent = |rows: &Set| total > 0 && compare(rows, query.min_support).is_ge();
    let length = |itemset: &Set| itemset.iter().map(|word| u64::from(word.count_ones())).sum();
    let required = matrix.set(&labelled(&query.containing, query.multiset));

    let mut found = match (query.kind, pruning) {
        (Kind::Frequent, _) => matrix.frequent(&required, query.length.max, most, is_frequent)?,
        (Kind::Generators, _) => matrix.generators(query.length.max, most, is_frequent)?,
        (_, None) => intersections(&matrix.rows, most, |_| true)?,
        (_, Some(Miner::TripleEye)) => {
            intersections(&matrix.rows, most, |itemset| length(itemset) >= query.length.min)?
        }
        (_, Some(Miner::PrefixTree)) => {
            let tid_lists = intersections(&matrix.columns, most, is_frequent)?;
            tid_lists.iter().map(|rows| supersets(rows, &matrix.columns)).collect()
        }
    };
    found.retain(|itemset| {
        let rows = supersets(itemset, &matrix.rows);
        let can_grow = || {
            let mut others = matrix.columns.iter().enumerate();
            others.any(|(label, column)| {
                itemset[label / 64] >> (label % 64) & 1 == 0 && is_frequent(&meet(&rows, column))
            })
        };
        is_frequent(&rows)
            && compare(&rows, query.max_support).is_le()
            && (query.length.min..=query.length.max).contains(&length(itemset))
            && is_subset(&required, itemset)
            && !(query.kind == Kind::Maximal && can_grow())
    });
    Some(found)
}
