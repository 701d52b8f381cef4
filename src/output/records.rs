//! Itemsets of one length as records of the same few words, which compare as the itemsets do.
//!
//! A record is what the support lacks of the greatest, then the items as packed codes or as a mask.
//! Of 6 rows and 4 items, [1, 2] with support 4 is 010 001 010 as codes, and 010 1001 as a mask.

use crate::reduce::table::Table;

#[derive(Clone, Copy)]
pub struct RecordLayout {
    top_support: u64,
    support_bits: u32,
    code_bits: u32,
    /// The bits of a mask, if items are held as masks.
    mask_bits: Option<u32>,
}

fn bits_for(value: u64) -> u32 {
    (u64::BITS - value.leading_zeros()).max(1)
}

impl RecordLayout {
    pub fn new(table: &Table) -> Self {
        let (top_support, items) = (table.total_weight(), table.codes.len() as u32);
        let mask_bits = table.is_masked().then_some(items);
        Self {
            top_support,
            support_bits: bits_for(top_support),
            code_bits: bits_for(items.into()),
            mask_bits,
        }
    }

    #[inline(always)]
    pub fn width(self, length: u32) -> usize {
        let item_bits =
            self.mask_bits.map_or(length as usize * self.code_bits as usize, |bits| bits as usize);
        (self.support_bits as usize + item_bits).div_ceil(64)
    }

    #[inline(always)]
    pub fn support(self, record: &[u64]) -> u64 {
        self.top_support - (record[0] >> (64 - self.support_bits))
    }

    pub fn is_masked(self) -> bool {
        self.mask_bits.is_some()
    }

    /// Of two equally long itemsets, the first has the lowest item in which they differ. So the
    /// mask is reversed, to make low items count most, and inverted, to make having one come first.
    #[inline(always)]
    pub fn pack_mask(self, support: u64, mask: u128) -> [u64; 3] {
        let (items, shift) = (!mask.reverse_bits(), self.support_bits);
        let shifted = items >> shift;
        let first = (self.top_support - support) << (64 - shift) | (shifted >> 64) as u64;
        [first, shifted as u64, (items as u64) << (64 - shift)]
    }

    #[inline(always)]
    pub fn unpack_mask(self, record: &[u64]) -> u128 {
        let word = |at: usize| u128::from(record.get(at).copied().unwrap_or(!0));
        let items =
            (word(0) << 64 | word(1)) << self.support_bits | word(2) >> (64 - self.support_bits);
        (!items).reverse_bits()
    }

    #[inline(always)]
    pub fn pack_codes(self, support: u64, codes: &[u32], words: &mut Vec<u64>) {
        let (mut pending, mut bits) = (u128::from(self.top_support - support), self.support_bits);
        for &code in codes {
            (pending, bits) = (pending << self.code_bits | u128::from(code), bits + self.code_bits);
            if bits > 64 {
                bits -= 64;
                words.push((pending >> bits) as u64);
            }
        }
        words.push((pending as u64) << (64 - bits));
    }

    #[inline(always)]
    pub fn unpack_codes(self, record: &[u64], length: u32, codes: &mut Vec<u32>) {
        codes.extend((0..length as usize).map(|item| {
            let first = self.support_bits as usize + item * self.code_bits as usize;
            let next = record.get(first / 64 + 1).copied().unwrap_or(0);
            let window = u128::from(record[first / 64]) << 64 | u128::from(next);
            ((window << (first % 64) >> 64) as u64 >> (64 - self.code_bits)) as u32
        }));
    }
}
