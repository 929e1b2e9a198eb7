//! The same bytes under another dtype.

use crate::prelude::*;

pub(crate) const OPS: &[Op] = &[Op::new(
    "Bitcast(input: T) -> output: type; T: {number, quantized}; type: {number, quantized}",
    |infer| infer.output(recast(infer.shape(0), infer.inputs[0].dtype, infer.outputs[0].dtype)?),
    bitcast,
)];

/// A narrower dtype adds a last axis, and a wider one consumes it.
fn recast(shape: &PartialShape, from: DType, to: DType) -> Result<PartialShape> {
    let Some(mut dims) = shape.dims().map(<[Dim]>::to_vec) else { return Ok(shape.clone()) };
    if from.width() > to.width() {
        dims.push(from.width().checked_div(to.width()));
    } else if let Some(parts) = to.width().checked_div(from.width()).filter(|&parts| parts > 1) {
        ensure!(
            dims.pop().is_some_and(|size| size.is_none_or(|size| size == parts)),
            "to bitcast {from} to {to}, shape {shape} must end in {parts}"
        );
    }
    Ok(PartialShape::new(dims))
}

fn bitcast(setup: &Setup) -> KernelResult {
    let (from, to) = (setup.input_dtype(0), setup.output_dtype(0));
    // A complex number is as wide as a type that needs more alignment.
    if from.width() == to.width() && !from.is_complex() {
        return kernel(move |call| Ok(call.take(0).reinterpret(to)));
    }
    kernel(move |call| {
        let input = &call.inputs[0];
        let shape = recast(&PartialShape::known(input.shape()), from, to)?;
        Tensor::from_bytes(to, &shape.to_shape().unwrap_or_default(), input.bytes())
    })
}
