//! Association rules. A rule pairs an antecedent with a *whole*, a superset that is frequent
//! enough; the rest of the whole is its consequent.
//!
//! With all frequent itemsets on both sides these are all the rules. With generators as antecedents
//! and closed itemsets as wholes they are the ones that no other rule makes redundant.

mod collector;
mod columns;
mod measures;
mod pairs;
pub mod query;
pub mod search;
mod targeted;
