//! Quantized products. They are computed in float64, which holds their sums exactly.

use super::range::{Range, map_levels, shape_like};
use crate::prelude::*;

pub(super) const OPS: &[Op] = &[
    Op::new(
        "QuantizedConv2D(input: Tinput, filter: Tfilter, min_input: float32, max_input: float32,
         min_filter: float32, max_filter: float32)
         -> output: out_type, min_output: float32, max_output: float32; Tinput: quantized;
         Tfilter: quantized; out_type: {qint32} = qint32; strides: list(int);
         padding: {'SAME', 'VALID'}; dilations: list(int) = [1, 1, 1, 1]",
        |infer| shape_like(infer, "Conv2D"),
        |setup| product(in_doubles(setup, "Conv2D")?),
    ),
    Op::new(
        "QuantizedMatMul(a: T1, b: T2, min_a: float32, max_a: float32, min_b: float32,
         max_b: float32) -> out: Toutput, min_out: float32, max_out: float32; T1: quantized;
         T2: quantized; Toutput: {qint32} = qint32; transpose_a: bool = false;
         transpose_b: bool = false; Tactivation: quantized = quint8",
        |infer| shape_like(infer, "MatMul"),
        |setup| product(in_doubles(setup, "MatMul")?),
    ),
    Op::new(
        "QuantizedMul(x: T1, y: T2, min_x: float32, max_x: float32, min_y: float32, max_y: float32)
         -> z: Toutput, min_z: float32, max_z: float32; T1: quantized; T2: quantized;
         Toutput: {qint32} = qint32",
        |infer| shape_like(infer, "Mul"),
        |setup| product(in_doubles(setup, "Mul")?),
    ),
];

/// The kernel of a binary op for float64, with this node's attributes.
pub(super) fn in_doubles(setup: &Setup, op: &str) -> KernelResult {
    let (operand, mut attrs) = (Fact::of_dtype(DType::F64), setup.attrs.clone());
    let entry = crate::lookup(op).ok_or_else(|| status!(Internal, "{op} is not in the table"))?;
    let inputs = &[&operand, &operand];
    let outputs = &entry.signature().check(&mut attrs, inputs)?;
    entry.build(&Setup { attrs: &attrs, inputs, outputs, ..*setup })
}

/// Runs a kernel of one output.
pub(super) fn apply(kernel: &dyn Kernel, mut inputs: [Tensor; 2], call: &Call) -> Result<Tensor> {
    let mut outputs = Vec::new();
    kernel.run(&mut Call { inputs: &mut inputs, pool: call.pool }, &mut outputs)?;
    Ok(outputs.swap_remove(0))
}

fn product(multiply: Box<dyn Kernel>) -> KernelResult {
    kernel(move |call| {
        let ranges = [Range::of(call.inputs, 0, 2)?, Range::of(call.inputs, 1, 4)?];
        let centred = |input: usize| {
            let zero = ranges[input].to_level(0.0);
            map_levels(&call.inputs[input], |level| level - zero)
        };
        let sums = apply(&*multiply, [centred(0)?, centred(1)?], call)?;
        Range::of_product(DType::QI32, ranges).results(&sums)
    })
}
