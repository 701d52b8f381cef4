//! What is built on itemsets: generators, rules, support in other data, matches and the lattice.

mod closures;
mod family;
mod focus;
pub mod generators;
pub mod lattice;
pub mod matching;
mod projection;
pub mod rules;
pub mod support;
pub mod wanted;

pub use self::focus::Focus;
