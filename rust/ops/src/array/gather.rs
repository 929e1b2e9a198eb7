//! Ops that pick slices by index.

use tinytf_compute::Pool;

use super::arguments::*;
use super::runs::{ABSENT, Picks};
use crate::prelude::*;
use crate::variables::{Variable, content_shape};

pub(crate) const OPS: &[Op] = &[
    Op::new(
        "Gather(params: Tparams, indices: Tindices) -> output: Tparams;
         validate_indices: bool = true; Tindices: index",
        |infer| gather_shape(infer, infer.shape(0), Some(0), 0),
        |_| kernel(|call| gather(&call.inputs[0], &call.inputs[1], 0, 0, call.pool)),
    ),
    Op::new(
        "GatherV2(params: Tparams, indices: Tindices, axis: Taxis) -> output: Tparams;
         batch_dims: int = 0; Tindices: {index, int16}; Taxis: index",
        |infer| {
            expect_scalars(infer, &[2])?;
            gather_shape(infer, infer.shape(0), infer.int(2), infer.attrs.int("batch_dims")?)
        },
        gather_v2,
    ),
    Op::new(
        "ResourceGather(resource: resource, indices: Tindices) -> output: dtype;
         batch_dims: int = 0; validate_indices: bool = true; Tindices: index",
        |infer| {
            let (params, batch) = (content_shape(infer.inputs[0]), infer.attrs.int("batch_dims")?);
            gather_shape(infer, &params, Some(0), batch)
        },
        resource_gather,
    )
    .stateful(),
    Op::new(
        "GatherNd(params: Tparams, indices: Tindices) -> output: Tparams; Tindices: {index, int16};
         bad_indices_policy: string = ''",
        |infer| gather_nd_shape(infer, infer.shape(0)),
        |setup| {
            let lenient = ignores_bad_indices(setup)?;
            kernel(move |call| gather_nd(&call.inputs[0], &call.inputs[1], lenient, call.pool))
        },
    ),
    Op::new(
        "ResourceGatherNd(resource: resource, indices: Tindices) -> output: dtype; Tindices: index",
        |infer| gather_nd_shape(infer, &content_shape(infer.inputs[0])),
        resource_gather_nd,
    )
    .stateful(),
    Op::new(
        "ReverseSequence(input: T, seq_lengths: Tlen) -> output: T; seq_dim: int;
         batch_dim: int = 0; Tlen: index = int64",
        reverse_sequence_shape,
        reverse_sequence,
    ),
];

/// The axis to gather from and the number of batch axes, which may both count from the end.
#[inline]
fn gather_axes(axis: i64, batch: i64, rank: usize, index_rank: usize) -> Result<(usize, usize)> {
    let batches = if batch < 0 { batch + index_rank as i64 } else { batch };
    ensure!(
        (0..=index_rank as i64).contains(&batches),
        "batch_dims {batch} is out of range for indices of rank {index_rank}"
    );
    let resolved = resolve_axis(if axis == 0 { batches } else { axis }, rank)?;
    ensure!(batches as usize <= resolved, "batch_dims {batch} must not exceed axis {axis}");
    Ok((resolved, batches as usize))
}

fn gather_shape(
    infer: &mut Infer,
    params: &PartialShape,
    axis: Option<i64>,
    batch: i64,
) -> Result<()> {
    let (Some(dims), Some(index_dims)) = (dims_from_rank(params, 1)?, infer.shape(1).dims()) else {
        return Ok(());
    };
    let (resolved, batch) = gather_axes(axis.unwrap_or(0), batch, dims.len(), index_dims.len())?;
    let sizes = [&dims[..resolved], &index_dims[batch..], &dims[resolved + 1..]].concat();
    if axis.is_none() {
        return infer.output(PartialShape::of_rank(sizes.len()));
    }
    infer.output(PartialShape::new(sizes))?;
    if let ([Some(size)], Some(indices)) = (dims, infer.value(1))
        && infer.outputs[0].ints().is_some()
        && let Ok(positions) = positions(indices, *size, "indices")
    {
        carry_ints(infer, positions);
    }
    Ok(())
}

fn gather(params: &Tensor, indices: &Tensor, axis: i64, batch: i64, pool: Pool) -> Result<Tensor> {
    let (sizes, index_sizes) = (params.shape(), indices.shape());
    let (axis, batch) = gather_axes(axis, batch, sizes.len(), index_sizes.len())?;
    ensure!(
        sizes[..batch] == index_sizes[..batch],
        "params {sizes:?} and indices {index_sizes:?} must agree on their first {batch} sizes"
    );
    let shape = joined(&[&sizes[..axis], &index_sizes[batch..], &sizes[axis + 1..]]);
    if element_count(&shape)? == 0 {
        return Tensor::zeros(params.dtype(), &shape);
    }
    let (limit, run_len) = (sizes[axis], product(&sizes[axis + 1..]));
    let mut positions = positions(indices, limit, "indices")?;
    if batch > 0 {
        // Each batch has its own indices, so the whole of `params` becomes one block.
        let (blocks, count) = (product(&sizes[batch..axis]), product(&index_sizes[batch..]));
        let rows = positions.chunks_exact(count).flat_map(|row| std::iter::repeat_n(row, blocks));
        let offset =
            rows.enumerate().flat_map(|(block, row)| row.iter().map(move |at| block * limit + at));
        positions = offset.collect();
    }
    Picks { positions: &positions, limit, run_len, fill: None }.read(params, &shape, pool)
}

fn gather_v2(setup: &Setup) -> KernelResult {
    let batch = setup.attrs.int("batch_dims")?;
    kernel(move |call| {
        let axis = int_scalar(&call.inputs[2], "axis")?;
        gather(&call.inputs[0], &call.inputs[1], axis, batch, call.pool)
    })
}

