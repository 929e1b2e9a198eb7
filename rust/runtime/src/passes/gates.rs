//! Fuses a recurrent cell's dense layer, its split into gates, and the arithmetic on those.

use rustc_hash::FxHashMap;
use tinytf_graph::{Attrs, Edge, NodeId};

use crate::ir::{Ir, Node, ROOT_FRAME};
use crate::uses::{NodeUses, find_uses};

/// Outside a loop, only this few rows make the steps' overhead matter.
const FEW_ROWS: usize = 4;

pub fn run(ir: &mut Ir) {
    if !ir.has_any(&["Split", "SplitV"]) {
        return;
    }
    let order = ir.order();
    let uses = find_uses(ir, &order);
    let mut moved = FxHashMap::default();
    // Last first, so that no node is looked at after its outputs were reordered.
    for id in order.into_iter().rev() {
        if !ir.nodes[id].is("_FusedElementwise") {
            continue;
        }
        let mut splits = ir.nodes[id].inputs.iter().map(|edge| edge.node);
        if let Some((node, ports)) = splits.find_map(|split| fused(ir, &uses, id, split)) {
            let facts = ports.iter().map(|&port| ir.nodes[id].outputs[port].clone()).collect();
            if ir.replace(id, node).is_ok() {
                ir.nodes[id].outputs = facts;
                let reordered = ports.into_iter().enumerate();
                moved.extend(reordered.map(|(new, old)| (Edge::new(id, old), Edge::new(id, new))));
            }
        }
    }
    ir.redirect(&moved);
}

/// The dense layer that `split` cuts into equal gates for `consumer` alone, and their width.
fn gate_source<'a>(
    ir: &'a Ir,
    uses: &[NodeUses],
    split: NodeId,
    consumer: NodeId,
) -> Option<(&'a Node, usize)> {
    let (node, own_uses) = (&ir.nodes[split], &uses[split]);
    let (source, axis) = match node.kind() {
        "Split" => (node.inputs[1].node, node.inputs[0]),
        "SplitV" => (node.inputs[0].node, node.inputs[2]),
        _ => return None,
    };
    let dense = Some(&ir.nodes[source]).filter(|dense| dense.is("_FusedDense"))?;
    let ([rows, _], frame) = (dense.outputs[0].shape.with_rank().ok()?, ir.nodes[consumer].frame);
    let width = ir.constant(dense.inputs[2])?.len();
    let units = width / node.outputs.len();
    let fits = matches!(ir.constant(axis)?.to_int(), Ok(1 | -1))
        && ir.fact(dense.inputs[0]).shape.rank() == Some(2)
        && dense.attrs.text("activation") == Ok("none")
        && dense
            .inputs
            .get(3)
            .is_none_or(|&residual| ir.fact(residual).shape.dim(1) == Some(width))
        && node.outputs.iter().all(|gate| gate.shape.dim(1) == Some(units))
        && (frame != ROOT_FRAME || rows.is_some_and(|rows| rows <= FEW_ROWS))
        && [node.frame, dense.frame] == [frame; 2]
        && uses[source].is_single()
        && !(own_uses.is_fetched || own_uses.is_awaited)
        && own_uses.consumers.iter().all(|&(user, _)| user == consumer);
    fits.then_some((dense, units))
}

/// The fused node, and for each of its outputs the port that it had.
fn fused(ir: &Ir, uses: &[NodeUses], id: NodeId, split: NodeId) -> Option<(Node, Vec<usize>)> {
    let (program, (dense, units)) = (&ir.nodes[id], gate_source(ir, uses, split, id)?);
    let gates = ir.nodes[split].outputs.len();
    let others: Vec<Edge> =
        program.inputs.iter().copied().filter(|edge| edge.node != split).collect();
    let is_per_unit = |&edge: &Edge| match ir.fact(edge).shape.dims() {
        Some([]) => true,
        Some([size] | [_, size]) => *size == Some(units),
        _ => false,
    };
    let renumber =
        |value: i64| match usize::try_from(value).map(|value| (value, program.inputs.get(value))) {
            Err(_) => value,
            Ok((_, Some(edge))) if edge.node == split => edge.port as i64,
            Ok((_, Some(edge))) => {
                (gates + others.iter().take_while(|&other| other != edge).count()) as i64
            }
            Ok((value, None)) => (value - program.inputs.len() + gates + others.len()) as i64,
        };
    let numbers =
        |name| Some(program.attrs.ints(name).ok()?.into_iter().map(renumber).collect::<Vec<_>>());
    let (operands, results) = (numbers("operands")?, numbers("results")?);

    // Every result must broadcast to the same rows, so it must follow from a gate and all matrices.
    let matrices =
        others.iter().enumerate().filter(|&(_, &edge)| ir.fact(edge).shape.rank() == Some(2));
    let needed = matrices.fold(1u64, |bits, (index, _)| bits | 2 << index);
    let mut sources: Vec<u64> =
        (0..gates).map(|_| 1).chain((0..others.len()).map(|index| 2 << index)).collect();
    for pair in operands.chunks(2) {
        sources.push(
            pair.iter()
                .filter_map(|&value| sources.get(value as usize))
                .fold(0, |all, bits| all | bits),
        );
    }
    if !others.iter().all(is_per_unit)
        || results.iter().any(|&value| sources[value as usize] & needed != needed)
    {
        return None;
    }

    let mut ports: Vec<_> = (0..results.len()).collect();
    ports.sort_by_key(|&port| results[port]);
    let attrs = Attrs::clone(&program.attrs)
        .with("gates", gates as i64)
        .with("operands", operands)
        .with("results", ports.iter().map(|&port| results[port]).collect::<Vec<_>>())
        .with("R", dense.attrs.int("R").ok()?)
        .with("N", others.len() as i64);
    let node =
        Node::new(program.name.clone(), "_GatedDense", [&dense.inputs[..], &others].concat());
    let control = [&dense.control[..], &ir.nodes[split].control].concat();
    Some((Node { control, ..node.with_attrs(attrs) }, ports))
}
