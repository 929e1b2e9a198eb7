//! Winograd's method for 3x3 filters at stride 1.
//!
//! A square tile of the input is transformed, each of its points is multiplied by a matrix of its
//! own, and the results are transformed back. Tiles of 6 need a quarter of the multiplications
//! and four times the weights; tiles of 4 need 4/9 of the multiplications and 16/9 of the weights.

use std::ops::Range;

use super::Convolution;
use super::transforms::{FilterTransform, InputTransform, OutputTransform};
use super::uneven::Fallback;
use crate::epilogue::{Epilogue, Finish};
use crate::floats::{Floats, OutOfMemory, Scratch};
use crate::gemm::tile::{ColumnLevels, Row, Strip, Tiling};
use crate::gemm::{Activate, GROUP};
use crate::window::Slide;
use crate::{Activation, Isa, Pool, Precision};

/// The most tiles in a task, whose transforms are to stay in L2.
const TASK_TILES: usize = 30;
/// Reading a weight from memory takes as long as using it for this many tiles.
const MEMORY_TILES: usize = 20;

/// The side of the fastest input tile, unless direct convolution is about as fast. A lower precision
/// makes that `gain` times as fast.
pub(super) fn best_side(conv: &Convolution, gain: f64) -> Option<usize> {
    let [depth, height, width] = conv.window.slides;
    let suits = |slide: Slide| (slide.taps, slide.stride, slide.dilation) == (3, 1, 1);
    if depth != Slide::UNIT || !suits(height) || !suits(width) || conv.groups > 1 {
        return None;
    }
    if conv.inputs.min(conv.outputs) < 8 {
        return None;
    }
    // Costs are in vector multiply-adds.
    let [inputs, outputs] = [conv.inputs, conv.outputs].map(|count| count.div_ceil(GROUP) as f64);
    let cost = |step: usize, points: f64, transform: f64| {
        let tiles = [conv.window.batch, height.output.div_ceil(step), width.output.div_ceil(step)];
        let tiles: f64 = tiles.map(|count| count as f64).iter().product();
        let products = tiles.max(MEMORY_TILES as f64) * points * conv.inputs as f64 * outputs;
        products + tiles * transform * (inputs + outputs)
    };
    let (direct, small, large) = (cost(1, 9.0, 0.0), cost(2, 16.0, 90.0), cost(4, 36.0, 250.0));
    (small.min(large) < 0.85 * direct / gain).then_some(if large < 0.9 * small { 6 } else { 4 })
}

/// The transformed filter, as `[chunk of outputs, point, group of outputs, input, GROUP]`, which is
/// the order in which a task reads it.
pub(super) struct Weights {
    side: usize,
    channels: [usize; 2],
    chunk: usize,
    values: Floats,
    fallback: Fallback,
}

/// A tile of the output: its image and its corner.
#[derive(Clone, Copy)]
pub(super) struct Tile {
    pub image: usize,
    pub y: usize,
    pub x: usize,
}

impl Weights {
    pub fn new(
        isa: Isa,
        pool: Pool,
        conv: &Convolution,
        side: usize,
        filter: &[f32],
        fallback: Fallback,
    ) -> Result<Self, OutOfMemory> {
        let (inputs, outputs) = (conv.inputs, conv.outputs);
        let width = Tiling::new(isa, Precision::Float32).strip_width(TASK_TILES, outputs);
        let chunk = if width == 3 * GROUP { width } else { 4 * GROUP };
        let chunk = chunk.min(outputs.next_multiple_of(GROUP));
        let mut values = Floats::zeros(side * side * inputs * outputs.next_multiple_of(GROUP))?;
        let pool = pool.only_if(filter.len() >= 1 << 15);
        pool.for_chunks(&mut values, side * side * inputs * chunk, |index, target| {
            let columns = index * chunk..outputs.min((index + 1) * chunk);
            match side {
                4 => isa.run(FilterTransform::<4> { filter, inputs, outputs, columns, target }),
                _ => isa.run(FilterTransform::<6> { filter, inputs, outputs, columns, target }),
            }
        });
        Ok(Self { side, channels: [inputs, outputs], chunk, values, fallback })
    }

