//! Itemsets as lines of text.

use super::sink::{BATCHES_PER_DELIVERY, Origin, Sink};
use crate::model::batch::{Batch, Detail};
use crate::runtime::error::Result;
use crate::runtime::simd::set_bits;

/// Short phrases are copied as one block of this size, whatever their length.
const BLOCK: usize = 32;
/// Lines with a support below this take their ending from a table, once they are many.
const SMALL_SUPPORTS: u64 = 1 << 14;
/// Text is delivered in pieces of about this many bytes.
const FULL: usize = 1 << 18;

/// Numbered texts, end to end, with a block of padding after the last.
struct Phrases {
    text: Vec<u8>,
    ends: Vec<usize>,
}

impl Phrases {
    fn new<'a, Parts: IntoIterator<Item = &'a [u8]>>(all: impl Iterator<Item = Parts>) -> Self {
        let (mut text, mut ends) = (Vec::new(), vec![0]);
        for parts in all {
            parts.into_iter().for_each(|part| text.extend_from_slice(part));
            ends.push(text.len());
        }
        text.extend([0; BLOCK]);
        Self { text, ends }
    }

    fn get(&self, phrase: usize) -> &[u8] {
        &self.text[self.ends[phrase]..self.ends[phrase + 1]]
    }

    /// Writes a phrase into `page` at `at`; returns where it ends.
    #[inline(always)]
    fn write(&self, phrase: usize, page: &mut Vec<u8>, at: usize) -> usize {
        let (start, end) = (self.ends[phrase], self.ends[phrase + 1]);
        match page.get_mut(at..at + BLOCK) {
            Some(block) if end - start <= BLOCK => {
                block.copy_from_slice(&self.text[start..start + BLOCK]);
                at + end - start
            }
            _ => write_growing(&self.text[start..end], page, at),
        }
    }
}

fn write_growing(text: &[u8], page: &mut Vec<u8>, at: usize) -> usize {
    let end = at + text.len();
    if page.len() < end + BLOCK {
        page.resize(2 * end + BLOCK, 0);
    }
    page[at..end].copy_from_slice(text);
    end
}

/// A line is its items' tokens with spaces between, then the support between two fixed texts.
pub struct LineFormat {
    /// Each item's token and a space.
    tokens: Phrases,
    around_support: [String; 2],
}

impl LineFormat {
    pub fn new<'a>(tokens: impl Iterator<Item = &'a str>, prefix: &str, suffix: &str) -> Self {
        Self {
            tokens: Phrases::new(tokens.map(|token| [token.as_bytes(), b" "])),
            around_support: [prefix.into(), suffix.into()],
        }
    }

    /// The end of the line, for each support below `count`.
    fn endings(&self, count: u64) -> Phrases {
        let [prefix, suffix] = &self.around_support;
        let endings: Vec<_> =
            (0..count).map(|support| format!("{prefix}{support}{suffix}")).collect();
        Phrases::new(endings.iter().map(|ending| [ending.as_bytes()]))
    }

    /// A phrase for each of a table's codes or, if itemsets are masks, for each value of each byte.
    fn for_table(&self, codes: &[u32], masked: bool) -> Phrases {
        let token = |&code: &u32| self.tokens.get(code as usize);
        if !masked {
            return Phrases::new(codes.iter().map(|code| [token(code)]));
        }
        Phrases::new(codes.chunks(8).flat_map(|codes| {
            (0..=u8::MAX).map(|byte| set_bits(byte).filter_map(|bit| codes.get(bit)).map(token))
        }))
    }
}

pub struct Lines<'a> {
    format: &'a LineFormat,
    deliver: &'a (dyn Fn(&[u8]) -> Result<()> + Sync),
    /// The current group, and the phrases of its table.
    items: Option<(u32, Phrases)>,
    endings: Option<Phrases>,
    lines: u64,
    page: Vec<u8>,
    filled: usize,
    batches: usize,
}

impl<'a> Lines<'a> {
    pub fn new(format: &'a LineFormat, deliver: &'a (dyn Fn(&[u8]) -> Result<()> + Sync)) -> Self {
        Self {
            format,
            deliver,
            items: None,
            endings: None,
            lines: 0,
            page: Vec::new(),
            filled: 0,
            batches: 0,
        }
    }
}

impl Sink for Lines<'_> {
    const DETAIL: Detail = Detail::Items;

    fn write(&mut self, origin: Origin, batch: &mut Batch) -> Result<()> {
        self.items.take_if(|(group, _)| *group != origin.group);
        let (_, items) = self.items.get_or_insert_with(|| {
            (origin.group, self.format.for_table(origin.codes, batch.masked))
        });
        self.lines += batch.lengths.len() as u64;
        if self.lines > 4 * SMALL_SUPPORTS && self.endings.is_none() {
            self.endings = Some(self.format.endings(SMALL_SUPPORTS));
        }
        let (page, mut at, mut codes) = (&mut self.page, self.filled, &batch.codes[..]);
        let (mask_bytes, mut digits) = (origin.codes.len().div_ceil(8), itoa::Buffer::new());
        for (itemset, (&length, &support)) in batch.lengths.iter().zip(&batch.supports).enumerate()
        {
            if batch.masked {
                let bytes = batch.masks[itemset].to_le_bytes();
                for (place, &byte) in bytes[..mask_bytes].iter().enumerate() {
                    at = items.write(place * 256 + usize::from(byte), page, at);
                }
            } else {
                for &code in codes.split_off(..length as usize).expect("lengths add up") {
                    at = items.write(code as usize, page, at);
                }
            }
            // The ending takes the place of the last space.
            at -= 1;
            if let Some(endings) = self.endings.as_ref().filter(|_| support < SMALL_SUPPORTS) {
                at = endings.write(support as usize, page, at);
            } else {
                let [prefix, suffix] = &self.format.around_support;
                for text in [prefix, digits.format(support), suffix] {
                    at = write_growing(text.as_bytes(), page, at);
                }
            }
            if at > FULL {
                (self.deliver)(&page[..std::mem::take(&mut at)])?;
                self.batches = 0;
            }
        }
        (self.filled, self.batches) = (at, self.batches + 1);
        if self.batches > BATCHES_PER_DELIVERY { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<()> {
        self.batches = 0;
        match std::mem::take(&mut self.filled) {
            0 => Ok(()),
            filled => (self.deliver)(&self.page[..filled]),
        }
    }
}
