//! The table that is searched.

use super::merge::merge_equal;
use super::multiset::Quantities;
use super::prune::Pruner;
use crate::model::batch::MASK_ITEMS;
use crate::model::dataset::Dataset;
use crate::model::kind::Kind;
use crate::model::lists::Lists;
use crate::model::matrix::{Matrix, Side};
use crate::model::names::Names;
use crate::model::query::{Bounds, Query};
use crate::runtime::buffer;
use crate::runtime::control::Control;
use crate::runtime::error::Result;

/// What the stages of a job hold for each item of the data, all told.
const ITEM_BYTES: usize = 128;

pub struct Table {
    /// Rows are its elements, and attributes its splitters.
    pub matrix: Matrix,
    pub names: Names,
    /// The items that are left get codes of their own; this is each one's code in the dataset.
    pub codes: Vec<u32>,
    /// Each attribute's support.
    pub supports: Vec<u64>,
    /// The attributes that every itemset must hold.
    pub forced: Vec<u32>,
    /// The length of the longest row.
    pub longest: u64,
    pub kind: Kind,
    pub multiset: bool,
    pub length: Bounds,
    pub support: Bounds,
}

impl Table {
    pub fn new(data: Dataset, query: &Query, control: &Control) -> Result<Table> {
        control.require_room(data.items * ITEM_BYTES)?;
        let Query { kind, multiset, length, .. } = *query;
        let support = query.support(data.total_weight());
        let (mut rows, ones) = (data.rows, |rows| buffer::filled(1, rows, control));
        let mut weights = data.weights.map_or_else(|| ones(rows.len()), Ok)?;
        if !query.containing.is_empty() {
            keep_holders(&rows, &mut weights, query, control)?;
        }
        let quantities = if multiset {
            let quantities = Quantities::new(&rows, data.items, control)?;
            rows = quantities.apply(&rows, control)?;
            quantities
        } else {
            Quantities::one_each(data.items)
        };

        let origins = (0..quantities.len() as u32).collect();
        let mut pruner = Pruner { rows, weights, copies: quantities.copies, origins };
        let supports = pruner.run(support.min, length.min, multiset, control)?;
        let Pruner { mut rows, mut weights, copies, origins } = pruner;
        merge_equal(&mut rows, &mut weights, control, |_, _| {})?;

        let items: Vec<u32> = origins.iter().map(|&at| quantities.items[at as usize]).collect();
        let forced = (0..).zip(&items).filter(|(_, item)| query.containing.contains(item));
        let forced = forced.map(|(attribute, _)| attribute).collect();
        let (codes, names, splitters) = name_attributes(items, copies);
        let length_of = |row: &[u32]| match multiset {
            true => row.iter().map(|&attribute| splitters.weights[attribute as usize]).sum(),
            false => row.len() as u64,
        };
        let longest = rows.iter().map(length_of).max().unwrap_or(0);
        let elements = Side { weights, names: Vec::new() };
        let matrix = Matrix { holders: rows, elements, splitters };
        Ok(Table {
            matrix,
            names,
            codes,
            supports,
            forced,
            longest,
            kind,
            multiset,
            length,
            support,
        })
    }

    /// For a search that keeps the rows elsewhere. One empty row has the `total` weight.
    pub fn without_rows(codes: Vec<u32>, total: u64, query: &Query) -> Table {
        let (items, holders) = (codes.len(), Lists { offsets: vec![0, 0], values: Vec::new() });
        let elements = Side { weights: vec![total], names: Vec::new() };
        Table {
            matrix: Matrix { holders, elements, splitters: Side::default() },
            names: Names::new(items),
            codes,
            supports: Vec::new(),
            forced: Vec::new(),
            longest: items as u64,
            kind: query.kind,
            multiset: false,
            length: query.length,
            support: query.support(total),
        }
    }

    pub fn rows(&self) -> &Lists {
        &self.matrix.holders
    }

    /// Each row's weight.
    pub fn weights(&self) -> &[u64] {
        &self.matrix.elements.weights
    }

    /// Whether each itemset fits one mask.
    pub fn is_masked(&self) -> bool {
        self.codes.len() <= MASK_ITEMS && !self.multiset
    }

    pub fn entries(&self) -> usize {
        self.rows().values.len()
    }

    pub fn total_weight(&self) -> u64 {
        self.weights().iter().sum()
    }
}

/// From each attribute's item and number of copies, the distinct items and a name for each
/// attribute in their codes. Items [7, 7, 9] with copies [1, 2, 1] are named 0, 0 + 0 and 1.
fn name_attributes(items: Vec<u32>, copies: Vec<u64>) -> (Vec<u32>, Names, Side) {
    let mut codes = items.clone();
    codes.dedup();
    let (mut names, mut code) = (Names::new(codes.len()), 0);
    let name = |(&item, &times): (&u32, &u64)| {
        code += usize::from(codes[code] != item);
        names.repeat(code as u32, times)
    };
    let side = Side { names: items.iter().zip(&copies).map(name).collect(), weights: copies };
    (codes, names, side)
}

/// Takes the weight from rows that lack an item of `query.containing`.
fn keep_holders(rows: &Lists, weights: &mut [u64], query: &Query, control: &Control) -> Result<()> {
    let mut wanted = query.containing.clone();
    wanted.sort_unstable();
    let mut pace = control.pace();
    for (row, weight) in rows.iter().zip(weights) {
        pace.advance(row.len())?;
        let holds = wanted.chunk_by(|a, b| a == b).all(|copies| {
            let needed = if query.multiset { copies.len() } else { 1 };
            row.iter().filter(|&&item| item == copies[0]).count() >= needed
        });
        *weight *= u64::from(holds);
    }
    Ok(())
}
