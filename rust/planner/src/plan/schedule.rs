//! Orders each frame's nodes, with a nested loop as one unit among them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use smallvec::SmallVec;
use tinytf_graph::NodeId;
use tinytf_ops::Effect;
use tinytf_tensor::{Result, ensure, invalid};

use crate::ir::{FrameId, Ir, ROOT_FRAME};

/// A node's id, or for a loop the number of nodes plus its frame's id.
pub type Unit = usize;

pub struct Schedule {
    /// Each frame's units, in running order.
    pub frames: Vec<Vec<Unit>>,
}

/// The frame that a unit stands for, if it is a loop.
pub fn as_loop(ir: &Ir, unit: Unit) -> Option<FrameId> {
    unit.checked_sub(ir.len())
}

/// The frame in whose sequence a unit stands.
fn frame_of(ir: &Ir, unit: Unit) -> FrameId {
    as_loop(ir, unit).map_or_else(|| ir.running_frame(unit), |frame| ir.frames()[frame].parent)
}

/// The unit of `frame` that is or contains `unit`.
pub fn unit_within(ir: &Ir, mut unit: Unit, frame: FrameId) -> Option<Unit> {
    loop {
        match frame_of(ir, unit) {
            found if found == frame => return Some(unit),
            ROOT_FRAME => return None,
            found => unit = ir.len() + found,
        }
    }
}

/// The two units of one frame that are or contain these nodes.
fn siblings(ir: &Ir, source: NodeId, consumer: NodeId) -> (Unit, Unit) {
    let mut frame = ir.running_frame(source);
    loop {
        if let Some(consumer) = unit_within(ir, consumer, frame) {
            return (unit_within(ir, source, frame).expect("the frame encloses it"), consumer);
        }
        frame = ir.frames()[frame].parent;
    }
}

/// Schedules `nodes`, which are in dependency order. Updates of state go as late as they can.
pub fn schedule(ir: &Ir, nodes: &[NodeId]) -> Result<Schedule> {
    const ABSENT: usize = usize::MAX;
    let count = ir.len() + ir.frames().len();
    // Whether a unit mutates, and the position of its first node.
    let mut priorities = vec![(false, ABSENT); count];
    let mut followers = vec![SmallVec::<[Unit; 2]>::new(); count];
    let mut waiting = vec![0usize; count];
    for (position, &id) in nodes.iter().enumerate() {
        let node = &ir[id];
        let mut unit = id;
        loop {
            let (mutates, first) = &mut priorities[unit];
            *mutates |= node.effect() == Effect::Mutates;
            *first = position.min(*first);
            match frame_of(ir, unit) {
                ROOT_FRAME => break,
                frame => unit = ir.len() + frame,
            }
        }
        for source in node.inputs.iter().map(|edge| edge.node).chain(node.control.iter().copied()) {
            if ir[source].is("Const") {
                continue;
            }
            let is_back_edge = ir.is_back_edge(id, source);
            ensure!(
                unit_within(ir, id, ir.value_frame(source)).is_some()
                    && is_back_edge == ir[source].is("NextIteration")
                    && (!is_back_edge || ir[source].frame == node.frame),
                "node '{}' uses '{}', which is in another loop or iteration",
                node.name,
                ir[source].name
            );
            // A Merge reads its back edge before NextIteration overwrites it.
            let (before, after) =
                if is_back_edge { (id, source) } else { siblings(ir, source, id) };
            followers[before].push(after);
            waiting[after] += 1;
        }
    }

    let present = || (0..count).filter(|&unit| priorities[unit].1 != ABSENT);
    let ranked = |unit: Unit| Reverse((priorities[unit], unit));
    let mut ready: BinaryHeap<_> =
        present().filter(|&unit| waiting[unit] == 0).map(ranked).collect();
    let mut frames = vec![Vec::new(); ir.frames().len()];
    while let Some(Reverse((_, unit))) = ready.pop() {
        frames[frame_of(ir, unit)].push(unit);
        for &follower in &followers[unit] {
            waiting[follower] -= 1;
            if waiting[follower] == 0 {
                ready.push(ranked(follower));
            }
        }
    }
    match present().find(|&unit| waiting[unit] > 0) {
        Some(stuck) => {
            let name = &ir[nodes[priorities[stuck].1]].name;
            Err(invalid!("node '{name}' is part of a loop that needs its own result to start"))
        }
        None => Ok(Schedule { frames }),
    }
}
