//! Large buffers. Fresh memory fills several times faster in huge pages.
#![allow(unsafe_code)]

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
    let start = first.next_multiple_of(HUGE_PAGE);
    let end = (first + buffer.capacity() * size_of::<T>()) / HUGE_PAGE * HUGE_PAGE;
    if start < end {
        #[cfg(target_os = "linux")]
        // SAFETY: the range lies inside the vector's allocation, and this advice changes no data.
        unsafe {
            libc::madvise(buffer.as_ptr().with_addr(start) as _, end - start, libc::MADV_HUGEPAGE);
        }
    }
}
