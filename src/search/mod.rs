//! The depth-first search that both miners share. [`prefix_tree`] and [`tripleeye`] start it, and
//! say what it is in their papers' words.
//!
//! A node is a set of joined *splitters* and the *elements* that all of them hold. A node is a
//! repeat exactly when a *finished* splitter holds all its elements, so each frame carries its
//! finished splitters, and no global library is needed.

mod bitsets;
pub mod context;
pub mod cost;
#[cfg(test)]
pub mod coverage;
pub mod frame;
mod frames;
pub mod kernel;
pub mod masks;
pub mod prefix_tree;
mod report;
pub mod root;
mod shortcuts;
pub mod stack;
pub mod tripleeye;
