//! Tall tables: very many short rows, and a threshold that few itemsets reach.
//!
//! Their time goes into reading rows, not into nodes. So the prefix tree's first levels run on
//! rows of 16-bit ranks, straight from the input and on all threads, and carry no finished items.
//! The few itemsets are held, and the repeats among them are dropped at the end.

mod dense;
mod goal;
mod root;
pub mod search;
mod sift;
mod splitter;
pub mod top;
