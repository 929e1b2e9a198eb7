//! Strided views of a tensor's elements, and copies into and out of them. Slices, transposes,
//! reversals, tiles and broadcasts are all windows.

use smallvec::SmallVec;
use tinytf_compute::{Pool, transpose_words};

use super::runs::{copy_run, task_rows};
use crate::prelude::*;

/// A transpose fills at least this many rows at a time: a cache line of floats.
const TILE: usize = 16;

type MatrixTranspose<T> = fn((&[T], usize), (&mut [T], usize), usize, usize);

#[derive(Clone, Copy)]
struct Axis {
    size: usize,
    stride: isize,
}

/// Unit axes are dropped, and neighbours that step through memory as one are merged.
pub(crate) struct Window {
    start: usize,
    axes: SmallVec<[Axis; 6]>,
}

/// Walks the flat positions of some axes in row-major order.
struct Cursor<'a> {
    axes: &'a [Axis],
    indices: SmallVec<[usize; 6]>,
    position: usize,
}

impl<'a> Cursor<'a> {
    #[inline]
    fn new(axes: &'a [Axis], start: usize, mut skipped: usize) -> Self {
        let (mut indices, mut position) = (SmallVec::from_elem(0, axes.len()), start);
        for (index, axis) in indices.iter_mut().zip(axes).rev() {
            if skipped == 0 {
                break;
            }
            (*index, skipped) = (skipped % axis.size, skipped / axis.size);
            position = step(position, *index, axis.stride);
        }
        Self { axes, indices, position }
    }

    /// The current position. The cursor moves on, and starts over after the last.
    #[inline(always)]
    fn advance(&mut self) -> usize {
        let current = self.position;
        for (index, axis) in self.indices.iter_mut().zip(self.axes).rev() {
            *index += 1;
            self.position = self.position.wrapping_add_signed(axis.stride);
            if *index < axis.size {
                break;
            }
            *index = 0;
            self.position = step(self.position, axis.size, -axis.stride);
        }
        current
    }
}

#[inline(always)]
fn step(position: usize, count: usize, stride: isize) -> usize {
    position.wrapping_add_signed((count as isize).wrapping_mul(stride))
}

impl Window {
    /// The window whose first element is at `start`, from each axis's size and stride.
    #[inline]
    pub(crate) fn new(start: usize, axes: impl IntoIterator<Item = (usize, isize)>) -> Self {
        let mut merged = SmallVec::<[Axis; 6]>::new();
        for (size, stride) in axes.into_iter().filter(|&(size, _)| size != 1) {
            match merged.last_mut() {
                Some(last) if stride.checked_mul(size as isize) == Some(last.stride) => {
                    *last = Axis { size: last.size.saturating_mul(size), stride };
                }
                _ => merged.push(Axis { size, stride }),
            }
        }
        if merged.is_empty() {
            merged.push(Axis { size: 1, stride: 1 });
        }
        Self { start, axes: merged }
    }

    /// All of `shape`, with its axes in `order`.
    pub(crate) fn permuted(shape: &[usize], order: &[usize]) -> Self {
        let strides = strides(shape);
        Self::new(0, order.iter().map(|&axis| (shape[axis], strides[axis] as isize)))
    }

    /// The box of `sizes` whose corner is at `begin`.
    #[inline]
    pub(crate) fn boxed(shape: &[usize], begin: &[usize], sizes: &[usize]) -> Self {
        let strides = strides(shape);
        let start = begin.iter().zip(&strides).map(|(index, stride)| index * stride).sum();
        Self::new(start, sizes.iter().zip(&strides).map(|(&size, &stride)| (size, stride as isize)))
    }

    /// The elements of `source` in this window, as a tensor of `shape`. A contiguous window is a
    /// view.
    pub(crate) fn read(&self, source: &Tensor, shape: &[usize], pool: Pool) -> Result<Tensor> {
        if shape.contains(&0) {
            return Tensor::zeros(source.dtype(), shape);
        }
        if let [Axis { stride: 1, .. }] = self.axes[..] {
            return source.view(self.start, shape);
        }
        let mut output = Tensor::scratch(source.dtype(), shape)?;
        let dense = self.dense_axis().filter(|_| output.len() > TILE * TILE);
        if let Some(dense) = dense
            && source.dtype().width() == 4
        {
            let target = bytemuck::cast_slice_mut(output.bytes_mut());
            self.transpose(
                dense,
                bytemuck::cast_slice(source.bytes()),
                target,
                pool,
                transpose_words,
            );
            return Ok(output);
        }
        by_width!(source.dtype(), T => {
            let (source, target) = (source.values::<T>(), output.values_mut());
            match dense {
                Some(dense) => self.transpose(dense, source, target, pool, transpose_matrix),
                None => self.read_rows(source, target, pool),
            }
            Ok(output)
        })
    }

    /// The axis that is contiguous in the source, if the last one strides over it.
    fn dense_axis(&self) -> Option<usize> {
        let (last, outer) = self.axes.split_last()?;
        outer.iter().position(|axis| axis.stride == 1 && last.stride > 1)
    }

    fn read_rows<T: Element>(&self, source: &[T], target: &mut [T], pool: Pool) {
        let (&last, outer) = self.axes.split_last().expect("a window has an axis");
        if let (Axis { size: size @ 2..=4, stride: 1 }, [.., _]) = (last, outer) {
            return match size {
                2 => self.read_pixels::<T, 2>(source, target, pool),
                3 => self.read_pixels::<T, 3>(source, target, pool),
                _ => self.read_pixels::<T, 4>(source, target, pool),
            };
        }
        let rows = task_rows(target, last.size);
        pool.for_chunks(target, rows * last.size, |task, chunk| {
            let mut cursor = Cursor::new(outer, self.start, task * rows);
            for row in chunk.chunks_exact_mut(last.size) {
                let start = cursor.advance();
                match last.stride {
                    1 => copy_run(row, &source[start..]),
                    0 => row.fill(source[start].clone()),
                    2 => copy_every::<T, 2>(row, &source[start..]),
                    3 => copy_every::<T, 3>(row, &source[start..]),
                    stride => (row.iter_mut().enumerate())
                        .for_each(|(index, out)| *out = source[step(start, index, stride)].clone()),
                }
            }
        });
    }

