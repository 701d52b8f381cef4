//! Rules as records of three words, which compare as the rules do once their sides are ranked.

use super::{Quest, Supports, confidence};
use crate::answers::family::{Family, Held};
use crate::control::{Control, Result};
use crate::sink::sort_records;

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
    quest: Quest<'a>,
    consequents: Family<'a>,
    records: Vec<Record>,
    held: Held<'a>,
    /// The result must fit too, so it is charged as it is found.
    promised: Held<'a>,
}

impl<'a> Collector<'a> {
    pub(super) fn new(quest: Quest<'a>) -> Self {
        let (held, promised) = (Held::new(quest.control), Held::new(quest.control));
        Self { quest, consequents: Family::new(quest.control), records: Vec::new(), held, promised }
    }

    /// Returns its number.
    pub fn add_consequent(&mut self, items: &[u32], support: u64) -> Result<u32> {
        self.consequents.push(items, support)?;
        Ok(self.consequents.len() as u32 - 1)
    }

    /// Takes a rule of support `rule`, if it has enough lift.
    #[inline]
    pub fn add(&mut self, antecedents: &Family, left: u32, right: u32, rule: u64) -> Result<()> {
        let Quest { query, total, item_bytes, .. } = self.quest;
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
        self.held
            .extend(&mut self.records, &[[!confidence(rule, antecedent).to_bits(), !rule, sides]])
    }
}

/// One group's rules, in order.
pub struct Rules<'a> {
    pub antecedents: Family<'a>,
    pub consequents: Family<'a>,
    pub records: Vec<Record>,
    pub total: u64,
    _held: Held<'a>,
}

impl<'a> Rules<'a> {
    /// All codes are below `items`.
    pub(super) fn sorted(
        quest: Quest<'a>,
        antecedents: &Family,
        mut collectors: Vec<Collector<'a>>,
        items: usize,
    ) -> Result<Self> {
        let (control, mut pace) = (quest.control, quest.control.pace());
        collectors.sort_by_key(|collector| collector.records.len());
        let Collector { mut consequents, mut records, mut held, .. } =
            collectors.pop().expect("there is one for each thread");
        for Collector { consequents: more, records: others, .. } in collectors {
            let before = consequents.len() as u64;
            consequents.absorb(&more)?;
            for [confidence, support, sides] in others {
                pace.advance(2)?;
                held.extend(&mut records, &[[confidence, support, sides + before]])?;
            }
        }
        let (mut lefts, mut rights) =
            (vec![UNUSED; antecedents.len()], vec![UNUSED; consequents.len()]);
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
        sort_records(records.as_flattened_mut(), 3, control)?;
        Ok(Self { antecedents, consequents, records, total: quest.total, _held: held })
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
    // A record has as many of the first items as fit above the itemset's position.
    let bits = (items + 1).next_power_of_two().ilog2().max(1);
    let (mut records, mut held, mut pace) = (Vec::new(), Held::new(control), control.pace());
    for at in (0..family.len()).filter(|&at| ranks[at] != UNUSED) {
        pace.advance(8)?;
        let first = family.sets[at].iter().zip(1..=96 / bits);
        let key = first
            .fold(at as u128, |key, (&item, nth)| key | u128::from(item + 1) << (128 - nth * bits));
        held.extend(&mut records, &[[(key >> 64) as u64, key as u64]])?;
    }
    sort_records(records.as_flattened_mut(), 2, control)?;
    let (mut sorted, mut ties) = (Family::new(control), Vec::new());
    for run in records.chunk_by(|a, b| (a[0], a[1] >> 32) == (b[0], b[1] >> 32)) {
        ties.clear();
        ties.extend(
            run.iter().map(|record| record[1] as u32 as usize).map(|at| (&family.sets[at], at)),
        );
        if ties.len() > 1 {
            crate::sorting::sort(&mut ties, control)?;
        }
        for &(itemset, at) in &ties {
            pace.advance(16 + itemset.len())?;
            ranks[at] = sorted.len() as u32;
            sorted.push(itemset, family.supports[at])?;
        }
    }
    Ok(sorted)
}
