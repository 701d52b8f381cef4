//! Random tables that cross each bitset width, and take the shapes of real ones.

use fastrand::Rng;

use crate::model::dataset::Dataset;

pub type Rows = Vec<Vec<u32>>;

pub fn pick<T: Copy>(rng: &mut Rng, options: &[T]) -> T {
    options[rng.usize(..options.len())]
}

pub fn one_in(rng: &mut Rng, times: u32) -> bool {
    rng.u32(..times) == 0
}

fn near_a_width(rng: &mut Rng) -> u32 {
    let width = pick(rng, &[8, 16, 32, 32, 64, 64, 80, 96, 128, 128, 160, 256, 400]);
    if rng.bool() { width + rng.u32(..3) - 1 } else { rng.u32(width * 3 / 4..width * 5 / 4) }
}

pub fn random_rows(rng: &mut Rng, rows: u32, items: u32, density: f64) -> Rows {
    (0..rows).map(|_| (0..items).filter(|_| rng.f64() < density).collect()).collect()
}

pub fn transposed(rows: &Rows) -> Rows {
    let mut columns = vec![Vec::new(); item_count(rows)];
    for (at, row) in (0..).zip(rows) {
        row.iter().for_each(|&item| columns[item as usize].push(at));
    }
    columns
}

pub fn item_count(rows: &Rows) -> usize {
    rows.iter().flatten().max().map_or(0, |&item| item as usize + 1)
}

pub fn dataset(rows: &Rows) -> Dataset {
    Dataset { rows: rows.iter().cloned().collect(), items: item_count(rows), weights: None }
}

/// `count` rows, each a copy of one of `rows`.
fn repeated(rng: &mut Rng, rows: &Rows, count: u32) -> Rows {
    (0..count).filter_map(|_| rng.choice(rows).cloned()).collect()
}

/// A table or its transpose.
fn any_way_up(rng: &mut Rng) -> Rows {
    let (many, more, few) = (near_a_width(rng), near_a_width(rng), rng.u32(2..=11));
    let density = pick(rng, &[0.15, 0.3, 0.5, 0.7, 0.9]);
    let rows = match rng.u32(..14) {
        0 => {
            let rows = rng.u32(..8);
            random_rows(rng, rows, few, density)
        }
        1 | 2 => random_rows(rng, many, few, density),
        3 => random_rows(rng, many, more, f64::from(few) / 2.0 / f64::from(more)),
        4 => random_rows(rng, many.min(140), more, density),
        5 => {
            // Twin items and repeated rows.
            let columns = random_rows(rng, few + 5, few, density);
            let twins = transposed(&repeated(rng, &columns, many));
            repeated(rng, &twins, more)
        }
        6 => {
            // A few staircases, side by side or crossed.
            let stairs = rng.u32(1..=2);
            let row = |rng: &mut Rng| -> Vec<u32> {
                let steps = [rng.u32(..=more), rng.u32(..=few)];
                (0..stairs).flat_map(|at| at * more..at * more + steps[at as usize]).collect()
            };
            (0..many).map(|_| row(rng)).collect()
        }
        7 => {
            // A dense core among rare items, which sparse frames strip off.
            let mut rows = random_rows(rng, 2 * many, few.min(7), density);
            for row in &mut rows {
                row.extend((0..rng.u32(..3)).map(|_| 7 + rng.u32(..2 * more)));
            }
            rows
        }
        8 => baskets(rng),
        9 | 11 | 12 => {
            // Dense enough to be split by bit, at each width.
            let items = pick(rng, &[50, 80, 112, 140]);
            random_rows(rng, 2 * items + 20, items, 0.13)
        }
        10 => random_rows(rng, 400, 900, 0.001),
        _ => {
            // Unions of a few long bundles.
            let bundles = random_rows(rng, few.min(7), more, density / 2.0);
            (0..many).map(|_| repeated(rng, &bundles, 2).concat()).collect()
        }
    };
    if rng.bool() { transposed(&rows) } else { rows }
}

/// Baskets of a few of some products each. They repeat, so that a table of them merges well, and
/// they are many, so that it sheds.
fn baskets(rng: &mut Rng) -> Rows {
    let (products, most) = pick(rng, &[(18, 3), (20, 2), (24, 2), (34, 2), (40, 2)]);
    let count = rng.u32(300..700);
    let basket = |_| (0..rng.u32(..=most)).map(|_| rng.u32(..products)).collect();
    (0..count).map(basket).collect()
}

/// Each row also gets the category of each of its items, and a few rows have a rare item alone.
fn with_categories(rng: &mut Rng, mut rows: Rows) -> Rows {
    let (items, categories, always) = (item_count(&rows) as u32, rng.u32(1..=3), rng.bool());
    for row in &mut rows {
        let own: Vec<u32> = row.iter().map(|item| items + item % categories).collect();
        row.extend(own.into_iter().chain(always.then_some(items)));
    }
    rows.extend(std::iter::repeat_n(vec![items + categories], rng.usize(1..8)));
    rows
}

/// One more item, which all but a few rows have.
fn with_dominant_item(rng: &mut Rng, mut rows: Rows) -> Rows {
    let (item, lacking) = (item_count(&rows) as u32, pick(rng, &[0.01, 0.1]));
    rows.iter_mut().filter(|_| rng.f64() > lacking).for_each(|row| row.push(item));
    rows
}

/// Two tables that share neither rows nor items.
fn side_by_side(mut rows: Rows, other: Rows) -> Rows {
    let items = item_count(&rows) as u32;
    rows.extend(other.into_iter().map(|row| row.into_iter().map(|item| item + items).collect()));
    rows
}

/// Rows of distinct items, ascending.
pub fn shape(rng: &mut Rng) -> Rows {
    let part = |rng: &mut Rng| if one_in(rng, 6) { baskets(rng) } else { any_way_up(rng) };
    let rows = part(rng);
    let mut rows = match rng.u32(..8) {
        0 | 1 => with_categories(rng, rows),
        2 => with_dominant_item(rng, rows),
        3 => side_by_side(rows, part(rng)),
        _ => rows,
    };
    for row in &mut rows {
        row.sort_unstable();
        row.dedup();
    }
    rows
}
