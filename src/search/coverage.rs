//! Lets a test see which operations and branches the searches on its thread take.

use std::cell::RefCell;
use std::collections::BTreeSet;

use super::frame::Form;
use crate::model::kind::Kind;
use crate::model::query::Miner;

pub type Reached = BTreeSet<(Kind, Miner, &'static str)>;

thread_local! {
    static REACHED: RefCell<Option<Reached>> = const { RefCell::new(None) };
}

pub fn reach(kind: Kind, miner: Miner, branch: &'static str) {
    REACHED
        .with_borrow_mut(|reached| reached.as_mut().map(|all| all.insert((kind, miner, branch))));
}

pub const WIDTHS: [[&str; 5]; 2] = [
    ["by bit, 1", "by bit, 2", "by bit, 3", "by bit, 4", "by bit, wide"],
    ["by set, 1", "by set, 2", "by set, 3", "by set, 4", "by set, wide"],
];

/// The name of the kernel that makes the children of a frame.
pub fn width(form: Form, planes: usize) -> &'static str {
    match form {
        Form::Sparse => "sparse",
        _ => WIDTHS[usize::from(form == Form::BySet)][planes.min(5) - 1],
    }
}

pub fn observe(searches: impl FnOnce()) -> Reached {
    REACHED.set(Some(Reached::new()));
    searches();
    REACHED.take().expect("set above")
}
