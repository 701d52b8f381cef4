//! Whole jobs against an oracle. `ITEMSETS_FUZZ_ROUNDS` makes a long fuzz of it, and
//! `ITEMSETS_FUZZ_SEED` sets the first round's seed, so that a failure can be run alone.

mod cases;
mod coverage;
mod harness;
mod itemsets;
mod limits;
mod oracle;
mod rules;
mod shapes;
mod tall;
