//! Rules as records of three words, which compare as the rules do once their sides are ranked.

use super::measures::{Supports, confidence};
use super::query::RuleSearch;
use crate::mine::family::Family;
use crate::runtime::buffer::{self, extend_charged};
use crate::runtime::control::{Charge, Control};
use crate::runtime::error::Result;
use crate::runtime::radix::sort_records;
use crate::runtime::sort::sort;

/// The confidence and the support, inverted, then the numbers of the two sides.
pub type Record = [u64; 3];

/// What a rule takes in the result beside its items: two offsets, the support and four measures.
pub const RULE_BYTES: usize = 56;

#[inline]
pub fn sides(record: &Record) -> (usize, usize) {
    ((record[2] >> 32) as usize, record[2] as u32 as usize)
}

/// One thread's rules.
pub struct Collector<'a> {
    search: RuleSearch<'a>,
    consequents: Family<'a>,
    records: Vec<Record>,
    charge: Charge<'a>,
    /// The result must fit too, so it is charged as it is found.
    promised: Charge<'a>,
}

impl<'a> Collector<'a> {
    pub fn new(search: RuleSearch<'a>) -> Self {
        let (charge, promised) = (Charge::new(search.control), Charge::new(search.control));
        Self {
            search,
            consequents: Family::new(search.control),
            records: Vec::new(),
            charge,
            promised,
        }
    }

    /// Returns its number.
    pub fn add_consequent(&mut self, items: &[u32], support: u64) -> Result<u32> {
        self.consequents.push(items, support)?;
        Ok(self.consequents.len() as u32 - 1)
    }

    /// Takes a rule of support `rule`, if it has enough lift.
    #[inline]
    pub fn add(&mut self, antecedents: &Family, left: u32, right: u32, rule: u64) -> Result<()> {
        let RuleSearch { query, total, item_bytes, .. } = self.search;
        let antecedent = antecedents.supports[left as usize];
        let consequent = self.consequents.supports[right as usize];
        if query.min_lift > 0.0
            && (Supports { rule, antecedent, consequent, total }).lift() < query.min_lift
        {
            return Ok(());
        }
        let items = antecedents.sets.span(left as usize).len()
            + self.consequents.sets.span(right as usize).len();
        self.promised.add(RULE_BYTES + items * item_bytes)?;
        let sides = u64::from(left) << 32 | u64::from(right);
        let record = [!confidence(rule, antecedent).to_bits(), !rule, sides];
        extend_charged(&mut self.records, &[record], &mut self.charge)
    }
}

/// One group's rules, in order.
pub struct Rules<'a> {
    pub antecedents: Family<'a>,
    pub consequents: Family<'a>,
    pub records: Vec<Record>,
    pub total: u64,
    _charge: Charge<'a>,
}

impl<'a> Rules<'a> {
    /// All codes are below `items`.
    pub fn sorted(
        search: RuleSearch<'a>,
        antecedents: &Family,
        mut collectors: Vec<Collector<'a>>,
        items: usize,
    ) -> Result<Self> {
        let (control, mut pace) = (search.control, search.control.pace());
        collectors.sort_by_key(|collector| collector.records.len());
        let Collector { mut consequents, mut records, mut charge, .. } =
            collectors.pop().expect("there is one for each thread");
        for Collector { consequents: more, records: others, .. } in collectors {
            let before = consequents.len() as u64;
            consequents.absorb(more)?;
            for [confidence, support, sides] in others {
                pace.advance(2)?;
                extend_charged(
                    &mut records,
                    &[[confidence, support, sides + before]],
                    &mut charge,
                )?;
            }
        }
        let (mut lefts, mut rights) = (
            buffer::filled(UNUSED, antecedents.len(), control)?,
            buffer::filled(UNUSED, consequents.len(), control)?,
        );
        for (left, right) in records.iter().map(sides) {
            pace.advance(2)?;
            (lefts[left], rights[right]) = (0, 0);
        }
        let antecedents = ranked(antecedents, &mut lefts, items, control)?;
        let consequents = ranked(&consequents, &mut rights, items, control)?;
        for record in &mut records {
            pace.advance(2)?;
            let (left, right) = sides(record);
            record[2] = u64::from(lefts[left]) << 32 | u64::from(rights[right]);
        }
        sort_records(&mut records, control)?;
        Ok(Self { antecedents, consequents, records, total: search.total, _charge: charge })
    }
}

const UNUSED: u32 = u32::MAX;

/// The itemsets whose `ranks` are not `UNUSED`, in the order of their items; fills in their ranks.
fn ranked<'a>(
    family: &Family,
    ranks: &mut [u32],
    items: usize,
    control: &'a Control,
) -> Result<Family<'a>> {
    // A record's low 32 bits are the itemset's position. Above them come as many of its first items
    // as fit, each plus one, so that [2] sorts before [2, 0].
    let bits = (items + 1).next_power_of_two().ilog2().max(1);
    let (mut records, mut charge, mut pace) = (Vec::new(), Charge::new(control), control.pace());
    for at in (0..family.len()).filter(|&at| ranks[at] != UNUSED) {
        pace.advance(8)?;
        let first = family.sets[at].iter().zip(1..=96 / bits);
        let key = first
            .fold(at as u128, |key, (&item, nth)| key | u128::from(item + 1) << (128 - nth * bits));
        extend_charged(&mut records, &[[(key >> 64) as u64, key as u64]], &mut charge)?;
    }
    sort_records(&mut records, control)?;
    let (mut sorted, mut ties) = (Family::new(control), Vec::new());
    for run in records.chunk_by(|a, b| (a[0], a[1] >> 32) == (b[0], b[1] >> 32)) {
        ties.clear();
        ties.extend(
            run.iter().map(|record| record[1] as u32 as usize).map(|at| (&family.sets[at], at)),
        );
        if ties.len() > 1 {
            sort(&mut ties, control)?;
        }
        for &(itemset, at) in &ties {
            pace.advance(16 + itemset.len())?;
            ranks[at] = sorted.len() as u32;
            sorted.push(itemset, family.supports[at])?;
        }
    }
    Ok(sorted)
}
