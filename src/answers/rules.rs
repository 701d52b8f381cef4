//! Association rules. A rule pairs an antecedent with a *whole*, a superset that is frequent
//! enough; the rest of the whole is its consequent.
//!
//! With all frequent itemsets on both sides these are all the rules. With generators as antecedents
//! and closed itemsets as wholes they are the ones that no other rule makes redundant.

mod collector;
mod columns;
mod pairs;

use self::collector::{Collector, Rules};
pub use self::columns::RuleColumns;
use super::Focus;
use super::family::Family;
use super::generators::sifted;
use super::support::Counter;
use super::wanted::Wanted;
use crate::control::{Control, Result};
use crate::job::Job;
use crate::query::{Bounds, Kind, Query, Support};
use crate::table::{Dataset, Table};

#[derive(Clone)]
pub struct RuleQuery {
    pub min_support: Support,
    pub min_confidence: f64,
    pub min_lift: f64,
    pub max_antecedent: Option<u64>,
    /// Distinct codes, ascending; none if any consequent will do.
    pub consequent: Vec<u32>,
    pub redundant: bool,
}

/// The supports that a rule's measures come from.
#[derive(Clone, Copy)]
struct Supports {
    rule: u64,
    antecedent: u64,
    consequent: u64,
    total: u64,
}

fn confidence(rule: u64, antecedent: u64) -> f64 {
    rule as i64 as f64 / antecedent as i64 as f64
}

/// Each measure divides once, so it is the nearest float as long as the products are exact.
impl Supports {
    #[inline]
    fn floats(self) -> [f64; 4] {
        [self.rule, self.antecedent, self.consequent, self.total].map(|count| count as i64 as f64)
    }

    #[inline]
    fn lift(self) -> f64 {
        let [rule, antecedent, consequent, total] = self.floats();
        rule * total / (antecedent * consequent)
    }

    #[inline]
    fn leverage(self) -> f64 {
        let [rule, antecedent, consequent, total] = self.floats();
        (rule * total - antecedent * consequent) / (total * total)
    }

    #[inline]
    fn conviction(self) -> f64 {
        let [_, antecedent, _, total] = self.floats();
        let [exceptions, others] = [self.antecedent - self.rule, self.total - self.consequent]
            .map(|count| count as i64 as f64);
        if exceptions == 0.0 { f64::INFINITY } else { others * antecedent / (exceptions * total) }
    }
}

/// The search for one group's rules.
#[derive(Clone, Copy)]
struct Quest<'a> {
    query: &'a RuleQuery,
    total: u64,
    /// The share of the job that it is.
    share: f64,
    item_bytes: usize,
    control: &'a Control,
}

impl RuleQuery {
    /// The rules of each group of `job`, in order. `vocabulary` has each item, by its code.
    pub fn run<T: Copy + Default + Send + Sync>(
        &self,
        mut job: Job,
        vocabulary: &[T],
        control: &Control,
    ) -> Result<Vec<RuleColumns<T>>> {
        let mine = |data: Dataset, codes: Option<&[u32]>, number, share, chunks: &mut Vec<_>| {
            let quest = Quest {
                query: self,
                total: data.total_weight(),
                share,
                item_bytes: size_of::<T>(),
                control,
            };
            let Some((rules, own_codes)) = quest.run(data, codes)? else { return Ok(()) };
            let item =
                |&code: &u32| vocabulary[codes.map_or(code, |codes| codes[code as usize]) as usize];
            rules.write(&own_codes.iter().map(item).collect::<Vec<_>>(), number, chunks, control)
        };
        let Some(groups) = &job.groups else {
            let mut chunks = Vec::new();
            return mine(std::mem::take(&mut job.data), None, 0, 1.0, &mut chunks).map(|()| chunks);
        };
        let batches = job.in_batches(0..groups.len(), control, |numbers| {
            let (mut chunks, mut scratch) = (Vec::new(), Vec::new());
            for number in numbers {
                control.check()?;
                let (data, codes) = job.data.subset(&groups[number], &mut scratch);
                let share = groups.span(number).len() as f64 / groups.values.len() as f64;
                mine(data, Some(&codes), number as u32, share, &mut chunks)?;
            }
            Ok(chunks)
        })?;
        Ok(batches.into_iter().flatten().collect())
    }
}

