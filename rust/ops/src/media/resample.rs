//! Resampling of NHWC images: where each output pixel lies in the input, and the loops.

use tinytf_compute::{Isa, Pool};

use crate::prelude::*;

/// Outputs of fewer elements are not worth sharing among threads.
const THREADED_ELEMENTS: usize = 1 << 15;
/// TensorFlow's bicubic weights come from a table with this many steps to a pixel.
const CUBIC_STEPS: f32 = 1024.0;

/// How the pixels of two sizes line up.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Alignment {
    Origins,
    Corners,
    Centers,
}

/// One axis of a resize. Both sizes are positive.
#[derive(Clone, Copy)]
pub(super) struct Axis {
    pub from: usize,
    pub to: usize,
    pub alignment: Alignment,
}

/// A position between two pixels.
#[derive(Clone, Copy)]
pub(super) struct Between {
    pub lower: usize,
    pub upper: usize,
    pub fraction: f32,
}

/// For each output position, the input positions that it sums, with their weights.
pub(super) type Taps = Vec<Vec<(usize, f32)>>;

impl Between {
    pub fn at(position: f32, size: usize) -> Self {
        let clamp = |index: f32| (index as usize).min(size - 1);
        let floor = position.floor();
        Self { lower: clamp(floor), upper: clamp(position.ceil()), fraction: position - floor }
    }
}

impl Axis {
    fn scale(self) -> f32 {
        match self.alignment == Alignment::Corners && self.to > 1 {
            true => (self.from - 1) as f32 / (self.to - 1) as f32,
            false => self.from as f32 / self.to as f32,
        }
    }

    fn position(self, index: usize) -> f32 {
        match self.alignment {
            Alignment::Centers => (index as f32 + 0.5) * self.scale() - 0.5,
            _ => index as f32 * self.scale(),
        }
    }

    pub fn nearest(self) -> Vec<usize> {
        let source = |index: usize| match self.alignment {
            Alignment::Origins => self.position(index),
            Alignment::Corners => self.position(index).round(),
            Alignment::Centers => (index as f32 + 0.5) * self.scale(),
        };
        (0..self.to).map(|index| (source(index) as usize).min(self.from - 1)).collect()
    }

    fn between(self) -> Vec<Between> {
        (0..self.to).map(|index| Between::at(self.position(index), self.from)).collect()
    }

    pub fn linear_taps(self) -> Taps {
        let taps = |at: Between| vec![(at.lower, 1.0 - at.fraction), (at.upper, at.fraction)];
        self.between().into_iter().map(taps).collect()
    }

    /// With centres aligned, taps outside the image are dropped; otherwise the edge repeats.
    pub fn cubic_taps(self) -> Taps {
        let drops_outside = self.alignment == Alignment::Centers;
        let a = if drops_outside { -0.5 } else { -0.75 };
        let weight = |x: f64| match x <= 1.0 {
            true => ((a + 2.0) * x - (a + 3.0)) * x * x + 1.0,
            false => ((a * x - 5.0 * a) * x + 8.0 * a) * x - 4.0 * a,
        };
        let taps = |index| {
            let position = self.position(index);
            let floor = position.floor();
            let fraction = ((position - floor) * CUBIC_STEPS).round_ties_even() / CUBIC_STEPS;
            let tap = |offset: i64| {
                let source = floor as i64 + offset;
                let inside = source.clamp(0, self.from as i64 - 1);
                let distance = f64::from(offset as f32 - fraction).abs();
                (inside == source || !drops_outside)
                    .then(|| (inside as usize, weight(distance) as f32))
            };
            let mut taps: Vec<_> = (-1..=2).filter_map(tap).collect();
            let total: f32 = taps.iter().map(|tap| tap.1).sum();
            if drops_outside && total != 0.0 {
                taps.iter_mut().for_each(|tap| tap.1 /= total);
            }
            taps
        };
        (0..self.to).map(taps).collect()
    }

    pub fn area_taps(self) -> Taps {
        let scale = self.scale();
        let taps = |index: usize| {
            let (start, end) = (index as f32 * scale, (index + 1) as f32 * scale);
            if start >= end {
                return vec![((start as usize).min(self.from - 1), 1.0)];
            }
            let tap = |source: usize| {
                let covered = end.min(source as f32 + 1.0) - start.max(source as f32);
                (source.min(self.from - 1), covered / scale)
            };
            (start as usize..end.ceil() as usize).map(tap).collect()
        };
        (0..self.to).map(taps).collect()
    }
}

