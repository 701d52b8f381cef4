//! The Ordered Inclusion Tree: section 4.1 of the TripleEye paper (Shindo et al., 2012).
//!
//! 1. A node is a proper subset of its parent.
//! 2. No sibling contains another.
//! 3. No node contains a descendant of a later sibling: a set lies under its first superset.
//!
//! Algorithm 2 meets all three. Algorithm 4 then appends intersections after the rows that are
//! already there, so a later sibling may come to contain an earlier one. No result depends on that.

use std::cmp::Reverse;

use foldhash::HashSet;

use super::bits::{self, Set};
use crate::runtime::control::Pace;
use crate::runtime::error::Result;

pub type NodeId = usize;

pub const ROOT: NodeId = 0;

pub struct Node {
    pub itemset: Set,
    pub parent: NodeId,
    pub children: Vec<NodeId>,
    /// The node's place among its parent's children.
    place: usize,
}

pub struct OiTree {
    pub nodes: Vec<Node>,
    itemsets: HashSet<Set>,
}

impl OiTree {
    /// Algorithm 2, ConstructOI-Tree. The root is F, the set of all items.
    pub fn construct(itemsets: Vec<Set>, items: usize, pace: &mut Pace) -> Result<Self> {
        let f = bits::from_members(0..items as u32, items);
        let root = Node { itemset: f.clone(), parent: ROOT, children: Vec::new(), place: 0 };
        let mut tree = Self { nodes: vec![root], itemsets: HashSet::from_iter([f]) };
        tree.grow(itemsets, pace)?;
        Ok(tree)
    }

    /// Adds the itemsets, longest first, each as the last child of its parent. Repeats enter once.
    pub fn grow(&mut self, mut itemsets: Vec<Set>, pace: &mut Pace) -> Result<()> {
        itemsets.sort_by_cached_key(|itemset| Reverse(bits::len(itemset)));
        for itemset in itemsets {
            pace.advance(itemset.len())?;
            if self.itemsets.insert(itemset.clone()) {
                let (id, parent) = (self.nodes.len(), self.find_parent(&itemset, pace)?);
                let place = self.nodes[parent].children.len();
                self.nodes[parent].children.push(id);
                self.nodes.push(Node { itemset, parent, children: Vec::new(), place });
            }
        }
        Ok(())
    }

    pub fn contains(&self, itemset: &[u64]) -> bool {
        self.itemsets.contains(itemset)
    }

    /// Algorithm 3, FindParent, from the root.
    fn find_parent(&self, x: &[u64], pace: &mut Pace) -> Result<NodeId> {
        let mut p = ROOT;
        loop {
            let children = &self.nodes[p].children;
            pace.advance(children.len() * x.len())?;
            match children.iter().find(|&&c| bits::contain(&self.nodes[c].itemset, x)) {
                Some(&c) => p = c,
                None => return Ok(p),
            }
        }
    }

    pub fn right_siblings(&self, x: NodeId) -> &[NodeId] {
        let Node { parent, place, .. } = self.nodes[x];
        if x == ROOT { &[] } else { &self.nodes[parent].children[place + 1..] }
    }

    /// The node whose Pos, its number in depth-first order, is one more than that of `x`.
    pub fn next_pos(&self, mut x: NodeId) -> Option<NodeId> {
        let mut next = self.nodes[x].children.first();
        while next.is_none() && x != ROOT {
            next = self.right_siblings(x).first();
            x = self.nodes[x].parent;
        }
        next.copied()
    }

    /// Visits RightSibDesc(x) in order of Pos, but goes below a node only if `visit` returns true.
    pub fn right_sib_desc(
        &self,
        x: NodeId,
        mut visit: impl FnMut(&[u64]) -> Result<bool>,
    ) -> Result<()> {
        let mut stack = vec![self.right_siblings(x).iter()];
        while let Some(siblings) = stack.last_mut() {
            match siblings.next().map(|&d| &self.nodes[d]) {
                Some(d) if visit(&d.itemset)? => stack.push(d.children.iter()),
                Some(_) => {}
                None => drop(stack.pop()),
            }
        }
        Ok(())
    }
}
