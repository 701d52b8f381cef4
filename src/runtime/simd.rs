//! The few vector operations that the kernels share.
//!
//! Kernels are generic over a [`Simd`] token, whose existence proves that the processor has the
//! instructions. They all work on eight lanes, so every level visits the same nodes.

use fearless_simd::prelude::*;
use fearless_simd::{mask32x8, u32x8};

pub const LANES: usize = 8;
pub type Lanes<S> = u32x8<S>;
pub type Flags<S> = mask32x8<S>;

/// Compiles a block as a function of its own, for the instruction set of `$simd`.
macro_rules! vectorized {
    ($simd:ident, $body:block) => {
        $simd.vectorize(
            #[inline(always)]
            || $body,
        )
    };
}
pub(crate) use vectorized;

#[inline(always)]
pub fn splat<S: Simd>(simd: S, value: u32) -> Lanes<S> {
    Lanes::splat(simd, value)
}

/// The eight words from `at`. Tables stay below 2^32 words, which spares an overflow check.
#[inline(always)]
pub fn load<S: Simd>(simd: S, words: &[u32], at: usize) -> Lanes<S> {
    let at = at as u32 as usize;
    Lanes::from_slice(simd, &words[at..at + LANES])
}

#[inline(always)]
pub fn store<S: Simd>(lanes: Lanes<S>, words: &mut [u32], at: usize) {
    let at = at as u32 as usize;
    lanes.store_slice(&mut words[at..at + LANES]);
}

/// The numbers `from..from + 8`.
#[inline(always)]
pub fn positions<S: Simd>(simd: S, from: usize) -> Lanes<S> {
    Lanes::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7]) + from as u32
}

/// `a < b` for values below 2^31, where one signed comparison does it.
#[inline(always)]
pub fn below<S: Simd>(a: Lanes<S>, b: Lanes<S>) -> Flags<S> {
    a.cast_signed().simd_lt(b.cast_signed())
}

/// All ones in the flagged lanes.
#[inline(always)]
pub fn ones<S: Simd>(flags: Flags<S>) -> Lanes<S> {
    flags.to_vector().cast_unsigned()
}

#[inline(always)]
pub fn count<S: Simd>(flags: Flags<S>) -> usize {
    flags.to_bitmask().count_ones() as usize
}

#[inline(always)]
pub fn union<S: Simd>(lanes: Lanes<S>) -> u32 {
    let lanes = lanes | lanes.rotate_elements_left::<4>();
    let lanes = lanes | lanes.slide_within_blocks::<2>(lanes);
    (lanes | lanes.slide_within_blocks::<1>(lanes))[0]
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::{__cpuid, _MM_HINT_T0, _mm_prefetch, _pdep_u64, _pext_u64};
    use std::sync::LazyLock;

    use fearless_simd::{Avx2, Simd};

    static IS_MICROCODED: LazyLock<bool> = LazyLock::new(|| {
        let names = __cpuid(0);
        let vendor = [names.ebx, names.edx, names.ecx].map(u32::to_le_bytes);
        is_microcoded(vendor.as_flattened(), __cpuid(1).eax)
    });

    /// AMD's families 0x15 to 0x17 (up to Zen 2) and Hygon's 0x18 take hundreds of cycles for
    /// `pext` and `pdep`, which is longer than a loop does.
    pub fn is_microcoded(vendor: &[u8], signature: u32) -> bool {
        let family = (signature >> 8 & 0xf) + (signature >> 20 & 0xff);
        matches!(vendor, b"AuthenticAMD" | b"HygonGenuine") && (0x15..=0x18).contains(&family)
    }

    /// The token for `pext` and `pdep`, if they are quick. They are wherever there is AVX-512.
    #[inline(always)]
    pub fn quick_bmi2<S: Simd>(simd: S) -> Option<Avx2> {
        simd.level().as_avx2().filter(|_| simd.level().as_avx512().is_some() || !*IS_MICROCODED)
    }

    fearless_simd::kernel!(
        #[inline(always)]
        pub fn prefetch(_token: Sse2, address: *const i8) {
            _mm_prefetch::<_MM_HINT_T0>(address);
        }
    );

    fearless_simd::kernel!(
        #[inline(always)]
        pub fn extract(_token: Avx2, word: u64, mask: u64) -> u64 {
            _pext_u64(word, mask)
        }
    );
    fearless_simd::kernel!(
        #[inline(always)]
        pub fn deposit(_token: Avx2, word: u64, mask: u64) -> u64 {
            _pdep_u64(word, mask)
        }
    );
}

