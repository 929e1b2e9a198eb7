//! Products of matrices and of batches of them.

use smallvec::SmallVec;
use tinytf_compute::Isa;
use tinytf_compute::gemm::{Axis, Packed, Product, Right, Strided, multiply};

use super::contraction::multiply_wide;
use super::fusion::Fusion;
use super::widen::{constant_weights, widened};
use super::{Packer, scaled};
use crate::prelude::*;

pub(crate) const OPS: &[Op] = &[
    Op::new(
        "MatMul(a: T, b: T) -> product: T; transpose_a: bool = false; transpose_b: bool = false;
         T: {floating, int32, int64, uint8, uint16, uint32, uint64, complex};
         grad_a: bool = false; grad_b: bool = false",
        |infer| shape(infer, Batching::None),
        |setup| build(setup, Batching::None, Fusion::default()),
    ),
    Op::new(
        "BatchMatMul(x: T, y: T) -> output: T; T: {floating, int32, int64, complex};
         adj_x: bool = false; adj_y: bool = false; grad_x: bool = false; grad_y: bool = false",
        |infer| shape(infer, Batching::Equal),
        |setup| build(setup, Batching::Equal, Fusion::default()),
    ),
    Op::new(
        "BatchMatMulV2(x: T, y: T) -> output: T;
         T: {floating, int16, int32, int64, uint8, uint16, uint32, uint64, complex};
         adj_x: bool = false; adj_y: bool = false; grad_x: bool = false; grad_y: bool = false",
        |infer| shape(infer, Batching::Broadcast),
        |setup| build(setup, Batching::Broadcast, Fusion::default()),
    ),
    Op::new(
        "BatchMatMulV3(x: Ta, y: Tb) -> output: Tout;
         Ta: {floating, uint8, int8, int16, int32, int64, complex};
         Tb: {floating, uint8, int8, int16, int32, int64, complex};
         Tout: {floating, int16, int32, int64, complex};
         adj_x: bool = false; adj_y: bool = false; grad_x: bool = false; grad_y: bool = false",
        |infer| shape(infer, Batching::Broadcast),
        |setup| build(setup, Batching::Broadcast, Fusion::default()),
    ),
    Op::new(
        "_FusedMatMul(a: T, b: T, args: num_args * T) -> product: T; transpose_a: bool = false;
         transpose_b: bool = false; T: {bfloat16, float16, float32}; num_args: int;
         fused_ops: list(string) = []; epsilon: float = 0.0001; leakyrelu_alpha: float = 0.2",
        |infer| shape(infer, Batching::None),
        |setup| build(setup, Batching::None, Fusion::from_fused_ops(setup)?),
    ),
];

/// What an op makes of the axes before the last two.
#[derive(Clone, Copy, PartialEq)]
enum Batching {
    None,
    Equal,
    Broadcast,
    /// The right operand is a matrix, and all axes of the left but its last are rows.
    Rows,
}

impl Batching {
    /// Whether each operand is transposed.
    fn transposes(self, attrs: &Attrs) -> Result<[bool; 2]> {
        Ok(match self {
            Self::None => [attrs.bool("transpose_a")?, attrs.bool("transpose_b")?],
            Self::Equal | Self::Broadcast => [attrs.bool("adj_x")?, attrs.bool("adj_y")?],
            Self::Rows => [false; 2],
        })
    }
}

/// The batch axes, and the rows and columns after any transpose.
#[inline]
fn split_matrix<T: Copy>(dims: &[T], is_transposed: bool) -> Option<(&[T], [T; 2])> {
    let (batch, &[first, second]) = dims.split_last_chunk()?;
    Some((batch, if is_transposed { [second, first] } else { [first, second] }))
}

