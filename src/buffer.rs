//! Large buffers. Fresh memory fills several times faster in huge pages.
#![allow(unsafe_code)]

const PAGE: usize = 4 << 10;
const HUGE_PAGE: usize = 2 << 20;

/// An empty vector with room for `capacity` values, or `None` if the system has no such room.
pub fn try_with_capacity<T>(capacity: usize) -> Option<Vec<T>> {
    let mut buffer = Vec::new();
    buffer.try_reserve_exact(capacity).ok()?;
    prefer_huge_pages(&buffer);
    Some(buffer)
}

pub fn zeroed<T: bytemuck::Zeroable>(len: usize) -> Vec<T> {
    let buffer = bytemuck::zeroed_vec(len);
    prefer_huge_pages(&buffer);
    buffer
}

/// Gives a buffer the length `len`, with any contents.
pub fn make_room<T: bytemuck::Zeroable + Clone>(buffer: &mut Vec<T>, len: usize) {
    if buffer.capacity() < len {
        *buffer = zeroed(len);
    } else {
        buffer.resize(len, T::zeroed());
    }
}

#[allow(clippy::ptr_arg, reason = "the capacity counts, not the length")]
fn prefer_huge_pages<T>(buffer: &Vec<T>) {
    let first = buffer.as_ptr().addr();
    // Whole pages around the buffer: advice on a part would split the mapping, and make it
    // impossible to grow without a copy.
    let (start, end) = (first / PAGE * PAGE, first + buffer.capacity() * size_of::<T>());
    if end - start >= 2 * HUGE_PAGE {
        #[cfg(target_os = "linux")]
        // SAFETY: this advice changes no data, and a range that is not mapped only makes it fail.
        unsafe {
            libc::madvise(buffer.as_ptr().with_addr(start) as _, end - start, libc::MADV_HUGEPAGE);
        }
    }
}

/// Makes room for `more` values that will be read at random, where huge pages spare the TLB.
pub fn reserve<T>(buffer: &mut Vec<T>, more: usize) {
    if buffer.capacity() - buffer.len() < more {
        buffer.reserve(more);
        prefer_huge_pages(buffer);
    }
}

/// Makes room for `more` values; returns whether the system had it.
pub fn try_grow<T>(buffer: &mut Vec<T>, more: usize) -> bool {
    let before = buffer.capacity();
    let granted = buffer.try_reserve(more).is_ok();
    if buffer.capacity() > before {
        prefer_huge_pages(buffer);
    }
    granted
}
