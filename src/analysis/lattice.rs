//! The cover relation of a family of itemsets: the edges of its Hasse diagram.

use crate::index::containment::Index;
use crate::model::column::{Answer, Column, ColumnType, Field};
use crate::model::lists::Lists;
use crate::runtime::buffer;
use crate::runtime::control::Control;
use crate::runtime::error::{Error, Result};

/// An edge's share of the growing table of covers, and of the result.
const EDGE_BYTES: usize = 2 * size_of::<u32>() + size_of::<(u32, u32)>();

/// The pairs of a subset and a superset with no third itemset between them, as positions, sorted.
///
/// Each itemset holds distinct codes below `items`, in any order. The result stays charged.
pub fn lattice<T>(itemsets: &Lists, items: usize, control: &Control) -> Result<Answer<T>> {
    let fields = ["subset", "superset"].map(|name| Field::new(name, ColumnType::UInt32)).into();
    Ok(Answer {
        fields,
        chunks: vec![covers(itemsets, items, control)?.map(Column::UInt32).into()],
    })
}

fn covers(itemsets: &Lists, items: usize, control: &Control) -> Result<[Vec<u32>; 2]> {
    control.require_room(40 * itemsets.len())?;
    // Longest first: an itemset's rank is after those of all its supersets.
    let longest = itemsets.iter().map(<[u32]>::len).max().unwrap_or(0);
    let shortfalls: Lists = itemsets.iter().map(|set| [(longest - set.len()) as u32]).collect();
    let positions = shortfalls.transposed(longest + 1, control)?.values;
    let above = covers_by_rank(&itemsets.select(&positions, control)?, &positions, items, control)?;

    let mut ranks = vec![0; itemsets.len()];
    positions.iter().enumerate().for_each(|(rank, &position)| ranks[position as usize] = rank);
    let (edges, mut pace) = (above.values.len(), control.pace());
    let (mut subsets, mut supersets) =
        (buffer::with_capacity(edges, control)?, buffer::with_capacity(edges, control)?);
    for (subset, &rank) in (0..).zip(&ranks) {
        pace.advance(8 * above[rank].len())?;
        supersets.extend(above[rank].iter().map(|&cover| positions[cover as usize]));
        supersets[subsets.len()..].sort_unstable();
        subsets.resize(supersets.len(), subset);
    }
    control.refund(edges * (EDGE_BYTES - size_of::<(u32, u32)>()));
    Ok([subsets, supersets])
}

/// An itemset's covers are those of its supersets that cover none of the others.
fn covers_by_rank(
    ranked: &Lists,
    positions: &[u32],
    items: usize,
    control: &Control,
) -> Result<Lists> {
    let index = Index::new(ranked, items, control)?;
    let (mut cursor, mut pace) = (index.cursor(control), control.pace());
    let mut above = Lists::with_capacity(ranked.len(), 0, control)?;
    let mut ruled_out_for = vec![u32::MAX; ranked.len()];
    let mut supersets = Vec::new();
    for (rank, itemset) in (0..).zip(ranked.iter()) {
        supersets.clear();
        cursor.positions(itemset, 0..rank, &mut supersets)?;
        if let Some(&shortest) = supersets.last()
            && ranked[shortest as usize].len() == itemset.len()
        {
            let (first, second) = (positions[shortest as usize], positions[rank as usize]);
            return Err(Error::Invalid(format!(
                "the itemsets at positions {first} and {second} are the same, and a lattice takes \
                 each itemset once: remove the repeats, or take one group at a time"
            )));
        }
        for &superset in &supersets {
            let farther = &above[superset as usize];
            pace.advance(farther.len())?;
            farther.iter().for_each(|&far| ruled_out_for[far as usize] = rank);
        }
        supersets.retain(|&superset| ruled_out_for[superset as usize] != rank);
        control.charge(supersets.len() * EDGE_BYTES)?;
        buffer::reserve_addresses(&mut above.values, supersets.len(), control)?;
        above.push(supersets.iter().copied());
    }
    Ok(above)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::budget::Budget;

    fn from_masks(masks: &[u32], rng: &mut fastrand::Rng) -> Lists {
        let itemset = |mask: &u32| {
            let mut items: Vec<u32> = (0..32).filter(|item| mask >> item & 1 == 1).collect();
            rng.shuffle(&mut items);
            items
        };
        masks.iter().map(itemset).collect()
    }

    #[test]
    fn any_family_agrees_with_the_definition() {
        let rng = &mut fastrand::Rng::with_seed(1);
        for count in (0..40).chain([128, 129, 300, 700]) {
            let items = if count < 40 { 6 } else { 10 };
            let mut masks: Vec<u32> = (0..1 << items).collect();
            rng.shuffle(&mut masks);
            masks.truncate(count);

            let below = |x: u32, y: u32| x != y && x & y == x;
            let mut expected = Vec::new();
            for (subset, &x) in (0..).zip(&masks) {
                for (superset, &y) in (0..).zip(&masks) {
                    if below(x, y) && !masks.iter().any(|&z| below(x, z) && below(z, y)) {
                        expected.push((subset, superset));
                    }
                }
            }
            let control = Control::unlimited(1);
            let [subsets, supersets] = covers(&from_masks(&masks, rng), items, &control).unwrap();
            assert_eq!(subsets.into_iter().zip(supersets).collect::<Vec<_>>(), expected);
            assert_eq!(control.charged(), 8 * expected.len());
        }
    }

    #[test]
    fn a_repeat_is_named_by_both_positions() {
        let rng = &mut fastrand::Rng::with_seed(2);
        for masks in [[7, 3, 1, 6, 3], [7, 0, 1, 6, 0]] {
            let outcome = covers(&from_masks(&masks, rng), 3, &Control::unlimited(1));
            assert!(matches!(outcome, Err(Error::Invalid(text)) if text.contains("1 and 4")));
        }
    }

    #[test]
    fn a_million_edges_stop_at_the_limit_or_on_request() {
        let singles = (0..1000).map(|item| vec![item]);
        let itemsets = singles.chain((1000..2000).map(|own| (0..1000).chain([own]).collect()));
        let itemsets: Lists = itemsets.collect();
        let control = Control::new(1, Budget::new(Some(1 << 20)), None);
        assert!(matches!(covers(&itemsets, 2000, &control), Err(Error::TooLarge { .. })));
        let control = Control::new(1, Budget::new(Some(usize::MAX)), Some(Box::new(|_| false)));
        assert_eq!(covers(&itemsets, 2000, &control), Err(Error::Interrupted));
    }
}
