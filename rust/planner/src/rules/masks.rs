//! A masked recurrent cell keeps a row's old states at the steps that the row lacks. This makes
//! those choices part of the cell's element-wise program, so that the loop can become a scan.

use tinytf_compute::vecmath::{Binary, Function};
use tinytf_graph::{Attrs, Edge, NodeId};
use tinytf_ops::math::Elementwise;
use tinytf_tensor::DType;

use super::elementwise::{MAX_GROUP, instruction};
use super::hoisting::{look_up, sequence_list};
use super::loop_variables::loop_variable;
use crate::ir::{Ir, Node, Patch, ROOT_FRAME, Site};
use crate::rewriter::Rewriter;

pub fn run(rewriter: &mut Rewriter) -> Option<()> {
    let survey = rewriter.survey(|node| node.is("SelectV2") && node.frame != ROOT_FRAME)?;
    rewriter.sweep(&survey, fuse);
    Some(())
}

/// A node's work as a program on these inputs.
struct Member {
    id: NodeId,
    inputs: Vec<Edge>,
    program: Elementwise,
}

impl Member {
    fn new(id: NodeId, inputs: Vec<Edge>, instructions: Vec<(Function, [usize; 2])>) -> Self {
        let results = vec![inputs.len() + instructions.len() - 1];
        Self { id, inputs, program: Elementwise { instructions, results } }
    }

    fn arithmetic(ir: &Ir, id: NodeId) -> Option<Self> {
        let inputs = ir[id].inputs.clone();
        if let Some(program) = ir[id].as_fused::<Elementwise>().cloned() {
            return Some(Self { id, inputs, program });
        }
        let step = (instruction(ir, &ir[id])?, [0, inputs.len() - 1]);
        Some(Self::new(id, inputs, vec![step]))
    }

    /// A state's choice is made on the bits, so that no NaN of a masked step gets through. Any
    /// other choice stays a node, since its old value may have more rows than the states.
    fn choice(ir: &Ir, id: NodeId, mask: Edge, is_state: bool) -> Self {
        let [xor, keep] = [Binary::Xor, Binary::Keep].map(Function::Binary);
        let (new, old) = (ir[id].inputs[1], ir[id].inputs[2]);
        match is_state {
            true => {
                let steps = vec![(xor, [1, 2]), (keep, [3, 0]), (xor, [4, 2])];
                Self::new(id, vec![mask, new, old], steps)
            }
            false => Self::new(id, vec![mask, new], vec![(keep, [1, 0])]),
        }
    }
}

/// One program for members that are in order, whose results are those of `exported`.
fn joined(members: &[Member], exported: &[NodeId]) -> Option<Node> {
    let mut inputs = Vec::new();
    for &edge in members.iter().flat_map(|member| &member.inputs) {
        if !inputs.contains(&edge) && members.iter().all(|member| member.id != edge.node) {
            inputs.push(edge);
        }
    }
    let (mut known, mut instructions): (Vec<_>, _) =
        (inputs.iter().copied().zip(0..).collect(), Vec::new());
    let number = |known: &[(Edge, usize)], edge| Some(known.iter().find(|it| it.0 == edge)?.1);
    for Member { id, inputs: own, program } in members {
        let mut values: Vec<_> =
            own.iter().map(|&edge| number(&known, edge)).collect::<Option<_>>()?;
        for &(function, operands) in &program.instructions {
            values.push(inputs.len() + instructions.len());
            instructions.push((function, operands.map(|operand| values[operand])));
        }
        let results = program.results.iter().enumerate();
        known.extend(results.map(|(port, &value)| (Edge::new(*id, port), values[value])));
    }
    let results = exported.iter().map(|&id| number(&known, Edge::new(id, 0)));
    let results = results.collect::<Option<_>>()?;
    (instructions.len() <= 2 * MAX_GROUP && inputs.len() <= MAX_GROUP)
        .then(|| Node::fused(Elementwise { instructions, results }, inputs))
}

/// Whether only the next iteration needs a node, so that computing it later forms no cycle.
fn ends_the_step(site: &Site, id: NodeId, may_be_stored: bool) -> bool {
    site.uses(id).is_some_and(|uses| {
        !uses.is_awaited
            && uses.consumers.iter().all(|&(user, _)| match site.ir[user].kind() {
                "TensorListSetItem" => may_be_stored && ends_the_step(site, user, false),
                kind => kind == "NextIteration",
            })
    })
}