    pub fn convolve(
        &self,
        isa: Isa,
        pool: Pool,
        conv: &Convolution,
        input: &[f32],
        epilogue: &Epilogue,
        output: &mut [f32],
    ) -> Result<(), OutOfMemory> {
        assert!(self.channels == [conv.inputs, conv.outputs] && conv.window.taps() == 9);
        let pool = pool.only_if(output.len() * conv.inputs >= 1 << 17);
        let [even, uneven] = self.fallback.sort_tiles(isa, pool, conv, input, self.side)?;
        self.fallback.convolve(isa, pool, conv, input, (&uneven, self.side), epilogue, output)?;
        if even.is_empty() {
            return Ok(());
        }
        let (tiles, chunks) = (even.len(), conv.outputs.div_ceil(self.chunk));
        // Too few tiles to share are transformed by every thread, which then takes some chunks.
        let (threads, blocks) = (pool.threads(), tiles.div_ceil(TASK_TILES));
        let parts = if blocks < threads { (threads / blocks).min(chunks) } else { 1 };
        let blocks = blocks.next_multiple_of(threads / parts).min(tiles);
        let finish = Finish::new(epilogue, conv.outputs, output);
        let job = Job {
            isa,
            weights: self,
            conv,
            input,
            finish,
            activation: epilogue.split_activation().1,
        };
        pool.for_each(blocks * parts, |task| {
            let (block, part) = (task / parts, task % parts);
            let tiles = &even[tiles * block / blocks..tiles * (block + 1) / blocks];
            let chunks = chunks * part / parts..chunks * (part + 1) / parts;
            match self.side {
                4 => job.run::<4>(tiles, chunks),
                _ => job.run::<6>(tiles, chunks),
            }
        });
        Ok(())
    }
}

struct Job<'a> {
    isa: Isa,
    weights: &'a Weights,
    conv: &'a Convolution,
    input: &'a [f32],
    finish: Finish,
    activation: Activation,
}

impl Job<'_> {
    fn run<const SIDE: usize>(&self, tiles: &[Tile], chunks: Range<usize>) {
        let Self { isa, weights, conv, input, .. } = *self;
        let (inputs, chunk, points) = (conv.inputs, weights.chunk, SIDE * SIDE);
        let padded = inputs.next_multiple_of(GROUP);
        // An odd number of cache lines between points keeps them in different cache sets.
        let [left_step, sums_step] = [padded, chunk].map(|len| (tiles.len() * len) | GROUP);
        let mut scratch = Scratch::small(points * (left_step + sums_step) + padded);
        let (transformed, rest) = scratch.split_at_mut(points * left_step);
        let (sums, zeros) = rest.split_at_mut(points * sums_step);
        zeros.fill(0.0);
        isa.run(InputTransform::<SIDE> {
            conv,
            input,
            zeros,
            tiles,
            target: transformed,
            point_step: left_step,
        });

        let row = |tile| Row::new(tile * padded, tile * chunk);
        let rows: Vec<_> = (0..tiles.len()).map(row).collect();
        let (offsets, pixels) = (Vec::from_iter(0..inputs), self.pixels(tiles));
        let (tiling, group_step) = (Tiling::new(isa, Precision::Float32), inputs * GROUP);
        let width = tiling.strip_width(TASK_TILES, conv.outputs);
        for first in chunks.map(|index| index * chunk) {
            let columns = chunk.min(conv.outputs - first);
            let groups = columns.div_ceil(GROUP);
            for point in 0..points {
                let left = transformed[point * left_step..].as_ptr();
                let matrix = &weights.values[(points * first + point * groups * GROUP) * inputs..];
                for column in (0..columns).step_by(width) {
                    let right = matrix[column / GROUP * group_step + column % GROUP..].as_ptr();
                    let columns = width.min(columns - column);
                    let strip = Strip {
                        left,
                        offsets: &offsets,
                        right,
                        row_step: GROUP,
                        group_step,
                        columns,
                        levels: ColumnLevels::NONE,
                        finish: Finish::plain(sums[point * sums_step + column..].as_mut_ptr()),
                        upcoming: right.wrapping_add(columns.div_ceil(GROUP) * group_step),
                    };
                    // SAFETY: the rows and columns lie within the buffers that were sized for them.
                    unsafe { tiling.multiply(&strip, &rows) };
                }
            }
            let finish = self.finish.at(0, first);
            isa.run(OutputTransform::<SIDE> {
                conv,
                sums,
                steps: [sums_step, chunk],
                tiles,
                columns,
                finish,
            });
            if self.activation != Activation::None {
                isa.run(Activate {
                    activation: self.activation,
                    output: finish.output,
                    rows: &pixels,
                    len: columns,
                });
            }
        }
    }

    /// The output pixels of some tiles, if an activation needs a pass over them.
    fn pixels(&self, tiles: &[Tile]) -> Vec<Row> {
        let ([_, height, width], step) = (self.conv.window.slides, self.weights.side - 2);
        let mut pixels = Vec::new();
        for tile in tiles.iter().filter(|_| self.activation != Activation::None) {
            for y in tile.y..height.output.min(tile.y + step) {
                let line = (tile.image * height.output + y) * width.output;
                let pixel = |x| Row::new(0, (line + x) * self.conv.outputs);
                pixels.extend((tile.x..width.output.min(tile.x + step)).map(pixel));
            }
        }
        pixels
    }
}
