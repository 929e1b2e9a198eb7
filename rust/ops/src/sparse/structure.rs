//! Ops that move the entries of sparse tensors.

use super::entries::{Entries, sparse_outputs, static_entries};
use crate::array::arguments::*;
use crate::array::runs::{ABSENT, Picks, take};
use crate::array::{add_runs, concat};
use crate::prelude::*;

pub(crate) const OPS: &[Op] = &[
    Op::new(
        "SparseReorder(input_indices: int64, input_values: T, input_shape: int64)
         -> output_indices: int64, output_values: T",
        |infer| {
            static_entries(infer, 0)?;
            let indices = PartialShape::new(infer.shape(0).with_rank::<2>()?);
            infer.outputs([indices, PartialShape::new([vector_length(infer, 1)?])])
        },
        |_| {
            kernel(|call| {
                Entries::new(call.inputs).and_then(|all| all.select(&all.order(), call.pool))
            })
        },
    ),
    Op::new(
        "SparseReshape(input_indices: int64, input_shape: int64, new_shape: int64)
         -> output_indices: int64, output_shape: int64",
        |infer| {
            let ([count, _], rank) = (infer.shape(0).with_rank()?, vector_length(infer, 2)?);
            infer.outputs([PartialShape::new([count, rank]), PartialShape::new([rank])])
        },
        |_| kernel(reshape),
    ),
    Op::new(
        "SparseFillEmptyRows(indices: int64, values: T, dense_shape: int64, default_value: T)
         -> output_indices: int64, output_values: T, empty_row_indicator: bool,
         reverse_index_map: int64",
        fill_shape,
        |_| kernel(fill_empty_rows),
    ),
    Op::new(
        "SparseFillEmptyRowsGrad(reverse_index_map: int64, grad_values: T)
         -> d_values: T, d_default_value: T",
        |infer| {
            infer.outputs([PartialShape::new([vector_length(infer, 0)?]), PartialShape::scalar()])
        },
        |_| kernel(fill_gradient),
    ),
    Op::new(
        "SparseConcat(indices: N * int64, values: N * T, shapes: N * int64)
         -> output_indices: int64, output_values: T, output_shape: int64; concat_dim: int",
        concat_shape,
        concat_entries,
    ),
    Op::new(
        "SparseSlice(indices: int64, values: T, shape: int64, start: int64, size: int64)
         -> output_indices: int64, output_values: T, output_shape: int64",
        |infer| sparse_outputs(infer, [None, static_entries(infer, 0)?[1]]),
        |_| kernel(slice),
    ),
];

fn reshape(call: &mut Call) -> Result<[Tensor; 2]> {
    let (indices, wanted) = (&call.inputs[0], int_vector(&call.inputs[2], "new_shape")?);
    let ([count, _], from) = (indices.dims("input_indices")?, call.inputs[1].to_shape()?);
    call.inputs[1].dims::<1>("input_shape")?;
    let (total, open) = (element_count(&from)?, wanted.iter().filter(|&&size| size == -1).count());
    let sizes = wanted.iter().map(|&size| if size == -1 { Ok(1) } else { to_size(size, "a size") });
    let mut to = sizes.collect::<Result<Shape>>()?;
    let known = element_count(&to)?;
    if let Some(axis) = wanted.iter().position(|&size| size == -1) {
        ensure!(open == 1 && known > 0, "new_shape {wanted:?} does not determine its -1");
        to[axis] = total / known;
    }
    ensure!(
        product(&to) == total,
        "cannot reshape a sparse tensor of shape {from:?} to {wanted:?}"
    );
    let shape = size_vector(DType::I64, &to)?;
    if from == to {
        return Ok([indices.clone(), shape]);
    }
    ensure!(
        indices.shape()[1] == from.len(),
        "the indices must have {} columns, for shape {from:?}",
        from.len()
    );
    ensure!(
        count == 0 || total > 0,
        "a sparse tensor of shape {from:?} has no room for {count} values"
    );
    let (from, to) = (strides(&from), strides(&to));
    let mut moved = Tensor::scratch(DType::I64, &[count, to.len()])?;
    for (entry, place) in moved.values_mut::<i64>().chunks_exact_mut(to.len().max(1)).enumerate() {
        let terms = indices.values::<i64>()[entry * from.len()..].iter().zip(&from);
        let mut position = terms.fold(0i64, |sum, (index, &stride)| {
            sum.wrapping_add(index.wrapping_mul(stride as i64))
        });
        for (index, &stride) in place.iter_mut().zip(&to) {
            (*index, position) = (position / stride as i64, position % stride as i64);
        }
    }
    Ok([moved, shape])
}

fn fill_shape(infer: &mut Infer) -> Result<()> {
    let [count, rank] = static_entries(infer, 0)?;
    expect_scalars(infer, &[3])?;
    let rows = infer.inputs[2].as_shape()?.dim(0);
    infer.outputs(
        [&[None, rank][..], &[None], &[rows], &[count]]
            .map(|dims| PartialShape::new(dims.iter().copied())),
    )
}

