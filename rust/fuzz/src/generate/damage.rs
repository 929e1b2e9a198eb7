//! Changes to a valid graph's structure, which changes to its bytes would seldom make.

use tinytf_formats::proto::attr_value::Value;
use tinytf_formats::proto::{AttrValue, GraphDef, NodeDef};

use super::tensors::INTS;
use crate::choices::Choices;

/// How many bytes [`apply`] takes.
pub const LEN: usize = 32;

const OPS: &str = "Identity Switch Merge Enter Exit NextIteration RefSwitch RefMerge RefEnter \
    RefExit RefNextIteration LoopCond NoOp Const Placeholder AddV2 Mul If While Unknown function0";

fn spoil_attr(attr: &mut AttrValue, number: usize) {
    let int = INTS[number % INTS.len()];
    match &mut attr.value {
        _ if number > 250 => attr.value = Some(Value::Placeholder("T".into())),
        Some(Value::I(value)) => *value = int,
        Some(Value::B(value)) => *value ^= true,
        Some(Value::Type(value)) => *value = number as i32 % 25,
        Some(Value::List(list)) if !list.i.is_empty() => {
            let len = list.i.len();
            list.i[number % len] = int;
        }
        Some(Value::Shape(shape)) => shape.dim.iter_mut().take(1).for_each(|dim| dim.size = int),
        Some(Value::Tensor(tensor)) => {
            tensor.tensor_content.clear();
            (tensor.int_val, tensor.int64_val) = (vec![int as i32], vec![int]);
        }
        _ => attr.value = None,
    }
}

fn spoil_node(node: &mut NodeDef, other: &NodeDef, kind: usize, number: usize) {
    let position = number % node.input.len().max(1);
    let key = node.attr.keys().cycle().nth(number / 8).cloned().unwrap_or_default();
    let mut rewire = |name: String| node.input.get_mut(position).map(|input| *input = name);
    match kind % 12 {
        0 => drop(rewire(other.name.clone())),
        1 => drop(rewire(format!("{}:1", other.name))),
        2 | 3 => drop(other.input.iter().cycle().nth(number / 4).cloned().map(rewire)),
        4 => node.input.push(format!("^{}", other.name)),
        5 => {
            node.input.truncate(position);
            node.attr.remove("N");
        }
        6 => node.op = OPS.split(' ').cycle().nth(number).unwrap_or_default().into(),
        7 => (node.op, node.attr) = (other.op.clone(), other.attr.clone()),
        8 => node.attr.extend(other.attr.clone()),
        9 => drop(node.attr.remove(&key)),
        _ => node.attr.get_mut(&key).into_iter().for_each(|attr| spoil_attr(attr, number)),
    }
}

pub fn apply(graph: &mut GraphDef, choices: &mut Choices) {
    for _ in 0..LEN / 8 {
        let choices = &mut choices.share(8);
        let Some(kind) = choices.unusual() else { continue };
        let functions = graph.library.iter_mut().flat_map(|library| &mut library.function);
        let mut bodies: Vec<_> = functions.map(|function| &mut function.node_def).collect();
        let body = choices.unusual().and_then(|number| number.checked_rem(bodies.len()));
        let nodes = body.map_or(&mut graph.node, |body| bodies.swap_remove(body));
        if let Some(chosen) = choices.wide().checked_rem(nodes.len()) {
            let other = nodes[choices.wide() % nodes.len()].clone();
            spoil_node(&mut nodes[chosen], &other, kind, choices.byte());
        }
    }
}
