//! Copies of contiguous runs of elements: filling, joining and picking.

use tinytf_compute::Pool;

use super::arguments::product;
use crate::prelude::*;

/// A copy is shared among threads in tasks of about this size. Waking a thread costs about as
/// much as copying it.
const TASK_BYTES: usize = 128 << 10;

/// The position that stands for a fill value rather than an element.
pub(crate) const ABSENT: usize = usize::MAX;

/// How many of the target's rows, none of them empty, make one task.
#[inline]
pub(crate) fn task_rows<T>(target: &[T], row_len: usize) -> usize {
    match size_of_val(target) <= TASK_BYTES {
        true => target.len(),
        false => (TASK_BYTES / size_of::<T>()).div_ceil(row_len),
    }
}

/// Fills `target` from the start of `source`.
#[inline(always)]
pub(crate) fn copy_run<T: Clone>(target: &mut [T], source: &[T]) {
    // Calling `memcpy` costs more than moving so few elements.
    match target {
        [only] => only.clone_from(&source[0]),
        [_, _] => target.clone_from_slice(&source[..2]),
        [_, _, _] => target.clone_from_slice(&source[..3]),
        [_, _, _, _] => target.clone_from_slice(&source[..4]),
        _ => target.clone_from_slice(&source[..target.len()]),
    }
}

/// A tensor of copies of the only element of `value`.
pub(crate) fn filled(shape: &[usize], value: &Tensor) -> Result<Tensor> {
    ensure!(value.len() == 1, "the fill value must be a scalar, not of shape {:?}", value.shape());
    let mut output = Tensor::scratch(value.dtype(), shape)?;
    by_width!(value.dtype(), T => {
        output.values_mut::<T>().fill(value.values::<T>().first().cloned().unwrap_or_default());
        Ok(output)
    })
}

/// Joins tensors of one dtype along `axis` of `shape`. The caller has checked their shapes.
pub(crate) fn join(parts: &[Tensor], shape: &[usize], axis: usize, pool: Pool) -> Result<Tensor> {
    let (dtype, count) = (parts[0].dtype(), element_count(shape)?);
    if let Some(whole) = parts.iter().find(|part| part.len() == count) {
        return whole.clone().reshape(shape);
    }
    if dtype == DType::Variant && axis == 0 {
        let items = parts.iter().flat_map(|part| (0..part.len()).map(|at| part.view(at, &[])));
        return Tensor::variants(shape, items);
    }
    let mut output = Tensor::scratch(dtype, shape)?;
    let rows = product(&shape[..axis]);
    by_width!(dtype, T => {
        join_values::<T>(parts, rows, output.values_mut(), pool);
        Ok(output)
    })
}

fn join_values<T: Element>(parts: &[Tensor], rows: usize, target: &mut [T], pool: Pool) {
    if rows == 1 {
        // Each task walks past all earlier parts, so their number must not grow with the length.
        let task_len = task_rows(target, 1).max(target.len().div_ceil(4 * pool.threads()));
        return pool.for_chunks(target, task_len, |task, mut chunk| {
            let mut skipped = task * task_len;
            for values in parts.iter().map(Tensor::values::<T>) {
                let rest = values.get(skipped..).unwrap_or_default();
                skipped = skipped.saturating_sub(values.len());
                let run;
                (run, chunk) = chunk.split_at_mut(rest.len().min(chunk.len()));
                copy_run(run, rest);
            }
        });
    }
    let row_len = target.len() / rows;
    let task_rows = task_rows(target, row_len).min(rows);
    pool.for_chunks(target, task_rows * row_len, |task, chunk| {
        let mut offset = 0;
        for values in parts.iter().filter(|part| !part.is_empty()).map(Tensor::values::<T>) {
            let width = values.len() / rows;
            let runs = values[task * task_rows * width..].chunks_exact(width);
            for (row, run) in chunk.chunks_exact_mut(row_len).zip(runs) {
                copy_run(&mut row[offset..][..width], run);
            }
            offset += width;
        }
    });
}

/// Which runs of a source to pick. The source is a sequence of blocks of `limit` runs, and each
/// block gives the runs at `positions`.
pub(crate) struct Picks<'a> {
    /// Each is below `limit`, or [`ABSENT`].
    pub positions: &'a [usize],
    pub limit: usize,
    pub run_len: usize,
    /// The scalar that fills an absent run; zero if there is none.
    pub fill: Option<&'a Tensor>,
}

impl Picks<'_> {
    /// The picked runs of as many blocks as fill `shape`.
    pub(crate) fn read(&self, source: &Tensor, shape: &[usize], pool: Pool) -> Result<Tensor> {
        let mut output = Tensor::scratch(source.dtype(), shape)?;
        if output.is_empty() {
            return Ok(output);
        }
        by_width!(source.dtype(), T => {
            self.read_values::<T>(source.values(), output.values_mut(), pool);
            Ok(output)
        })
    }

    /// Overwrites the picked runs of `target`, which is unique, with those of `source`.
    pub(crate) fn write(&self, target: &mut Tensor, source: &Tensor) -> Result<()> {
        let Self { positions, limit, run_len, .. } = *self;
        if source.is_empty() || target.is_empty() {
            return Ok(());
        }
        by_width!(source.dtype(), T => {
            let blocks = target.values_mut::<T>().chunks_exact_mut(limit * run_len);
            let sources = source.values::<T>().chunks(positions.len() * run_len);
            for (block, runs) in blocks.zip(sources) {
                for (&position, run) in positions.iter().zip(runs.chunks_exact(run_len)) {
                    if position != ABSENT {
                        copy_run(&mut block[position * run_len..][..run_len], run);
                    }
                }
            }
            Ok(())
        })
    }

    fn read_values<T: Element>(&self, source: &[T], target: &mut [T], pool: Pool) {
        let Self { positions, limit, run_len, .. } = *self;
        let fill = self.fill.map(|fill| fill.values::<T>()[0].clone()).unwrap_or_default();
        let runs = task_rows(target, run_len);
        pool.for_chunks(target, runs * run_len, |task, chunk| {
            let (block, mut next) = (task * runs / positions.len(), task * runs % positions.len());
            let mut base = block * limit;
            for run in chunk.chunks_exact_mut(run_len) {
                match positions[next] {
                    ABSENT => run.fill(fill.clone()),
                    position => copy_run(run, &source[(base + position) * run_len..]),
                }
                next += 1;
                if next == positions.len() {
                    (next, base) = (0, base + limit);
                }
            }
        });
    }
}

/// The slices of `source` at these positions of `axis`.
pub(crate) fn take(
    source: &Tensor,
    axis: usize,
    positions: &[usize],
    pool: Pool,
) -> Result<Tensor> {
    let mut shape = Shape::from_slice(source.shape());
    let limit = std::mem::replace(&mut shape[axis], positions.len());
    let run_len = product(&shape[axis + 1..]);
    Picks { positions, limit, run_len, fill: None }.read(source, &shape, pool)
}