fn fill_empty_rows(call: &mut Call) -> Result<[Tensor; 4]> {
    let (entries, default) = (Entries::new(call.inputs)?, &call.inputs[3]);
    default.dims::<0>("default_value")?;
    let rows = *entries.shape.first().ok_or_else(|| invalid!("dense_shape must not be empty"))?;
    let mut slots = budget::with_room(rows)?;
    slots.resize(rows, 0);
    let (mut entry, mut is_in_order) = (0, true);
    while entry < entries.len() {
        let row = entries.place(entry)[0];
        let run = (entry..entries.len()).take_while(|&next| entries.place(next)[0] == row).count();
        *slots.get_mut(row as usize).ok_or_else(|| {
            invalid!("indices[{entry}] is in row {row}, but there are {rows} rows")
        })? += run;
        is_in_order &= entry == 0 || entries.place(entry - 1)[0] < row;
        entry += run;
    }
    let is_empty = Tensor::from_fn(&[rows], |row| slots[row] == 0)?;
    if is_in_order && !slots.contains(&0) {
        let targets = Tensor::from_fn(&[entries.len()], |entry| entry as i64)?;
        return Ok([entries.indices.clone(), entries.values.clone(), is_empty, targets]);
    }
    // Each row's count becomes the place of its next entry.
    let total = slots
        .iter_mut()
        .fold(0, |start, slot: &mut usize| start + std::mem::replace(slot, start).max(1));
    let mut sources = vec![ABSENT; total];
    let targets = Tensor::from_fn(&[entries.len()], |entry| {
        let slot = &mut slots[entries.place(entry)[0] as usize];
        sources[*slot] = entry;
        *slot += 1;
        *slot as i64 - 1
    })?;
    let (positions, limit, rank) = (&sources[..], entries.len(), entries.rank());
    let values = Picks { positions, limit, run_len: 1, fill: Some(default) }.read(
        entries.values,
        &[total],
        call.pool,
    )?;
    let mut indices = Picks { positions, limit, run_len: rank, fill: None }.read(
        entries.indices,
        &[total, rank],
        call.pool,
    )?;
    let places = indices.values_mut::<i64>();
    for row in (0..rows).filter(|&row| is_empty.values()[row]) {
        places[slots[row] * rank] = row as i64;
    }
    Ok([indices, values, is_empty, targets])
}

fn fill_gradient(call: &mut Call) -> Result<[Tensor; 2]> {
    let (targets, incoming) = (&call.inputs[0], &call.inputs[1]);
    let (_, [total]) = (targets.dims::<1>("reverse_index_map")?, incoming.dims("grad_values")?);
    let (targets, mut filled) = (positions(targets, total, "reverse_index_map")?, vec![0; total]);
    targets.iter().for_each(|&target| filled[target] = ABSENT);
    let mut sum = Tensor::zeros(incoming.dtype(), &[])?;
    add_runs(&mut sum, &filled, incoming)?;
    Ok([take(incoming, 0, &targets, call.pool)?, sum])
}

fn concat_shape(infer: &mut Infer) -> Result<()> {
    let parts = infer.inputs.len() / 3;
    ensure!(parts >= 2, "there must be at least 2 tensors to concatenate");
    let (mut total, mut rank) = (Some(0), None);
    for part in 0..parts {
        let [count, columns] = infer.shape(part).with_rank()?;
        total = add_dims(total, merge_dims(count, vector_length(infer, parts + part)?)?);
        rank = merge_dims(merge_dims(rank, columns)?, vector_length(infer, 2 * parts + part)?)?;
    }
    sparse_outputs(infer, [total, rank])
}

fn concat_entries(setup: &Setup) -> KernelResult {
    let axis = setup.attrs.int("concat_dim")?;
    kernel(move |call| {
        let (parts, pool) = (call.inputs.len() / 3, call.pool);
        let mut shape = sizes(&call.inputs[2 * parts], "a dense size")?;
        let (axis, mut shifted) = (resolve_axis(axis, shape.len())?, Vec::new());
        shape[axis] = 0;
        for part in 0..parts {
            let tensors = [0, 1, 2].map(|kind| call.inputs[kind * parts + part].clone());
            let (mut sizes, offset) = (Entries::new(&tensors)?.shape, shape[axis]);
            let size = sizes.get_mut(axis).map_or(0, |size| std::mem::replace(size, offset));
            ensure!(
                sizes == shape,
                "the shapes must be equal except on axis {axis}, but tensor {part} differs"
            );
            let mut indices = tensors[0].clone().into_unique()?;
            let column = indices.values_mut::<i64>().iter_mut().skip(axis).step_by(shape.len());
            column.for_each(|index| *index = index.wrapping_add(offset as i64));
            shifted.push(indices);
            shape[axis] = offset.saturating_add(size);
        }
        let values = concat(&call.inputs[parts..2 * parts], 0, pool)?;
        let joined = [concat(&shifted, 0, pool)?, values, size_vector(DType::I64, &shape)?];
        let entries = Entries::new(&joined)?;
        let [indices, values] = entries.select(&entries.order(), pool)?;
        Ok([indices, values, joined[2].clone()])
    })
}

fn slice(call: &mut Call) -> Result<[Tensor; 3]> {
    let entries = Entries::new(call.inputs)?;
    let (start, wanted) = (sizes(&call.inputs[3], "start")?, sizes(&call.inputs[4], "size")?);
    let rank = entries.rank();
    ensure!(
        call.inputs[3..].iter().all(|input| input.shape() == [rank]),
        "start and size must each hold {rank} numbers"
    );
    let shape: Shape = (0..rank)
        .map(|axis| entries.shape[axis].saturating_sub(start[axis]).min(wanted[axis]))
        .collect();
    let is_kept = |&entry: &usize| {
        let mut place = entries.place(entry).iter().enumerate();
        place.all(|(axis, &index)| (index as usize).wrapping_sub(start[axis]) < shape[axis])
    };
    let kept: Vec<_> = (0..entries.len()).filter(is_kept).collect();
    let [mut indices, values] = entries.select(&kept, call.pool)?;
    let pairs = indices.values_mut::<i64>().iter_mut().zip(start.iter().cycle());
    pairs.for_each(|(index, &start)| *index -= start as i64);
    Ok([indices, values, size_vector(DType::I64, &shape)?])
}
