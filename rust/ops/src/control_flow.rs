//! Branches, loops and calls. The planner lowers the functional ops to the first five.

use crate::basic::forward;
use crate::prelude::*;

macro_rules! enter {
    ($head:literal) => {
        Op::structural(
            concat!(
                $head,
                "; frame_name: string; is_constant: bool = false; parallel_iterations: int = 10"
            ),
            enter_shape,
        )
    };
}

macro_rules! functional {
    ($name:literal, $rest:expr) => {
        [
            Op::structural(concat!($name, $rest), recorded_shapes).stateful(),
            Op::structural(concat!("Stateless", $name, $rest), recorded_shapes).stateful(),
        ]
    };
}

macro_rules! call {
    ($name:literal) => {
        Op::structural(
            concat!(
                $name,
                "(args: Tin) -> output: Tout; Tin: list(type); Tout: list(type); f: func;
                 config: string = ''; config_proto: string = ''; executor_type: string = ''"
            ),
            shapes::unknown,
        )
        .stateful()
    };
}

const IF: [Op; 2] = functional!(
    "If",
    "(cond: Tcond, input: Tin) -> output: Tout; Tin: list(type); Tout: list(type);
     then_branch: func; else_branch: func; output_shapes: list(shape) = []"
);
const CASE: [Op; 2] = functional!(
    "Case",
    "(branch_index: int32, input: Tin) -> output: Tout; Tin: list(type); Tout: list(type);
     branches: list(func); output_shapes: list(shape) = []"
);
const WHILE: [Op; 2] = functional!(
    "While",
    "(input: T) -> output: T; T: list(type); cond: func; body: func;
     output_shapes: list(shape) = []; parallel_iterations: int = 10"
);

pub(crate) const OPS: &[Op] = &[
    Op::structural("Switch(data: T, pred: bool) -> output_false: T, output_true: T", switch_shape),
    Op::structural(
        "RefSwitch(data: &T, pred: bool) -> output_false: &T, output_true: &T",
        switch_shape,
    ),
    Op::structural("_SwitchN(data: T, output_index: int32) -> outputs: num_outs * T", switch_shape),
    Op::structural("Merge(inputs: N * T) -> output: T, value_index: int32", merge_shape),
    Op::structural("RefMerge(inputs: &N * T) -> output: &T, value_index: int32", merge_shape),
    enter!("Enter(data: T) -> output: T"),
    enter!("RefEnter(data: &T) -> output: &T"),
    Op::structural("Exit(data: T) -> output: T", same_kind),
    Op::structural("RefExit(data: &T) -> output: &T", same_kind),
    Op::structural("NextIteration(data: T) -> output: T", same_kind),
    Op::structural("RefNextIteration(data: &T) -> output: &T", same_kind),
    Op::new("LoopCond(input: bool) -> output: bool", shapes::scalar, forward),
    Op::new("ToBool(input: T) -> output: bool", shapes::scalar, |_| kernel(to_bool)),
    call!("PartitionedCall"),
    call!("StatefulPartitionedCall"),
    IF[0],
    IF[1],
    CASE[0],
    CASE[1],
    WHILE[0],
    WHILE[1],
];

/// The outputs are like the first input, but may be dead or change between iterations.
fn same_kind(infer: &mut Infer) -> Result<()> {
    for output in &mut infer.outputs {
        *output = Fact { is_ref: output.is_ref, ..infer.inputs[0].without_value() };
    }
    Ok(())
}

fn switch_shape(infer: &mut Infer) -> Result<()> {
    infer.shape(1).with_rank::<0>()?;
    ensure!(!infer.outputs.is_empty(), "there must be at least one output");
    same_kind(infer)
}

fn merge_shape(infer: &mut Infer) -> Result<()> {
    let shapes = infer.inputs.iter().map(|fact| fact.shape.clone());
    let shape = shapes.reduce(|relaxed, shape| relaxed.relax(&shape));
    let shape = shape.ok_or_else(|| invalid!("there must be at least one input"))?;
    let content = &infer.inputs[0].content;
    if infer.inputs.iter().all(|fact| fact.content == *content) {
        infer.outputs[0].content = content.clone();
    }
    infer.outputs([shape, PartialShape::scalar()])
}

/// A loop variable's shape may change, so only an invariant keeps what is known.
fn enter_shape(infer: &mut Infer) -> Result<()> {
    if infer.attrs.bool("is_constant")? {
        return shapes::forwarded(infer);
    }
    if infer.outputs[0].dtype == DType::Resource {
        infer.outputs[0].content = infer.inputs[0].content.clone();
    }
    Ok(())
}

fn recorded_shapes(infer: &mut Infer) -> Result<()> {
    infer.outputs(infer.attrs.shapes("output_shapes")?.into_iter().cloned())
}

/// A scalar is true unless it is zero or empty; any other tensor, unless it has no elements.
fn to_bool(call: &mut Call) -> Result<Tensor> {
    let input = &call.inputs[0];
    if input.rank() > 0 {
        return Ok(Tensor::scalar(!input.is_empty()));
    }
    dispatch!(input.dtype(), any, T => Ok(Tensor::scalar(input.values::<T>()[0] != T::default())))
}
