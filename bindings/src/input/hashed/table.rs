//! A hash table from keys of a few words to ids, which is asked a batch at a time.
//!
//! Nearly every value has been met before, and is in the first slot that is tried. So three loops try
//! just that slot for the whole batch: one hashes, one reads the slots and one compares. They have
//! no branch that depends on the data, and each prefetches for the next. A fourth probes on for the
//! few values that were not found.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use itemsets_core::{Control, Result, reserve, zeroed};

use super::prefetch::prefetch;
use super::seen::{BATCH, Batch, Ids, NO_ID, Seen};

pub struct Table<const WORDS: usize> {
    /// Indices into `entries`, or 0. The length is a power of two, and probing is linear.
    slots: Vec<u32>,
    /// In order of arrival, so that frequent keys share cache lines. The first is a blank.
    entries: Vec<Entry<WORDS>>,
    /// Random, so that no data collides more than by chance.
    seeds: [[u64; 2]; WORDS],
}

#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct Entry<const WORDS: usize> {
    key: [u64; WORDS],
    id: u32,
}

impl<const WORDS: usize> Entry<WORDS> {
    #[inline(always)]
    fn has(self, key: &[u64; WORDS]) -> bool {
        let own = self.key;
        (0..WORDS).fold(0, |differences, word| differences | own[word] ^ key[word]) == 0
    }
}

impl<const WORDS: usize> Default for Table<WORDS> {
    fn default() -> Self {
        Self { slots: Vec::new(), entries: Vec::new(), seeds: [[0; 2]; WORDS] }
    }
}

impl<const WORDS: usize> Table<WORDS> {
    /// Writes the ids of `batch`, whose values are equal if their keys are. `key` and `add` take an
    /// index into it, and `add` gives the id of a new value.
    #[inline(always)]
    pub fn identify(
        &mut self,
        batch: Batch,
        ids: &mut Ids,
        key: impl Fn(usize) -> [u64; WORDS],
        mut add: impl FnMut(usize) -> Result<u32>,
    ) -> Result<()> {
        self.make_room(batch.items.len(), batch.control)?;
        let mut keys = [[0; WORDS]; BATCH];
        for at in batch.indices() {
            keys[at] = key(at);
            let slot = self.home(&keys[at]);
            prefetch(&self.slots, slot);
            ids[at] = slot as u32;
        }
        let mut missed = [0; BATCH];
        let misses = self.try_first_slots(batch, &keys, ids, &mut missed);
        for at in missed[..misses].iter().map(|&at| usize::from(at)) {
            ids[at] = match self.find(&keys[at], |_| true) {
                Ok(id) => id,
                Err(slot) => self.insert(slot, keys[at], add(at)?),
            };
        }
        Ok(())
    }

    /// Turns the slots in `ids` into ids. Lists the values that were not there, and counts them.
    #[inline(never)]
    fn try_first_slots(
        &self,
        batch: Batch,
        keys: &[[u64; WORDS]; BATCH],
        ids: &mut Ids,
        missed: &mut [u8; BATCH],
    ) -> usize {
        let (slots, entries, mut misses) = (&self.slots[..], &self.entries[..], 0);
        for at in batch.indices() {
            ids[at] = slots[ids[at] as usize];
            prefetch(entries, ids[at] as usize);
        }
        for at in batch.indices() {
            let index = ids[at] as usize;
            ids[at] = entries[index].id;
            missed[misses % BATCH] = at as u8;
            misses += usize::from((index == 0) | !entries[index].has(&keys[at]));
        }
        misses
    }

    #[inline(always)]
    fn home(&self, key: &[u64; WORDS]) -> usize {
        let mut hash = 0;
        for (pair, seeds) in key.chunks(2).zip(&self.seeds) {
            let other = pair.get(1).unwrap_or(&0);
            let product = u128::from(pair[0] ^ seeds[0]) * u128::from(other ^ seeds[1]);
            hash ^= product as u64 ^ (product >> 64) as u64;
        }
        // Without this, keys at even steps would fall in clusters under some seeds.
        (hash.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize & (self.slots.len() - 1)
    }

    /// An id of `key` that `is_wanted`, or else the empty slot for one.
    #[inline(always)]
    fn find(
        &self,
        key: &[u64; WORDS],
        is_wanted: impl Fn(u32) -> bool,
    ) -> std::result::Result<u32, usize> {
        let mut slot = self.home(key);
        while self.slots[slot] != 0 {
            let entry = self.entries[self.slots[slot] as usize];
            if entry.has(key) && is_wanted(entry.id) {
                return Ok(entry.id);
            }
            slot = (slot + 1) & (self.slots.len() - 1);
        }
        Err(slot)
    }

    #[inline(always)]
    fn insert(&mut self, slot: usize, key: [u64; WORDS], id: u32) -> u32 {
        self.slots[slot] = self.entries.len() as u32;
        self.entries.push(Entry { key, id });
        id
    }

    /// For `more` keys. At most a quarter of the slots are used, or half of a table that is too
    /// large for the cache anyway.
    fn make_room(&mut self, more: usize, control: &Control) -> Result<()> {
        reserve(&mut self.entries, more + 1, control)?;
        if self.entries.is_empty() {
            let random = RandomState::default();
            self.seeds = std::array::from_fn(|word| [0, 1].map(|nth| random.hash_one((word, nth))));
            self.entries.push(Entry { key: [0; WORDS], id: NO_ID });
        }
        let keys = self.entries.len() + more;
        let slots = (4 * keys).min(1 << 20).max(2 * keys);
        if slots > self.slots.len() {
            self.slots = Vec::new();
            self.slots = zeroed(slots.next_power_of_two(), control)?;
            let mut pace = control.pace();
            for index in 1..self.entries.len() {
                pace.advance(4)?;
                let mut slot = self.home(&{ self.entries[index].key });
                while self.slots[slot] != 0 {
                    slot = (slot + 1) & (self.slots.len() - 1);
                }
                self.slots[slot] = index as u32;
            }
        }
        Ok(())
    }
}

/// For keys of any length. It holds their hashes, and compares with the keys in [`Seen`].
#[derive(Default)]
pub struct BytesTable {
    hashes: Table<1>,
    hasher: RandomState,
}

impl BytesTable {
    /// Writes the ids of `batch`. `key` takes an index into it.
    #[inline(always)]
    pub fn identify<'a>(
        &mut self,
        batch: Batch,
        seen: &mut Seen,
        ids: &mut Ids,
        key: impl Fn(usize) -> &'a [u8],
    ) -> Result<()> {
        let hash = |at| [self.hasher.hash_one(key(at))];
        self.hashes.identify(batch, ids, hash, |at| seen.add(key(at), &batch, at))?;
        batch.indices().for_each(|at| seen.prefetch_key(ids[at]));
        for at in batch.indices() {
            // Two keys may have one hash.
            if seen.key(ids[at]) != key(at) {
                ids[at] = match self.hashes.find(&hash(at), |id| seen.key(id) == key(at)) {
                    Ok(id) => id,
                    Err(slot) => self.hashes.insert(slot, hash(at), seen.add(key(at), &batch, at)?),
                };
            }
        }
        Ok(())
    }
}
