//! Itemsets as records of bytes. Those of one band of supports and one length are equally wide,
//! and their bytes compare as the itemsets do.
//!
//! A record is what its support lacks of the band's greatest, then the items as codes or as a mask.
//! In the band from 200 to 201, [1, 2] with support 200 is `01 0001 0002` as codes.

use fearless_simd::{prelude::*, u8x16};

use crate::reduce::table::Table;

/// Codes are moved this many at a time, so that short itemsets take no branch on their length.
pub const STRIDE: usize = 16;
/// Packing may write, and unpacking may read, this many bytes past a record.
pub const PADDING: usize = 4 * STRIDE;

/// The supports that have the same seven leading binary digits. Each under 128 is a band by itself.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Band(u16);

impl Band {
    /// Like a floating-point number: how many digits are dropped, then the rest.
    #[inline(always)]
    pub fn of(support: u64) -> Self {
        let dropped = (support | 64).ilog2() - 6;
        Self((u64::from(dropped << 6) + (support >> dropped)) as u16)
    }

    #[inline(always)]
    pub fn index(self) -> usize {
        self.0.into()
    }

    #[inline(always)]
    fn dropped(self) -> u32 {
        u32::from(self.0 >> 6).saturating_sub(1)
    }

    #[inline(always)]
    pub fn greatest(self) -> u64 {
        let leading = u64::from(self.0) - u64::from(self.dropped() << 6);
        leading << self.dropped() | ((1 << self.dropped()) - 1)
    }

    pub fn is_one_support(self) -> bool {
        self.dropped() == 0
    }

    /// Where the items of a record start.
    #[inline(always)]
    pub fn support_bytes(self) -> usize {
        self.dropped().div_ceil(8) as usize
    }

    /// Returns the place of the items.
    #[inline(always)]
    pub fn pack(self, support: u64, record: &mut [u8]) -> &mut [u8] {
        let lack = !support & ((1 << self.dropped()) - 1);
        let leading = lack.rotate_right(8 * self.support_bytes() as u32);
        record[..8].copy_from_slice(&leading.to_be_bytes());
        &mut record[self.support_bytes()..]
    }

    #[inline(always)]
    pub fn support(self, record: &[u8]) -> u64 {
        let leading = u64::from_be_bytes(*record.first_chunk().expect("records are padded"));
        self.greatest() - leading.unbounded_shr(64 - 8 * self.support_bytes() as u32)
    }
}

/// How a record holds its items.
#[derive(Clone, Copy, PartialEq)]
pub enum RecordLayout {
    Mask { bytes: usize },
    Codes16,
    Codes32,
}

impl RecordLayout {
    pub fn new(table: &Table) -> Self {
        match table.codes.len() {
            items if table.is_masked() => Self::Mask { bytes: items.div_ceil(8) },
            items if items <= 1 << 16 => Self::Codes16,
            _ => Self::Codes32,
        }
    }

    pub fn is_masked(self) -> bool {
        matches!(self, Self::Mask { .. })
    }

    #[inline(always)]
    pub fn item_bytes(self, length: u32) -> usize {
        match self {
            Self::Mask { bytes } => bytes,
            Self::Codes16 => 2 * length as usize,
            Self::Codes32 => 4 * length as usize,
        }
    }

    /// Packs the first `length` of `codes`.
    #[inline(always)]
    pub fn pack_codes(self, codes: &[u32], length: usize, items: &mut [u8]) {
        for at in (0..length).step_by(STRIDE) {
            let mut stride = [0; STRIDE];
            match codes[at..].first_chunk() {
                Some(whole) => stride = *whole,
                None => stride[..length - at].copy_from_slice(&codes[at..length]),
            }
            if self == Self::Codes16 {
                let packed = stride.map(|code| (code as u16).to_be());
                items[2 * at..][..2 * STRIDE].copy_from_slice(bytemuck::bytes_of(&packed));
            } else {
                let packed = stride.map(u32::to_be);
                items[4 * at..][..4 * STRIDE].copy_from_slice(bytemuck::bytes_of(&packed));
            }
        }
    }

    /// Unpacks into the first `length` of `codes`, and spoils up to a [`STRIDE`] after them.
    #[inline(always)]
    pub fn unpack_codes(self, items: &[u8], length: usize, codes: &mut [u32]) {
        use bytemuck::pod_read_unaligned as read;
        for at in (0..length).step_by(STRIDE) {
            codes[at..][..STRIDE].copy_from_slice(&if self == Self::Codes16 {
                read::<[u16; STRIDE]>(&items[2 * at..][..2 * STRIDE])
                    .map(|code| u16::from_be(code).into())
            } else {
                read::<[u32; STRIDE]>(&items[4 * at..][..4 * STRIDE]).map(u32::from_be)
            });
        }
    }
}

/// Of two equally long itemsets, the first has the lowest item in which they differ. So each byte
/// is reversed, to make low items count most, and inverted, to make having one come first.
#[inline(always)]
fn flipped<S: Simd>(simd: S, bytes: &[u8]) -> [u8; 16] {
    (!u8x16::from_slice(simd, &bytes[..16]).reverse_bits()).to_array()
}

#[inline(always)]
pub fn pack_mask<S: Simd>(simd: S, mask: u128, items: &mut [u8]) {
    items[..16].copy_from_slice(&flipped(simd, &mask.to_le_bytes()));
}

#[inline(always)]
pub fn unpack_mask<S: Simd>(simd: S, items: &[u8], bytes: usize) -> u128 {
    u128::from_le_bytes(flipped(simd, items)) & u128::MAX.unbounded_shr(128 - 8 * bytes as u32)
}
