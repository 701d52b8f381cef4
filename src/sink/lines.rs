//! Itemsets as lines of text.

use super::{Origin, Output};
use crate::control::Result;
use crate::found::{Detail, Found};

/// Short texts are copied as one block of this size, whatever their length.
const BLOCK: usize = 16;
/// Text is delivered in pieces of about this many bytes.
const FULL: usize = 1 << 19;

/// A line is its items' tokens with spaces between, then the support between two fixed texts.
pub struct LineFormat {
    /// Each item's token and a space, then the prefix and the suffix, then a block of padding.
    text: Vec<u8>,
    ends: Vec<usize>,
}

impl LineFormat {
    pub fn new<'a>(
        tokens: impl Iterator<Item = &'a str>,
        prefix: &'a str,
        suffix: &'a str,
    ) -> Self {
        let (mut text, mut ends) = (Vec::new(), vec![0]);
        for (part, after) in tokens.map(|token| (token, " ")).chain([(prefix, ""), (suffix, "")]) {
            text.extend(part.bytes().chain(after.bytes()));
            ends.push(text.len());
        }
        text.extend([0; BLOCK]);
        Self { text, ends }
    }

    #[inline(always)]
    fn append(&self, part: usize, line: &mut Vec<u8>) {
        let (start, end, before) = (self.ends[part], self.ends[part + 1], line.len());
        if end - start <= BLOCK {
            line.extend_from_slice(&self.text[start..start + BLOCK]);
            line.truncate(before + end - start);
        } else {
            line.extend_from_slice(&self.text[start..end]);
        }
    }
}

pub struct Lines<'a> {
    format: &'a LineFormat,
    deliver: &'a (dyn Fn(Vec<u8>) -> Result<()> + Sync),
    text: Vec<u8>,
    batches: usize,
}

impl<'a> Lines<'a> {
    pub fn new(
        format: &'a LineFormat,
        deliver: &'a (dyn Fn(Vec<u8>) -> Result<()> + Sync),
    ) -> Self {
        Self { format, deliver, text: Vec::new(), batches: 0 }
    }
}

impl Output for Lines<'_> {
    const DETAIL: Detail = Detail::Items;

    fn write(&mut self, origin: Origin, found: &mut Found) -> Result<()> {
        found.spell_out();
        let (format, prefix) = (self.format, self.format.ends.len() - 3);
        let (mut text, mut digits) = (std::mem::take(&mut self.text), itoa::Buffer::new());
        text.reserve(if text.is_empty() && !found.lengths.is_empty() { 2 * FULL } else { 0 });
        for (codes, support) in found.iter() {
            codes
                .iter()
                .for_each(|&code| format.append(origin.codes[code as usize] as usize, &mut text));
            text.pop();
            format.append(prefix, &mut text);
            text.extend_from_slice(digits.format(support).as_bytes());
            format.append(prefix + 1, &mut text);
        }
        (self.text, self.batches) = (text, self.batches + 1);
        if self.text.len() > FULL || self.batches > super::PATIENT_BATCHES {
            self.flush()
        } else {
            Ok(())
        }
    }

    fn flush(&mut self) -> Result<()> {
        self.batches = 0;
        if self.text.is_empty() {
            return Ok(());
        }
        (self.deliver)(std::mem::take(&mut self.text))
    }
}
