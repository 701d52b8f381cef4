//! Cuts a job into parts of like cost that can run anywhere. A piece names its place in the
//! search by a path, so any process that has the same job finds the same itemsets there.

pub mod cut;
pub mod piece;
pub mod runner;
