//! The closure of each itemset of a family: the items of one row that holds it, less those that
//! another such row lacks.

use fearless_simd::dispatch;

use super::family::Family;
use crate::index::projection::{Pivots, Projection, bits_of};
use crate::model::lists::Lists;
use crate::reduce::table::Table;
use crate::runtime::buffer;
use crate::runtime::control::{Charge, Control, Pace};
use crate::runtime::error::Result;
use crate::runtime::threads::Workers;

pub struct Closures<'a> {
    /// Each thread's closures, with the position of the itemset in place of a support.
    parts: Vec<Family<'a>>,
    /// For each itemset that is not closed, the part and the position of its closure.
    places: Vec<(u32, u32)>,
    _charge: Charge<'a>,
}

impl<'a> Closures<'a> {
    /// `family` must be of `table`, which must have all its rows and frequent items.
    pub fn new(
        family: &Family,
        table: &Table,
        workers: &Workers,
        control: &'a Control,
    ) -> Result<Self> {
        let (rows, items) = (table.rows(), table.codes.len());
        let mut charge = Charge::new(control);
        charge.add(24 * family.len())?;
        let pivots = Pivots::new(rows.transposed(items, control)?, &family.sets, control)?;
        // Transposing twice sorts the rows, and with them the closures.
        let rows = pivots.holders.transposed(rows.len(), control)?;
        let parts = workers.broadcast(|| {
            let mut finder = Finder {
                rows: &rows,
                weights: table.weights(),
                projection: Projection::default(),
                tallies: vec![Tally::default(); items],
                touched: vec![0; items + 1],
                supports: vec![0; items],
                short_rows: Lists::default(),
                common: Vec::new(),
                closure: Vec::new(),
                pace: control.pace(),
            };
            let mut part = Family::new(control);
            while let Some((holders, itemsets)) = pivots.take() {
                dispatch!(control.level, _simd => finder.close_all(holders, itemsets, family, &mut part))?;
            }
            Ok(part)
        })?;
        let mut places = buffer::filled((u32::MAX, 0), family.len(), control)?;
        for (number, part) in (0..).zip(&parts) {
            control.check()?;
            (0..).zip(&part.supports).for_each(|(at, &of)| places[of as usize] = (number, at));
        }
        Ok(Self { parts, places, _charge: charge })
    }

    /// `None` if the itemset is closed.
    #[inline]
    pub fn get(&self, itemset: usize) -> Option<&[u32]> {
        let (part, at) = self.places[itemset];
        self.parts.get(part as usize).map(|part| &part.sets[at as usize])
    }
}

/// An item's occurrences among the rows of the pivot.
#[derive(Clone, Copy, Default)]
struct Tally {
    weight: u64,
    rows: usize,
}

struct Finder<'a> {
    rows: &'a Lists,
    weights: &'a [u64],
    projection: Projection,
    tallies: Vec<Tally>,
    touched: Vec<u32>,
    /// The weight of each item that the rows of the pivot have, in those rows.
    supports: Vec<u64>,
    short_rows: Lists,
    common: Vec<u64>,
    closure: Vec<u32>,
    pace: Pace<'a>,
}

impl Finder<'_> {
    #[inline(always)]
    fn close_all(
        &mut self,
        holders: &[u32],
        itemsets: &[u32],
        family: &Family,
        part: &mut Family,
    ) -> Result<()> {
        let touched = self.tally(holders)?;
        self.projection.clear();
        self.projection.turn_to(holders.len(), self.supports.len());
        let mut least = u64::MAX;
        for &at in itemsets {
            self.pace.advance(8)?;
            self.projection.admit(&family.sets[at as usize], self.pace.control)?;
            least = least.min(family.supports[at as usize]);
        }
        for &item in &self.touched[..touched] {
            let Tally { weight, rows } = std::mem::take(&mut self.tallies[item as usize]);
            self.supports[item as usize] = weight;
            // The second bound keeps the bitmaps about as small as the rows.
            if weight >= least && 4 * rows >= self.projection.width {
                self.projection.admit(&[item], self.pace.control)?;
            }
        }
        self.shorten(holders, least)?;
        self.projection.fill(self.short_rows.iter(), &mut self.pace)?;
        for &at in itemsets {
            let itemset = &family.sets[at as usize];
            let length = self.close(itemset, family.supports[at as usize])?;
            if length > itemset.len() {
                part.push(&self.closure[..length], at.into())?;
            }
        }
        Ok(())
    }

    /// Copies the rows of the pivot, without the items that weigh less than `least` in them.
    fn shorten(&mut self, holders: &[u32], least: u64) -> Result<()> {
        let (Lists { offsets, values }, supports) = (&mut self.short_rows, &self.supports[..]);
        offsets.truncate(1);
        let mut filled = 0;
        for &holder in holders {
            let row = &self.rows[holder as usize];
            self.pace.advance(row.len())?;
            values.resize(values.len().max(filled + row.len()), 0);
            let values = &mut values[..];
            for &item in row {
                values[filled] = item;
                filled += usize::from(supports[item as usize] >= least);
            }
            offsets.push(filled);
        }
        Ok(())
    }

    /// Returns how many items it has put in `touched`.
    fn tally(&mut self, holders: &[u32]) -> Result<usize> {
        let (tallies, touched, mut count) = (&mut self.tallies[..], &mut self.touched[..], 0);
        for &holder in holders {
            let (row, weight) = (&self.rows[holder as usize], self.weights[holder as usize]);
            self.pace.advance(row.len())?;
            for &item in row {
                let tally = &mut tallies[item as usize];
                touched[count] = item;
                count += usize::from(tally.rows == 0);
                *tally = Tally { weight: tally.weight + weight, rows: tally.rows + 1 };
            }
        }
        Ok(count)
    }

    /// Returns the length of the closure, with which `closure` then starts.
    #[inline(always)]
    fn close(&mut self, itemset: &[u32], support: u64) -> Result<usize> {
        let Self { short_rows: rows, projection, supports, common, closure, pace, .. } = self;
        projection.intersect(itemset.iter().copied(), 0..projection.width, common);
        let first = common.iter().position(|&word| word != 0).expect("the itemset occurs");
        let last = common.iter().rposition(|&word| word != 0).expect("the itemset occurs");
        let row = &rows[64 * first + common[first].trailing_zeros() as usize];
        closure.resize(closure.len().max(row.len()), 0);

        // Two words rule out most items, with no branch to mispredict.
        let mut likely = 0;
        for &item in row {
            let bitmap = projection.bitmap(item);
            let lacking = common[first] & !bitmap[first] | common[last] & !bitmap[last];
            closure[likely] = item;
            likely += usize::from((lacking == 0) & (supports[item as usize] >= support));
        }
        pace.advance(row.len() + likely * common.len())?;
        if likely == itemset.len() {
            return Ok(likely);
        }
        let (mut length, mut own) = (0, 0);
        for at in 0..likely {
            let item = closure[at];
            let is_own = itemset.get(own) == Some(&item);
            let is_held = is_own
                || if projection.is_admitted(item) {
                    let words =
                        common[first..last].iter().zip(&projection.bitmap(item)[first..last]);
                    words.fold(0, |lacking, (common, own)| lacking | common & !own) == 0
                } else {
                    bits_of(common).all(|bit| rows[bit].binary_search(&item).is_ok())
                };
            closure[length] = item;
            length += usize::from(is_held);
            own += usize::from(is_own);
        }
        Ok(length)
    }
}
