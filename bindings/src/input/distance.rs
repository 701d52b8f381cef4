//! Integers that lie close together are coded by their distance from the least. Nothing is hashed
//! and nothing is stored.

use std::ops::Range;

use fearless_simd::{Level, dispatch};
use itemsets_core::{Control, Workers, with_capacity};
use polars_arrow::array::ArrayRef;
use polars_arrow::datatypes::ArrowDataType;
use polars_buffer::Buffer;

use super::bits::Bits;
use super::layout::{Layout, Span};
use super::rows::Coder;
use crate::failure::Outcome;

/// How many values one task looks through.
const STRETCH: usize = 1 << 18;

struct Distance<B> {
    chunks: Vec<Buffer<B>>,
    least: B,
}

impl<B: Bits> Coder for Distance<B> {
    fn read(&self, layout: &Layout, positions: Range<usize>, codes: &mut [u32]) {
        let least = self.least.into();
        for span in layout.spans(positions) {
            let values = &self.chunks[span.chunk][span.values.clone()];
            for (code, &value) in span.of(codes).iter_mut().zip(values) {
                *code = B::cut(value.into().wrapping_sub(least)).into() as u32;
            }
        }
    }
}

/// The coder and the items, which are all integers from the least to the greatest. `None` if those
/// would be too many for so few values.
pub fn by_distance<B: Bits>(
    layout: &Layout,
    dtype: &ArrowDataType,
    control: &Control,
) -> Outcome<Option<(Box<dyn Coder>, ArrayRef)>> {
    let (chunks, flip) = (layout.read(B::of).expect("integers of this width"), B::flip(dtype));
    let (none, all) = (B::cut(0), B::cut(u128::MAX));
    let reach = (layout.values / 4).clamp(64, 1 << 24) as u128;
    let is_near = |(least, most): (B, B)| most.into().saturating_sub(least.into()) <= reach;
    let bounds_at = |positions| {
        let spans = layout.spans(positions);
        spans.fold((all, none), |known, span| wider(known, bounds(layout, &span, &chunks, flip)))
    };
    let (least, most) = if all.into() < reach / 16 {
        // Every value of a narrow type may as well be an item.
        (none, all)
    } else {
        // The first few values show most scattered integers for what they are.
        let head = bounds_at(0..layout.values.min(1 << 10));
        if layout.values <= 1 << 10 || !is_near(head) {
            head
        } else {
            let workers = Workers::for_work(layout.values / 8, control);
            let parts = workers.map(layout.blocks(STRETCH), |block| Ok(bounds_at(block)))?;
            parts.into_iter().fold(head, wider)
        }
    };
    if !is_near((least, most)) {
        return Ok(None);
    }
    let count = if least <= most { (most.into() - least.into()) as usize + 1 } else { 0 };
    let mut items = with_capacity(count, control)?;
    items.extend((0..count).map(|distance| B::cut(least.into() + distance as u128) ^ flip));
    Ok(Some((Box::new(Distance { chunks, least: least ^ flip }), B::integers(dtype, items))))
}

#[inline(always)]
fn wider<B: Ord>(one: (B, B), other: (B, B)) -> (B, B) {
    (one.0.min(other.0), one.1.max(other.1))
}

/// The least and the greatest of the values that are not null, each with `flip` applied. Where
/// there are none, the least is the greater.
fn bounds<B: Bits>(layout: &Layout, span: &Span, chunks: &[Buffer<B>], flip: B) -> (B, B) {
    let values = &chunks[span.chunk][span.values.clone()];
    let (mut known, mut first) = ((B::cut(u128::MAX), B::cut(0)), 0);
    layout.nulls(span, |null| {
        known = widened(known, &values[first..null], flip);
        first = null + 1;
    });
    dispatch!(Level::new(), _ => widened(known, &values[first..], flip))
}

#[inline(always)]
fn widened<B: Bits>(mut known: (B, B), values: &[B], flip: B) -> (B, B) {
    for &value in values {
        known = wider(known, (value ^ flip, value ^ flip));
    }
    known
}
