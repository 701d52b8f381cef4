//! One group's table, or that of all the data, and the search of it by any algorithm.

use super::schedule::Schedule;
use super::start::Start;
use crate::index::row_ids::RowFinder;
use crate::model::batch::Detail;
use crate::model::dataset::Dataset;
use crate::model::kind::Kind;
use crate::model::query::{Algorithm, Query};
use crate::output::sink::{Footprint, Origin};
use crate::plan::choice::Plan;
use crate::plan::sample::{Effort, Sampler};
use crate::reduce::focus::Focus;
use crate::reduce::table::Table;
use crate::runtime::control::Control;
use crate::runtime::error::Result;

pub struct Group {
    pub number: u32,
    /// The share of the job that it is.
    pub share: f64,
    pub table: Table,
    rows: Option<RowFinder>,
    /// Generators are judged on all rows, whatever selects them.
    pub focus: Option<Focus>,
}

impl Group {
    /// `positions` says where the rows are in the whole data, if they are only a part of it.
    pub fn new(
        mut data: Dataset,
        query: &Query,
        row_ids: bool,
        positions: Option<&[u32]>,
        control: &Control,
    ) -> Result<Self> {
        let kept = row_ids.then(|| data.copied(control)).transpose()?;
        let focused =
            (query.kind == Kind::Generators).then(|| Focus::new(&mut data, query, control));
        let (focus, subsets) = focused.transpose()?.unzip();
        let table = Table::new(data, subsets.as_ref().unwrap_or(query), control)?;
        Ok(Self { focus, ..Self::of_table(table, kept, positions, control)? })
    }

    /// `data` is what `table` was made from, if row ids are wanted.
    pub fn of_table(
        table: Table,
        data: Option<Dataset>,
        positions: Option<&[u32]>,
        control: &Control,
    ) -> Result<Self> {
        let position = |row: usize| positions.map_or(row as u32, |positions| positions[row]);
        let rows = data.map(|data| RowFinder::new(data, &table, position, control)).transpose()?;
        Ok(Self { number: 0, share: 1.0, table, rows, focus: None })
    }

    pub fn origin<'a>(&'a self, control: &'a Control) -> Origin<'a> {
        Origin { group: self.number, codes: &self.table.codes, rows: self.rows.as_ref(), control }
    }

    pub fn schedule<'a>(&'a self, control: &'a Control) -> Schedule<'a> {
        Schedule::new(&self.table, self.share, control)
    }

    pub fn start<'a>(
        &self,
        algorithm: Algorithm,
        detail: Detail,
        control: &'a Control,
    ) -> Result<Start<'a>> {
        match algorithm {
            Algorithm::Textbook(miner) => Ok(Start::Textbook(miner)),
            _ => Ok(Start::Tuned(Box::new(Plan::new(&self.table, algorithm, detail, control)?))),
        }
    }

    /// Refuses a result that is beyond doubt too large. An unbiased estimate passes ten times the
    /// truth at most once in ten, so six in a row do so at most once in a million.
    pub fn refuse_hopeless(
        &self,
        plan: &Plan,
        footprint: Footprint,
        control: &Control,
    ) -> Result<()> {
        // However small the table, a long row has too many subsets.
        let has_long_row = self.table.kind.keeps_perfect() && self.table.longest > 24;
        if footprint == Footprint::default()
            || plan.root.is_none()
            || !(plan.may_be_long(&self.table) || has_long_row)
        {
            return Ok(());
        }
        let mut sampler = Sampler::new(&self.table, plan.miner(), Detail::Sizes, control);
        let mut least = f64::INFINITY;
        for seed in 1..=6 {
            let size = plan.sample(&mut sampler, Effort { draws: 1, seed, enough: 1e14 })?;
            if control.budget().allows((footprint.of(size) / 10.0) as usize) {
                return Ok(());
            }
            least = least.min(size.itemsets);
        }
        Err(control.too_large(Some(least)))
    }
}
