//! The instruction set in use, and the few vector operations that the kernels share.
//!
//! Kernels are generic over a [`Simd`] token, whose existence proves that the processor has the
//! instructions. They all work on eight lanes, so every level visits the same nodes.

use std::sync::RwLock;

use fearless_simd::prelude::*;
use fearless_simd::{Level, mask32x8, u32x8};

pub const LANES: usize = 8;
pub type Lanes<S> = u32x8<S>;
pub type Flags<S> = mask32x8<S>;

static FORCED: RwLock<Option<Level>> = RwLock::new(None);

/// The levels that this processor has, best first.
pub fn levels() -> Vec<(&'static str, Level)> {
    let mut levels = Vec::new();
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    {
        let best = Level::new();
        levels.extend(best.as_avx512().map(|token| ("avx512", Level::Avx512(token))));
        levels.extend(best.as_avx2().map(|token| ("avx2", Level::Avx2(token))));
        levels.extend(best.as_sse4_2().map(|token| ("sse4.2", Level::Sse4_2(token))));
    }
    levels.push(("portable", Level::baseline()));
    levels
}

pub fn level() -> Level {
    FORCED.read().expect("nothing panics under this lock").unwrap_or_else(Level::new)
}

/// Makes later searches use `level`, for tests and benchmarks.
pub fn force(level: Level) {
    *FORCED.write().expect("nothing panics under this lock") = Some(level);
}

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
    use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch, _pdep_u64, _pext_u64};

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

/// Packs the bits of `word` that `mask` selects into the low end.
#[inline(always)]
pub fn extract<S: Simd>(_simd: S, word: u64, mask: u64) -> u64 {
    #[cfg(target_arch = "x86_64")]
    if let Some(token) = _simd.level().as_avx2() {
        return x86::extract(token, word, mask);
    }
    set_bits(mask).enumerate().fold(0, |packed, (to, from)| packed | (word >> from & 1) << to)
}

/// The inverse of [`extract`]: spreads the low bits of `word` over the bits of `mask`.
#[inline(always)]
pub fn deposit<S: Simd>(_simd: S, word: u64, mask: u64) -> u64 {
    #[cfg(target_arch = "x86_64")]
    if let Some(token) = _simd.level().as_avx2() {
        return x86::deposit(token, word, mask);
    }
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
