//! The index arithmetic of a product, whatever its element type.

use std::ops::Range;

/// An axis, with the distance that a step along it moves in each operand.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Axis {
    pub size: usize,
    pub left: usize,
    /// Only a batch axis moves in the right operand.
    pub right: usize,
    pub output: usize,
}

/// `output[batch, row, column]` is the sum over the depth of
/// `left[batch, row, depth] * right[batch, depth, column]`.
///
/// The batch and the rows may each span several axes, and the left operand's depth is a list of
/// segments. That describes transposes, einsums and the patches of a convolution without a copy.
/// Columns are adjacent in the output, and no two results share a place in it.
#[derive(Clone, Copy, Debug)]
pub struct Product<'a> {
    pub batch: &'a [Axis],
    pub rows: &'a [Axis],
    /// Where each segment starts, from the start of a row.
    pub segments: &'a [usize],
    /// The values in each segment.
    pub run: usize,
    /// The distance between the values of a segment.
    pub step: usize,
    pub columns: usize,
}

impl Axis {
    /// An axis of rows.
    pub fn of_rows(size: usize, left: usize, output: usize) -> Self {
        Self { size, left, right: 0, output }
    }

    /// The same rows in as few axes as can describe them, since only the last is walked quickly.
    pub fn merge_rows(axes: &mut [Self]) -> &[Self] {
        let mut len = 0;
        for index in 0..axes.len() {
            let axis = axes[index];
            let span = (axis.size.saturating_mul(axis.left), axis.size * axis.output);
            match axes[..len].last_mut() {
                _ if axis.size == 1 => {}
                Some(last) if (last.left, last.output) == span => {
                    *last = Self { size: last.size * axis.size, ..axis }
                }
                _ => (axes[len], len) = (axis, len + 1),
            }
        }
        &axes[..len]
    }
}

impl<'a> Product<'a> {
    /// Rows of `depth` adjacent values, with no batch.
    pub fn of_rows(rows: &'a [Axis], depth: usize, columns: usize) -> Self {
        Self { batch: &[], rows, segments: &[0], run: depth, step: 1, columns }
    }

    pub fn depth(&self) -> usize {
        self.segments.len() * self.run
    }

    /// Panics unless a product that is not empty stays within operands of these lengths.
    #[inline]
    pub(super) fn check_bounds(&self, left: usize, output: usize) {
        let (batch, rows) = (last_offsets(self.batch), last_offsets(self.rows));
        assert!(batch[2] + rows[2] + self.columns <= output);
        if self.depth() > 0 {
            let segment = self.segments.iter().fold(0, |last, &start| last.max(start));
            assert!(batch[0] + rows[0] + segment + (self.run - 1) * self.step < left);
        }
    }

    /// Calls `visit` with the offset in a row of each value in a part of the depth.
    #[inline]
    pub(super) fn for_each_offset(&self, mut depth: Range<usize>, mut visit: impl FnMut(usize)) {
        while !depth.is_empty() {
            let (segment, skip) = (self.segments[depth.start / self.run], depth.start % self.run);
            let count = depth.len().min(self.run - skip);
            (skip..skip + count).for_each(|index| visit(segment + index * self.step));
            depth.start += count;
        }
    }
}

#[inline]
pub(super) fn count(axes: &[Axis]) -> usize {
    axes.iter().map(|axis| axis.size).product()
}

/// The offsets of a flat index into the left operand, the right operand and the output.
#[inline]
pub(super) fn locate(axes: &[Axis], mut index: usize) -> [usize; 3] {
    let mut offsets = [0; 3];
    for axis in axes.iter().rev() {
        let position = index % axis.size;
        offsets[0] += position * axis.left;
        offsets[1] += position * axis.right;
        offsets[2] += position * axis.output;
        index /= axis.size;
    }
    offsets
}

/// The offsets of the last index of axes that are not empty.
#[inline]
pub(super) fn last_offsets(axes: &[Axis]) -> [usize; 3] {
    axes.iter().fold([0; 3], |[left, right, output], axis| {
        let last = axis.size - 1;
        [left + last * axis.left, right + last * axis.right, output + last * axis.output]
    })
}

/// Calls `visit(left, output)` with the offsets of each row in `range`.
#[inline]
pub(super) fn for_each_row(
    axes: &[Axis],
    mut range: Range<usize>,
    mut visit: impl FnMut(usize, usize),
) {
    let inner = axes.last().copied().unwrap_or(Axis::of_rows(1, 0, 0));
    while !range.is_empty() {
        let [left, _, output] = locate(axes, range.start);
        let steps = range.len().min(inner.size - range.start % inner.size);
        (0..steps).for_each(|step| visit(left + step * inner.left, output + step * inner.output));
        range.start += steps;
    }
}
