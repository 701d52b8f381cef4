//! Finds each antecedent's wholes, when any consequent will do.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use foldhash::HashMap;

use super::Quest;
use super::collector::{Collector, Rules};
use crate::answers::family::{Family, Held, Prints};
use crate::answers::projection::{Pivots, Projection, bits_of};
use crate::answers::support::{self, Counter};
use crate::control::Result;
use crate::query::{Bounds, Kind, Query, Support};
use crate::schedule::Schedule;
use crate::table::{Dataset, Table};
use crate::threads::{Crew, broadcast};

/// The work of starting a search, and of each entry of its table.
const START_WORK: f64 = 20_000.0;
const ENTRY_WORK: f64 = 20.0;

/// One thread's rules, with each distinct consequent counted once.
struct Pairer<'a, 'b> {
    collector: Collector<'a>,
    numbers: HashMap<u128, u32>,
    cursor: support::Cursor<'b>,
    items: Vec<u32>,
    held: Held<'a>,
}

impl<'a, 'b> Pairer<'a, 'b> {
    fn new(quest: Quest<'a>, counter: &'b Counter) -> Self
    where
        'a: 'b,
    {
        Self {
            collector: Collector::new(quest),
            numbers: HashMap::default(),
            cursor: counter.cursor(quest.control),
            items: Vec::new(),
            held: Held::new(quest.control),
        }
    }

    /// The number of the consequent with this fingerprint. If it is new, `spell` gives its items.
    #[inline]
    fn consequent(&mut self, print: u128, spell: impl FnOnce(&mut Vec<u32>)) -> Result<u32> {
        if let Some(&number) = self.numbers.get(&print) {
            return Ok(number);
        }
        self.items.clear();
        spell(&mut self.items);
        self.held.add(64)?;
        let number =
            self.collector.add_consequent(&self.items, self.cursor.support(&self.items)?)?;
        self.numbers.insert(print, number);
        Ok(number)
    }
}

impl<'a> Quest<'a> {
    /// `table` is set up to find the antecedents.
    pub(super) fn pair_up(self, table: &mut Table) -> Result<Rules<'a>> {
        let (control, items) = (self.control, table.codes.len());
        let antecedents = self.antecedents(table, 0.5)?;
        (table.kind, table.length) =
            (if self.query.redundant { Kind::Frequent } else { Kind::Closed }, Bounds::ANY);
        let (rows, weights) = (&table.by_items.holders, &table.by_items.elements.weights);
        let counter = Counter::new(rows, items, |row| weights[row], control)?;

