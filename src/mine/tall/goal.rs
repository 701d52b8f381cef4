//! What the threads of a tall table's search share.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::model::itemsets::Itemsets;
use crate::model::kind::Kind;
use crate::reduce::table::Table;
use crate::runtime::control::Control;

/// What to find. The table has the bounds, and no rows.
pub struct Goal<'a> {
    pub table: &'a Table,
    /// They all drop or join their perfect candidates, or there is only one.
    pub kinds: &'a [Kind],
    /// The search gives up once its itemsets take more words than this.
    pub most: usize,
    pub words: AtomicUsize,
    pub control: &'a Control,
}

impl Goal<'_> {
    pub fn is_given_up(&self) -> bool {
        self.words.load(Relaxed) > self.most
    }

    pub fn give_up(&self) {
        self.words.fetch_add(self.most + 1, Relaxed);
    }

    /// Counts so many more `itemsets` that are held, with so many `items` in all.
    pub fn hold(&self, itemsets: usize, items: usize) {
        self.words.fetch_add(Itemsets::words(itemsets, items), Relaxed);
    }
}
