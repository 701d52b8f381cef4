//! Ranks the values that several threads have met, by a sample sort.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use itemsets_core::{Control, NO_ITEM, Result, Workers, reserve, sort, with_capacity};

use super::seen::{Seen, too_many_items};
use crate::input::layout::LIMIT;

/// How many keys are drawn for each part, to find where the parts divide.
const DRAWS: usize = 64;
/// So few keys sort quickly whatever their prefixes.
const FEW: usize = 64;

/// Sorts as its bytes do, mostly without following the pointer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Key<'a> {
    prefix: u64,
    bytes: &'a [u8],
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Entry<'a> {
    key: Key<'a>,
    thread: u32,
    id: u32,
}

impl<'a> Key<'a> {
    #[inline]
    fn new(bytes: &'a [u8]) -> Self {
        let short = || (0..).zip(bytes).fold(0, |all, (n, &b)| all | u64::from(b) << (56 - 8 * n));
        let prefix = bytes.first_chunk().map_or_else(short, |&first| u64::from_be_bytes(first));
        Self { prefix, bytes }
    }
}

/// For each thread the code of each id, and for each code the position at which it first occurs.
pub fn rank(seen: &[Seen], control: &Control) -> Result<(Vec<Vec<u32>>, Vec<usize>)> {
    let total: usize = seen.iter().map(|seen| seen.len() as usize).sum();
    let workers = Workers::for_work(16 * total, control);
    // What all keys start with, such as "product number ", would make their prefixes equal.
    let model = seen.iter().find(|seen| seen.len() > 0).map_or(&[][..], |seen| seen.key(1));
    let mut shared = 0;
    if total > FEW {
        let lengths = workers.map(seen.iter(), |seen| shared_start(seen, model, control))?;
        shared = lengths.into_iter().min().unwrap_or(0);
    }
    let key = |thread: usize, id| Key::new(&seen[thread].key(id)[shared..]);

    let parts = workers.count().min(256);
    let part_of = (parts > 1).then(|| divide(seen, &key, parts, &workers, control)).transpose()?;
    let sorted = workers.map(0..parts, |part| {
        let (mut entries, mut pace) = (with_capacity(total / parts, control)?, control.pace());
        for (thread, seen) in seen.iter().enumerate() {
            let part_of = part_of.as_ref().map(|all| &all[thread][..]);
            let is_own = |&id: &u32| part_of.is_none_or(|of| of[id as usize - 1] == part as u8);
            for id in (1..seen.len() + 1).filter(is_own) {
                pace.advance(4)?;
                reserve(&mut entries, 1, control)?;
                entries.push(Entry { key: key(thread, id), thread: thread as u32, id });
            }
        }
        sort(&mut entries, control)?;
        Ok((items(&entries).count(), entries))
    })?;
    numbered(seen, &sorted, &workers, control)
}

/// For each thread, the part of each id from 1. The parts ascend, and are of about one size.
fn divide<'a>(
    seen: &[Seen],
    key: &(impl Fn(usize, u32) -> Key<'a> + Sync),
    parts: usize,
    workers: &Workers,
    control: &Control,
) -> Result<Vec<Vec<u8>>> {
    let total: usize = seen.iter().map(|seen| seen.len() as usize).sum();
    let mut drawn = Vec::new();
    for (thread, seen) in seen.iter().enumerate() {
        let ids = (1..=seen.len()).step_by(total.div_ceil(DRAWS * parts));
        drawn.extend(ids.map(|id| key(thread, id)));
    }
    drawn.sort_unstable();
    let borders: Vec<_> = (1..parts).map(|part| drawn[part * drawn.len() / parts]).collect();
    workers.map(seen.iter().enumerate(), |(thread, seen)| {
        let (mut parts, mut pace) = (with_capacity(seen.len() as usize, control)?, control.pace());
        for id in 1..=seen.len() {
            pace.advance(4)?;
            let key = key(thread, id);
            parts.push(borders.partition_point(|border| *border <= key) as u8);
        }
        Ok(parts)
    })
}

/// How many bytes at the start of `model` all keys have.
fn shared_start(seen: &Seen, model: &[u8], control: &Control) -> Result<usize> {
    let (mut len, mut pace) = (model.len(), control.pace());
    for id in 1..=seen.len() {
        pace.advance(len)?;
        len = model[..len].iter().zip(seen.key(id)).take_while(|(one, other)| one == other).count();
    }
    Ok(len)
}

/// The entries of each item.
fn items<'a, 'k>(sorted: &'a [Entry<'k>]) -> impl Iterator<Item = &'a [Entry<'k>]> {
    sorted.chunk_by(|one, other| one.key == other.key)
}

/// Hands out the codes. Each of `parts` has its number of items, and their sorted entries.
fn numbered(
    seen: &[Seen],
    parts: &[(usize, Vec<Entry>)],
    workers: &Workers,
    control: &Control,
) -> Result<(Vec<Vec<u32>>, Vec<usize>)> {
    let count: usize = parts.iter().map(|(count, _)| count).sum();
    if count >= LIMIT {
        return Err(too_many_items());
    }
    let blank = |seen: &Seen| {
        let mut codes = with_capacity(seen.len() as usize + 1, control)?;
        codes.resize_with(seen.len() as usize + 1, || AtomicU32::new(NO_ITEM));
        Ok(codes)
    };
    let codes = seen.iter().map(blank).collect::<Result<Vec<_>>>()?;
    let mut firsts = itemsets_core::zeroed(count, control)?;
    let mut rest = &mut firsts[..];
    let tasks = parts.iter().map(move |(own, entries)| {
        let first_code = (count - rest.len()) as u32;
        (first_code, entries, rest.split_off_mut(..*own).expect("the parts make up the items"))
    });
    workers.map(tasks, |(first_code, entries, firsts)| {
        let mut pace = control.pace();
        for ((code, equals), first) in (first_code..).zip(items(entries)).zip(firsts) {
            pace.advance(16)?;
            *first = usize::MAX;
            for &Entry { thread, id, .. } in equals {
                codes[thread as usize][id as usize].store(code, Relaxed);
                *first = seen[thread as usize].position(id).min(*first);
            }
        }
        Ok(())
    })?;
    let plain = |codes: Vec<AtomicU32>| codes.into_iter().map(AtomicU32::into_inner).collect();
    Ok((codes.into_iter().map(plain).collect(), firsts))
}
