//! The sizes at which the code changes its ways. None affects a result. Tests lower them, so that
//! tables which an oracle can answer take the ways of large ones.

#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// One visit to a node reports no more items than this, unless a single itemset has more.
    pub visit_items: u64,
    /// A tall table has at least so many rows, and a threshold of at least so many of them.
    pub tall_rows: usize,
    pub tall_support: u64,
    /// Its search may hold a word of itemsets for each value of the table, and this many in any case.
    pub tall_words: usize,
    /// The fewest values that are worth a segment, or a 32nd of a round of projections.
    pub least_part: usize,
    /// Up to so many items are always handed to the kernels as masks.
    pub few_items: usize,
    /// More are, if the rows have more than one in so many of them.
    pub sparsity: u64,
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            visit_items: 1 << 22,
            tall_rows: 1 << 15,
            tall_support: 16,
            tall_words: 1 << 20,
            least_part: 1 << 17,
            few_items: 16,
            sparsity: 12,
        }
    }
}
