//! Hints to the processor's cache, on x86-64. The value at `at` need not exist.

/// For what is about to be read, and will be again.
#[inline(always)]
pub fn prefetch<T>(values: &[T], at: usize) {
    let first = values.as_ptr().wrapping_add(at).cast::<i8>();
    hint(first, true);
    // It may reach into the next line.
    if size_of::<T>() > align_of::<T>() {
        hint(first.wrapping_add(size_of::<T>() - 1), true);
    }
}

/// For what will be read once, and should not push a table out of the cache.
#[inline(always)]
pub fn prefetch_once<T>(values: &[T], at: usize) {
    hint(values.as_ptr().wrapping_add(at).cast(), false);
}

#[inline(always)]
fn hint(_address: *const i8, _is_reused: bool) {
    #[cfg(target_arch = "x86_64")]
    if let Some(token) = fearless_simd::Level::baseline().as_sse2() {
        x86_hint(token, _address, _is_reused);
    }
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn x86_hint(_token: Sse2, address: *const i8, is_reused: bool) {
        use std::arch::x86_64::{_MM_HINT_NTA, _MM_HINT_T0, _mm_prefetch};
        match is_reused {
            true => _mm_prefetch::<_MM_HINT_T0>(address),
            false => _mm_prefetch::<_MM_HINT_NTA>(address),
        }
    }
);