/// The taps of the gradient, whose output has `size` positions.
pub(super) fn transposed(taps: &Taps, size: usize) -> Taps {
    let mut result = vec![Vec::new(); size];
    for (index, taps) in taps.iter().enumerate() {
        taps.iter().for_each(|&(source, weight)| result[source].push((index, weight)));
    }
    result
}

/// Calls `task(first_row, rows)` on runs of whole output rows, a few for each thread.
fn for_row_runs<T: Send>(
    pool: Pool,
    output: &mut [T],
    row_len: usize,
    task: impl Fn(usize, &mut [T]) + Sync,
) {
    let pool = pool.only_if(output.len() >= THREADED_ELEMENTS);
    let runs = if pool.threads() == 1 { 1 } else { 4 * pool.threads() };
    let rows = (output.len() / row_len).div_ceil(runs);
    pool.for_chunks(output, rows * row_len, |run, output| task(run * rows, output));
}

/// What is resized without being converted first.
pub(super) trait Sample: Element + Copy + Into<f32> {}
impl Sample for f32 {}
impl Sample for u8 {}

#[inline(always)]
fn lerp<T: Sample>(lower: &[T], upper: &[T], fraction: f32, output: &mut [f32]) {
    for ((out, &lower), &upper) in output.iter_mut().zip(lower).zip(upper) {
        let (lower, upper): (f32, f32) = (lower.into(), upper.into());
        *out = lower + (upper - lower) * fraction;
    }
}

/// Resizes one row. The usual small channel counts get unrolled copies of the loop.
fn stretch<T: Sample>(row: &[T], columns: &[Between], channels: usize, output: &mut [f32]) {
    #[inline(always)]
    fn run<T: Sample>(row: &[T], columns: &[Between], channels: usize, output: &mut [f32]) {
        for (pixel, at) in output.chunks_exact_mut(channels).zip(columns) {
            let source = |column: usize| &row[column * channels..][..channels];
            lerp(source(at.lower), source(at.upper), at.fraction, pixel);
        }
    }
    match channels {
        1 => run(row, columns, 1, output),
        2 => run(row, columns, 2, output),
        3 => run(row, columns, 3, output),
        4 => run(row, columns, 4, output),
        _ => run(row, columns, channels, output),
    }
}

/// Stretches each input row once, and blends two such rows into each output row.
pub(super) fn bilinear<T: Sample>(
    pool: Pool,
    images: &Tensor,
    axes: [Axis; 2],
    output: &mut Tensor,
) {
    let ([height, width], channels) = (axes, images.shape()[3]);
    let (rows, columns) = (height.between(), width.between());
    let (input, input_len, row_len) =
        (images.values::<T>(), width.from * channels, width.to * channels);
    for_row_runs(pool, output.values_mut::<f32>(), row_len, |first, output| {
        let mut held = [(); 2].map(|()| (usize::MAX, vec![0.0; row_len]));
        for (row, output) in (first..).zip(output.chunks_exact_mut(row_len)) {
            let (at, top) = (rows[row % height.to], row / height.to * height.from);
            if held[0].0 != top + at.lower && held[1].0 == top + at.lower {
                held.swap(0, 1);
            }
            for ((source, values), wanted) in held.iter_mut().zip([top + at.lower, top + at.upper])
            {
                if std::mem::replace(source, wanted) != wanted {
                    stretch(&input[wanted * input_len..][..input_len], &columns, channels, values);
                }
            }
            lerp(&held[0].1, &held[1].1, at.fraction, output);
        }
    });
}

/// Copies the pixels at `columns`, each of `size` bytes. Fixed sizes avoid a call for each.
fn pick(row: &[u8], columns: &[usize], size: usize, output: &mut [u8]) {
    #[inline(always)]
    fn run(row: &[u8], columns: &[usize], size: usize, output: &mut [u8]) {
        for (pixel, column) in output.chunks_exact_mut(size).zip(columns) {
            pixel.copy_from_slice(&row[column * size..][..size]);
        }
    }
    match size {
        1 => run(row, columns, 1, output),
        3 => run(row, columns, 3, output),
        4 => run(row, columns, 4, output),
        8 => run(row, columns, 8, output),
        12 => run(row, columns, 12, output),
        16 => run(row, columns, 16, output),
        _ => run(row, columns, size, output),
    }
}

