//! The papers' algorithms as they are printed, for study and for cross-checks of the tuned miners.
//!
//! Comments of the form "Line 4" refer to the papers' pseudocode. Rows hold distinct item codes
//! below `items`, in any order, and may be empty or repeated.

mod bits;
#[cfg(any(test, feature = "probes"))]
pub mod naive;
mod oi_tree;
mod prefix_tree;
pub mod run;
mod store;
#[cfg(test)]
mod tests;
pub mod tripleeye;