fn resource_gather(setup: &Setup) -> KernelResult {
    let (batch, dtype) = (setup.attrs.int("batch_dims")?, setup.output_dtype(0));
    kernel(move |call| {
        let params = call.inputs[0].object::<Variable>()?.read_as(dtype)?;
        gather(&params, &call.inputs[1], 0, batch, call.pool)
    })
}

pub(crate) fn ignores_bad_indices(setup: &Setup) -> Result<bool> {
    match setup.attrs.text("bad_indices_policy")? {
        "" | "DEFAULT" | "ERROR" => Ok(false),
        "IGNORE" => Ok(true),
        other => {
            Err(invalid!("bad_indices_policy must be DEFAULT, ERROR or IGNORE, not '{other}'"))
        }
    }
}

/// The flat position among `sizes` of each of `count` rows of coordinates. One that is out of
/// range is [`ABSENT`] if `lenient`.
pub(crate) fn flat_positions(
    indices: &Tensor,
    count: usize,
    sizes: &[usize],
    lenient: bool,
) -> Result<Positions> {
    // Indices with no coordinates take no memory, however many there are.
    budget::check(count.saturating_mul(size_of::<usize>()))?;
    let (coordinates, mut positions) = (ints(indices)?, Positions::new());
    positions
        .try_reserve_exact(count)
        .map_err(|_| status!(ResourceExhausted, "out of memory for {count} indices"))?;
    positions.resize(count, 0);
    let places = coordinates.chunks_exact(sizes.len().max(1));
    for (row, (place, position)) in places.zip(positions.as_mut_slice()).enumerate() {
        let inside = |index: i64, size: usize| ((index as usize) < size).then_some(index as usize);
        let found = match (place, sizes) {
            (&[y, x], &[height, width]) => {
                inside(y, height).and_then(|y| Some(y * width + inside(x, width)?))
            }
            _ => place.iter().zip(sizes).try_fold(0, |position, (&index, &size)| {
                Some(inside(index, size)? + position * size)
            }),
        };
        ensure!(
            lenient || found.is_some(),
            "indices[{row}] = {place:?} does not index into shape {sizes:?}"
        );
        *position = found.unwrap_or(ABSENT);
    }
    Ok(positions)
}

fn gather_nd_shape(infer: &mut Infer, params: &PartialShape) -> Result<()> {
    let Some([outer @ .., Some(depth)]) = dims_from_rank(infer.shape(1), 1)? else { return Ok(()) };
    infer.output(PartialShape::new(outer.iter().copied()).concat(&params.skip(*depth)?))
}

fn gather_nd(params: &Tensor, indices: &Tensor, lenient: bool, pool: Pool) -> Result<Tensor> {
    let (sizes, index_sizes) = (params.shape(), indices.shape());
    let split = index_sizes.split_last().filter(|(depth, _)| (**depth).max(1) <= sizes.len());
    let (&depth, outer) = split.ok_or_else(|| {
        invalid!("indices of shape {index_sizes:?} do not fit params of shape {sizes:?}")
    })?;
    let (count, (indexed, inner)) = (product(outer), sizes.split_at(depth));
    ensure!(count == 0 || !params.is_empty(), "cannot gather from params of empty shape {sizes:?}");
    let positions = &flat_positions(indices, count, indexed, lenient)?;
    let picks = Picks { positions, limit: product(indexed), run_len: product(inner), fill: None };
    picks.read(params, &joined(&[outer, inner]), pool)
}

fn resource_gather_nd(setup: &Setup) -> KernelResult {
    let dtype = setup.output_dtype(0);
    kernel(move |call| {
        let params = call.inputs[0].object::<Variable>()?.read_as(dtype)?;
        gather_nd(&params, &call.inputs[1], false, call.pool)
    })
}

fn reverse_sequence_shape(infer: &mut Infer) -> Result<()> {
    let count = vector_length(infer, 1)?;
    let Some(mut dims) = infer.shape(0).dims().map(<[Dim]>::to_vec) else { return Ok(()) };
    resolve_axis(infer.attrs.int("seq_dim")?, dims.len())?;
    let batch = resolve_axis(infer.attrs.int("batch_dim")?, dims.len())?;
    dims[batch] = merge_dims(dims[batch], count)?;
    infer.output(PartialShape::new(dims))
}

fn reverse_sequence(setup: &Setup) -> KernelResult {
    let (time, batch) = (setup.attrs.size("seq_dim")?, setup.attrs.size("batch_dim")?);
    ensure!(time != batch, "seq_dim and batch_dim must differ, but are both {time}");
    kernel(move |call| {
        let (input, lengths, last) = (call.take(0), &call.inputs[1], time.max(batch));
        let shape = input.shape();
        ensure!(last < shape.len(), "shape {shape:?} has no axis {last}");
        ensure!(
            lengths.shape() == [shape[batch]],
            "seq_lengths must hold {} lengths",
            shape[batch]
        );
        let lengths = positions(lengths, shape[time] + 1, "seq_lengths")?;
        if input.is_empty() {
            return Ok(input);
        }
        let (strides, limit) = (strides(&shape[..=last]), product(&shape[..=last]));
        let source = |run: usize| {
            let step = run / strides[time] % shape[time];
            match lengths[run / strides[batch] % shape[batch]] {
                len if step < len => run - step * strides[time] + (len - 1 - step) * strides[time],
                _ => run,
            }
        };
        let positions: &Vec<_> = &(0..limit).map(source).collect();
        Picks { positions, limit, run_len: input.len() / limit, fill: None }
            .read(&input, shape, call.pool)
    })
}
