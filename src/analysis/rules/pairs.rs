//! Finds each antecedent's wholes, when any consequent will do.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use foldhash::HashMap;

use super::collector::{Collector, Rules};
use super::query::RuleSearch;
use crate::index::projection::{Pivots, Projection, bits_of};
use crate::index::support::{ClosedSupports, Counter};
use crate::mine::family::Family;
use crate::mine::generators::sifted;
use crate::mine::hashes::ItemHashes;
use crate::mine::schedule::Schedule;
use crate::mine::tall::search::Tall;
use crate::model::dataset::{Dataset, Subset};
use crate::model::itemsets::Itemsets;
use crate::model::kind::Kind;
use crate::model::query::{Bounds, Query, Support};
use crate::reduce::table::Table;
use crate::runtime::control::{Charge, Control};
use crate::runtime::error::Result;
use crate::runtime::threads::Workers;
use crate::search::cost;

/// Gives a frequent itemset's support, on one thread.
type SupportOf<'a> = Box<dyn FnMut(&[u32]) -> Result<u64> + 'a>;

fn counting<'a>(counter: &'a Counter, control: &'a Control) -> SupportOf<'a> {
    let mut cursor = counter.cursor(control);
    Box::new(move |itemset| cursor.support(itemset))
}

/// One thread's rules, with each distinct consequent counted once.
struct Pairer<'a, 'b> {
    collector: Collector<'a>,
    numbers: HashMap<u128, u32>,
    support_of: SupportOf<'b>,
    items: Vec<u32>,
    charge: Charge<'a>,
}

impl<'a, 'b> Pairer<'a, 'b> {
    fn new(search: RuleSearch<'a>, support_of: SupportOf<'b>) -> Self {
        Self {
            collector: Collector::new(search),
            numbers: HashMap::default(),
            support_of,
            items: Vec::new(),
            charge: Charge::new(search.control),
        }
    }

    /// The number of the consequent with this hash. If it is new, `spell` gives its items.
    #[inline]
    fn consequent(&mut self, hash: u128, spell: impl FnOnce(&mut Vec<u32>)) -> Result<u32> {
        if let Some(&number) = self.numbers.get(&hash) {
            return Ok(number);
        }
        self.items.clear();
        spell(&mut self.items);
        self.charge.add(64)?;
        let number = self.collector.add_consequent(&self.items, (self.support_of)(&self.items)?)?;
        self.numbers.insert(hash, number);
        Ok(number)
    }
}

/// `table` is set up to find the antecedents.
pub fn find<'a>(search: RuleSearch<'a>, table: &mut Table) -> Result<Rules<'a>> {
    let (control, items) = (search.control, table.codes.len());
    let antecedents = search.antecedents(table, 0.5)?;
    (table.kind, table.length) =
        (if search.query.redundant { Kind::Frequent } else { Kind::Closed }, Bounds::ANY);
    let counter = Counter::of_table(table, control)?;

    // Short antecedents are few, and most itemsets are too rare to be a whole of any. Then a
    // search for each antecedent, which its confidence prunes, beats one search for all.
    let mut work_limit = u64::MAX;
    if search.query.max_antecedent.is_some() {
        let entries_per_weight = table.entries() as f64 / table.total_weight().max(1) as f64;
        let work = |&support: &u64| cost::start_work(entries_per_weight * support as f64);
        work_limit = antecedents.supports.iter().map(work).sum::<f64>() as u64;
    }
    let schedule = Schedule { work_limit, ..Schedule::new(table, search.share / 2.0, control) };
    let collectors = match Family::gather(&schedule, control, |_| Ok(()))? {
        Some(wholes) => {
            look_up(search, &antecedents, wholes, table, &|| counting(&counter, control))?
        }
        None => search_each(search, &antecedents, table, &counter)?,
    };
    Rules::sorted(search, &antecedents, collectors, items)
}

/// The same for a tall table, from one search for both sides, with the code of each of their codes.
/// `None` if the usual way does better.
pub fn find_tall<'a>(search: RuleSearch<'a>, tall: &Tall) -> Result<Option<(Rules<'a>, Vec<u32>)>> {
    let (RuleSearch { query, control, .. }, everything) = (search, &|_: &[u32], _| true);
    let kinds =
        if query.redundant { &[Kind::Frequent][..] } else { &[Kind::Generators, Kind::Closed] };
    let frequent = Query { min_support: query.min_support, ..Query::default() };
    let Some((table, mut found)) =
        tall.families(&frequent, kinds, query.max_antecedent.is_none())?
    else {
        return Ok(None);
    };
    let wholes = found.pop().expect("one for each kind");
    let mut antecedents = match found.pop() {
        Some(candidates) => sifted(candidates, &table, everything, control)?,
        None => Family::holding(Itemsets::clone(&wholes), control)?,
    };
    antecedents.retain(|_, itemset, _| {
        query.max_antecedent.is_none_or(|most| itemset.len() as u64 <= most)
    })?;
    let supports = ClosedSupports::new(&wholes, table.codes.len(), control)?;
    let support_of = || -> SupportOf { Box::new(supports.cursor(control)) };
    let collectors = look_up(search, &antecedents, wholes, &table, &support_of)?;
    Ok(Some((Rules::sorted(search, &antecedents, collectors, table.codes.len())?, table.codes)))
}

