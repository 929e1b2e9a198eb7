//! Winograd's transforms, on vectors of channels.
//!
//! They evaluate polynomials at 0, at infinity, and at ±1 for tiles of 4 or ±`NEAR` and ±`FAR`
//! for tiles of 6. Those points round several times less than the usual ±1 and ±2.

// A transposed tile is indexed both ways.
#![allow(clippy::needless_range_loop)]

use std::ops::Range;

use super::Convolution;
use super::winograd::Tile;
use crate::epilogue::Finish;
use crate::gemm::GROUP;
use crate::registers::{prefetch, read_up_to, unroll, write_up_to};
use crate::simd::{Simd, SimdJob};

const NEAR: f32 = 0.625;
const FAR: f32 = 1.5;
const NEAR_2: f32 = NEAR * NEAR;
const FAR_2: f32 = FAR * FAR;

/// One row or column of a tile; a tile of 4 uses the start of it.
type Line<S> = [<S as Simd>::Vector; 6];

/// `factor * x + sum`.
#[inline(always)]
fn axpy<S: Simd>(s: S, factor: f32, x: S::Vector, sum: S::Vector) -> S::Vector {
    s.mul_add(s.splat(factor), x, sum)
}

#[inline(always)]
fn filter_line<S: Simd, const SIDE: usize>(s: S, [g0, g1, g2]: [S::Vector; 3]) -> Line<S> {
    macro_rules! at {
        ($point:expr, $divisor:expr) => {
            s.mul(axpy(s, $point, axpy(s, $point, g2, g1), g0), s.splat(1.0 / $divisor))
        };
    }
    if SIDE == 4 {
        return [g0, at!(1.0, 2.0), at!(-1.0, 2.0), g2, g2, g2];
    }
    let (near, far) = (2.0 * NEAR_2 * (NEAR_2 - FAR_2), 2.0 * FAR_2 * (FAR_2 - NEAR_2));
    let first = s.mul(g0, s.splat(1.0 / (NEAR_2 * FAR_2)));
    [first, at!(NEAR, near), at!(-NEAR, near), at!(FAR, far), at!(-FAR, far), g2]
}

#[inline(always)]
fn input_line<S: Simd, const SIDE: usize>(s: S, [d0, d1, d2, d3, d4, d5]: Line<S>) -> Line<S> {
    if SIDE == 4 {
        return [s.sub(d0, d2), s.add(d2, d1), s.sub(d2, d1), s.sub(d3, d1), d4, d5];
    }
    let (near_even, near_odd) = (axpy(s, -FAR_2, d2, d4), axpy(s, -FAR_2, d1, d3));
    let (far_even, far_odd) = (axpy(s, -NEAR_2, d2, d4), axpy(s, -NEAR_2, d1, d3));
    [
        axpy(s, NEAR_2 * FAR_2, d0, axpy(s, -NEAR_2 - FAR_2, d2, d4)),
        axpy(s, NEAR, near_odd, near_even),
        axpy(s, -NEAR, near_odd, near_even),
        axpy(s, FAR, far_odd, far_even),
        axpy(s, -FAR, far_odd, far_even),
        axpy(s, NEAR_2 * FAR_2, d1, axpy(s, -NEAR_2 - FAR_2, d3, d5)),
    ]
}

#[inline(always)]
fn output_line<S: Simd, const SIDE: usize>(
    s: S,
    [m0, m1, m2, m3, m4, m5]: Line<S>,
) -> [S::Vector; 4] {
    let (near_even, near_odd) = (s.add(m1, m2), s.sub(m1, m2));
    if SIDE == 4 {
        return [s.add(m0, near_even), s.add(near_odd, m3), m4, m5];
    }
    let (far_even, far_odd) = (s.add(m3, m4), s.sub(m3, m4));
    [
        s.add(s.add(m0, near_even), far_even),
        axpy(s, NEAR, near_odd, s.mul(far_odd, s.splat(FAR))),
        axpy(s, NEAR_2, near_even, s.mul(far_even, s.splat(FAR_2))),
        axpy(s, NEAR_2 * NEAR, near_odd, axpy(s, FAR_2 * FAR, far_odd, m5)),
    ]
}

/// Writes some columns of a filter as `[point, group, input, GROUP]`, over zeros.
pub(super) struct FilterTransform<'a, const SIDE: usize> {
    pub filter: &'a [f32],
    pub inputs: usize,
    pub outputs: usize,
    pub columns: Range<usize>,
    pub target: &'a mut [f32],
}

impl<const SIDE: usize> SimdJob for FilterTransform<'_, SIDE> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, s: S) {
        let Self { filter, inputs, outputs, columns, target } = self;
        let point_step = target.len() / (SIDE * SIDE);
        for input in 0..inputs {
            for column in (0..columns.len()).step_by(S::LANES) {
                let mut lines = [[s.splat(0.0); 6]; 3];
                for (y, line) in lines.iter_mut().enumerate() {
                    let mut taps = [s.splat(0.0); 3];
                    for (x, tap) in taps.iter_mut().enumerate() {
                        let row = &filter[((3 * y + x) * inputs + input) * outputs..];
                        *tap = s.load(&row[columns.start + column..columns.end]);
                    }
                    *line = filter_line::<S, SIDE>(s, taps);
                }
                let start = (column / GROUP * inputs + input) * GROUP + column % GROUP;
                for x in 0..SIDE {
                    let line = filter_line::<S, SIDE>(s, [lines[0][x], lines[1][x], lines[2][x]]);
                    for (y, &point) in line[..SIDE].iter().enumerate() {
                        s.store(
                            &mut target[(y * SIDE + x) * point_step + start..][..S::LANES],
                            point,
                        );
                    }
                }
            }
        }
    }
}