        // Short antecedents are few, and most itemsets are too rare to be a whole of any. Then a
        // search for each antecedent, which its confidence prunes, beats one search for all.
        let mut patience = u64::MAX;
        if self.query.max_antecedent.is_some() {
            let entries_per_weight = table.entries() as f64 / table.total_weight().max(1) as f64;
            let work =
                |&support: &u64| START_WORK + ENTRY_WORK * entries_per_weight * support as f64;
            patience = antecedents.supports.iter().map(work).sum::<f64>() as u64;
        }
        let (share, floor) = (self.share / 2.0, &AtomicU64::new(0));
        let schedule = Schedule { table, control, share, floor, length_floor: None, patience };
        let collectors = match Family::gather(&schedule, control, |_| Ok(()))? {
            Some(wholes) => self.look_up(&antecedents, wholes, table, &counter)?,
            None => self.search_each(&antecedents, table, &counter)?,
        };
        Rules::sorted(self, &antecedents, collectors, items)
    }

    /// With wholes in order of support, an antecedent's lie in one range.
    fn look_up(
        self,
        antecedents: &Family,
        mut wholes: Family,
        table: &Table,
        counter: &Counter,
    ) -> Result<Vec<Collector<'a>>> {
        let (control, items) = (self.control, table.codes.len());
        let crew = Crew::for_work(8 * wholes.sets.values.len(), control);
        wholes.retain(|_, whole, _| whole.len() > 1)?;
        let (wholes, prints) = (wholes.sorted(table, usize::MAX, crew.size())?, Prints::new(items));
        let mut held = Held::new(control);
        held.add(4 * wholes.sets.values.len() + 16 * antecedents.len())?;
        let pivots =
            Pivots::new(wholes.sets.transposed(items, control)?, &antecedents.sets, control)?;
        broadcast(crew.size(), control, || {
            let (mut pairer, mut projection) = (Pairer::new(self, counter), Projection::new(items));
            let (mut common, mut near, mut pace) = (Vec::new(), Vec::new(), control.pace());
            while let Some((holders, asked)) = pivots.take() {
                projection.reset(holders.len());
                asked.iter().for_each(|&at| projection.admit(&antecedents.sets[at as usize]));
                projection.fill(holders.iter().map(|&at| &wholes.sets[at as usize]), &mut pace)?;
                near.clear();
                near.extend(holders.iter().map(|&at| {
                    (wholes.supports[at as usize], prints.of(&wholes.sets[at as usize]))
                }));
                for &at in asked {
                    let (itemset, support) =
                        (&antecedents.sets[at as usize], antecedents.supports[at as usize]);
                    let first = near.partition_point(|whole| whole.0 > support) / 64;
                    let end = near.partition_point(|whole| self.is_confident(whole.0, support));
                    projection.intersect(itemset, first..end.div_ceil(64), &mut common);
                    pace.advance(32 + common.len() * itemset.len())?;
                    let print = prints.of(itemset);
                    for bit in
                        bits_of(&common).map(|bit| 64 * first + bit).take_while(|&bit| bit < end)
                    {
                        let (rule, whole) = near[bit];
                        if whole == print {
                            continue;
                        }
                        pace.advance(16)?;
                        let consequent = pairer.consequent(whole ^ print, |rest| {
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
    fn search_each(
        self,
        antecedents: &Family,
        table: &Table,
        counter: &Counter,
    ) -> Result<Vec<Collector<'a>>> {
        let (control, items) = (self.control, table.codes.len());
        let (rows, weights) =
            (table.by_items.holders.clone(), table.by_items.elements.weights.clone());
        let (data, prints) = (Dataset { rows, items, weights: Some(weights) }, Prints::new(items));
        let (crew, next) = (Crew::for_work(antecedents.len() << 12, control), AtomicUsize::new(0));
        broadcast(crew.size(), control, || {
            let (mut pairer, mut scratch, mut consequent) =
                (Pairer::new(self, counter), Vec::new(), Vec::new());
            let mut pace = control.pace();
            while let at = next.fetch_add(1, Relaxed)
                && at < antecedents.len()
            {
                let (itemset, support) = (&antecedents.sets[at], antecedents.supports[at]);
                let (mut own, codes) = data.subset(pairer.cursor.rows(itemset)?, &mut scratch);
                own.rows.retain(
                    |code| itemset.binary_search(&codes[code as usize]).is_err(),
                    control,
                )?;
                let confident = Query {
                    min_support: Support::Share(self.query.min_confidence),
                    ..Query::default()
                };
                let least = confident.support(support).min.max(table.support.min);
                let query =
                    Query { kind: table.kind, min_support: Support::Count(least), ..confident };
                let own = Table::new(own, &query, control)?;
                for (found, rule) in Family::of(&own, 0.0, control)?.iter() {
                    pace.advance(16 + found.len())?;
                    consequent.clear();
                    consequent
                        .extend(found.iter().map(|&code| codes[own.codes[code as usize] as usize]));
                    let number = pairer
                        .consequent(prints.of(&consequent), |items| items.extend(&consequent))?;
                    pairer.collector.add(antecedents, at as u32, number, rule)?;
                }
            }
            Ok(pairer.collector)
        })
    }
}
