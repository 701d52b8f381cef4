//! A job's rules, group by group.

use super::collector::Rules;
use super::columns::{RuleColumns, fields};
use super::query::{RuleQuery, RuleSearch};
use super::{pairs, targeted};
use crate::mine::job::Job;
use crate::model::column::Answer;
use crate::model::dataset::Dataset;
use crate::model::kind::Kind;
use crate::model::query::{Bounds, Query};
use crate::reduce::table::Table;
use crate::runtime::control::Control;
use crate::runtime::error::Result;

/// The rules of each group of `job`, in order. `vocabulary` has each item, by its code.
pub fn mine_rules<T: Copy + Default + Send + Sync>(
    query: &RuleQuery,
    mut job: Job,
    vocabulary: &[T],
    control: &Control,
) -> Result<Answer<T>> {
    let (grouped, item_bytes) = (job.groups.is_some(), size_of::<T>());
    let search = |total, share| RuleSearch { query, total, share, item_bytes, control };
    let frequent = Query {
        min_support: query.min_support,
        containing: query.consequent.clone(),
        ..Query::default()
    };
    let mut found = match job.tall(&frequent, control)? {
        Some(tall) => pairs::find_tall(search(tall.total, 1.0), &tall)?,
        None => None,
    };
    if found.is_none() {
        job.load(control)?;
    }
    let mut parts = Vec::<RuleColumns<T>>::new();
    if let Some(groups) = &job.groups {
        let batches = job.in_batches(0..groups.len(), control, |numbers| {
            let (mut parts, mut scratch) = (Vec::new(), Vec::new());
            for number in numbers {
                control.check()?;
                let subset = job.data.subset(&groups[number], &mut scratch, control)?;
                let consequent =
                    query.consequent.iter().map(|&code| subset.own_code(code)).collect();
                let item = |code: u32| vocabulary[subset.codes[code as usize] as usize];
                if let Some((rules, codes)) = find(
                    search(subset.data.total_weight(), job.share(number)),
                    subset.data,
                    consequent,
                )? {
                    rules.write(
                        &Vec::from_iter(codes.into_iter().map(item)),
                        Some(number as u32),
                        &mut parts,
                        control,
                    )?;
                }
            }
            Ok(parts)
        })?;
        parts.extend(batches.into_iter().flatten());
    } else {
        let (data, item) = (std::mem::take(&mut job.data), |code: u32| vocabulary[code as usize]);
        if found.is_none() {
            found = find(search(data.total_weight(), 1.0), data, query.consequent.clone())?;
        }
        if let Some((rules, codes)) = found {
            rules.write(&Vec::from_iter(codes.into_iter().map(item)), None, &mut parts, control)?;
        }
    }
    Ok(Answer {
        fields: fields(grouped),
        chunks: parts.into_iter().map(|part| part.close(grouped)).collect(),
    })
}

/// The rules, and the code in `data` of each of their codes. `None` if it lacks the `consequent`.
fn find<'a>(
    search: RuleSearch<'a>,
    data: Dataset,
    consequent: Vec<u32>,
) -> Result<Option<(Rules<'a>, Vec<u32>)>> {
    if consequent.iter().any(|&code| code as usize >= data.items) {
        return Ok(None);
    }
    let antecedents = Query {
        kind: if search.query.redundant { Kind::Frequent } else { Kind::Generators },
        length: Bounds { min: 1, max: search.query.max_antecedent.unwrap_or(u64::MAX) },
        min_support: search.query.min_support,
        containing: consequent,
        ..Query::default()
    };
    if !antecedents.containing.is_empty() {
        return targeted::find(search, data, &antecedents).map(Some);
    }
    let mut table = Table::new(data, &antecedents, search.control)?;
    Ok(Some((pairs::find(search, &mut table)?, table.codes)))
}
