//! Which instruction set the kernels use. Tests and benchmarks go through all that there are.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use fearless_simd::Level;

static PREFERRED: AtomicUsize = AtomicUsize::new(0);

/// Those that this processor has, best first.
pub fn names() -> Vec<&'static str> {
    levels().into_iter().map(|(name, _)| name).collect()
}

/// Makes later calls use the one at this `position` of [`names`].
pub fn prefer(position: usize) {
    PREFERRED.store(position, Relaxed);
}

pub(crate) fn level() -> Level {
    match PREFERRED.load(Relaxed) {
        0 => Level::new(),
        position => levels()[position].1,
    }
}

pub(crate) fn levels() -> Vec<(&'static str, Level)> {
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