fn shape(infer: &mut Infer, batching: Batching) -> Result<()> {
    let transposes = batching.transposes(infer.attrs)?;
    let operand = |input: usize| {
        let shape = infer.shape(input);
        if batching == Batching::None {
            shape.with_rank::<2>()?;
        } else if shape.rank().is_none() {
            return Ok((PartialShape::unknown(), [None; 2]));
        }
        split_matrix(shape.dims().unwrap_or(&[None; 2]), transposes[input])
            .map(|(batch, matrix)| (PartialShape::new(batch.iter().copied()), matrix))
            .ok_or_else(|| invalid!("Shape must be at least rank 2 but is {shape}"))
    };
    let (right_batch, [depth, columns]) = operand(1)?;
    let (left_batch, [rows, left_depth]) = operand(0)?;
    merge_dims(left_depth, depth)?;
    let batch = match batching {
        Batching::Equal => left_batch.merge(&right_batch)?,
        _ => left_batch.broadcast(&right_batch)?,
    };
    infer.output(batch.concat(&PartialShape::new([rows, columns])))
}

struct MatMul {
    batching: Batching,
    transposes: [bool; 2],
    fusion: Fusion,
    /// A constant right operand that is one matrix, and its shape.
    weights: Option<(Shared<Packed>, Shape)>,
}

pub(super) fn build_for_rows(setup: &Setup, fusion: Fusion) -> KernelResult {
    build(setup, Batching::Rows, fusion)
}

fn build(setup: &Setup, batching: Batching, fusion: Fusion) -> KernelResult {
    let transposes = batching.transposes(setup.attrs)?;
    let mut weights = None;
    if let Some(right) = &constant_weights(setup, 1)?
        && let Some((_, [depth, columns])) = split_matrix(right.shape(), transposes[1])
        && depth * columns == right.len()
    {
        let ([row_step, column_step], scale) =
            (steps([depth, columns], transposes[1]), &fusion.scale);
        let packer = Packer::new(setup, [depth, columns]);
        let pack = || {
            let values = scaled(right, scale.as_ref())?;
            let matrix = Strided { values: values.values(), row_step, column_step };
            packer.pack(matrix, [depth, columns])
        };
        let (sources, bytes) = ([right].into_iter().chain(scale), packer.bytes);
        let packed = setup.environment.weights.share(sources, transposes[1], bytes, pack)?;
        weights = Some((packed, Shape::from_slice(right.shape())));
    }
    widened(setup, 0..setup.inputs.len(), MatMul { batching, transposes, fusion, weights })
}

/// The distances between the rows and between the columns of a matrix.
#[inline]
fn steps([rows, columns]: [usize; 2], is_transposed: bool) -> [usize; 2] {
    if is_transposed { [1, rows] } else { [columns, 1] }
}

/// The index arithmetic of one run.
#[derive(Default)]
struct Layout {
    shape: Shape,
    batch: SmallVec<[Axis; 2]>,
    rows: SmallVec<[Axis; 2]>,
    depth: usize,
    depth_step: usize,
    columns: usize,
}

impl MatMul {
    fn layout(&self, left: &[usize], right: &[usize]) -> Option<Layout> {
        let (right_batch, [depth, columns]) = split_matrix(right, self.transposes[1])?;
        let mut layout = Layout { depth, depth_step: 1, columns, ..Layout::default() };
        if self.batching == Batching::Rows {
            let (&last, rows) = left.split_last()?;
            layout.shape = Shape::from_slice(left);
            layout.shape[rows.len()] = columns;
            layout.rows.push(Axis::of_rows(rows.iter().product(), depth, columns));
            return (last == depth && right_batch.is_empty()).then_some(layout);
        }
        let (left_batch, [rows, left_depth]) = split_matrix(left, self.transposes[0])?;
        let batches_agree = match self.batching {
            Batching::None => left_batch.is_empty() && right_batch.is_empty(),
            Batching::Equal => left_batch == right_batch,
            _ => true,
        };
        if !batches_agree || left_depth != depth {
            return None;
        }
        let [row_step, depth_step] = steps([rows, depth], self.transposes[0]);
        layout.depth_step = depth_step;
        layout.rows.push(Axis::of_rows(rows, row_step, columns));
        if !left_batch.is_empty() || !right_batch.is_empty() {
            layout.shape = broadcast_shapes(left_batch, right_batch).ok()?;
        }
        let mut steps = [rows * depth, depth * columns, rows.checked_mul(columns)?];
        for (from_end, &size) in layout.shape.iter().rev().enumerate().filter(|(_, n)| **n != 1) {
            let mut advance = |operand: usize, batch: &[usize]| {
                let step = steps[operand];
                let moves = batch.iter().rev().nth(from_end) == Some(&size);
                steps[operand] = if moves { step.saturating_mul(size) } else { step };
                if moves { step } else { 0 }
            };
            let (left, right) = (advance(0, left_batch), advance(1, right_batch));
            let axis = Axis { size, left, right, output: advance(2, &layout.shape) };
            // An axis that shares the right operand only adds rows.
            if right == 0 { &mut layout.rows } else { &mut layout.batch }.insert(0, axis);
        }
        layout.shape.push(rows);
        layout.shape.push(columns);
        Some(layout)
    }

