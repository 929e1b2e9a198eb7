//! Sorting nodes by their dependencies.

use tinytf_graph::NodeId;

/// What `roots` depend on, sources first. `sources` gives each source of a node and whether it is a
/// back edge. The error is a node on a cycle.
pub fn dependency_order<I: Iterator<Item = (NodeId, bool)>>(
    count: usize,
    roots: impl Iterator<Item = NodeId>,
    sources: impl Fn(NodeId) -> I,
) -> Result<Vec<NodeId>, NodeId> {
    #[derive(Clone, Copy, PartialEq)]
    enum State {
        Unneeded,
        Needed,
        Open,
        Placed,
    }
    let mut states = vec![State::Unneeded; count];
    let mut pending: Vec<_> = roots.collect();
    while let Some(id) = pending.pop() {
        if std::mem::replace(&mut states[id], State::Needed) == State::Unneeded {
            pending.extend(sources(id).map(|(source, _)| source));
        }
    }
    let (mut order, mut path) = (Vec::new(), Vec::new());
    for start in 0..count {
        if states[start] == State::Needed {
            states[start] = State::Open;
            path.push((start, sources(start)));
        }
        while let Some((id, remaining)) = path.last_mut() {
            match remaining.find(|&(source, is_back)| !is_back && states[source] != State::Placed) {
                Some((source, _)) if states[source] == State::Open => return Err(source),
                Some((source, _)) => {
                    states[source] = State::Open;
                    path.push((source, sources(source)));
                }
                None => {
                    states[*id] = State::Placed;
                    order.push(*id);
                    path.pop();
                }
            }
        }
    }
    Ok(order)
}
