//! One number for any collection of items, so that equal columns can merge and stay reportable.

/// A name below `items` is that item's code; any other is the union of two earlier names.
#[derive(Clone, Default)]
pub struct Names {
    items: u32,
    pairs: Vec<[u32; 2]>,
    pending: Vec<u32>,
}

impl Names {
    pub fn new(items: usize) -> Self {
        Self { items: items as u32, ..Self::default() }
    }

    #[inline]
    pub fn pairs(&self) -> usize {
        self.pairs.len()
    }

    #[inline]
    pub fn truncate(&mut self, pairs: usize) {
        self.pairs.truncate(pairs);
    }

    #[inline]
    pub fn unite(&mut self, first: u32, second: u32) -> u32 {
        self.pairs.push([first, second]);
        self.items + self.pairs.len() as u32 - 1
    }

    /// A name for `times` copies of `name`, built by doubling: 5 is (1 + 1) + (1 + 1), plus 1.
    pub fn repeat(&mut self, name: u32, times: u64) -> u32 {
        (0..times.ilog2()).rev().fold(name, |so_far, bit| {
            let doubled = self.unite(so_far, so_far);
            if times >> bit & 1 == 1 { self.unite(doubled, name) } else { doubled }
        })
    }

    /// Appends the items of `name`.
    #[inline(always)]
    pub fn unfold(&mut self, mut name: u32, codes: &mut Vec<u32>) {
        if name < self.items {
            return codes.push(name);
        }
        loop {
            while name >= self.items {
                let [first, second] = self.pairs[(name - self.items) as usize];
                self.pending.push(second);
                name = first;
            }
            codes.push(name);
            let Some(next) = self.pending.pop() else { return };
            name = next;
        }
    }
}
