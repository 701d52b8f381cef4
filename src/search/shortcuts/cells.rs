//! What both cubes do with their cells. A cell is some entries of a table and the bits that they
//! all have; the frame's form says which of those are splitters.

use fearless_simd::prelude::*;

use crate::model::query::Bounds;
use crate::runtime::simd::{Flags, Lanes, below, splat};
use crate::search::bitsets::size_of_set;
use crate::search::context::Context;
use crate::search::frame::{Form, Frame};

/// Bounds on what a cell adds to its frame, as signed lanes compare them.
#[derive(Clone, Copy)]
pub struct Window<S: Simd> {
    under: Lanes<S>,
    over: Lanes<S>,
}

impl<S: Simd> Window<S> {
    /// For values of at least `least` that lie in `bounds` once `base` is added.
    #[inline(always)]
    fn new(simd: S, bounds: Bounds, base: u64, least: u64) -> Self {
        let clamp = |value: u64| value.min(i32::MAX as u64) as u32;
        let under = clamp(bounds.min.saturating_sub(base).max(least)).wrapping_sub(1);
        let over = clamp(bounds.max.saturating_add(1).saturating_sub(base));
        Self { under: splat(simd, under), over: splat(simd, over) }
    }

    #[inline(always)]
    pub fn holds(self, values: Lanes<S>) -> Flags<S> {
        below(self.under, values) & below(values, self.over)
    }
}

/// The windows for a result's weight of entries, and for its number of bits beyond `fixed`.
#[inline(always)]
pub fn windows<S: Simd>(
    simd: S,
    cx: &Context,
    node: &Frame,
    fixed: usize,
) -> (Window<S>, Window<S>) {
    let (joined, remaining) = (cx.constraints.joined, cx.constraints.remaining);
    if node.form == Form::ByBit {
        let base = node.joined + fixed as u64;
        (Window::new(simd, remaining, 0, 1), Window::new(simd, joined, base, 0))
    } else {
        (Window::new(simd, joined, node.joined, 1), Window::new(simd, remaining, 0, 1))
    }
}

/// How many bits the number of each cell of a block has.
#[inline(always)]
pub fn sizes_of_numbers<S: Simd>(simd: S, block: usize) -> Lanes<S> {
    Lanes::load_array(simd, [0, 1, 1, 2, 1, 2, 2, 3]) + block.count_ones()
}

/// Records a result; returns whether its items are in the entries and must follow.
#[inline(always)]
pub fn report<S: Simd>(simd: S, cx: &mut Context, node: &Frame, bits: &[u32], weight: u32) -> bool {
    let (size, weight) = (size_of_set(bits) as u64, u64::from(weight));
    let by_bit = node.form == Form::ByBit;
    let (joined, remaining) = if by_bit { (size, weight) } else { (weight, size) };
    if !cx.record(node.joined + joined, remaining) {
        return false;
    }
    let bits_are_items = by_bit == cx.constraints.names_splitters();
    if bits_are_items {
        cx.reporter.bits(simd, bits);
    }
    !bits_are_items
}
