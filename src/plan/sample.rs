//! Estimates a search's size from a sample of its nodes: Knuth's estimator, stratified after Chen.
//!
//! Unvisited children are grouped by their number of candidates and of elements. A few of each
//! group are visited, and stand for the rest. The estimate is unbiased, and depends on the seed
//! alone, never on the clock or the processor.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use crate::model::batch::{Detail, Size};
use crate::model::query::Miner;
use crate::reduce::table::Table;
use crate::runtime::control::Control;
use crate::runtime::error::Result;
use crate::search::cost::Operation;
use crate::search::frame::Frame;
use crate::search::kernel::Kernel;

/// Neighbouring children of one sampled node, each standing for `weight` nodes of the search.
struct Siblings {
    parent: Option<Rc<Frame>>,
    children: Range<usize>,
    weight: f64,
}

#[derive(Clone, Copy)]
pub struct Effort {
    /// How many nodes are visited in each stratum.
    pub draws: usize,
    pub seed: u64,
    /// Sampling stops, with an estimate that is too low, once the estimated work passes this.
    pub enough: f64,
}

pub struct Sampler<'a> {
    kernel: Kernel<'a>,
    control: &'a Control,
}

impl<'a> Sampler<'a> {
    pub fn new(table: &Table, miner: Miner, detail: Detail, control: &'a Control) -> Self {
        Self { kernel: Kernel::new(table, miner, detail, control), control }
    }

    /// The work that sampling has taken.
    pub fn spent(&self) -> f64 {
        self.kernel.context.work as f64
    }

    /// The size of the subtrees of `children`.
    pub fn sample(&mut self, root: &Frame, children: Range<usize>, effort: Effort) -> Result<Size> {
        let (mut size, mut random) = (Size::default(), fastrand::Rng::with_seed(effort.seed));
        let mut strata = Strata::new();
        // Only a large sample can afford strata by the weight that a node has yet to join.
        let least = if effort.draws > 3 { self.kernel.context.constraints.joined.min } else { 0 };
        stratify(&mut strata, root, None, children, 1.0, least);
        let mut child = Frame::default();
        // A child has fewer candidates than its parent, so a stratum is complete when its turn comes.
        while let Some((_, stratum)) = strata.pop_last() {
            self.control.check()?;
            for (siblings, candidate, weight) in draw(&stratum, effort.draws, &mut random) {
                let (parent, before) =
                    (siblings.parent.as_deref().unwrap_or(root), self.kernel.context.work);
                let open = self.kernel.visit(parent, candidate, &mut child)?;
                let work = self.kernel.context.work - before;
                size.add(Size::of(self.kernel.batch(), work), weight);
                self.kernel.batch().clear();
                self.kernel.context.spend(Operation::Draw {});
                if size.work > effort.enough {
                    return Ok(size);
                }
                if open {
                    let node = Rc::new(std::mem::take(&mut child));
                    self.kernel
                        .context
                        .spend(Operation::Stratify { children: node.children.len() });
                    stratify(&mut strata, &node, Some(&node), node.children.clone(), weight, least);
                }
            }
        }
        Ok(size)
    }
}

type Strata = BTreeMap<[u32; 3], Vec<Siblings>>;

/// Adds `children` to their strata.
fn stratify(
    strata: &mut Strata,
    frame: &Frame,
    parent: Option<&Rc<Frame>>,
    children: Range<usize>,
    weight: f64,
    least_joined: u64,
) {
    // A float's leading bits are a logarithm, with so many steps a doubling: with 4 steps,
    // 16 to 19 are one stratum, and 20 to 23 the next.
    let scale = |value: usize, steps: u32| (value as f32).to_bits() >> (23 - steps.ilog2());
    let lacking = scale(least_joined.saturating_sub(frame.all_joined()) as usize, 2);
    let key = |child: usize| [scale(child, 4), scale(frame.child_size(child), 1), lacking];
    let mut rest = children;
    while let Some(first) = rest.next() {
        let own = key(first);
        rest.start += rest.clone().take_while(|&child| key(child) == own).count();
        let siblings = Siblings { parent: parent.cloned(), children: first..rest.start, weight };
        strata.entry(own).or_default().push(siblings);
    }
}

/// Systematic sampling: up to `draws` children, each with the weight that it stands for.
fn draw<'a>(
    stratum: &'a [Siblings],
    draws: usize,
    random: &mut fastrand::Rng,
) -> Vec<(&'a Siblings, usize, f64)> {
    if stratum.iter().map(|siblings| siblings.children.len()).sum::<usize>() <= draws {
        let each = |siblings: &'a Siblings| {
            siblings.children.clone().map(move |child| (siblings, child, siblings.weight))
        };
        return stratum.iter().flat_map(each).collect();
    }
    let total = |siblings: &Siblings| siblings.weight * siblings.children.len() as f64;
    let spacing = stratum.iter().map(total).sum::<f64>() / draws as f64;
    let (mut drawn, mut next) = (Vec::<(&Siblings, usize, f64)>::new(), random.f64() * spacing);
    for siblings in stratum {
        while next < total(siblings) {
            let offset = ((next / siblings.weight) as usize).min(siblings.children.len() - 1);
            let child = siblings.children.start + offset;
            match drawn.last_mut() {
                Some(last) if std::ptr::eq(last.0, siblings) && last.1 == child => {
                    last.2 += spacing
                }
                _ => drawn.push((siblings, child, spacing)),
            }
            next += spacing;
        }
        next -= total(siblings);
    }
    drawn
}
