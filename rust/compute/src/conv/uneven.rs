//! The tiles that Winograd's method would spoil.
//!
//! Its rounding errors follow the largest value in a tile, even for an output whose window does
//! not hold that value. Tiles with such outputs are convolved directly.

use super::winograd::Tile;
use super::{Convolution, direct};
use crate::epilogue::{Epilogue, Finish};
use crate::floats::{OutOfMemory, Scratch};
use crate::gemm::tile::Row;
use crate::gemm::{Activate, Packed};
use crate::simd::{MAX_LANES, Simd, SimdJob};
use crate::window::{Slide, Window};
use crate::{Activation, Isa, Pool, Precision};

/// How far a tile's peak may pass that of one of its windows.
const MAX_SPREAD: f32 = 64.0;
/// Above this peak, a transform could overflow where the sum itself does not.
const MAX_PEAK: f32 = 1e25;
/// Even a channel with no weights goes through the transforms.
const MIN_GAIN: f32 = 1e-6;
/// The values that one task scans, and that one batch of gathered tiles holds.
const BATCH_LEN: usize = 1 << 15;

pub(super) struct Fallback {
    /// Each input channel's largest weight, relative to the largest of all.
    gains: Vec<f32>,
    filter: Vec<Packed>,
}

/// Orders magnitudes as integers, with NaN above infinity.
#[inline(always)]
fn magnitude(value: f32) -> u32 {
    value.abs().to_bits()
}

/// Writes each pixel's largest magnitude, with its channels weighted.
struct Peaks<'a> {
    gains: &'a [f32],
    pixels: &'a [f32],
    peaks: &'a mut [f32],
}

impl SimdJob for Peaks<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, s: S) {
        let Self { gains, pixels, peaks } = self;
        let whole = gains.len() / S::LANES * S::LANES;
        for (peak, pixel) in peaks.iter_mut().zip(pixels.chunks_exact(gains.len())) {
            let (mut largest, mut probe) = (s.splat(0.0), s.splat(0.0));
            for (values, gains) in pixel.chunks_exact(S::LANES).zip(gains.chunks_exact(S::LANES)) {
                raise(s, &mut largest, &mut probe, values, gains);
            }
            if whole < gains.len() {
                raise(s, &mut largest, &mut probe, &pixel[whole..], &gains[whole..]);
            }
            let lanes: [f32; MAX_LANES] = s.to_array(s.add(largest, probe));
            let mut bits = 0;
            for &lane in &lanes[..S::LANES] {
                bits = bits.max(magnitude(lane));
            }
            *peak = f32::from_bits(bits);
        }
    }
}

/// `probe` stays zero unless a value is NaN or infinite, which `max` may lose.
#[inline(always)]
fn raise<S: Simd>(
    s: S,
    largest: &mut S::Vector,
    probe: &mut S::Vector,
    values: &[f32],
    gains: &[f32],
) {
    let values = s.and_bits(s.load(values), s.splat(f32::from_bits(u32::MAX >> 1)));
    *largest = s.max(*largest, s.mul(values, s.load(gains)));
    *probe = s.mul_add(values, s.splat(0.0), *probe);
}

/// Where the pixel `y` rows and `x` columns into a tile is in the input, unless it is padding.
#[inline(always)]
fn source(conv: &Convolution, tile: Tile, y: usize, x: usize) -> Option<usize> {
    let [_, height, width] = conv.window.slides;
    let (y, x) = (height.source(tile.y, y), width.source(tile.x, x));
    (y < height.input && x < width.input).then(|| (tile.image * height.input + y) * width.input + x)
}

/// The rows and columns of a tile that lie within the output.
fn extent(conv: &Convolution, tile: Tile, side: usize) -> [usize; 2] {
    let [_, height, width] = conv.window.slides;
    [(height.output - tile.y).min(side - 2), (width.output - tile.x).min(side - 2)]
}

fn is_even<const SIDE: usize>(conv: &Convolution, peaks: &[f32], tile: Tile) -> bool {
    let mut grid = [[0; SIDE]; SIDE];
    for (y, line) in grid.iter_mut().enumerate() {
        for (x, peak) in line.iter_mut().enumerate() {
            *peak = source(conv, tile, y, x).map_or(0, |pixel| peaks[pixel].to_bits());
        }
    }
    let peak = grid.as_flattened().iter().fold(0, |peak, &other| other.max(peak));
    let least = magnitude(f32::from_bits(peak) / MAX_SPREAD);
    let reaches = |y: usize, x: usize| {
        grid[y..y + 3].iter().any(|line| line[x..x + 3].iter().any(|&peak| peak >= least))
    };
    // Every window holds one of the four pixels in the middle.
    let middle = [SIDE / 2 - 1, SIDE / 2];
    let [rows, columns] = extent(conv, tile, SIDE);
    peak <= magnitude(MAX_PEAK)
        && (middle.iter().all(|&y| middle.iter().all(|&x| grid[y][x] >= least))
            || (0..rows).all(|y| (0..columns).all(|x| reaches(y, x))))
}

