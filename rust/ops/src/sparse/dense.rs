//! Ops that meet a sparse tensor with a dense one.

use std::ops::Mul;

use tinytf_compute::Pool;

use super::entries::{Entries, static_entries};
use crate::array::arguments::*;
use crate::array::number::Number;
use crate::array::runs::{Picks, filled};
use crate::array::{add_runs, conjugate, flat_positions, permute};
use crate::prelude::*;

macro_rules! entry_wise {
    ($name:literal, $op:literal) => {
        Op::new(
            concat!(
                $name,
                "(sp_indices: int64, sp_values: T, sp_shape: int64, dense: T) -> output: T;
                 T: {number, quantized}"
            ),
            |infer| infer.output(PartialShape::new([infer.shape(0).with_rank::<2>()?[0]])),
            |setup| entry_wise(setup, $op),
        )
    };
}

pub(crate) const OPS: &[Op] = &[
    Op::new(
        "SparseToDense(sparse_indices: Tindices, output_shape: Tindices, sparse_values: T,
         default_value: T) -> dense: T; validate_indices: bool = true; Tindices: index",
        |infer| infer.output(infer.inputs[1].as_shape()?),
        to_dense,
    ),
    Op::new(
        "SparseTensorDenseAdd(a_indices: Tindices, a_values: T, a_shape: Tindices, b: T)
         -> output: T; T: {number, quantized}; Tindices: index",
        |infer| infer.output(infer.shape(3).clone()),
        |_| kernel(add_to_dense),
    ),
    Op::new(
        "SparseTensorDenseMatMul(a_indices: Tindices, a_values: T, a_shape: int64, b: T)
         -> product: T; Tindices: index = int64; adjoint_a: bool = false; adjoint_b: bool = false",
        product_shape,
        multiply,
    ),
    entry_wise!("SparseDenseCwiseMul", "Mul"),
    entry_wise!("SparseDenseCwiseDiv", "Div"),
    entry_wise!("SparseDenseCwiseAdd", "AddV2"),
];

/// A product is shared among threads from this many multiplications on.
const SHARED_PRODUCTS: usize = 1 << 17;

fn to_dense(setup: &Setup) -> KernelResult {
    let validates = setup.attrs.bool("validate_indices")?;
    kernel(move |call| {
        let [indices, shape, values, default] = &*call.inputs else { unreachable!() };
        let (count, rank) = match *indices.shape() {
            [] => (1, 1),
            [count] => (count, 1),
            _ => indices.dims::<2>("sparse_indices")?.into(),
        };
        ensure!(shape.shape() == [rank], "output_shape must hold {rank} sizes, one for each index");
        let given = values.shape();
        ensure!(
            given.is_empty() || given == [count],
            "sparse_values must have shape [] or [{count}], not {given:?}"
        );
        default.dims::<0>("default_value")?;
        let shape = shape.to_shape()?;
        let positions = &flat_positions(indices, count, &shape, false)?;
        if validates && let Some(at) = positions.windows(2).position(|pair| pair[0] >= pair[1]) {
            let problem = if positions[at] == positions[at + 1] {
                "repeated"
            } else {
                "out of order; use sparse.reorder"
            };
            let place = coordinates(positions[at + 1], &shape);
            return Err(invalid!("indices[{}] = {place:?} is {problem}", at + 1));
        }
        let values = if given.is_empty() { &filled(&[count], values)? } else { values };
        let mut output = filled(&shape, default)?;
        Picks { positions, limit: output.len(), run_len: 1, fill: None }
            .write(&mut output, values)?;
        Ok(output)
    })
}

fn add_to_dense(call: &mut Call) -> Result<Tensor> {
    let (mut sum, entries) = (call.take(3).into_unique()?, Entries::new(call.inputs)?);
    let (sparse, dense) = (&entries.shape[..], sum.shape());
    ensure!(sparse == dense, "cannot add sparse shape {sparse:?} to dense shape {dense:?}");
    add_runs(&mut sum, &entries.positions()?, entries.values)?;
    Ok(sum)
}

fn product_shape(infer: &mut Infer) -> Result<()> {
    static_entries(infer, 0)?;
    let (left, right) =
        (infer.inputs[2].as_shape()?.with_rank::<2>()?, infer.shape(3).with_rank::<2>()?);
    let (a, b) = (infer.attrs.bool("adjoint_a")? as usize, infer.attrs.bool("adjoint_b")? as usize);
    merge_dims(left[1 - a], right[b])?;
    infer.output(PartialShape::new([left[a], right[1 - b]]))
}

