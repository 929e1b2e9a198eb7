//! How the levels of a quantized dtype map to floats. Zero always falls on a whole level.

use num_traits::AsPrimitive;
use tinytf_graph::OpSchema;

use crate::prelude::*;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Range {
    pub min: f32,
    pub max: f32,
    dtype: DType,
}

impl Range {
    pub fn new(dtype: DType, min: f32, max: f32) -> Self {
        Self { min, max, dtype }
    }

    /// That of the input `value`, whose ends are the inputs from `first` on.
    pub fn of(inputs: &[Tensor], value: usize, first: usize) -> Result<Self> {
        Ok(Self::new(inputs[value].dtype(), inputs[first].item()?, inputs[first + 1].item()?))
    }

    /// The one in which a level of `dtype` is the product of one of each factor.
    pub fn of_product(dtype: DType, factors: [Self; 2]) -> Self {
        let (unit, step) = (Self::new(dtype, 0.0, 0.0), factors[0].step() * factors[1].step());
        Self::new(dtype, step * unit.lowest() as f32, step * unit.highest() as f32)
    }

    pub fn lowest(self) -> f64 {
        if self.dtype.storage().is_unsigned() { 0.0 } else { -(self.steps() + 1.0) / 2.0 }
    }

    pub fn highest(self) -> f64 {
        self.lowest() + self.steps()
    }

    fn steps(self) -> f64 {
        ((1u64 << (8 * self.dtype.width())) - 1) as f64
    }

    pub fn step(self) -> f32 {
        ((f64::from(self.max) - f64::from(self.min)) / self.steps()) as f32
    }

    /// The largest magnitude.
    pub fn reach(self) -> f32 {
        self.min.abs().max(self.max.abs())
    }

    pub fn to_float(self, level: f64) -> f32 {
        if self.step() == 0.0 {
            return self.min;
        }
        let start = (self.min / self.step()).round() * self.step();
        let step = f64::from(self.max - self.min) / self.steps();
        (f64::from(start) + (level - self.lowest()) * step) as f32
    }

    /// The nearest level, which may lie outside the dtype.
    pub fn to_level(self, value: f32) -> f64 {
        if self.min == self.max {
            return self.lowest();
        }
        let scale = self.steps() / f64::from(self.max - self.min);
        (f64::from(value) * scale).round() - (f64::from(self.min) * scale).round() + self.lowest()
    }

    /// The three outputs of an op, from a tensor of this range.
    pub fn beside(self, values: Tensor) -> [Tensor; 3] {
        [values, Tensor::scalar(self.min), Tensor::scalar(self.max)]
    }

    /// The three outputs of an op, from its levels, which saturate.
    pub fn results(self, levels: &Tensor) -> Result<[Tensor; 3]> {
        let source = levels.values::<f64>();
        let stored = dispatch!(self.dtype, [u8, i8, u16, i16, i32], T => {
            Tensor::from_fn::<T>(levels.shape(), |at| source[at].as_())
        })?;
        Ok(self.beside(stored.reinterpret(self.dtype)))
    }
}

/// `change` of each level of a tensor, as float64.
pub(super) fn map_levels(tensor: &Tensor, change: impl Fn(f64) -> f64) -> Result<Tensor> {
    let stored = tensor.clone().reinterpret(tensor.dtype().storage());
    let mut levels = crate::math::cast(stored, DType::F64)?.into_unique()?;
    levels.values_mut::<f64>().iter_mut().for_each(|level| *level = change(*level));
    Ok(levels)
}

/// The first output has this shape, and the range that follows is two scalars.
pub(super) fn with_range(infer: &mut Infer, shape: PartialShape) -> Result<()> {
    infer.outputs([shape, PartialShape::scalar(), PartialShape::scalar()])
}

pub(super) fn same_shape(infer: &mut Infer) -> Result<()> {
    with_range(infer, infer.shape(0).clone())
}

/// The shape that the float op of the same meaning gives for the first two inputs.
pub(super) fn shape_like(infer: &mut Infer, op: &str) -> Result<()> {
    let floats = [0, 1].map(|input| Fact::new(DType::F32, infer.shape(input).clone()));
    let made = crate::Schema.infer(op, &mut infer.attrs.clone(), &floats.each_ref())?;
    with_range(infer, made.into_iter().flatten().next().map(|fact| fact.shape).unwrap_or_default())
}
