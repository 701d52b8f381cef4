use super::*;
use crate::runtime::budget::Budget;
use crate::runtime::error::Error;

/// From items that every list holds to items too rare for a bitmap, and one that no list holds.
const SHARES: [f64; 20] = [
    1.0, 1.0, 1.0, 0.99, 0.99, 0.95, 0.9, 0.9, 0.9, 0.8, 0.8, 0.5, 0.3, 0.05, 0.01, 2e-3, 8e-4,
    6e-4, 1e-4, 0.0,
];

fn random_lists(count: usize, rng: &mut fastrand::Rng) -> Lists {
    let list = |_| {
        // One draw for all items in half of the lists, so that rare items do meet.
        let shared = rng.bool().then(|| rng.f64());
        let holds = |&item: &u32| shared.unwrap_or_else(|| rng.f64()) < SHARES[item as usize];
        let mut list: Vec<u32> = (0..SHARES.len() as u32).filter(holds).collect();
        rng.shuffle(&mut list);
        list
    };
    (0..count).map(list).collect()
}

#[test]
fn queries_agree_with_a_scan() {
    let (control, rng) = (Control::unlimited(1), &mut fastrand::Rng::with_seed(1));
    for count in [0, 1, 63, 64, 65, 127, 128, 129, 511, 512, 513, 5000, 32768, 70001] {
        let lists = random_lists(count, rng);
        let mask = |list: &[u32]| list.iter().map(|item| 1 << item).sum::<u32>();
        let masks: Vec<u32> = lists.iter().map(mask).collect();
        let index = Index::new(&lists, SHARES.len(), &control).unwrap();
        let mut cursor = index.cursor(&control);
        for _ in 0..400 {
            let mut itemset: Vec<u32> = (0..rng.u32(0..=SHARES.len() as u32)).collect();
            rng.shuffle(&mut itemset);
            itemset.truncate(rng.choice([1, 2, 3, 5, 20]).unwrap());
            let start = rng.u32(0..=count as u32);
            let ends = [start + rng.u32(0..70), rng.u32(0..count as u32 + 9), u32::MAX];
            let range = if rng.bool() { index.all() } else { start..rng.choice(ends).unwrap() };

            let wanted = mask(&itemset);
            let holds = |at: &u32| range.contains(at) && masks[*at as usize] & wanted == wanted;
            let expected: Vec<u32> = (0..count as u32).filter(holds).collect();
            let mut found = vec![7];
            cursor.positions(&itemset, range.clone(), &mut found).unwrap();
            assert!(found[0] == 7 && found[1..] == expected, "{count} {itemset:?} {range:?}");
            assert_eq!(cursor.count(&itemset, range), Ok(expected.len() as u64));
        }
    }
}

#[test]
fn queries_whose_pairs_repeat_use_projections_and_agree_with_a_scan() {
    let (control, rng) = (Control::unlimited(1), &mut fastrand::Rng::with_seed(3));
    // Item 0 is the pivot. In the larger table its lists fill more than one tile.
    for count in [1000, 200_000] {
        let list = |_| (0..8).filter(|&i| rng.f64() < if i == 0 { 0.2 } else { 0.7 }).collect();
        let lists: Lists = (0..count).map::<Vec<u32>, _>(list).collect();
        let index = Index::new(&lists, 8, &control).unwrap();
        let mut cursor = index.cursor(&control);
        for itemset in [&[1, 0, 2][..], &[2, 3, 4, 5, 0, 6, 7]] {
            let holds = |at: &u32| itemset.iter().all(|item| lists[*at as usize].contains(item));
            let expected: Vec<u32> = index.all().filter(holds).collect();
            let before = cursor.scratch.projection.bytes();
            for _ in 0..2000 {
                assert_eq!(cursor.count(itemset, index.all()), Ok(expected.len() as u64));
            }
            assert!(cursor.scratch.projection.bytes() > before + count / 40);
            let mut found = vec![7];
            cursor.positions(itemset, index.all(), &mut found).unwrap();
            assert!(found[0] == 7 && found[1..] == expected);
        }
    }
}

#[test]
fn bitmaps_stay_in_proportion_to_the_input() {
    let lists: Lists = (0..200_000).map(|list| [list % 900]).collect();
    let control = Control::unlimited(1);
    let index = Index::new(&lists, 900, &control).unwrap();
    let Layout::Wide(wide) = &index.layout else { panic!("too many lists to be narrow") };
    assert!(size_of_val(wide.bitmaps.as_slice()) <= FREE_BITMAP_BYTES + 8 * 200_000);
    let mut cursor = index.cursor(&control);
    let counts = (0..900).map(|item| cursor.count(&[item], index.all()).unwrap());
    assert_eq!(counts.sum::<u64>(), 200_000);
}

#[test]
fn queries_stop_on_request() {
    for count in [100, 5000] {
        let lists = random_lists(count, &mut fastrand::Rng::with_seed(2));
        let index = Index::new(&lists, SHARES.len(), &Control::unlimited(1)).unwrap();
        let control = Control::new(1, Budget::new(Some(usize::MAX)), Some(Box::new(|_| false)));
        let mut cursor = index.cursor(&control);
        let outcome = (0..200_000).try_for_each(|_| cursor.count(&[3, 4], index.all()).map(drop));
        assert_eq!(outcome, Err(Error::Interrupted));
    }
}