pub(super) fn nearest(pool: Pool, images: &Tensor, axes: [Axis; 2], output: &mut Tensor) {
    let ([height, width], pixel) = (axes, images.shape()[3] * images.dtype().width());
    let (rows, columns) = (height.nearest(), width.nearest());
    let (input, input_len, row_len) = (images.bytes(), width.from * pixel, width.to * pixel);
    for_row_runs(pool, output.bytes_mut(), row_len, |first, output| {
        let mut previous = usize::MAX;
        for (row, start) in (first..).zip((0..output.len()).step_by(row_len)) {
            let source = row / height.to * height.from + rows[row % height.to];
            if std::mem::replace(&mut previous, source) == source {
                output.copy_within(start - row_len..start, start);
            } else {
                let source = &input[source * input_len..][..input_len];
                pick(source, &columns, pixel, &mut output[start..][..row_len]);
            }
        }
    });
}

fn add_scaled(source: &[f32], weight: f32, sums: &mut [f32]) {
    Isa::current().vectorised(
        #[inline(always)]
        || sums.iter_mut().zip(source).for_each(|(sum, value)| *sum += weight * value),
    );
}

/// [`add_scaled`] of four rows, in one pass.
fn add_four(rows: [(&[f32], f32); 4], sums: &mut [f32]) {
    let ([a, b, c, d], weights) = (rows.map(|row| &row.0[..sums.len()]), rows.map(|row| row.1));
    Isa::current().vectorised(
        #[inline(always)]
        || {
            for (sum, ((a, b), (c, d))) in sums.iter_mut().zip(a.iter().zip(b).zip(c.iter().zip(d)))
            {
                *sum += weights[0] * a + weights[1] * b + weights[2] * c + weights[3] * d;
            }
        },
    );
}

/// Filters one row, whose pixels have `N` channels.
fn filter_pixels<const N: usize>(row: &[f32], columns: &Taps, output: &mut [f32]) {
    let pixels = row.as_chunks::<N>().0;
    for (pixel, taps) in output.as_chunks_mut::<N>().0.iter_mut().zip(columns) {
        *pixel = taps.iter().fold([0.0; N], |sums, &(source, weight)| {
            std::array::from_fn(|channel| sums[channel] + weight * pixels[source][channel])
        });
    }
}

fn filter_row(row: &[f32], columns: &Taps, channels: usize, output: &mut [f32]) {
    match channels {
        1 => filter_pixels::<1>(row, columns, output),
        2 => filter_pixels::<2>(row, columns, output),
        3 => filter_pixels::<3>(row, columns, output),
        4 => filter_pixels::<4>(row, columns, output),
        _ => {
            for (pixel, taps) in output.chunks_exact_mut(channels).zip(columns) {
                for &(source, weight) in taps {
                    let values = &row[source * channels..];
                    pixel.iter_mut().zip(values).for_each(|(sum, value)| *sum += weight * value);
                }
            }
        }
    }
}

/// Filters by any taps. `output` starts as zeros.
pub(super) fn filter(pool: Pool, images: &Tensor, [rows, columns]: [Taps; 2], output: &mut Tensor) {
    let &[_, height, width, channels] = images.shape() else { unreachable!("images have rank 4") };
    let (input, input_len) = (images.values::<f32>(), width * channels);
    let row_len = columns.len() * channels;
    /// The filtered rows that are kept for the next rows of the output.
    const HELD: usize = 8;
    let is_narrow =
        |taps: &Vec<(usize, f32)>| taps.iter().all(|tap| tap.0.wrapping_sub(taps[0].0) < HELD);
    // Filtering along a row is the slower part, so it is done to whichever rows are fewer.
    let stretches_first = rows.len() > height && rows.iter().all(is_narrow);
    for_row_runs(pool, output.values_mut::<f32>(), row_len, |first, output| {
        let (mut blend, mut held) =
            (vec![0.0; input_len], [const { (usize::MAX, Vec::new()) }; HELD]);
        for (row, output) in (first..).zip(output.chunks_exact_mut(row_len)) {
            let (top, taps) = (row / rows.len() * height, &rows[row % rows.len()]);
            let source = |source: usize| &input[(top + source) * input_len..][..input_len];
            if !stretches_first {
                blend.fill(0.0);
                taps.iter().for_each(|&(at, weight)| add_scaled(source(at), weight, &mut blend));
                filter_row(&blend, &columns, channels, output);
                continue;
            }
            for &(at, _) in taps {
                let (known, values) = &mut held[at % HELD];
                if std::mem::replace(known, top + at) != top + at {
                    values.clear();
                    values.resize(row_len, 0.0);
                    filter_row(source(at), &columns, channels, values);
                }
            }
            let (fours, rest) = taps.as_chunks::<4>();
            for taps in fours {
                add_four(taps.map(|(at, weight)| (&held[at % HELD].1[..], weight)), output);
            }
            rest.iter().for_each(|&(at, weight)| add_scaled(&held[at % HELD].1, weight, output));
        }
    });
}