/// With wholes in order of support, an antecedent's lie in one range.
fn look_up<'a, 'b>(
    search: RuleSearch<'a>,
    antecedents: &Family,
    mut wholes: Family,
    table: &Table,
    support_of: &(dyn Fn() -> SupportOf<'b> + Sync),
) -> Result<Vec<Collector<'a>>> {
    let (control, items) = (search.control, table.codes.len());
    let workers = Workers::for_work(8 * wholes.sets.values.len(), control);
    wholes.retain(|_, whole, _| whole.len() > 1)?;
    let (wholes, hashes) = (wholes.sorted(table, usize::MAX, &workers)?, ItemHashes::new(items));
    let mut charge = Charge::new(control);
    charge.add(4 * wholes.sets.values.len() + 16 * antecedents.len())?;
    let pivots = Pivots::new(wholes.sets.transposed(items, control)?, &antecedents.sets, control)?;
    workers.broadcast(|| {
        let (mut pairer, mut projection) =
            (Pairer::new(search, support_of()), Projection::default());
        let (mut common, mut near, mut pace) = (Vec::new(), Vec::new(), control.pace());
        while let Some((holders, asked)) = pivots.take() {
            projection.clear();
            projection.turn_to(holders.len(), items);
            asked
                .iter()
                .try_for_each(|&at| projection.admit(&antecedents.sets[at as usize], control))?;
            projection.fill(holders.iter().map(|&at| &wholes.sets[at as usize]), &mut pace)?;
            // The support and the hash of each of the pivot's wholes.
            near.clear();
            near.extend(
                holders.iter().map(|&at| {
                    (wholes.supports[at as usize], hashes.of(&wholes.sets[at as usize]))
                }),
            );
            for &at in asked {
                let (itemset, support) =
                    (&antecedents.sets[at as usize], antecedents.supports[at as usize]);
                let first = near.partition_point(|whole| whole.0 > support) / 64;
                let end = near.partition_point(|whole| search.is_confident(whole.0, support));
                projection.intersect(itemset.iter().copied(), first..end.div_ceil(64), &mut common);
                pace.advance(32 + common.len() * itemset.len())?;
                let hash = hashes.of(itemset);
                for bit in bits_of(&common).map(|bit| 64 * first + bit).take_while(|&bit| bit < end)
                {
                    let (rule, whole) = near[bit];
                    if whole == hash {
                        continue;
                    }
                    pace.advance(16)?;
                    let consequent = pairer.consequent(whole ^ hash, |rest| {
                        let whole = wholes.sets[holders[bit] as usize].iter();
                        rest.extend(whole.filter(|item| itemset.binary_search(item).is_err()));
                    })?;
                    pairer.collector.add(antecedents, at, consequent, rule)?;
                }
            }
        }
        Ok(pairer.collector)
    })
}

/// An antecedent's consequents are the itemsets of its rows, once its own items are taken out.
fn search_each<'a>(
    search: RuleSearch<'a>,
    antecedents: &Family,
    table: &Table,
    counter: &Counter,
) -> Result<Vec<Collector<'a>>> {
    let (control, items) = (search.control, table.codes.len());
    let (rows, weights) = (table.rows().copied(control)?, Some(table.weights().to_vec()));
    let (data, hashes) = (Dataset { rows, items, weights }, ItemHashes::new(items));
    let (workers, next) =
        (Workers::for_work(antecedents.len() << 12, control), AtomicUsize::new(0));
    workers.broadcast(|| {
        let (mut pairer, mut scratch, mut consequent) =
            (Pairer::new(search, counting(counter, control)), Vec::new(), Vec::new());
        let mut cursor = counter.cursor(control);
        let mut pace = control.pace();
        while let at = next.fetch_add(1, Relaxed)
            && at < antecedents.len()
        {
            let (itemset, support) = (&antecedents.sets[at], antecedents.supports[at]);
            let Subset { data: mut own, codes } =
                data.subset(cursor.rows(itemset)?, &mut scratch, control)?;
            own.rows
                .retain(|code| itemset.binary_search(&codes[code as usize]).is_err(), control)?;
            let confident = Query {
                min_support: Support::Share(search.query.min_confidence),
                ..Query::default()
            };
            let least = confident.support(support).min.max(table.support.min);
            let query = Query { kind: table.kind, min_support: Support::Count(least), ..confident };
            let own = Table::new(own, &query, control)?;
            for (found, rule) in Family::of(&own, 0.0, control)?.iter() {
                pace.advance(16 + found.len())?;
                consequent.clear();
                consequent
                    .extend(found.iter().map(|&code| codes[own.codes[code as usize] as usize]));
                let number =
                    pairer.consequent(hashes.of(&consequent), |items| items.extend(&consequent))?;
                pairer.collector.add(antecedents, at as u32, number, rule)?;
            }
        }
        Ok(pairer.collector)
    })
}
