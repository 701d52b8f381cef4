//! Buffers that grow with the input or the result. Where the system cannot give one, that is an
//! error and not an abort. Large ones ask for huge pages, which fill several times faster.
#![allow(unsafe_code)]

use bytemuck::Zeroable;

use super::budget::{SLACK, UNMEASURED};
use super::control::{Charge, Control};
use super::error::Result;
use super::memory::address_room;

const PAGE: usize = 4 << 10;
const HUGE_PAGE: usize = 2 << 20;

/// An empty vector that is about to be filled with `capacity` values.
pub fn with_capacity<T>(capacity: usize, control: &Control) -> Result<Vec<T>> {
    let mut buffer = Vec::new();
    reserve(&mut buffer, capacity, control)?;
    Ok(buffer)
}

pub fn filled<T: Clone>(value: T, len: usize, control: &Control) -> Result<Vec<T>> {
    let mut buffer = with_capacity(len, control)?;
    buffer.resize(len, value);
    Ok(buffer)
}

pub fn collected<T>(values: impl ExactSizeIterator<Item = T>, control: &Control) -> Result<Vec<T>> {
    let mut buffer = with_capacity(values.len(), control)?;
    buffer.extend(values);
    Ok(buffer)
}

/// Unlike [`filled`], this leaves it to the system to clear each page as it is first used.
pub fn zeroed<T: Zeroable>(len: usize, control: &Control) -> Result<Vec<T>> {
    let bytes = len.saturating_mul(size_of::<T>());
    control.require_room(bytes)?;
    let buffer = bytemuck::try_zeroed_vec(len).map_err(|()| control.out_of_memory(bytes))?;
    prefer_huge_pages(&buffer);
    Ok(buffer)
}

/// Gives a buffer the length `len`, with any contents.
#[inline]
pub fn resize<T: Zeroable + Clone>(
    buffer: &mut Vec<T>,
    len: usize,
    control: &Control,
) -> Result<()> {
    if buffer.capacity() < len {
        *buffer = Vec::new();
        *buffer = zeroed(len, control)?;
    } else {
        buffer.resize(len, T::zeroed());
    }
    Ok(())
}

/// Makes room for `more` values that are about to be written.
#[inline]
pub fn reserve<T>(buffer: &mut Vec<T>, more: usize, control: &Control) -> Result<()> {
    if buffer.capacity() - buffer.len() < more {
        // A buffer that doubles is asked about only now, however far it is then filled.
        control.require_room(more.max(buffer.len() / 2).saturating_mul(size_of::<T>()))?;
    }
    reserve_addresses(buffer, more, control)
}

/// Makes room for `more` values of a result, which are charged as they are written, if ever.
#[inline]
pub fn reserve_addresses<T>(buffer: &mut Vec<T>, more: usize, control: &Control) -> Result<()> {
    if buffer.capacity() - buffer.len() < more {
        return grow(buffer, more, control);
    }
    Ok(())
}

/// Doubles the buffer or, where addresses are short, takes half of those that are left.
#[cold]
fn grow<T>(buffer: &mut Vec<T>, more: usize, control: &Control) -> Result<()> {
    let (mut wanted, bytes) =
        (more.max(buffer.len()).max(4), |values: usize| values.saturating_mul(size_of::<T>()));
    if bytes(wanted) >= UNMEASURED {
        let room = address_room().saturating_sub(SLACK) / size_of::<T>();
        if more > room {
            return Err(control.out_of_memory(bytes(more)));
        }
        wanted = wanted.min(room / 2).max(more);
    }
    buffer.try_reserve_exact(wanted).map_err(|_| control.out_of_memory(bytes(wanted)))?;
    prefer_huge_pages(buffer);
    Ok(())
}

/// Appends `values`, and adds their bytes to `charge`.
#[inline]
pub fn extend_charged<T: Copy>(
    buffer: &mut Vec<T>,
    values: &[T],
    charge: &mut Charge,
) -> Result<()> {
    charge.add(size_of_val(values))?;
    reserve_addresses(buffer, values.len(), charge.control)?;
    buffer.extend_from_slice(values);
    Ok(())
}

/// The first `len` values of a scratch buffer, which is lengthened if need be.
#[inline(always)]
pub fn scratch<T: Clone + Default>(buffer: &mut Vec<T>, len: usize) -> &mut [T] {
    if buffer.len() < len {
        buffer.resize(len, T::default());
    }
    &mut buffer[..len]
}

/// Lets the system have the whole pages of `bytes`, whose contents are then arbitrary.
pub fn release(_bytes: &mut [u8]) {
    #[cfg(target_os = "linux")]
    // SAFETY: the pages lie within `_bytes`, which nobody else can see. They only become zeros.
    unsafe {
        let page = libc::sysconf(libc::_SC_PAGESIZE) as usize;
        let skipped = _bytes.as_ptr().addr().wrapping_neg() % page;
        let len = _bytes.len().saturating_sub(skipped) / page * page;
        if len >= 4 * PAGE {
            libc::madvise(_bytes[skipped..].as_mut_ptr().cast(), len, libc::MADV_DONTNEED);
        }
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::budget::Budget;
    use crate::runtime::error::Error;

    #[test]
    fn a_buffer_past_the_machine_is_an_error_whatever_the_limit() {
        for limit in [None, Some(1000), Some(usize::MAX)] {
            let control = || Control::new(1, Budget::new(limit), None);
            let refusal = Err(Error::OutOfMemory { bytes: 1 << 60 });
            assert_eq!(with_capacity::<u8>(1 << 60, &control()), refusal);
            assert_eq!(zeroed::<u8>(1 << 60, &control()), refusal);
            assert_eq!(zeroed::<u8>(20 << 20, &control()).map(|fits| fits.len()), Ok(20 << 20));
        }
    }
}
