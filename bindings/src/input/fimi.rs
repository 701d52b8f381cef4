//! Lines of integers. Splitting and casting them in Polars takes several times as long.

use itemsets_core::{Control, reserve, with_capacity};
use polars_arrow::array::PrimitiveArray;

use crate::arrow::column::{Column, lists_of_numbers};
use crate::failure::Outcome;

/// A List(Int64) with a row for each line of `text` that is not blank. None unless every
/// word is an integer that prints as it is spelled, which "007" and "+7" do not.
pub fn integer_rows(text: &str, control: &Control) -> Outcome<Option<Column>> {
    let mut values = with_capacity(text.len() / 4, control)?;
    let (mut offsets, mut at, mut pace) = (vec![0], 0, control.pace());
    let mut end_row = |items: usize| -> itemsets_core::Result<()> {
        if offsets.last() != Some(&(items as i64)) {
            reserve(&mut offsets, 1, control)?;
            offsets.push(items as i64);
        }
        Ok(())
    };
    while let Some(next) = text[at..].chars().next() {
        pace.advance(1)?;
        if next == '\n' {
            end_row(values.len())?;
        }
        if next.is_whitespace() {
            at += next.len_utf8();
            continue;
        }
        let Some((value, len)) = leading_integer(&text.as_bytes()[at..]) else { return Ok(None) };
        reserve(&mut values, 1, control)?;
        values.push(value);
        at += len;
        match text.as_bytes().get(at) {
            Some(b' ') => at += 1,
            Some(b'-') => return Ok(None),
            _ => {}
        }
    }
    end_row(values.len())?;
    values.shrink_to_fit();
    Ok(Some(lists_of_numbers(offsets, PrimitiveArray::from_vec(values)).into()))
}

/// The value and its number of bytes.
#[inline(always)]
fn leading_integer(text: &[u8]) -> Option<(i64, usize)> {
    let sign = usize::from(text[0] == b'-');
    let (mut size, mut end) = (0u64, sign);
    while let Some(digit @ b'0'..=b'9') = text.get(end) {
        (size, end) = (size.wrapping_mul(10).wrapping_add(u64::from(digit - b'0')), end + 1);
    }
    if !(1..=19).contains(&(end - sign)) || text[sign] == b'0' && end > 1 {
        return None;
    }
    let value = if sign == 1 { 0i64.checked_sub_unsigned(size) } else { size.try_into().ok() };
    Some((value?, end))
}