/// Starts to fetch `values[at]`, which need not exist.
#[inline(always)]
pub fn prefetch<S: Simd, T>(_simd: S, _values: &[T], _at: usize) {
    #[cfg(target_arch = "x86_64")]
    if let Some(token) = _simd.level().as_sse2() {
        x86::prefetch(token, _values.as_ptr().wrapping_add(_at).cast());
    }
}

/// Packs the bits of `word` that `mask` selects into the low end: 0b1010 under 0b1110 is 0b101.
#[inline(always)]
pub fn extract<S: Simd>(_simd: S, word: u64, mask: u64) -> u64 {
    #[cfg(target_arch = "x86_64")]
    if let Some(token) = x86::quick_bmi2(_simd) {
        return x86::extract(token, word, mask);
    }
    extract_by_loop(word, mask)
}

#[inline(never)]
fn extract_by_loop(word: u64, mask: u64) -> u64 {
    set_bits(mask).enumerate().fold(0, |packed, (to, from)| packed | (word >> from & 1) << to)
}

/// The inverse of [`extract`]: spreads the low bits of `word` over the bits of `mask`.
#[inline(always)]
pub fn deposit<S: Simd>(_simd: S, word: u64, mask: u64) -> u64 {
    #[cfg(target_arch = "x86_64")]
    if let Some(token) = x86::quick_bmi2(_simd) {
        return x86::deposit(token, word, mask);
    }
    deposit_by_loop(word, mask)
}

#[inline(never)]
fn deposit_by_loop(word: u64, mask: u64) -> u64 {
    set_bits(mask).enumerate().fold(0, |spread, (from, to)| spread | (word >> from & 1) << to)
}

/// The positions of the bits that are set, ascending.
#[inline(always)]
pub fn set_bits(word: impl Into<u64>) -> impl ExactSizeIterator<Item = usize> {
    let mut word: u64 = word.into();
    (0..word.count_ones()).map(move |_| {
        let lowest = word.trailing_zeros();
        word &= word - 1;
        lowest as usize
    })
}

/// Appends the positions of a word's bits, counted from `base`.
#[inline(always)]
pub fn push_bits(positions: &mut Vec<u32>, base: u32, word: u64) {
    positions.extend(set_bits(word).map(|bit| base + bit as u32));
}

/// Sorts distinct values. Short lists are placed by counting smaller values, with no branches.
#[inline(always)]
pub fn sort_distinct<S: Simd>(simd: S, values: &mut [u32]) {
    match values.len() {
        0 | 1 => {}
        2..=8 => place::<S, 1>(simd, values),
        9..=16 => place::<S, 2>(simd, values),
        17..=32 => place::<S, 4>(simd, values),
        33..=64 => place::<S, 8>(simd, values),
        _ => values.sort_unstable(),
    }
}

#[inline(always)]
fn place<S: Simd, const BLOCKS: usize>(simd: S, values: &mut [u32]) {
    const SIGN: u32 = 1 << 31;
    let mut copy = [[0; LANES]; BLOCKS];
    let last = values.len() - 1;
    for (at, slot) in copy.as_flattened_mut().iter_mut().enumerate() {
        *slot = values[at.min(last)] ^ SIGN;
    }
    let mut ranks = [splat(simd, 0); BLOCKS];
    for &value in &*values {
        for block in 0..BLOCKS {
            let others = Lanes::load_array(simd, copy[block]);
            ranks[block] -= ones(below(splat(simd, value ^ SIGN), others));
        }
    }
    for block in 0..BLOCKS {
        for lane in 0..LANES {
            values[ranks[block][lane] as usize] = copy[block][lane] ^ SIGN;
        }
    }
}

#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use super::x86::is_microcoded;

    #[test]
    fn pext_is_avoided_from_excavator_to_zen_2_only() {
        let (excavator, zen_2, dhyana, zen_3) =
            (0x0066_0f01, 0x0083_0f10, 0x0090_0f01, 0x00a0_0f11);
        assert!(is_microcoded(b"AuthenticAMD", excavator) && is_microcoded(b"AuthenticAMD", zen_2));
        assert!(is_microcoded(b"HygonGenuine", dhyana));
        assert!(!is_microcoded(b"AuthenticAMD", zen_3) && !is_microcoded(b"GenuineIntel", zen_2));
    }
}
