//! The rules of one consequent, from one search that is focused on it.

use super::collector::{Collector, Rules};
use super::query::RuleSearch;
use crate::index::support::Counter;
use crate::model::dataset::Dataset;
use crate::model::query::Query;
use crate::reduce::focus::Focus;
use crate::reduce::table::Table;
use crate::runtime::error::Result;

/// `query` asks for the antecedents, and its `containing` is the consequent. Returns the rules, and
/// the code in `data` of each of their codes.
pub fn find<'a>(
    search: RuleSearch<'a>,
    mut data: Dataset,
    query: &Query,
) -> Result<(Rules<'a>, Vec<u32>)> {
    let (control, consequent) = (search.control, &query.containing);
    let (focus, subsets) = Focus::new(&mut data, query, control)?;
    let mut counter = None;
    if focus.scale.is_none() {
        // The weights cannot tell each rule's support, so it is counted.
        data.rows.drop_repeats(data.items, control)?;
        counter = Some(Counter::new(&data.rows, data.items, |row| data.weight(row), control)?);
    }
    data.rows.retain(|item| consequent.binary_search(&item).is_err(), control)?;
    let table = Table::new(data, &subsets, control)?;
    let mut antecedents = search.antecedents(&table, 1.0)?;

    let mut collector = Collector::new(search);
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
        antecedents.set_support(at, antecedent);
        if rule >= focus.support.min && search.is_confident(rule, antecedent) {
            collector.add(&antecedents, at as u32, number, rule)?;
        }
    }
    let codes = [&table.codes[..], consequent].concat();
    Ok((Rules::sorted(search, &antecedents, vec![collector], codes.len())?, codes))
}
