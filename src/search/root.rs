//! What a miner gives the search to start from.

use std::borrow::Cow;

use crate::model::matrix::Matrix;
use crate::model::names::Names;

pub struct Root<'a> {
    /// All its splitters are candidates.
    pub matrix: Cow<'a, Matrix>,
    pub names: Names,
    /// Splitters that join the root whatever the kind of itemset.
    pub forced: &'a [u32],
}