    /// Reads a window whose last axis is a few adjacent values, such as a pixel's channels.
    fn read_pixels<T: Element, const SIZE: usize>(
        &self,
        source: &[T],
        target: &mut [T],
        pool: Pool,
    ) {
        let [outer @ .., line, _] = &self.axes[..] else { unreachable!("it has two axes") };
        let target = target.as_chunks_mut::<SIZE>().0;
        let rows = task_rows(target, line.size);
        pool.for_chunks(target, rows * line.size, |task, chunk| {
            let mut cursor = Cursor::new(outer, self.start, task * rows);
            for row in chunk.chunks_exact_mut(line.size) {
                let mut position = cursor.advance();
                for pixel in row {
                    *pixel = source[position..].first_chunk().expect("the window fits").clone();
                    position = position.wrapping_add_signed(line.stride);
                }
            }
        });
    }

    /// Reads a window whose axis `dense`, not its last, is contiguous in the source.
    fn transpose<T: Element>(
        &self,
        dense: usize,
        source: &[T],
        target: &mut [T],
        pool: Pool,
        matrix: MatrixTranspose<T>,
    ) {
        let (outer, height) = (&self.axes[..dense], self.axes[dense].size);
        let (last, middle) = self.axes[dense + 1..].split_last().expect("it is not the last");
        let row_len = middle.iter().map(|axis| axis.size).product::<usize>() * last.size;
        let rows = task_rows(target, row_len).next_multiple_of(TILE);
        pool.for_chunks(target, rows * row_len, |task, mut chunk| {
            let mut matrices = Cursor::new(outer, self.start, task * rows / height);
            let mut first = task * rows % height;
            while !chunk.is_empty() {
                let count = (height - first).min(chunk.len() / row_len);
                let part;
                (part, chunk) = chunk.split_at_mut(count * row_len);
                let mut planes = Cursor::new(middle, matrices.advance() + first, 0);
                for offset in (0..row_len).step_by(last.size) {
                    let from = (&source[planes.advance()..], last.stride as usize);
                    matrix(from, (&mut part[offset..], row_len), count, last.size);
                }
                first = 0;
            }
        });
    }

    /// Overwrites this window of `target`, which is unique, with all elements of `source`.
    pub(crate) fn write(&self, target: &mut Tensor, source: &Tensor) -> Result<()> {
        if source.is_empty() {
            return Ok(());
        }
        let (&last, outer) = self.axes.split_last().expect("a window has an axis");
        let mut cursor = Cursor::new(outer, self.start, 0);
        by_width!(source.dtype(), T => {
            let target = target.values_mut::<T>();
            for row in source.values::<T>().chunks_exact(last.size) {
                let start = cursor.advance();
                match last.stride {
                    1 => copy_run(&mut target[start..][..last.size], row),
                    stride => row.iter().enumerate().for_each(|(index, value)| {
                        target[step(start, index, stride)].clone_from(value)
                    }),
                }
            }
            Ok(())
        })
    }
}

/// Fills `target` with every `STEP`th value, such as one channel of pixels.
fn copy_every<T: Clone, const STEP: usize>(target: &mut [T], source: &[T]) {
    let Some((last, others)) = target.split_last_mut() else { return };
    last.clone_from(&source[others.len() * STEP]);
    others
        .iter_mut()
        .zip(source.as_chunks::<STEP>().0)
        .for_each(|(out, run)| out.clone_from(&run[0]));
}

/// Fills `rows` by `columns` of the target. Each side comes with the distance between its rows.
fn transpose_matrix<T: Element>(
    (source, source_stride): (&[T], usize),
    (target, target_stride): (&mut [T], usize),
    rows: usize,
    columns: usize,
) {
    // At a large stride, more lines of the source than this would evict each other.
    let strip = if rows >= TILE { 8 } else { 4 * TILE };
    for top in (0..rows).step_by(4 * TILE) {
        for left in (0..columns).step_by(strip) {
            let width = (columns - left).min(strip);
            for row in top..rows.min(top + 4 * TILE) {
                let (source, out) = (
                    &source[left * source_stride + row..],
                    &mut target[row * target_stride + left..],
                );
                match out.first_chunk_mut::<8>() {
                    Some(out) if width == 8 => {
                        *out = std::array::from_fn(|at| source[at * source_stride].clone())
                    }
                    _ => (0..width).for_each(|at| out[at].clone_from(&source[at * source_stride])),
                }
            }
        }
    }
}

/// `value` repeated to fill `shape`, by numpy's rules.
pub(crate) fn broadcast_to(value: &Tensor, shape: &[usize], pool: Pool) -> Result<Tensor> {
    let given = value.shape();
    let fits = given.len() <= shape.len()
        && given.iter().rev().zip(shape.iter().rev()).all(|(from, to)| from == to || *from == 1);
    ensure!(fits, "cannot broadcast shape {given:?} to {shape:?}");
    let (added, kept) = shape.split_at(shape.len() - given.len());
    let strides = strides(given);
    let kept = kept.iter().zip(given).zip(&strides);
    let kept =
        kept.map(|((&to, &from), &stride)| (to, if from == 1 { 0 } else { stride as isize }));
    Window::new(0, added.iter().map(|&size| (size, 0)).chain(kept)).read(value, shape, pool)
}
