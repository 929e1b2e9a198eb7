//! Shape functions that many ops share.

use tinytf_tensor::{PartialShape, Result};

use super::Infer;

/// Nothing is known.
pub fn unknown(_: &mut Infer) -> Result<()> {
    Ok(())
}

/// Every output is a scalar.
pub fn scalar(infer: &mut Infer) -> Result<()> {
    infer.output(PartialShape::scalar())
}

/// Every output has the first input's shape.
pub fn unchanged(infer: &mut Infer) -> Result<()> {
    infer.output(infer.shape(0).clone())
}

/// The first two inputs broadcast.
pub fn broadcast(infer: &mut Infer) -> Result<()> {
    infer.output(infer.shape(0).broadcast(infer.shape(1))?)
}

/// All inputs and outputs have one shape.
pub fn all_equal(infer: &mut Infer) -> Result<()> {
    let mut shapes = infer.inputs.iter().map(|fact| &fact.shape);
    infer.output(shapes.try_fold(PartialShape::unknown(), |merged, shape| merged.merge(shape))?)
}

/// Each output is the input at its position, value and all.
pub fn forwarded(infer: &mut Infer) -> Result<()> {
    for (output, &input) in infer.outputs.iter_mut().zip(infer.inputs) {
        *output = tinytf_graph::Fact { is_ref: output.is_ref, ..input.clone() };
    }
    Ok(())
}
