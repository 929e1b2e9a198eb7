//! Updates of some rows or elements of a variable.

use super::apply::{checked_rows, variable_shape};
use crate::array::ignores_bad_indices;
use crate::array::runs::ABSENT;
use crate::prelude::*;
use crate::variables::{Variable, update_outputs};

/// For each suffix and the element-wise op that combines old and new values, the ops that take
/// rows of a reference and of a resource.
macro_rules! by_rows {
    ($($suffix:literal, $combine:expr, $types:literal, $locking:literal;)+) => {
        [$(
            Op::new(
                concat!(
                    "Scatter", $suffix, "(ref: &T, indices: Tindices, updates: T) -> output_ref: &T;
                    T: ", $types, "; Tindices: index; use_locking: bool = ", $locking
                ),
                variable_shape,
                |setup| scatter(setup, locate_rows, $combine),
            )
            .mutates(),
            Op::new(
                concat!(
                    "ResourceScatter", $suffix, "(resource: resource, indices: Tindices, updates: dtype);
                    dtype: ", $types, "; Tindices: index"
                ),
                variable_shape,
                |setup| scatter(setup, locate_rows, $combine),
            )
            .mutates(),
        )+]
    };
}

/// The same for the ops whose indices are coordinates.
macro_rules! by_coordinates {
    ($($suffix:literal, $combine:expr, $locking:literal;)+) => {
        [$(
            Op::new(
                concat!(
                    "ScatterNd", $suffix, "(ref: &T, indices: Tindices, updates: T) -> output_ref: &T;
                    Tindices: index; bad_indices_policy: string = '';
                    use_locking: bool = ", $locking
                ),
                variable_shape,
                |setup| scatter(setup, locator(setup)?, $combine),
            )
            .mutates(),
            Op::new(
                concat!(
                    "ResourceScatterNd", $suffix, "(ref: resource, indices: Tindices, updates: T);
                    Tindices: index; bad_indices_policy: string = '';
                    use_locking: bool = true"
                ),
                variable_shape,
                |setup| scatter(setup, locator(setup)?, $combine),
            )
            .mutates(),
        )+]
    };
}

pub(super) const ROW_OPS: &[Op] = &by_rows! {
    "Update", None, "type", "true";
    "Add", Some("AddV2"), "number", "false";
    "Sub", Some("Sub"), "number", "false";
    "Mul", Some("Mul"), "number", "false";
    "Div", Some("Div"), "number", "false";
    "Min", Some("Minimum"), "real", "false";
    "Max", Some("Maximum"), "real", "false";
};

pub(super) const COORDINATE_OPS: &[Op] = &by_coordinates! {
    "Update", None, "true";
    "Add", Some("AddV2"), "false";
    "Sub", Some("Sub"), "false";
    "Min", Some("Minimum"), "false";
    "Max", Some("Maximum"), "false";
};

/// Which slices of a variable are updated, and how many leading axes pick a slice.
type Locate =
    fn(indices: &Tensor, updates: &[usize], shape: &[usize]) -> Result<(Vec<usize>, usize)>;

fn check_updates(updates: &[usize], batch: &[usize], slice: &[usize]) -> Result<()> {
    let expected = [batch, slice].concat();
    ensure!(updates == expected, "updates have shape {updates:?}, but must have {expected:?}");
    Ok(())
}

fn locate_rows(
    indices: &Tensor,
    updates: &[usize],
    shape: &[usize],
) -> Result<(Vec<usize>, usize)> {
    let rows = checked_rows(indices, shape)?;
    if !updates.is_empty() {
        check_updates(updates, indices.shape(), &shape[1..])?;
    }
    Ok((rows, 1))
}

fn locator(setup: &Setup) -> Result<Locate> {
    Ok(if ignores_bad_indices(setup)? {
        locate_coordinates::<true>
    } else {
        locate_coordinates::<false>
    })
}

fn locate_coordinates<const SKIPS_BAD: bool>(
    indices: &Tensor,
    updates: &[usize],
    shape: &[usize],
) -> Result<(Vec<usize>, usize)> {
    let (&depth, batch) =
        indices.shape().split_last().ok_or_else(|| invalid!("indices must have an axis"))?;
    ensure!(
        (1..=shape.len()).contains(&depth),
        "indices of length {depth} do not fit shape {shape:?}"
    );
    check_updates(updates, batch, &shape[depth..])?;
    let locate = |index: &[i64]| {
        let slice = index.iter().zip(shape).try_fold(0, |slice, (&coordinate, &size)| {
            usize::try_from(coordinate).ok().filter(|&at| at < size).map(|at| slice * size + at)
        });
        slice
            .or(SKIPS_BAD.then_some(ABSENT))
            .ok_or_else(|| invalid!("index {index:?} is outside shape {shape:?}"))
    };
    Ok((indices.to_ints()?.chunks(depth).map(locate).collect::<Result<_>>()?, depth))
}

/// Copies `source` to flat position `start`; a single element fills `width`.
fn write(target: &mut Tensor, start: usize, width: usize, source: &Tensor) -> Result<()> {
    by_width!(source.dtype(), T => {
        let slice = &mut target.values_mut::<T>()[start..][..width];
        match source.values::<T>() {
            [value] => slice.iter_mut().for_each(|element| element.clone_from(value)),
            values => slice.clone_from_slice(values),
        }
        Ok(())
    })
}

fn scatter(setup: &Setup, locate: Locate, combine: Option<&str>) -> KernelResult {
    let (dtype, returns_ref) = (setup.input_dtype(2), !setup.outputs.is_empty());
    let combine =
        combine.map(|op| crate::variables::binary_kernel(setup, op, dtype)).transpose()?;
    kernel(move |call| {
        let (indices, updates, pool) = (&call.inputs[1], &call.inputs[2], call.pool);
        call.inputs[0].object::<Variable>()?.update(dtype, |value| {
            let (slices, depth) = locate(indices, updates.shape(), value.shape())?;
            let (width, mut outputs) =
                (value.shape()[depth..].iter().product::<usize>(), Vec::new());
            for (position, slice) in slices.into_iter().enumerate().filter(|pair| pair.1 != ABSENT)
            {
                let mut new = match updates.rank() {
                    0 => updates.clone(),
                    _ => updates.view(position * width, &[width])?,
                };
                if let Some(combine) = &combine {
                    let inputs = &mut [value.view(slice * width, &[width])?.into_unique()?, new];
                    combine.run(&mut Call { inputs, pool }, &mut outputs)?;
                    new = outputs.pop().expect("a binary op has an output");
                }
                write(value, slice * width, width, &new)?;
            }
            Ok(())
        })?;
        Ok(update_outputs(call, returns_ref))
    })
}
