//! A ragged tensor padded or cut to a dense one.

use super::ragged::row_splits;
use crate::array::arguments::*;
use crate::array::runs::{ABSENT, Picks};
use crate::array::window::broadcast_to;
use crate::prelude::*;

pub(crate) const OPS: &[Op] = &[Op::new(
    "RaggedTensorToTensor(shape: Tshape, values: T, default_value: T,
     row_partition_tensors: num_row_partition_tensors * Tindex) -> result: T; Tindex: index;
     Tshape: index; row_partition_types: list(string)",
    padded_shape,
    to_dense,
)];

/// How one ragged axis is given.
#[derive(Clone, Copy)]
enum Partition {
    Splits,
    RowIds,
}

/// Whether the number of rows is an input, and how each ragged axis is given.
fn partitions(attrs: &Attrs, tensors: usize) -> Result<(bool, Vec<Partition>)> {
    let names = attrs.texts("row_partition_types")?;
    ensure!(
        names.len() == tensors,
        "row_partition_types {names:?} must describe {tensors} tensors"
    );
    let has_count = names.first() == Some(&"FIRST_DIM_SIZE");
    let kinds = names[has_count.into()..].iter().map(|&name| match name {
        "ROW_SPLITS" => Ok(Partition::Splits),
        "VALUE_ROWIDS" => Ok(Partition::RowIds),
        _ => Err(invalid!("row partition type '{name}' must be ROW_SPLITS or VALUE_ROWIDS")),
    });
    let kinds = kinds.collect::<Result<Vec<_>>>()?;
    ensure!(
        matches!((has_count, kinds.first()), (true, Some(_)) | (_, Some(Partition::Splits))),
        "row_partition_types {names:?} must start with ROW_SPLITS, or FIRST_DIM_SIZE and another"
    );
    Ok((has_count, kinds))
}

/// The wanted shape, completed by the inner sizes of the values.
fn combined(wanted: &PartialShape, levels: usize, values: &PartialShape) -> Result<PartialShape> {
    PartialShape::of_rank(levels + 1).concat(&values.skip(1)?).merge(wanted)
}

fn padded_shape(infer: &mut Infer) -> Result<()> {
    let (_, kinds) = partitions(infer.attrs, infer.inputs.len() - 3)?;
    infer.shape(1).skip(1)?.broadcast(infer.shape(2))?;
    let ranks = infer.shape(2).rank().zip(infer.shape(1).rank());
    ensure!(
        ranks.is_none_or(|(default, values)| default < values),
        "default_value must have a lower rank than values"
    );
    infer.output(combined(&infer.inputs[0].as_shape()?, kinds.len(), infer.shape(1))?)
}

/// The row and column of each item of one ragged axis.
fn places(kind: Partition, tensor: &Tensor, rows: usize) -> Result<Vec<(usize, usize)>> {
    let mut places = Vec::new();
    match kind {
        Partition::Splits => {
            let items = ints(tensor)?.last().map_or(Ok(0), |&last| to_size(last, "a row split"))?;
            let splits = row_splits(tensor, items)?;
            ensure!(
                splits.len() == rows + 1,
                "{rows} rows need {} splits, not {}",
                rows + 1,
                splits.len()
            );
            places = budget::with_room(items)?;
            for (row, ends) in splits.windows(2).enumerate() {
                places.extend((0..ends[1] - ends[0]).map(|column| (row, column)));
            }
        }
        Partition::RowIds => {
            for group in positions(tensor, rows, "value_rowids")?.chunk_by(|a, b| a == b) {
                places.extend(group.iter().copied().zip(0..));
            }
        }
    }
    Ok(places)
}

fn to_dense(setup: &Setup) -> KernelResult {
    let (has_count, kinds) = partitions(setup.attrs, setup.inputs.len() - 3)?;
    kernel(move |call| {
        let [wanted, values, default, tensors @ ..] = &*call.inputs else { unreachable!() };
        let wanted = Fact::constant(wanted.clone()).as_shape()?;
        let dims = combined(&wanted, kinds.len(), &PartialShape::known(values.shape()))?;
        let mut rows = match has_count {
            true => to_size(tensors[0].to_int()?, "the number of rows")?,
            false => tensors[0].len().saturating_sub(1),
        };
        let (mut shape, mut levels) =
            (Shape::from_elem(dims.dim(0).unwrap_or(rows), 1), Vec::new());
        for (&kind, tensor) in kinds.iter().zip(&tensors[has_count.into()..]) {
            let places = places(kind, tensor, rows)?;
            let longest = places.iter().map(|(_, column)| column + 1).max().unwrap_or(0);
            shape.push(dims.dim(shape.len() as isize).unwrap_or(longest));
            rows = places.len();
            levels.push(places);
        }
        let (count, inner) = (values.shape()[0], &values.shape()[1..]);
        ensure!(
            rows <= count,
            "the row partitions hold {rows} items, but there are {count} values"
        );
        let element = broadcast_to(default, inner, call.pool)?;
        let mut output =
            broadcast_to(&element, &joined(&[&shape, inner]), call.pool)?.into_unique()?;
        // Where each item of the axis so far lies among the output's slices.
        let mut targets: Option<Vec<usize>> = None;
        for (places, &width) in levels.iter().zip(&shape[1..]) {
            let target = |&(row, column): &(usize, usize)| {
                let parent = targets
                    .as_ref()
                    .map_or(if row < shape[0] { row } else { ABSENT }, |all| all[row]);
                if parent == ABSENT || column >= width { ABSENT } else { parent * width + column }
            };
            targets = Some(places.iter().map(target).collect());
        }
        let (positions, limit) = (&targets.unwrap_or_default(), product(&shape));
        let used = values.view(0, &joined(&[&[rows], inner]))?;
        Picks { positions, limit, run_len: product(inner), fill: None }
            .write(&mut output, &used)?;
        Ok(output)
    })
}
