//! A sort that can be interrupted.

use super::control::Control;
use super::error::Result;

/// Splits at medians until the parts are sorted in a few milliseconds each.
pub fn sort<T: Ord>(values: &mut [T], control: &Control) -> Result<()> {
    let mut pending = vec![values];
    while let Some(part) = pending.pop() {
        if part.len() <= 1 << 18 {
            part.sort_unstable();
        } else {
            control.check()?;
            let (lower, _, upper) = part.select_nth_unstable(part.len() / 2);
            pending.extend([lower, upper]);
        }
    }
    Ok(())
}
