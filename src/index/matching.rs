//! Which itemsets does a row hold? A trie of the itemsets is walked along the row's items only.

use std::collections::VecDeque;
use std::ops::Range;

use crate::model::column::ListColumn;
use crate::model::lists::Lists;
use crate::runtime::buffer;
use crate::runtime::control::{Charge, Control, Pace};
use crate::runtime::error::Result;
use crate::runtime::simd::push_bits;
use crate::runtime::threads::Workers;

/// Each itemset is a path from the root, rarest item first, so that most paths fail at once.
/// Nodes are numbered level by level, so a node's children are neighbours.
pub struct Matcher {
    /// For each item, its place in the order of the paths.
    ranks: Vec<u32>,
    /// For each node, the rank of the item that leads to it. They ascend among siblings.
    edges: Vec<u32>,
    /// For each node, the further ranks that all its paths share before any ends or branches.
    stems: Lists,
    /// The children of node `i` are `first_child[i]..first_child[i + 1]`.
    first_child: Vec<usize>,
    /// For each node, the positions of the itemsets that end there.
    ends: Lists,
}

impl Matcher {
    /// Each itemset holds distinct codes below `items`, in any order. It may be empty or repeated.
    pub fn new(itemsets: &Lists, items: usize, control: &Control) -> Result<Self> {
        control.require_room(48 * itemsets.len() + 24 * itemsets.values.len())?;
        // Transposing twice, by way of the ranks, sorts every itemset in linear time.
        let holders = itemsets.transposed(items, control)?;
        let mut rarest_first: Vec<usize> = (0..items).collect();
        rarest_first.sort_by_key(|&item| holders[item].len());
        let mut ranks = vec![0; items];
        (0..).zip(&rarest_first).for_each(|(rank, &item)| ranks[item] = rank);
        let holders: Lists =
            rarest_first.iter().map(|&item| holders[item].iter().copied()).collect();
        let paths = holders.transposed(itemsets.len(), control)?;

        let (stems, ends) = Default::default();
        let mut trie = Self { ranks, edges: vec![0], stems, first_child: vec![1], ends };
        // A node is the run of `order` whose paths pass through it. Each holds its next rank.
        let mut order: Vec<(Option<u32>, u32)> =
            (0..paths.len() as u32).map(|at| (None, at)).collect();
        let mut waiting = VecDeque::from([(0, 0..order.len())]);
        let mut pace = control.pace();
        while let Some((mut depth, run)) = waiting.pop_front() {
            let (mut start, run) = (run.start, &mut order[run]);
            loop {
                pace.advance(16 * run.len())?;
                for (edge, at) in run.iter_mut() {
                    *edge = paths[*at as usize].get(depth).copied();
                }
                let shared = run.first().and_then(|(edge, _)| *edge);
                if shared.is_none() || run.iter().any(|(edge, _)| *edge != shared) {
                    break;
                }
                trie.stems.values.extend(shared);
                depth += 1;
            }
            trie.stems.end_list();
            run.sort_unstable_by_key(|(edge, _)| *edge);
            for branch in run.chunk_by(|a, b| a.0 == b.0) {
                if let Some(edge) = branch[0].0 {
                    trie.edges.push(edge);
                    waiting.push_back((depth + 1, start..start + branch.len()));
                } else {
                    trie.ends.values.extend(branch.iter().map(|(_, at)| at));
                }
                start += branch.len();
            }
            trie.ends.end_list();
            trie.first_child.push(trie.edges.len());
        }
        Ok(trie)
    }

    /// The matches of each row, in a few chunks. They stay charged.
    pub fn match_all(&self, rows: &Lists, control: &Control) -> Result<Vec<ListColumn<u32>>> {
        let work = rows.values.len().saturating_mul(1 + self.edges.len() / 4096);
        Workers::for_work(work, control).map_ranges(rows.len(), |range| {
            let (mut cursor, mut charge) = (self.cursor(control), Charge::new(control));
            let mut column = ListColumn::default();
            for row in range {
                let before = column.values.len();
                buffer::reserve_addresses(&mut column.values, self.ends.values.len(), control)?;
                cursor.matches(&rows[row], &mut column.values)?;
                column.end_list();
                charge.add(8 + 4 * (column.values.len() - before))?;
            }
            column.values.shrink_to_fit();
            drop(charge);
            control.charge(size_of_val(&column.offsets[..]) + size_of_val(&column.values[..]))?;
            Ok(column)
        })
    }

    /// What one thread needs to match rows. It checks `control` as often as its work requires.
    fn cursor<'a>(&'a self, control: &'a Control) -> Cursor<'a> {
        Cursor {
            trie: self,
            pace: control.pace(),
            row: Vec::new(),
            held: vec![false; self.ranks.len()],
            reached: Vec::new(),
            matched: vec![0; self.ends.values.len().div_ceil(64)],
        }
    }

    fn children(&self, node: usize) -> Range<usize> {
        self.first_child[node]..self.first_child[node + 1]
    }
}