impl Fallback {
    /// `None` if a weight is not finite, which the transforms would turn into NaN.
    pub fn new(
        isa: Isa,
        pool: Pool,
        conv: &Convolution,
        filter: &[f32],
    ) -> Result<Option<Self>, OutOfMemory> {
        let mut largest = vec![0; conv.inputs];
        for (row, weights) in filter.chunks_exact(conv.outputs).enumerate() {
            let bits = &mut largest[row % conv.inputs];
            *bits = weights.iter().fold(*bits, |bits, &weight| bits.max(magnitude(weight)));
        }
        let top = f32::from_bits(largest.iter().copied().max().unwrap_or(0));
        if !top.is_finite() {
            return Ok(None);
        }
        let gains = largest.iter().map(|&bits| (f32::from_bits(bits) / top).max(MIN_GAIN));
        Ok(Some(Self {
            gains: gains.collect(),
            filter: direct::pack((isa, Precision::Float32), pool, conv, filter)?,
        }))
    }

    /// The tiles that suit Winograd's method, and the others.
    pub fn sort_tiles(
        &self,
        isa: Isa,
        pool: Pool,
        conv: &Convolution,
        input: &[f32],
        side: usize,
    ) -> Result<[Vec<Tile>; 2], OutOfMemory> {
        let (gains, count) = (&self.gains[..], BATCH_LEN.div_ceil(conv.inputs));
        let mut peaks = Scratch::new(conv.window.input_pixels())?;
        pool.for_chunks(&mut peaks, count, |index, peaks| {
            isa.run(Peaks { gains, pixels: &input[index * count * conv.inputs..], peaks });
        });
        let ([_, height, width], mut sorted) = (conv.window.slides, [Vec::new(), Vec::new()]);
        let is_even = if side == 4 { is_even::<4> } else { is_even::<6> };
        for image in 0..conv.window.batch {
            for y in (0..height.output).step_by(side - 2) {
                for x in (0..width.output).step_by(side - 2) {
                    let tile = Tile { image, y, x };
                    sorted[usize::from(!is_even(conv, &peaks, tile))].push(tile);
                }
            }
        }
        Ok(sorted)
    }

    /// Writes the outputs of `tiles`, which it gathers into batches of small images.
    #[allow(clippy::too_many_arguments)]
    pub fn convolve(
        &self,
        isa: Isa,
        pool: Pool,
        conv: &Convolution,
        input: &[f32],
        (tiles, side): (&[Tile], usize),
        epilogue: &Epilogue,
        output: &mut [f32],
    ) -> Result<(), OutOfMemory> {
        let (Convolution { inputs, outputs, .. }, step) = (*conv, side - 2);
        let [_, height, width] = conv.window.slides;
        let slide = Slide { input: side, output: step, before: 0, ..height };
        let finish = Finish::new(epilogue, outputs, output);
        for tiles in tiles.chunks((BATCH_LEN / (side * side * inputs)).max(16)) {
            let window = Window { batch: tiles.len(), slides: [Slide::UNIT, slide, slide] };
            let mut scratch =
                Scratch::new(window.input_pixels() * inputs + window.output_pixels() * outputs)?;
            let (images, sums) = scratch.split_at_mut(window.input_pixels() * inputs);
            for (at, pixel) in images.chunks_exact_mut(inputs).enumerate() {
                match source(conv, tiles[at / (side * side)], at / side % side, at % side) {
                    Some(index) => pixel.copy_from_slice(&input[index * inputs..][..inputs]),
                    None => pixel.fill(0.0),
                }
            }
            let small = Convolution { window, ..*conv };
            direct::convolve(isa, pool, &small, images, &self.filter, &Epilogue::default(), sums)?;

            let mut rows = Vec::new();
            for (at, sums) in sums.chunks_exact(outputs).enumerate() {
                let tile = tiles[at / (step * step)];
                let (y, x) = (tile.y + at / step % step, tile.x + at % step);
                if y < height.output && x < width.output {
                    let output = ((tile.image * height.output + y) * width.output + x) * outputs;
                    for (column, &sum) in sums.iter().enumerate() {
                        // SAFETY: the pixel is in the output, and so in the addend.
                        unsafe { finish.at(output, column).store(sum) };
                    }
                    rows.push(Row::new(0, output));
                }
            }
            let activation = epilogue.split_activation().1;
            if activation != Activation::None {
                isa.run(Activate { activation, output: finish.output, rows: &rows, len: outputs });
            }
        }
        Ok(())
    }
}
