use std::collections::BTreeMap;

use super::oi_tree::{NodeId, OiTree, ROOT};
use super::store::{Report, StoredSets};
use super::*;
use crate::model::lists::Lists;
use crate::runtime::budget::Budget;
use crate::runtime::control::Control;
use crate::runtime::error::{Error, Result};

type Miner = fn(&Lists, usize, u64, u64, &Control, &mut Report) -> Result<()>;
type Found = Vec<(Vec<u32>, u64)>;

const MINERS: [Miner; 2] = [prefix_tree::mine, tripleeye::mine];

/// Table 1 of the TripleEye paper.
const TABLE_1: &str = "abcd bcde abde bcd ade";

fn table(rows: &str) -> Lists {
    rows.split(' ').map(|row| row.bytes().map(|letter| u32::from(letter - b'a'))).collect()
}

fn letters(itemset: &[u32]) -> String {
    itemset.iter().map(|&item| char::from(b'a' + item as u8)).collect()
}

fn run(miner: Miner, rows: &Lists, items: usize, min_support: u64, minlen: u64) -> Found {
    let (control, mut found) = (Control::unlimited(1), Vec::new());
    miner(rows, items, min_support, minlen, &control, &mut |itemset, support| {
        found.push((itemset.to_vec(), support));
        Ok(())
    })
    .unwrap();
    assert_eq!(control.charged(), 0);
    found
}

fn sorted<T: Ord>(mut values: Vec<T>) -> Vec<T> {
    values.sort();
    values
}

/// The tree of the rows alone, the tree that TripleEye ends with, and the naive algorithm's sets.
fn searches(rows: &Lists, items: usize, minlen: u64) -> (OiTree, OiTree, Vec<bits::Set>) {
    let control = Control::unlimited(1);
    let stored = &mut StoredSets::new(items, &control);
    let rows = bits::binarize(rows, items, minlen, stored).unwrap();
    (
        OiTree::construct(rows.clone(), items, &mut control.pace()).unwrap(),
        tripleeye::search(&rows, items, minlen, stored).unwrap().0,
        naive::search(&rows, minlen, stored).unwrap().0,
    )
}

fn draw(tree: &OiTree, x: NodeId) -> String {
    let name = letters(&bits::members(&tree.nodes[x].itemset));
    let children: Vec<_> = tree.nodes[x].children.iter().map(|&c| draw(tree, c)).collect();
    if children.is_empty() { name } else { format!("{name}({})", children.join(" ")) }
}

/// Up to 8 items, whose codes are spread over several words in some tables.
fn random_table(rng: &mut fastrand::Rng) -> (Lists, Vec<u32>, usize) {
    let spread = rng.choice([1, 21]).unwrap();
    let codes: Vec<u32> = (0..rng.u32(0..=8)).map(|item| item * spread).collect();
    let (count, density) = (rng.choice([0, 1, 3, 7, 12, 64, 70]).unwrap(), rng.f64());
    let rows = (0..count).map(|_| {
        let mut row: Vec<u32> = codes.iter().copied().filter(|_| rng.f64() < density).collect();
        rng.shuffle(&mut row);
        row
    });
    let items = codes.len() * spread as usize;
    (rows.collect(), codes, items)
}

/// The definition: the longest itemset for each set of supporting rows.
fn brute_force(rows: &Lists, codes: &[u32], min_support: u64, minlen: u64) -> Found {
    let mut longest = BTreeMap::<Vec<usize>, Vec<u32>>::new();
    for mask in 1..1 << codes.len() {
        let itemset: Vec<u32> =
            (0..codes.len()).filter(|bit| mask >> bit & 1 == 1).map(|bit| codes[bit]).collect();
        let holds = |&row: &usize| itemset.iter().all(|item| rows[row].contains(item));
        let known = longest.entry((0..rows.len()).filter(holds).collect()).or_default();
        if itemset.len() > known.len() {
            *known = itemset;
        }
    }
    let found = longest.into_iter().map(|(tids, itemset)| (itemset, tids.len() as u64));
    sorted(
        found.filter(|(x, support)| *support >= min_support && x.len() as u64 >= minlen).collect(),
    )
}

#[test]
fn all_three_agree_with_brute_force() {
    let rng = &mut fastrand::Rng::with_seed(1);
    for _ in 0..600 {
        let (rows, codes, items) = random_table(rng);
        let (min_support, minlen) = (rng.u64(1..4), rng.u64(1..4));
        let expected = brute_force(&rows, &codes, min_support, minlen);
        for miner in MINERS {
            assert_eq!(sorted(run(miner, &rows, items, min_support, minlen)), expected, "{rows:?}");
        }
        let naive = searches(&rows, items, minlen).2.iter().map(|x| bits::members(x)).collect();
        let expected = brute_force(&rows, &codes, 1, minlen).into_iter().map(|(x, _)| x);
        assert_eq!(sorted(naive), expected.collect::<Vec<_>>());
    }
}

#[test]
fn table_1_has_the_closed_itemsets_of_example_3_2() {
    for miner in MINERS {
        let found = sorted(run(miner, &table(TABLE_1), 5, 1, 1));
        let found: Vec<_> =
            found.iter().map(|(x, support)| format!("{}:{support}", letters(x))).collect();
        assert_eq!(
            found.join(" "),
            "abcd:1 abd:2 abde:1 ad:3 ade:2 bcd:3 bcde:1 bd:4 bde:2 d:5 de:3"
        );
    }
}

