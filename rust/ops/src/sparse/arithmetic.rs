//! Sums and normalisations over the entries of sparse tensors.

use std::cmp::Ordering;

use num_traits::AsPrimitive;
use rustc_hash::FxHashMap;

use super::entries::{Entries, sparse_outputs, static_entries};
use crate::array::arguments::*;
use crate::array::runs::{ABSENT, Picks, take};
use crate::array::{add_runs, concat};
use crate::prelude::*;

pub(crate) const OPS: &[Op] = &[
    Op::new(
        "SparseReduceSum(input_indices: int64, input_values: T, input_shape: int64,
         reduction_axes: int32) -> output: T; keep_dims: bool = false; T: {number, quantized}",
        reduced_shape, reduce_sum,
    ),
    Op::new(
        "SparseAdd(a_indices: int64, a_values: T, a_shape: int64, b_indices: int64, b_values: T,
         b_shape: int64, thresh: Treal) -> sum_indices: int64, sum_values: T, sum_shape: int64;
         T: {number, quantized}; Treal: real",
        |infer| sparse_outputs(infer, [None, vector_length(infer, 2)?]),
        |_| kernel(add),
    ),
    Op::new(
        "SparseAddGrad(backprop_val_grad: T, a_indices: int64, b_indices: int64, sum_indices: int64)
         -> a_val_grad: T, b_val_grad: T; T: {number, quantized}",
        |infer| infer.outputs([1, 2].map(|input| PartialShape::new([infer.shape(input).dim(0)]))),
        |_| kernel(add_gradient),
    ),
    Op::new(
        "SparseSoftmax(sp_indices: int64, sp_values: T, sp_shape: int64) -> output: T;
         T: {float16, float32, float64}",
        |infer| {
            static_entries(infer, 0)?;
            infer.output(PartialShape::new([vector_length(infer, 1)?]))
        },
        |_| kernel(softmax),
    ),
];

/// The axes that are not summed over, and the shape of the sums.
fn reduction(shape: &[usize], axes: &Tensor, keeps_dims: bool) -> Result<(Positions, Shape)> {
    let (rank, axes) = (shape.len(), ints(axes)?);
    let axes = axes.iter().map(|&axis| resolve_axis(axis, rank)).collect::<Result<Positions>>()?;
    let size =
        |axis| if axes.contains(&axis) { keeps_dims.then_some(1) } else { Some(shape[axis]) };
    Ok((
        (0..rank).filter(|axis| !axes.contains(axis)).collect(),
        (0..rank).filter_map(size).collect(),
    ))
}

fn reduced_shape(infer: &mut Infer) -> Result<()> {
    let (Some(shape), Some(axes)) = (infer.value(2), infer.value(3)) else { return Ok(()) };
    let (_, shape) =
        reduction(&sizes(shape, "a dense size")?, axes, infer.attrs.bool("keep_dims")?)?;
    infer.output(PartialShape::known(&shape))
}

fn reduce_sum(setup: &Setup) -> KernelResult {
    let keeps_dims = setup.attrs.bool("keep_dims")?;
    kernel(move |call| {
        let entries = Entries::new(call.inputs)?;
        entries.check_bounds()?;
        let (kept, shape) = reduction(&entries.shape, &call.inputs[3], keeps_dims)?;
        let mut sums = Tensor::zeros(entries.values.dtype(), &shape)?;
        let position = |entry| {
            kept.iter()
                .fold(0, |at, &axis| at * entries.shape[axis] + entries.place(entry)[axis] as usize)
        };
        add_runs(&mut sums, &(0..entries.len()).map(position).collect::<Vec<_>>(), entries.values)?;
        Ok(sums)
    })
}

fn magnitudes(values: &Tensor) -> Result<Vec<f64>> {
    match values.dtype() {
        DType::C64 => Ok(values.values::<c64>().iter().map(|value| value.norm().into()).collect()),
        DType::C128 => Ok(values.values::<c128>().iter().map(|value| value.norm()).collect()),
        _ => Ok(as_doubles(values)?.into_iter().map(f64::abs).collect()),
    }
}

fn as_doubles(values: &Tensor) -> Result<Vec<f64>> {
    dispatch!(values.dtype(), real, T => {
        Ok(values.values::<T>().iter().map(|value| value.as_()).collect())
    })
}