/// Writes tiles of the input as `[point, tile, channel]`, with as many channels as `zeros`.
pub(super) struct InputTransform<'a, const SIDE: usize> {
    pub conv: &'a Convolution,
    pub input: &'a [f32],
    /// A pixel of padding, in whole groups of channels.
    pub zeros: &'a [f32],
    pub tiles: &'a [Tile],
    pub target: &'a mut [f32],
    pub point_step: usize,
}

impl<const SIDE: usize> SimdJob for InputTransform<'_, SIDE> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, s: S) {
        let Self { conv, input, zeros, tiles, target, point_step } = self;
        let (channels, [_, height, width]) = (conv.inputs, conv.window.slides);
        let (line_len, next_tile) = (width.input * channels, (SIDE - 2) * channels);
        assert!(zeros.len() >= channels.next_multiple_of(GROUP));
        assert!(
            tiles.len() * zeros.len() <= point_step && SIDE * SIDE * point_step <= target.len()
        );
        for (index, tile) in tiles.iter().enumerate() {
            let (top, left) = (height.source(tile.y, 0), width.source(tile.x, 0));
            let mut pixels = [[zeros.as_ptr(); SIDE]; SIDE];
            for (y, pixels) in pixels.iter_mut().enumerate() {
                let y = top.wrapping_add(y);
                if y < height.input {
                    let line = &input[(tile.image * height.input + y) * line_len..][..line_len];
                    unroll!(x < SIDE => if left.wrapping_add(x) < width.input {
                        pixels[x] = line.as_ptr().wrapping_add(left.wrapping_add(x) * channels)
                    });
                }
            }
            for channel in (0..channels).step_by(S::LANES) {
                let (mut lines, count) = ([[s.splat(0.0); 6]; SIDE], channels - channel);
                for (line, pixels) in lines.iter_mut().zip(&pixels) {
                    unroll!(x < SIDE => {
                        // SAFETY: each pixel holds all the channels.
                        line[x] = unsafe { read_up_to(s, pixels[x].wrapping_add(channel), count) }
                    });
                    *line = input_line::<S, SIDE>(s, *line);
                    let ahead = next_tile + channel;
                    unroll!(x < SIDE - 2 => prefetch(pixels[x + 2].wrapping_add(ahead)));
                }
                let start = target.as_mut_ptr().wrapping_add(index * zeros.len() + channel);
                for x in 0..SIDE {
                    let mut line = [s.splat(0.0); 6];
                    unroll!(y < SIDE => line[y] = lines[y][x]);
                    line = input_line::<S, SIDE>(s, line);
                    unroll!(y < SIDE => {
                        // SAFETY: the assertions cover every point of every tile.
                        unsafe { s.write(start.wrapping_add((y * SIDE + x) * point_step), line[y]) }
                    });
                }
            }
        }
    }
}

/// Writes some columns of the output's tiles, from sums laid out as `[point, tile, column]`.
pub(super) struct OutputTransform<'a, const SIDE: usize> {
    pub conv: &'a Convolution,
    pub sums: &'a [f32],
    /// The distances between points and between tiles, which is whole groups.
    pub steps: [usize; 2],
    pub tiles: &'a [Tile],
    pub columns: usize,
    /// These columns of these tiles belong to the caller.
    pub finish: Finish,
}

impl<const SIDE: usize> SimdJob for OutputTransform<'_, SIDE> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, s: S) {
        let Self { conv, sums, steps: [point_step, tile_step], tiles, columns, finish } = self;
        let (channels, [_, height, width]) = (conv.outputs, conv.window.slides);
        assert!(columns.next_multiple_of(GROUP) <= tile_step);
        assert!(tiles.len() * tile_step <= point_step && SIDE * SIDE * point_step <= sums.len());
        for (index, tile) in tiles.iter().enumerate() {
            let corner = ((tile.image * height.output + tile.y) * width.output + tile.x) * channels;
            let (rows, pixels) = ((height.output - tile.y).min(SIDE - 2), width.output - tile.x);
            for column in (0..columns).step_by(S::LANES) {
                let start = sums.as_ptr().wrapping_add(index * tile_step + column);
                let (mut lines, count) = ([[s.splat(0.0); 4]; SIDE], columns - column);
                for (x, result) in lines.iter_mut().enumerate() {
                    let mut line = [s.splat(0.0); 6];
                    unroll!(y < SIDE => {
                        // SAFETY: the assertions cover every point of every tile.
                        line[y] = unsafe { s.read(start.wrapping_add((y * SIDE + x) * point_step)) }
                    });
                    *result = output_line::<S, SIDE>(s, line);
                }
                let Finish { output, bias, addend, bounds } = finish.at(corner, column);
                // SAFETY: the bias has these columns, and the output and addend these pixels.
                unsafe {
                    let bias =
                        if bias.is_null() { s.splat(0.0) } else { read_up_to(s, bias, count) };
                    for y in 0..rows {
                        let mut line = [s.splat(0.0); 6];
                        unroll!(x < SIDE => line[x] = lines[x][y]);
                        let line = output_line::<S, SIDE>(s, line);
                        unroll!(x < SIDE - 2 => if x < pixels {
                            let offset = (y * width.output + x) * channels;
                            let mut sum = s.add(line[x], bias);
                            if !addend.is_null() {
                                sum = s.add(sum, read_up_to(s, addend.wrapping_add(offset), count));
                            }
                            if let Some([low, high]) = bounds {
                                sum = s.min(s.splat(high), s.max(s.splat(low), sum));
                            }
                            write_up_to(s, output.wrapping_add(offset), count, sum);
                            prefetch(output.wrapping_add(offset + (SIDE - 2) * channels));
                        });
                    }
                }
            }
        }
    }
}