/// Whether a choice gives the next value of a loop variable that the rest of the step reads too.
fn is_state(site: &Site, id: NodeId) -> bool {
    let old = site.ir[id].inputs[2];
    let is_other_reader = |&(user, port): &(NodeId, usize)| user != id && port == old.port;
    loop_variable(site.ir, old).is_some_and(|(_, next)| next.node == id)
        && site.uses(old.node).is_some_and(|uses| uses.consumers.iter().any(is_other_reader))
}

/// Arithmetic that only the members need, and that is none of them yet.
fn private_source(site: &Site, members: &[Member]) -> Option<Member> {
    let member = |id: NodeId| members.iter().find(|member| member.id == id);
    let is_private = |id: NodeId| {
        let reads = |inputs: &[Edge]| inputs.iter().filter(|edge| edge.node == id).count();
        let read_by_members: usize = members.iter().map(|member| reads(&member.inputs)).sum();
        let uses = site.uses(id).filter(|uses| !uses.is_awaited && !uses.is_fetched);
        uses.is_some_and(|uses| uses.consumers.len() == read_by_members)
    };
    let sources = members.iter().flat_map(|member| &member.inputs).map(|edge| edge.node);
    sources
        .filter(|&id| members.len() < MAX_GROUP && member(id).is_none() && is_private(id))
        .filter(|&id| site.ir[id].is_beside(site.node))
        .find_map(|id| Member::arithmetic(site.ir, id))
}

/// The site is the choices' condition: one step of a mask, which may be repeated for each unit.
fn fuse<'a>(site: &'a Site<'a>) -> Option<Patch<'a>> {
    let (ir, condition) = (site.ir, Edge::new(site.id, 0));
    let (item, repeats) = match (site.node.kind(), &site.node.inputs[..]) {
        ("Tile", &[item, multiples]) => match ir.constant(multiples)?.to_ints().ok()?[..] {
            [1, repeats] => (item, usize::try_from(repeats).ok()?),
            _ => return None,
        },
        _ => (condition, 1),
    };
    let list = sequence_list(ir, item, DType::Bool)?;
    let is_matrix = |&edge: &Edge| {
        let fact = ir.fact(edge);
        (fact.dtype, fact.is_ref, fact.shape.rank()) == (DType::F32, false, Some(2))
    };
    let is_choice = |node: &Node| {
        node.is("SelectV2")
            && node.is_beside(site.node)
            && node.inputs[1..].iter().all(is_matrix)
            && (repeats == 1 || ir.fact(node.inputs[1]).shape.dim(1) == Some(repeats))
    };
    let choices: Vec<_> = site.uses(site.id)?.consumers.iter().map(|pair| pair.0).collect();
    let fits = ir.fact(list.inputs[0]).shape.dim(2) == Some(1)
        && choices.len() <= MAX_GROUP
        && choices.iter().all(|&id| is_choice(&ir[id]) && ends_the_step(site, id, true))
        && choices.iter().any(|&id| is_state(site, id));
    let mut patch = fits.then(|| site.patch())?;
    patch.absorb(&ir[item.node].control);
    let to_floats = Attrs::default().with("DstT", DType::F32);
    let steps = Node::new("Cast", vec![list.inputs[0]]).with_attrs(to_floats);
    let steps = patch.add_outside(steps, list.frame, &list.control)?;
    let mask = look_up(&mut patch, (list.frame, &list.control), steps, ir[item.node].inputs[1])?;
    let mask = patch.add(mask)?;

    let choice = |&id: &NodeId| Member::choice(ir, id, mask, is_state(site, id));
    let mut members: Vec<_> = choices.iter().map(choice).collect();
    while let Some(member) = private_source(site, &members) {
        members.push(member);
    }
    members.reverse();
    members.iter().for_each(|member| patch.absorb(&ir[member.id].control));
    let program = patch.add(joined(&members, &choices)?)?.node;
    for (port, &id) in choices.iter().enumerate() {
        let result = Edge::new(program, port);
        if is_state(site, id) {
            patch.redirect(Edge::new(id, 0), result);
        } else {
            patch.replace(id, Node::new("SelectV2", vec![condition, result, ir[id].inputs[2]]))?;
        }
    }
    Some(patch)
}