/// Merges two tensors in row-major order. A sum of two entries is dropped if it is below the threshold.
fn add(call: &mut Call) -> Result<[Tensor; 3]> {
    let (left, right, pool) =
        (Entries::new(call.inputs)?, Entries::new(&call.inputs[3..])?, call.pool);
    ensure!(
        left.shape == right.shape,
        "cannot add sparse shapes {:?} and {:?}",
        left.shape,
        right.shape
    );
    call.inputs[6].dims::<0>("thresh")?;
    let threshold = as_doubles(&call.inputs[6])?[0];
    // `sources` count through both operands; `targets` say where a right entry is added.
    let (mut sources, mut targets) = (Vec::new(), vec![ABSENT; right.len()]);
    let (mut a, mut b, lefts, rights) = (0, 0, left.order(), right.order());
    while a < left.len() || b < right.len() {
        let order = match (a < left.len(), b < right.len()) {
            (true, true) => left.place(lefts[a]).cmp(right.place(rights[b])),
            (has_left, has_right) => has_right.cmp(&has_left),
        };
        if order == Ordering::Equal {
            targets[rights[b]] = sources.len();
        }
        sources.push(if order.is_le() { lefts[a] } else { left.len() + rights[b] });
        (a, b) = (a + usize::from(order.is_le()), b + usize::from(order.is_ge()));
    }
    let both = |left: &Tensor, right: &Tensor| concat(&[left.clone(), right.clone()], 0, pool);
    let mut values = take(&both(left.values, right.values)?, 0, &sources, pool)?;
    add_runs(&mut values, &targets, right.values)?;
    let (magnitudes, mut is_kept) = (magnitudes(&values)?, vec![true; sources.len()]);
    for &target in targets.iter().filter(|&&target| target != ABSENT) {
        is_kept[target] = threshold <= magnitudes[target];
    }
    let (kept, sources): (Vec<_>, Vec<_>) =
        sources.into_iter().enumerate().filter(|(at, _)| is_kept[*at]).unzip();
    let indices = take(&both(left.indices, right.indices)?, 0, &sources, pool)?;
    Ok([indices, take(&values, 0, &kept, pool)?, call.inputs[2].clone()])
}

fn add_gradient(call: &mut Call) -> Result<[Tensor; 2]> {
    let (incoming, sums) = (&call.inputs[0], &call.inputs[3]);
    let [limit, rank] = sums.dims("sum_indices")?;
    ensure!(
        rank > 0 && incoming.shape() == [limit],
        "the gradient must have one value for each of {limit} entries"
    );
    let entries: FxHashMap<_, _> = sums.values::<i64>().chunks_exact(rank).zip(0..).collect();
    let share = |indices: &Tensor| {
        let [count, columns] = indices.dims("the indices")?;
        ensure!(columns == rank, "the indices must have {rank} columns, not {columns}");
        let places = indices.values::<i64>().chunks_exact(rank);
        let positions: &Vec<_> =
            &places.map(|place| *entries.get(place).unwrap_or(&ABSENT)).collect();
        Picks { positions, limit, run_len: 1, fill: None }.read(incoming, &[count], call.pool)
    };
    Ok([share(&call.inputs[1])?, share(&call.inputs[2])?])
}

/// Each result stays with its entry, in whatever order those are.
fn softmax(call: &mut Call) -> Result<Tensor> {
    let entries = Entries::new(call.inputs)?;
    ensure!(
        entries.rank() >= 2,
        "the input must have at least rank 2, not shape {:?}",
        entries.shape
    );
    element_count(&entries.shape)?;
    let (order, logits) = (entries.order(), as_doubles(entries.values)?);
    let mut results = vec![0.0; logits.len()];
    let row = |entry: usize| &entries.place(entry)[..entries.rank() - 1];
    for group in order.chunk_by(|&a, &b| row(a) == row(b)) {
        let largest = group.iter().map(|&entry| logits[entry]).fold(f64::NEG_INFINITY, f64::max);
        let weights = group.iter().map(|&entry| (logits[entry] - largest).exp());
        let total: f64 = weights.clone().sum();
        group.iter().zip(weights).for_each(|(&entry, weight)| results[entry] = weight / total);
    }
    dispatch!(entries.values.dtype(), [f32, f64, f16], T => {
        Tensor::from_fn::<T>(&[results.len()], |entry| results[entry].as_())
    })
}
