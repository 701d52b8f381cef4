//! What the search's operations cost, in *work*: about a processor cycle each.
//!
//! Work is counted and never timed, so plans, estimates and a cluster's tasks are the same on every
//! machine. Each formula follows the loops of its operation: a constant for the call, and a term
//! for each pass. The coefficients are estimates from profiles on a Zen 5, and only their ratios
//! matter. `python3 dev.py bench costs` fits a factor to each formula from timed searches, and
//! tries each forecast at half and at twice its value. Scale a formula whose factor stands out.
//! That changes the cut of a cluster's tasks, never a result.

use super::frame::Form;
use crate::runtime::simd::LANES;

/// Declares [`Operation`], with a formula for each variant's work from its sizes.
macro_rules! operations {
    ($($(#[$doc:meta])* $name:ident { $($size:ident),* } = $work:expr;)*) => {
        #[derive(Clone, Copy)]
        pub enum Operation {
            $($(#[$doc])* $name { $($size: usize),* },)*
        }

        impl Operation {
            #[inline(always)]
            pub fn work(self) -> u64 {
                (match self { $(Self::$name { $($size),* } => $work,)* }) as u64
            }

            /// Its position in `NAMES`.
            #[cfg(any(test, feature = "probes"))]
            #[inline(always)]
            pub fn number(self) -> usize {
                enum Number { $($name,)* }
                match self { $(Self::$name { .. } => Number::$name as usize,)* }
            }

            #[cfg(any(test, feature = "probes"))]
            pub const NAMES: &[&str] = &[$(stringify!($name)),*];
        }
    };
}

operations! {
    // Sparse frames. An `entry` is one splitter of one element.
    WeighElements { elements } = 20 + 4 * elements;
    Tally { entries, splitters } = 3 * entries + 2 * splitters;
    Classify { elements, frequent } = 80 + 10 * elements + 4 * frequent;
    BuildSparse { elements, entries, kept, candidates } =
        200 + 30 * elements + 2 * entries + 6 * kept + 40 * candidates;
    OrderTallies { candidates } = 12 * candidates;
    BuildBySet { sets } = 50 + 6 * sets;
    /// Sets one element's bits, in a frame split by set.
    ScatterElement { holders } = 10 + 2 * holders;
    /// Makes one element's mask, in a frame split by bit.
    MaskElement { holders } = 16 + holders;

    // Frames of bitsets. An `entry` is one bitset, and a vector takes eight.
    SelectByBit { entries, planes } = 70 + entries * (3 + planes) / 5;
    WeighBits { bits, entries } = bits * (8 + entries / 5);
    OrderBits { candidates } = 60 + 8 * candidates;
    Pick { entries, planes } = entries * (3 + 3 * planes) / LANES;
    Join { picked } = 50 + 3 * picked;
    CarryFinished { entries, planes } = entries * (3 + 4 * planes) / LANES;
    OrderSets { candidates } = 10 * candidates;
    CopySets { candidates, planes } = 40 + candidates * (3 + planes);
    DropRepeats { candidates, finished, planes } =
        candidates.div_ceil(LANES) * finished * (1 + planes.min(4));
    Narrow { entries, planes } = 30 + entries * planes * 2;

    // Shortcuts. A `block` is eight cells of a cube.
    Merge { entries, planes } = entries * (5 + 2 * planes);
    BitCube { entries, blocks, planes } = 80 + entries * (3 + planes) + blocks * (4 + 4 * planes);
    EntryCube { blocks, passes, planes } = 50 + blocks * (10 + passes * (1 + planes));
    TabulateLeaders { leaders, elements } = (leaders << leaders) + 12 * elements;
    CheckLeaders { steps } = 100 + 3 * steps;
    TestExtension { entries } = 8 + entries / 5;

    // What sampling adds to the visits that it makes.
    Draw {} = 500;
    Stratify { children } = 1000 + 10 * children;
}

/// What is known of a sparse frame's child before its table is built.
pub struct Shape {
    pub elements: f64,
    pub candidates: f64,
    pub finished: f64,
    /// The entries of the candidates, and those of the finished splitters.
    pub candidate_entries: f64,
    pub finished_entries: f64,
    /// The planes of a bitset of its elements, and of one of its splitters.
    pub element_planes: f64,
    pub splitter_planes: f64,
}

/// The work of making all of a node's children from a table of this `form`.
#[inline(always)]
pub fn forecast(form: Form, shape: &Shape) -> f64 {
    let Shape { elements, candidates, candidate_entries: entries, .. } = *shape;
    let work = match form {
        // Each element is scanned once for each of its candidates.
        Form::Sparse => {
            let length = (entries + shape.finished_entries) / elements;
            entries * (length * 3.0 + 15.0) + candidates * 150.0
        }
        // Each candidate meets the other sets, less the later candidates if it proves a leaf.
        Form::BySet => {
            let sets = (candidates + shape.finished) - candidates / 4.0;
            candidates * (sets * (shape.element_planes + 1.0) * 0.3 + 60.0)
        }
        // Each candidate tests every element, and then merges and weighs those that it keeps.
        Form::ByBit => {
            let planes = shape.splitter_planes;
            candidates * elements * (1.2 + 0.4 * planes) + entries * (8.0 + 4.0 * planes)
        }
    };
    #[cfg(feature = "probes")]
    let work =
        work * f64::from_bits(BIASES[form as usize].load(std::sync::atomic::Ordering::Relaxed));
    work
}

/// Factors on each form's forecast, as the bits of floats.
#[cfg(feature = "probes")]
pub static BIASES: [std::sync::atomic::AtomicU64; 3] =
    [const { std::sync::atomic::AtomicU64::new(1f64.to_bits()) }; 3];

/// About the least work that a search can take: building its root, and the root's children in the
/// cheaper of two forms. `sizes` has each element's number of splitters, and `least` must join.
pub fn least_work(
    sizes: impl ExactSizeIterator<Item = f64>,
    least: f64,
    splitters: usize,
    entries: usize,
) -> f64 {
    let by_set = (splitters as f64).powi(2) * (1.0 + sizes.len() as f64 / 32.0) / 4.0;
    // An element is scanned once for each splitter that it could still carry to the lower bound.
    let scans: f64 = sizes.map(|size| size * (size - least + 1.0).max(0.0)).sum();
    10.0 * entries as f64 + by_set.min(3.0 * scans)
}

/// The work of starting a search on a table of so many `entries`: reducing it, and its root.
pub fn start_work(entries: f64) -> f64 {
    20_000.0 + 20.0 * entries
}