    fn right_shape<'a>(&'a self, given: &'a [usize]) -> &'a [usize] {
        self.weights.as_ref().map_or(given, |(_, shape)| shape)
    }
}

impl Kernel for MatMul {
    fn run(&self, call: &mut Call, outputs: &mut Vec<Tensor>) -> Result<()> {
        let (left, right) = (call.inputs[0].shape(), self.right_shape(call.inputs[1].shape()));
        let layout = self.layout(left, right).ok_or_else(|| {
            let [a, b] = self.transposes.map(|is_so| if is_so { " transposed" } else { "" });
            invalid!("Matrix size-incompatible: {left:?}{a} cannot be multiplied by {right:?}{b}")
        })?;
        let Layout { depth, columns, ref shape, .. } = layout;
        let product = Product {
            batch: &layout.batch,
            step: layout.depth_step,
            ..Product::of_rows(&layout.rows, depth, columns)
        };
        let (right_steps, pool) = (steps([depth, columns], self.transposes[1]), call.pool);
        if call.inputs[0].dtype() != DType::F32 {
            let adjoint = |input: usize| self.batching != Batching::None && self.transposes[input];
            let left = conjugate_if(adjoint(0), call.take(0))?;
            let right = conjugate_if(adjoint(1), call.take(1))?;
            let mut output = Tensor::scratch(left.dtype(), shape)?;
            multiply_wide(pool, &product, &left, (&right, right_steps), &mut output)?;
            outputs.push(output);
            return Ok(());
        }
        outputs.push(self.fusion.run(call, shape, |inputs, epilogue, output| {
            let [row_step, column_step] = right_steps;
            let right = match &self.weights {
                Some((packed, _)) => Right::Packed(packed),
                None => {
                    Right::Strided(Strided { values: inputs[1].values(), row_step, column_step })
                }
            };
            multiply(Isa::current(), pool, &product, inputs[0].values(), right, epilogue, output);
            Ok(())
        })?);
        Ok(())
    }

    fn has_absorbed(&self, input: usize) -> bool {
        input == 1 && self.weights.is_some()
    }

    fn flops(&self, inputs: &[&[usize]], outputs: &[Tensor]) -> u64 {
        let matrix = split_matrix(self.right_shape(inputs[1]), self.transposes[1]);
        matrix.map_or(0, |(_, [depth, _])| 2 * (depth * outputs[0].len()) as u64)
    }
}

fn conjugate_if(condition: bool, tensor: Tensor) -> Result<Tensor> {
    if !condition || !tensor.dtype().is_complex() {
        return Ok(tensor);
    }
    let mut tensor = tensor.into_unique()?;
    dispatch!(tensor.dtype(), [c64, c128], T => {
        tensor.values_mut::<T>().iter_mut().for_each(|value| value.im = -value.im);
        Ok(tensor)
    })
}
