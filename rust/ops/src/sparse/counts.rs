//! Counts of the values in each row of a sparse or ragged tensor.

use num_traits::One;

use super::entries::Entries;
use super::ragged::row_splits;
use crate::array::add_runs;
use crate::array::arguments::*;
use crate::array::runs::{ABSENT, Picks, filled};
use crate::prelude::*;

pub(crate) const OPS: &[Op] = &[
    Op::new(
        "SparseBincount(indices: int64, values: Tidx, dense_shape: int64, size: Tidx, weights: T)
         -> output: T; Tidx: index; T: {index, float32, float64}; binary_output: bool = false",
        sparse_shape,
        sparse_counts,
    ),
    Op::new(
        "RaggedBincount(splits: int64, values: Tidx, size: Tidx, weights: T) -> output: T;
         Tidx: index; T: {index, float32, float64}; binary_output: bool = false",
        shapes::unknown,
        ragged_counts,
    ),
];

/// Counts `values`, each in its row, into bins of shape `batch` and the size. `rest` holds that
/// size and the weights.
fn count(
    values: &Tensor,
    rows: impl Iterator<Item = usize>,
    batch: &[usize],
    rest: &[Tensor],
    is_binary: bool,
) -> Result<Tensor> {
    let (size, weights) = (to_size(int_scalar(&rest[0], "size")?, "size")?, &rest[1]);
    let (shape, given) = (values.shape(), weights.shape());
    ensure!(
        weights.is_empty() || given == shape,
        "weights must be empty or of shape {shape:?}, not {given:?}"
    );
    let mut bins = Tensor::zeros(weights.dtype(), &joined(&[batch, &[size]]))?;
    let position = |(&value, row): (&i64, usize)| {
        to_size(value, "a value").map(|bin| if bin < size { row * size + bin } else { ABSENT })
    };
    let positions = &ints(values)?.iter().zip(rows).map(position).collect::<Result<Vec<_>>>()?;
    let one = dispatch!(weights.dtype(), [i32, i64, f32, f64], T => Ok(Tensor::scalar(T::one())))?;
    let weights = if is_binary || weights.is_empty() { &filled(shape, &one)? } else { weights };
    match is_binary {
        true => Picks { positions, limit: bins.len(), run_len: 1, fill: None }
            .write(&mut bins, weights)?,
        false => add_runs(&mut bins, positions, weights)?,
    }
    Ok(bins)
}

fn sparse_shape(infer: &mut Infer) -> Result<()> {
    match (infer.ints(2).as_deref(), size_input(infer, 3, "size")?) {
        (Some([_]), Some(size)) => infer.output(PartialShape::known(&[size])),
        (Some(&[rows, _]), Some(size)) => {
            infer.output(PartialShape::known(&[to_size(rows, "a dense size")?, size]))
        }
        _ => Ok(()),
    }
}

fn sparse_counts(setup: &Setup) -> KernelResult {
    let is_binary = setup.attrs.bool("binary_output")?;
    kernel(move |call| {
        let entries = Entries::new(call.inputs)?;
        let rank = entries.rank();
        ensure!(
            rank == 1 || rank == 2,
            "the input must have rank 1 or 2, not shape {:?}",
            entries.shape
        );
        entries.check_bounds()?;
        let rows = (0..entries.len())
            .map(|entry| if rank == 1 { 0 } else { entries.place(entry)[0] as usize });
        count(entries.values, rows, &entries.shape[..rank - 1], &call.inputs[3..], is_binary)
    })
}

fn ragged_counts(setup: &Setup) -> KernelResult {
    let is_binary = setup.attrs.bool("binary_output")?;
    kernel(move |call| {
        let (values, splits) =
            (&call.inputs[1], row_splits(&call.inputs[0], call.inputs[1].len())?);
        let rows = splits
            .windows(2)
            .enumerate()
            .flat_map(|(row, ends)| std::iter::repeat_n(row, ends[1] - ends[0]));
        count(values, rows, &[splits.len() - 1], &call.inputs[2..], is_binary)
    })
}