impl<'a> Quest<'a> {
    /// The rules, and the code in `data` of each of their codes. If `data` is a group's, `codes`
    /// has the code in the whole data of each of its own.
    fn run(self, data: Dataset, codes: Option<&[u32]>) -> Result<Option<(Rules<'a>, Vec<u32>)>> {
        let RuleQuery { min_support, max_antecedent, consequent, redundant, .. } = self.query;
        let own_code = |&code: &u32| match codes {
            Some(codes) => codes.binary_search(&code).ok().map(|own| own as u32),
            None => Some(code).filter(|&code| (code as usize) < data.items),
        };
        let Some(containing) = consequent.iter().map(own_code).collect() else { return Ok(None) };
        let antecedents = Query {
            kind: if *redundant { Kind::Frequent } else { Kind::Generators },
            length: Bounds { min: 1, max: max_antecedent.unwrap_or(u64::MAX) },
            min_support: *min_support,
            containing,
            ..Query::default()
        };
        if !consequent.is_empty() {
            return self.towards(data, &antecedents).map(Some);
        }
        let mut table = Table::new(data, &antecedents, self.control)?;
        Ok(Some((self.pair_up(&mut table)?, table.codes)))
    }

    fn antecedents(self, table: &Table, share: f64) -> Result<Family<'a>> {
        let found = Family::of(table, share * self.share, self.control)?;
        if self.query.redundant {
            Ok(found)
        } else {
            sifted(found, table, &|_, _| true, self.control)
        }
    }

    /// The rules whose consequent is `query.containing`, from one search that is focused on it.
    fn towards(self, mut data: Dataset, query: &Query) -> Result<(Rules<'a>, Vec<u32>)> {
        let (control, consequent) = (self.control, &query.containing);
        let (focus, subsets) = Focus::new(&mut data, query, control)?;
        let mut counter = None;
        if focus.scale.is_none() {
            let rows = Wanted::new(data.rows.clone(), data.items, false, control)?.sets;
            counter = Some(Counter::new(&rows, data.items, |row| data.weight(row), control)?);
        }
        data.rows.retain(|item| consequent.binary_search(&item).is_err(), control)?;
        let table = Table::new(data, &subsets, control)?;
        let mut antecedents = self.antecedents(&table, 1.0)?;

        let mut collector = Collector::new(self);
        let own_codes: Vec<u32> = (table.codes.len() as u32..).take(consequent.len()).collect();
        let number = collector.add_consequent(&own_codes, focus.holders)?;
        let (mut cursor, mut pace) =
            (counter.as_ref().map(|counter| counter.cursor(control)), control.pace());
        for at in 0..antecedents.len() {
            pace.advance(8)?;
            let (itemset, found) = (&antecedents.sets[at], antecedents.supports[at]);
            let (rule, antecedent) = match (&mut cursor, focus.scale.unwrap_or(1)) {
                (None, scale) => (found / scale, found / scale + found % scale),
                (Some(cursor), _) => {
                    let codes = itemset.iter().map(|&code| table.codes[code as usize]);
                    let whole: Vec<u32> = codes.chain(consequent.iter().copied()).collect();
                    (cursor.support(&whole)?, found)
                }
            };
            antecedents.supports[at] = antecedent;
            if rule >= focus.support.min && self.is_confident(rule, antecedent) {
                collector.add(&antecedents, at as u32, number, rule)?;
            }
        }
        let codes = [&table.codes[..], consequent].concat();
        Ok((Rules::sorted(self, &antecedents, vec![collector], codes.len())?, codes))
    }

    #[inline]
    fn is_confident(self, rule: u64, antecedent: u64) -> bool {
        confidence(rule, antecedent) >= self.query.min_confidence
    }
}