#[test]
fn table_1_gives_the_trees_of_the_worked_examples() {
    let (of_rows, grown, _) = searches(&table(TABLE_1), 5, 1);
    assert_eq!(draw(&of_rows, ROOT), "abcde(abcd(bcd) bcde abde(ade))");
    assert_eq!(draw(&grown, ROOT), "abcde(abcd(bcd(bd(d)) abd(ad)) bcde(bde(de)) abde(ade))");

    let mut right_sib_desc = Vec::new();
    let visit = |d: &[u64]| {
        right_sib_desc.push(letters(&bits::members(d)));
        Ok(true)
    };
    of_rows.right_sib_desc(of_rows.next_pos(ROOT).unwrap(), visit).unwrap();
    assert_eq!(right_sib_desc, ["bcde", "abde", "ade"]);
}

#[test]
fn the_prefix_tree_intersects_tid_lists_in_inverse_lexicographic_order() {
    // The paper's example: A is in rows 3, 4 and 7, and B in rows 3, 4 and 6.
    let found = run(prefix_tree::mine, &table("   ab ab  b a"), 2, 1, 1);
    assert_eq!(found, [(vec![0, 1], 2), (vec![1], 3), (vec![0], 3)]);

    let found = run(prefix_tree::mine, &table(TABLE_1), 5, 1, 1);
    let numerals = found.iter().map(|(x, _)| x.iter().map(|id| 1 << id).sum::<u32>());
    assert!(numerals.is_sorted_by(|earlier, later| earlier > later));
}

fn assert_conditions(tree: &OiTree, earlier_siblings_too: bool) {
    let contain =
        |x: NodeId, y: NodeId| bits::contain(&tree.nodes[x].itemset, &tree.nodes[y].itemset);
    for (x, node) in tree.nodes.iter().enumerate().skip(1) {
        assert!(contain(node.parent, x) && !contain(x, node.parent), "condition 1");
        for &later in tree.right_siblings(x) {
            assert!(
                !(contain(x, later) || earlier_siblings_too && contain(later, x)),
                "condition 2"
            );
        }
        tree.right_sib_desc(x, |d| {
            assert!(!bits::contain(&node.itemset, d), "condition 3");
            Ok(true)
        })
        .unwrap();
    }
}

#[test]
fn trees_meet_the_three_conditions() {
    let rng = &mut fastrand::Rng::with_seed(2);
    for _ in 0..600 {
        let (rows, _, items) = random_table(rng);
        let (of_rows, grown, closed) = searches(&rows, items, 1);
        assert_conditions(&of_rows, true);
        assert_conditions(&grown, false);
        let control = Control::unlimited(1);
        assert_conditions(&OiTree::construct(closed, items, &mut control.pace()).unwrap(), true);
    }
}

#[test]
fn an_intersection_can_contain_an_earlier_sibling() {
    let (_, grown, _) = searches(&table("abcd abce ab"), 5, 1);
    assert_eq!(draw(&grown, ROOT), "abcde(abcd(ab abc) abce)");
}

#[test]
fn intersections_are_counted() {
    let control = Control::unlimited(1);
    // abcd meets 3 nodes, bcd 2, bd 0, abd 0, bcde 2, and the rest none.
    assert_eq!(tripleeye::intersections(&table(TABLE_1), 5, 1, &control), Ok(7));
    // Lemma 4.3 keeps abc from meeting de and d.
    assert_eq!(tripleeye::intersections(&table("abc def de d"), 6, 1, &control), Ok(1));
    // bc meets both rows and finds b; then b and ab meet all three.
    assert_eq!(naive::intersections(&table("ab bc"), 3, 1, &control), Ok(8));
}

#[test]
fn an_explosion_ends_at_the_limit_or_on_request_and_gives_its_memory_back() {
    let rows: Lists = (0..40).map(|row| (0..40).filter(move |&item| item != row)).collect();
    for miner in MINERS {
        let control = Control::new(1, Budget::new(Some(1 << 20)), None);
        let outcome = miner(&rows, 40, 1, 1, &control, &mut |_, _| Ok(()));
        assert!(matches!(outcome, Err(Error::TooLarge { .. })));
        assert_eq!(control.charged(), 0);

        let control = Control::new(1, Budget::new(Some(usize::MAX)), Some(Box::new(|_| false)));
        assert_eq!(miner(&rows, 40, 1, 1, &control, &mut |_, _| Ok(())), Err(Error::Interrupted));
    }
}

#[test]
fn depth_takes_no_stack() {
    let one_row: Lists = std::iter::once(0..2000).collect();
    let staircase: Lists = (1..=1000).map(|row| 0..row).collect();
    let mine = move || {
        let longest = run(prefix_tree::mine, &one_row, 2000, 1, 1)[0].0.len();
        (longest, run(tripleeye::mine, &staircase, 1000, 1, 1).len())
    };
    let thread = std::thread::Builder::new().stack_size(32 << 10).spawn(mine);
    assert_eq!(thread.unwrap().join().unwrap(), (2000, 1000));
}