/// Adds each entry's multiple of a row of `dense` to a row of `output`. `row_axis` is the axis of
/// the entries that picks the output's row.
fn add_multiples<T: Number + Mul<Output = T>>(
    (entries, values, row_axis): (&Entries, &[T], usize),
    dense: &Tensor,
    output: &mut Tensor,
    pool: Pool,
) {
    let (rows, width, dense) = (output.shape()[0], output.shape()[1], dense.values::<T>());
    let pool = pool.only_if(values.len() * width >= SHARED_PRODUCTS);
    let task_rows = rows.div_ceil(pool.threads());
    pool.for_chunks(output.values_mut::<T>(), task_rows * width, |task, chunk| {
        for (entry, &value) in values.iter().enumerate() {
            let place = entries.place(entry);
            let row = (place[row_axis] as usize).wrapping_sub(task * task_rows);
            if row < task_rows {
                let factors = &dense[place[1 - row_axis] as usize * width..][..width];
                let pairs = chunk[row * width..].iter_mut().zip(factors);
                pairs.for_each(|(sum, &factor)| *sum = sum.plus(value * factor));
            }
        }
    });
}

fn multiply(setup: &Setup) -> KernelResult {
    let (flips_a, flips_b) = (setup.attrs.bool("adjoint_a")?, setup.attrs.bool("adjoint_b")?);
    kernel(move |call| {
        let (mut dense, entries, pool) = (call.take(3), Entries::new(call.inputs)?, call.pool);
        dense.dims::<2>("b")?;
        ensure!(entries.rank() == 2, "a must be a matrix, not of shape {:?}", entries.shape);
        if flips_b {
            dense = conjugate(permute(&dense, &[1, 0], pool)?)?;
        }
        let (row_axis, [inner, columns]) = (usize::from(flips_a), dense.dims("b")?);
        let depth = entries.shape[1 - row_axis];
        ensure!(
            depth == inner,
            "cannot multiply matrices whose inner sizes are {depth} and {inner}"
        );
        let mut output = Tensor::zeros(dense.dtype(), &[entries.shape[row_axis], columns])?;
        if output.is_empty() {
            return Ok(output);
        }
        entries.check_bounds()?;
        let values = if flips_a { &conjugate(entries.values.clone())? } else { entries.values };
        dispatch!(dense.dtype(), [f32, f64, f16, bf16, c64, c128, i32], T => {
            add_multiples::<T>((&entries, values.values(), row_axis), &dense, &mut output, pool);
            Ok(output)
        })
    })
}

/// Applies the kernel of `op` to each value and the dense element that broadcasts to its place.
fn entry_wise(setup: &Setup, op: &str) -> KernelResult {
    let operand = Fact::of_dtype(setup.input_dtype(1));
    let attrs = &Attrs::default().with("T", operand.dtype);
    let (inputs, outputs) = (&[&operand, &operand], std::slice::from_ref(&operand));
    let entry = crate::lookup(op).ok_or_else(|| status!(Internal, "{op} is not in the table"))?;
    let combine = entry.build(&Setup { attrs, inputs, outputs, ..*setup })?;
    kernel(move |call| {
        let (entries, dense, pool) = (Entries::new(call.inputs)?, &call.inputs[3], call.pool);
        let (shape, sizes) = (&entries.shape, dense.shape());
        ensure!(
            broadcast_shapes(shape, sizes)? == *shape,
            "cannot broadcast {sizes:?} to the sparse shape {shape:?}"
        );
        entries.check_bounds()?;
        let position = |entry| {
            let place = entries.place(entry)[shape.len() - sizes.len()..].iter().zip(sizes);
            place.fold(0, |position, (&index, &size)| position * size + index as usize % size)
        };
        let positions: &Vec<_> = &(0..entries.len()).map(position).collect();
        let picks = Picks { positions, limit: dense.len(), run_len: 1, fill: None };
        let inputs = &mut [entries.values.clone(), picks.read(dense, &[entries.len()], pool)?];
        let mut outputs = Vec::new();
        combine.run(&mut Call { inputs, pool }, &mut outputs)?;
        Ok(outputs)
    })
}