struct Cursor<'a> {
    trie: &'a Matcher,
    pace: Pace<'a>,
    /// The row as ranks, and as a flag for each rank.
    row: Vec<u32>,
    held: Vec<bool>,
    /// Starts with the nodes that the row leads to.
    reached: Vec<usize>,
    /// A bit for each itemset, all clear between rows.
    matched: Vec<u64>,
}

impl Cursor<'_> {
    /// Appends the positions of the itemsets that `row` holds, ascending.
    /// The row has distinct codes below `items`, in any order.
    fn matches(&mut self, row: &[u32], found: &mut Vec<u32>) -> Result<()> {
        self.row.clear();
        self.row.extend(row.iter().map(|&item| self.trie.ranks[item as usize]));
        self.row.iter().for_each(|&rank| self.held[rank as usize] = true);
        let start = found.len();
        let outcome = self.walk(found);
        self.row.iter().for_each(|&rank| self.held[rank as usize] = false);
        outcome?;

        if 8 * (found.len() - start) < self.matched.len() {
            found[start..].sort_unstable();
        } else {
            found.drain(start..).for_each(|at| self.matched[at as usize / 64] |= 1 << (at % 64));
            for (nth, word) in (0..).zip(&mut self.matched) {
                push_bits(found, 64 * nth, std::mem::take(word));
            }
        }
        Ok(())
    }

    fn walk(&mut self, found: &mut Vec<u32>) -> Result<()> {
        let Self { trie, pace, row, held, reached, .. } = self;
        reached.resize(reached.len().max(1), 0);
        let (mut next, mut len) = (0, 1);
        while next < len {
            let node = reached[next];
            next += 1;
            let stem = &trie.stems[node];
            pace.advance(stem.len())?;
            if !stem.iter().all(|&rank| held[rank as usize]) {
                continue;
            }
            found.extend(trie.ends[node].iter().copied());
            let children = trie.children(node);
            let edges = &trie.edges[children.clone()];
            pace.advance(edges.len())?;
            if reached.len() < len + edges.len() {
                reached.resize(len + edges.len(), 0);
            }
            // Every child is written and only those that the row holds are kept: no branch to miss.
            if edges.len() <= 16 * row.len() {
                for (child, &edge) in children.zip(edges) {
                    reached[len] = child;
                    len += usize::from(held[edge as usize]);
                }
            } else {
                for nth in row.iter().filter_map(|rank| edges.binary_search(rank).ok()) {
                    reached[len] = children.start + nth;
                    len += 1;
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::budget::Budget;
    use crate::runtime::error::Error;

    fn random_lists(count: usize, items: u32, longest: usize, rng: &mut fastrand::Rng) -> Lists {
        let list = |_| {
            let mut list: Vec<u32> = (0..items).collect();
            rng.shuffle(&mut list);
            list.truncate(rng.usize(0..=longest));
            list
        };
        (0..count).map(list).collect()
    }

    #[test]
    fn matches_agree_with_a_scan() {
        let (control, rng) = (Control::unlimited(1), &mut fastrand::Rng::with_seed(1));
        for (count, items) in [(0, 0), (0, 5), (3, 0), (9, 4), (300, 9), (500, 200), (9000, 100)] {
            let mut itemsets = random_lists(count, items, 5, rng);
            if count > 1000 {
                // Without the empty itemsets a short row has few matches, and they are sorted.
                itemsets = itemsets.iter().filter(|set| set.len() > 1).map(<[_]>::to_vec).collect();
            }
            let matcher = Matcher::new(&itemsets, items as usize, &control).unwrap();
            let mut cursor = matcher.cursor(&control);
            for longest in [3, 12, 200] {
                for row in random_lists(30, items, longest, rng).iter() {
                    let holds = |at: &u32| itemsets[*at as usize].iter().all(|i| row.contains(i));
                    let expected: Vec<u32> = (0..itemsets.len() as u32).filter(holds).collect();
                    let mut found = vec![u32::MAX];
                    cursor.matches(row, &mut found).unwrap();
                    assert!(found[0] == u32::MAX && found[1..] == expected, "{count} {row:?}");
                }
            }
        }
    }

    #[test]
    fn a_long_itemset_takes_no_stack_and_stops_on_request() {
        let itemsets: Lists = std::iter::once(0..300_000).collect();
        let (control, mut found) = (Control::unlimited(1), Vec::new());
        let matcher = Matcher::new(&itemsets, 300_000, &control).unwrap();
        matcher.cursor(&control).matches(&itemsets[0], &mut found).unwrap();
        matcher.cursor(&control).matches(&itemsets[0][1..], &mut found).unwrap();
        assert_eq!(found, [0]);

        let control = Control::new(1, Budget::new(Some(usize::MAX)), Some(Box::new(|_| false)));
        let outcome = matcher.cursor(&control).matches(&itemsets[0], &mut found);
        assert_eq!(outcome, Err(Error::Interrupted));
    }
}
