//! A product or convolution with constant weights, and the work that joins it.

use tinytf_compute::Activation;

use super::conv::{Conv, Geometry, Kind};
use super::fusion::Fusion;
use super::matmul;
use crate::prelude::*;

/// `activation(input * (weights * scale) + bias + residual)`. The inputs stand in that order, and
/// the residual may be absent.
#[derive(Clone, Debug, Default)]
pub struct Linear {
    /// Absent for a product, which takes all axes of the input but its last as rows.
    pub(super) geometry: Option<Geometry>,
    /// One factor for each output channel. It is applied while the weights are packed.
    pub scale: Option<Tensor>,
    pub activation: Activation,
}

impl Linear {
    pub const WEIGHTS: usize = 1;
    pub const BIAS: usize = 2;
    pub const RESIDUAL: usize = 3;

    /// With the window of a `Conv2D` or `DepthwiseConv2dNative` node.
    pub fn convolution(attrs: &Attrs, is_depthwise: bool) -> Result<Self> {
        let kind = if is_depthwise { Kind::Depthwise } else { Kind::Planar };
        let geometry = Geometry::new(attrs, kind, Code::InvalidArgument)?;
        Ok(Self { geometry: Some(geometry), ..Self::default() })
    }

    pub fn is_convolution(&self) -> bool {
        self.geometry.is_some()
    }

    pub fn is_depthwise(&self) -> bool {
        self.geometry.is_some_and(|geometry| geometry.kind == Kind::Depthwise)
    }

    pub(super) fn shape(&self, inputs: &[&Fact]) -> Result<PartialShape> {
        let (input, weights) = (&inputs[0].shape, &inputs[Self::WEIGHTS].shape);
        let sums = match (self.geometry, input.dims()) {
            (Some(geometry), _) => geometry.output_shape(input, weights)?,
            (None, None) => return Ok(PartialShape::unknown()),
            (None, Some(dims)) => {
                let [depth, columns] = weights.with_rank()?;
                let (&last, rows) =
                    dims.split_last().ok_or_else(|| invalid!("a scalar has no rows"))?;
                merge_dims(last, depth)?;
                PartialShape::new(rows.iter().copied().chain([columns]))
            }
        };
        inputs
            .get(Self::RESIDUAL)
            .map_or(Ok(sums.clone()), |residual| sums.broadcast(&residual.shape))
    }

    pub(super) fn fusion(&self, setup: &Setup) -> Fusion {
        let (scale, activation) = (self.scale.clone(), self.activation);
        Fusion {
            scale,
            has_bias: true,
            has_residual: setup.inputs.len() > Self::RESIDUAL,
            activation,
        }
    }
}

impl Fused for Linear {
    fn name(&self) -> &'static str {
        if self.is_convolution() { "_FusedConv" } else { "_FusedDense" }
    }

    fn shapes(&self, inputs: &[&Fact]) -> Result<Vec<PartialShape>> {
        Ok(vec![self.shape(inputs)?])
    }

    fn build(&self, setup: &Setup) -> KernelResult {
        match self.geometry {
            Some(geometry) => Ok(Box::new(Conv::new(setup, geometry, self.fusion(setup))?)),
            None => matmul::build_for_rows(setup, self.fusion(setup)),
        }
    }
}

/// Weights whose last axes are the channels, each times its channel's factor.
pub fn scaled(weights: &Tensor, scale: Option<&Tensor>) -> Result<Tensor> {
    let Some(scale) = scale.map(Tensor::values::<f32>) else { return Ok(weights.clone()) };
    let mut result = Tensor::scratch(DType::F32, weights.shape())?;
    let rows = result.values_mut::<f32>().chunks_mut(scale.len());
    for (new, old) in rows.zip(weights.values::<f32>().chunks(scale.len())) {
        for ((new, old), factor) in new.iter_mut().zip(old).zip(scale) {
            *new = old * factor;
        }
    }
    Ok(result)
}
