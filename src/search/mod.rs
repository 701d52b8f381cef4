//! The depth-first search that both miners share.
//!
//! A node is a set of joined *splitters* and the *elements* that all of them hold. For the prefix
//! tree, splitters are items and elements are rows. For TripleEye it is the other way round.
//! A node is a repeat exactly when a *finished* splitter holds all its elements, so each frame
//! carries its finished splitters, and no global library is needed.

mod bitsets;
mod build;
mod by_bit;
mod by_set;
mod cube;
mod frame;
mod leaders;
mod maximal;
mod merge;
mod overlaps;
mod report;
mod set_cube;
mod singles;
mod sparse;
mod stack;

use fearless_simd::{Level, prelude::*};

use self::bitsets::with_width;
pub use self::frame::{Form, Frame, Side, Sparse};
use self::report::{Reporter, Trail};
pub use self::stack::{Search, Task};
use crate::control::{Control, Pace, Result};
use crate::found::{Detail, Found};
use crate::miners::Source;
use crate::query::{Bounds, Kind};
use crate::table::Table;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// The prefix tree: itemsets grow, and support falls.
    ByItems,
    /// TripleEye: rows are intersected, and length falls.
    ByRows,
}

impl Direction {
    /// Turns (length, support) into (joined, remaining), and back.
    #[inline(always)]
    pub fn orient<T>(self, first: T, second: T) -> (T, T) {
        match self {
            Direction::ByItems => (first, second),
            Direction::ByRows => (second, first),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Rules {
    pub direction: Direction,
    pub kind: Kind,
    pub detail: Detail,
    /// Bounds on the weight of a node's joined splitters.
    pub joined: Bounds,
    /// Bounds on the weight of a node's elements.
    pub remaining: Bounds,
}

impl Rules {
    /// Whether the kernels must keep track of the names of splitters.
    #[inline(always)]
    fn names_splitters(&self) -> bool {
        self.detail == Detail::Items && self.direction == Direction::ByItems
    }

    #[inline(always)]
    fn names_elements(&self) -> bool {
        self.detail == Detail::Items && self.direction == Direction::ByRows
    }

    /// The least weight of elements, as bitset kernels compare it.
    #[inline(always)]
    fn least(&self) -> u32 {
        self.remaining.min.min(i32::MAX as u64) as u32
    }
}

/// Builds children and reports their itemsets; one thread's scratch space.
pub struct Kernel<'a> {
    pub rules: Rules,
    /// Roughly the processor cycles spent, counted so that it never depends on the machine.
    pub work: u64,
    singles_apart: bool,
    level: Level,
    pace: Pace<'a>,
    reporter: Reporter,
    tallies: sparse::Tallies,
    cube: cube::Cube,
    leaders: leaders::Leaders,
    keys: Vec<u32>,
    spare: Vec<u32>,
    slots: Vec<u32>,
    twins: Vec<(u32, u32)>,
    /// The weight and the number of each bit that may keep a cell from being maximal.
    rivals: Vec<(u32, u32)>,
    masks: Vec<frame::Mask>,
}

impl<'a> Kernel<'a> {
    pub fn new(table: &Table, direction: Direction, detail: Detail, control: &'a Control) -> Self {
        let (joined, mut remaining) = direction.orient(table.length, table.support);
        let singles_apart = singles::are_set_apart(table, direction);
        remaining.min += u64::from(singles_apart);
        let found = Found { masked: table.is_masked(), ..Found::default() };
        Self {
            rules: Rules { direction, kind: table.kind, detail, joined, remaining },
            work: 0,
            singles_apart,
            level: crate::simd::level(),
            pace: control.pace(),
            reporter: Reporter { found, repeats: table.multiset, ..Reporter::default() },
            tallies: sparse::Tallies::default(),
            cube: cube::Cube::default(),
            leaders: leaders::Leaders::default(),
            keys: Vec::new(),
            spare: Vec::new(),
            slots: Vec::new(),
            twins: Vec::new(),
            rivals: Vec::new(),
            masks: Vec::new(),
        }
    }

    pub fn found(&mut self) -> &mut Found {
        &mut self.reporter.found
    }

    pub fn raise_min_support(&mut self, support: u64) {
        let Rules { direction, joined, remaining, .. } = &mut self.rules;
        let bounds = direction.orient(joined, remaining).1;
        bounds.min = bounds.min.max(support);
    }

    /// Visits the root of `source`, whose splitters are all candidates; returns its children.
    pub fn root(&mut self, source: &Source) -> Result<Option<Task>> {
        self.reporter.trail = Trail::new(source.names.clone(), self.reporter.found.masked);
        if self.singles_apart {
            fearless_simd::dispatch!(self.level, simd => self.report_singles(simd, &source.table))?;
        }
        let mut frame = Frame::default();
        let elements: Vec<u32> = (0..source.table.holders.len() as u32).collect();
        let step = sparse::Step {
            table: &source.table,
            elements: &elements,

            pivot: u32::MAX,
            forced: &source.forced,
            joined: 0,
        };
        let open =
            fearless_simd::dispatch!(self.level, simd => self.project(simd, step, &mut frame))?;
        frame.mark = self.reporter.trail.mark();
        Ok(open.then(|| Task { frame, trail: self.reporter.trail.clone(), share: 1.0 }))
    }

    /// Visits one child of `parent`; returns whether `child` has children left to visit.
    pub fn visit(&mut self, parent: &Frame, candidate: usize, child: &mut Frame) -> Result<bool> {
        fearless_simd::dispatch!(self.level, simd => self.step(simd, parent, candidate, child))
    }

    #[inline(always)]
    fn step<S: Simd>(
        &mut self,
        simd: S,
        parent: &Frame,
        candidate: usize,
        child: &mut Frame,
    ) -> Result<bool> {
        let named = self.rules.detail == Detail::Items;
        if named {
            self.reporter.trail.rewind(&parent.mark);
        }
        let planes = parent.sets.planes;
        let open = match parent.form {
            Form::Sparse => {
                let table = parent.sparse.as_deref().expect("a sparse frame has its table");
                let (elements, pivot) = (&table.held[candidate], candidate as u32);

                let step =
                    sparse::Step { table, elements, pivot, forced: &[], joined: parent.joined };
                self.project(simd, step, child)?
            }
            Form::ByBit => {
                with_width!(planes, W => self.select_by_bit::<S, W>(simd, parent, candidate, child))
            }
            Form::BySet => {
                with_width!(planes, W => self.intersect::<S, W>(simd, parent, candidate, child))
            }
        };
        if named && open {
            child.mark = self.reporter.trail.mark();
        }
        Ok(open)
    }
}

/// Compiles a block as a function of its own, for the instruction set of `$simd`.
macro_rules! kernel {
    ($simd:ident, $body:block) => {
        $simd.vectorize(
            #[inline(always)]
            || $body,
        )
    };
}
use kernel;
