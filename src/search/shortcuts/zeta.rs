//! The zeta transform over supersets.

/// Combines into each cell all those whose numbers are supersets of its own. With addition,
/// [a, b, c, d] becomes [a + b + c + d, b + d, c + d, d]. The cells are a power of two.
///
/// A pass takes up to three bits of the numbers, so that its cells stay in registers.
#[inline(always)]
pub fn fold_supersets<T: Copy>(cells: &mut [T], combine: impl Fn(T, T) -> T + Copy) {
    debug_assert!(cells.len().is_power_of_two());
    let mut step = 1;
    while step < cells.len() {
        step *= match cells.len() / step {
            2 => pass::<T, 2>(cells, step, combine),
            4 | 16 => pass::<T, 4>(cells, step, combine),
            _ => pass::<T, 8>(cells, step, combine),
        };
    }
}

/// Folds each group of `RADIX` cells that lie `step` apart; returns `RADIX`.
#[inline(always)]
fn pass<T: Copy, const RADIX: usize>(
    cells: &mut [T],
    step: usize,
    combine: impl Fn(T, T) -> T,
) -> usize {
    // Masking an index changes nothing, and spares its check.
    let Some(last) = cells.len().checked_sub(1) else { return RADIX };
    for group in 0..cells.len() / RADIX {
        let first = (group & !(step - 1)) * RADIX + (group & (step - 1));
        let mut corners = [cells[first & last]; RADIX];
        for corner in 1..RADIX {
            corners[corner] = cells[(first + corner * step) & last];
        }
        for axis in 0..RADIX.ilog2() {
            for corner in 0..RADIX {
                if corner >> axis & 1 == 0 {
                    corners[corner] =
                        combine(corners[corner], corners[(corner | 1 << axis) % RADIX]);
                }
            }
        }
        for corner in 0..RADIX - 1 {
            cells[(first + corner * step) & last] = corners[corner];
        }
    }
    RADIX
}
