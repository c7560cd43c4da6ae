//! Makes sure that every walk of a tree ends, and soon.

use super::hull::Node;

/// Compilers may share subtrees. Without a bound, a small file could unfold into an endless tree.
const MAX_SHARING: u64 = 32;
/// A tree may unfold to this many nodes, however few it has.
const ALWAYS_ALLOWED: u64 = 1 << 20;

/// Checks the trees under `roots`, and mends all the others: there, a child that closes a cycle or unfolds too far
/// becomes the leaf `stop`, and `note` is told.
pub(super) fn check_shape(
    nodes: &mut [Node],
    roots: &[i32],
    stop: i32,
    mut note: impl FnMut(usize, &'static str),
) -> Result<(), (usize, &'static str)> {
    const UNSEEN: u64 = 0;
    const ON_PATH: u64 = u64::MAX;

    let (count, limit) = (nodes.len(), (nodes.len() as u64 * MAX_SHARING).max(ALWAYS_ALLOWED));
    // How many nodes the tree under each unfolds to.
    let (mut sizes, mut path) = (vec![UNSEEN; count], Vec::new());
    let needed = roots.iter().map(|&root| (root as usize, true));
    // Children usually follow their parents, so going backwards finds them measured already.
    for (start, is_needed) in needed.chain((0..count).rev().map(|node| (node, false))) {
        path.extend((sizes.get(start) == Some(&UNSEEN)).then_some(start));
        while let Some(&at) = path.last() {
            sizes[at] = ON_PATH;
            let children = nodes[at].children.map(|child| sizes.get(child as usize).copied());
            if let Some(side) = children.iter().position(|&size| size == Some(UNSEEN)) {
                path.push(nodes[at].children[side] as usize);
                continue;
            }
            let [front, back] = children.map(|size| size.unwrap_or(0));
            if front.saturating_add(back) < limit {
                sizes[at] = front + back + 1;
                path.pop();
                continue;
            }
            let is_cycle = front.max(back) == ON_PATH;
            let problem = if is_cycle { "is part of a cycle" } else { "reaches the same nodes by too many paths" };
            if is_needed {
                return Err((at, problem));
            }
            note(at, problem);
            nodes[at].children[usize::from(back > front)] = stop;
        }
    }
    Ok(())
}
