//! A batch of itemsets on its way from the search to a sink.

/// How much of each itemset a sink needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Detail {
    #[default]
    Count,
    /// Length and support.
    Sizes,
    Items,
}

/// The most items for which itemsets travel as masks.
pub const MASK_ITEMS: usize = 128;

/// Meaningful only where all codes are below 128.
#[inline(always)]
pub fn mask_of(codes: &[u32]) -> u128 {
    codes.iter().fold(0, |mask, &code| mask | 1 << (code % 128))
}

#[derive(Clone, Default)]
pub struct Found {
    pub count: u64,
    pub supports: Vec<u64>,
    pub lengths: Vec<u32>,
    /// Whether the items are in `masks`, a bit a code, or in `codes`.
    pub masked: bool,
    pub masks: Vec<u128>,
    /// The itemsets end to end, each ascending.
    pub codes: Vec<u32>,
    /// The closures of generators, in the same way, if the output takes them.
    pub closure_lengths: Vec<u32>,
    pub closure_codes: Vec<u32>,
}

/// For each byte, the positions of its bits, and how many they are.
static BYTE_BITS: [([u8; 8], u8); 256] = {
    let mut table = [([0; 8], 0); 256];
    let mut step = 0;
    while step < 256 * 8 {
        let (byte, bit) = (step / 8, step % 8);
        if byte >> bit & 1 == 1 {
            table[byte].0[table[byte].1 as usize] = bit as u8;
            table[byte].1 += 1;
        }
        step += 1;
    }
    table
};

impl Found {
    pub fn clear(&mut self) {
        self.count = 0;
        self.supports.clear();
        self.lengths.clear();
        self.masks.clear();
        self.codes.clear();
        self.closure_lengths.clear();
        self.closure_codes.clear();
    }

    /// Whether the batch should be handed over while it is still in cache.
    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.lengths.len() + self.codes.len() / 16 >= 2048
    }

    pub fn push(&mut self, codes: &[u32], support: u64) {
        self.count += 1;
        self.supports.push(support);
        self.lengths.push(codes.len() as u32);
        if self.masked {
            self.masks.push(mask_of(codes));
        } else {
            self.codes.extend_from_slice(codes);
        }
    }

    pub fn push_closure(&mut self, codes: &[u32]) {
        self.closure_lengths.push(codes.len() as u32);
        self.closure_codes.extend_from_slice(codes);
    }

    pub fn total_length(&self) -> usize {
        self.lengths.iter().map(|&length| length as usize).sum()
    }

    /// The codes of `masks`, end to end.
    pub fn unmask<'a>(&self, buffer: &'a mut Vec<u8>) -> &'a [u8] {
        let total = self.total_length();
        buffer.resize(buffer.len().max(total + 8), 0);
        let highest = self.masks.iter().fold(0, |all, mask| all | mask).leading_zeros();
        let bytes = 16 - highest as usize / 8;
        let mut filled = 0;
        for mask in &self.masks {
            let mut first_codes = 0;
            for &byte in &mask.to_le_bytes()[..bytes] {
                let (bits, count) = BYTE_BITS[usize::from(byte)];
                let codes = u64::from_le_bytes(bits) + first_codes;
                buffer[filled..filled + 8].copy_from_slice(&codes.to_le_bytes());
                filled += usize::from(count);
                first_codes += u64::from_le_bytes([8; 8]);
            }
        }
        &buffer[..total]
    }

    /// Fills `codes`, whichever way the items came.
    pub fn spell_out(&mut self) {
        if self.masked {
            self.codes = self.unmask(&mut Vec::new()).iter().map(|&code| code.into()).collect();
        }
    }

    /// Each itemset's codes and support; needs `codes`.
    pub fn iter(&self) -> impl Iterator<Item = (&[u32], u64)> {
        split(&self.codes, &self.lengths).zip(self.supports.iter().copied())
    }

    pub fn closures(&self) -> impl Iterator<Item = &[u32]> {
        split(&self.closure_codes, &self.closure_lengths)
    }
}

fn split<'a>(mut rest: &'a [u32], lengths: &'a [u32]) -> impl Iterator<Item = &'a [u32]> {
    lengths.iter().map(move |&length| {
        let codes;
        (codes, rest) = rest.split_at(length as usize);
        codes
    })
}
