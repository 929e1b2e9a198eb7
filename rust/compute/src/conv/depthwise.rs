//! Depthwise convolution in two dimensions: a vector of channels, for several pixels at a time.

use super::Convolution;
use crate::epilogue::{Epilogue, Finish};
use crate::floats::{Floats, OutOfMemory, Scratch};
use crate::gemm::GROUP;
use crate::registers::{read_up_to, unroll, write_up_to};
use crate::simd::{Simd, SimdJob};
use crate::window::Slide;
use crate::{Isa, Pool};

/// Adjacent output pixels whose sums are in registers together, and which share their reads.
const PIXELS: usize = 8;
/// The most rows of taps, and the most columns that they read for `PIXELS`, in a kernel of a known
/// shape.
const ROWS: usize = 7;
const COLUMNS: usize = 19;

/// Where the pixel at each row and column under the taps starts. Padding is a pixel of zeros.
type Sources = [[*const f32; COLUMNS]; ROWS];

/// The filter, as `[channels / GROUP, taps, GROUP]`, and then a pixel of zeros.
pub(super) struct Weights(Floats);

impl Weights {
    pub fn new(conv: &Convolution, filter: &[f32]) -> Result<Self, OutOfMemory> {
        let taps = conv.window.taps();
        let mut packed = Floats::zeros((taps + 1) * conv.outputs.next_multiple_of(GROUP))?;
        for (tap, channels) in filter.chunks(conv.outputs).enumerate() {
            for (group, values) in channels.chunks(GROUP).enumerate() {
                packed[(group * taps + tap) * GROUP..][..values.len()].copy_from_slice(values);
            }
        }
        Ok(Self(packed))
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
        let (channels, [depth, height, width]) = (conv.outputs, &conv.window.slides);
        assert!(*depth == Slide::UNIT);
        let padded = channels.next_multiple_of(GROUP);
        assert!(self.0.len() == (conv.window.taps() + 1) * padded);
        let repeated = repeat_channels(pool, input, channels / conv.inputs)?;
        let input = repeated.as_deref().unwrap_or(input);
        let line_len = width.output * channels;
        let pool = pool.only_if(output.len() * conv.window.taps() >= 1 << 17);
        let lines = output.len() / line_len;
        let tasks = lines.min(pool.threads() * (output.len() >> 16).clamp(1, 8));
        let (finish, activation) =
            (Finish::new(epilogue, channels, output), epilogue.split_activation().1);
        let finish = &finish;
        pool.for_each(tasks, |task| {
            for line in lines * task / tasks..lines * (task + 1) / tasks {
                let (image, y) = (line / height.output, line % height.output);
                let rows = height.taps_inside(y);
                let first = if rows.is_empty() { 0 } else { height.source(y, rows.start) };
                let line = Line {
                    width,
                    channels,
                    input: input
                        .as_ptr()
                        .wrapping_add((image * height.input + first) * width.input * channels),
                    rows: rows.len(),
                    row_step: height.dilation.wrapping_mul(width.input * channels),
                    weights: self.0.as_ptr().wrapping_add(rows.start * width.taps * GROUP),
                    group_step: height.taps * width.taps * GROUP,
                    zeros: self.0[self.0.len() - padded..].as_ptr(),
                    finish: finish.at(line * line_len, 0),
                };
                match (width.taps, width.stride, width.dilation) {
                    _ if height.taps > ROWS => isa.run(Shaped::<0, 0>(&line)),
                    (3, 1, 1) => isa.run(Shaped::<3, 1>(&line)),
                    (3, 2, 1) => isa.run(Shaped::<3, 2>(&line)),
                    (5, 1, 1) => isa.run(Shaped::<5, 1>(&line)),
                    (5, 2, 1) => isa.run(Shaped::<5, 2>(&line)),
                    (7, 1, 1) => isa.run(Shaped::<7, 1>(&line)),
                    _ => isa.run(Shaped::<0, 0>(&line)),
                }
                // SAFETY: the line is in the output, and belongs to this task.
                let written =
                    unsafe { std::slice::from_raw_parts_mut(line.finish.output, line_len) };
                activation.apply_slice(isa, written);
            }
        });
        Ok(())
    }
}

/// Each value `multiplier` times, if that is more than once.
fn repeat_channels(
    pool: Pool,
    input: &[f32],
    multiplier: usize,
) -> Result<Option<Scratch>, OutOfMemory> {
    const TASK_LEN: usize = 1 << 13;
    if multiplier == 1 {
        return Ok(None);
    }
    let mut repeated = Scratch::new(input.len().saturating_mul(multiplier))?;
    pool.for_chunks(&mut repeated, TASK_LEN * multiplier, |task, repeated| {
        for (copies, &value) in repeated.chunks_mut(multiplier).zip(&input[task * TASK_LEN..]) {
            copies.fill(value);
        }
    });
    Ok(Some(repeated))
}

/// One line of the output. Its addresses are valid for the rows of taps that are not padding.
struct Line<'a> {
    width: &'a Slide,
    channels: usize,
    input: *const f32,
    rows: usize,
    row_step: usize,
    weights: *const f32,
    group_step: usize,
    zeros: *const f32,
    finish: Finish,
}

/// With the taps and stride along the width known, or else zeros.
struct Shaped<'a, const TAPS: usize, const STRIDE: usize>(&'a Line<'a>);

impl<const TAPS: usize, const STRIDE: usize> SimdJob for Shaped<'_, TAPS, STRIDE> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, s: S) {
        let line = self.0;
        let whole = line.channels / S::LANES * S::LANES;
        let mut sources = [[line.zeros; COLUMNS]; ROWS];
        for x in (0..line.width.output).step_by(PIXELS) {
            // SAFETY: the channels and pixels are inside the line.
            unsafe {
                if TAPS > 0 && line.is_inside(x) {
                    for channel in (0..whole).step_by(S::LANES) {
                        line.compute::<S, TAPS, STRIDE, true>(s, x, channel, S::LANES, &sources);
                    }
                } else {
                    if TAPS > 0 {
                        line.locate(x, (PIXELS - 1) * STRIDE + TAPS, &mut sources);
                    }
                    for channel in (0..whole).step_by(S::LANES) {
                        line.compute::<S, TAPS, STRIDE, false>(s, x, channel, S::LANES, &sources);
                    }
                }
                if whole < line.channels {
                    line.compute::<S, 0, 0, false>(s, x, whole, line.channels - whole, &sources);
                }
            }
        }
    }
}

impl Line<'_> {
    /// Whether the pixels from `x` on are all in the output, and read no padding along the width.
    #[inline(always)]
    fn is_inside(&self, x: usize) -> bool {
        let width = self.width;
        x + PIXELS <= width.output
            && width.source(x, 0) < width.input
            && width.source(x + PIXELS - 1, width.taps - 1) < width.input
    }

    /// Looks for padding once for all channels, which keeps branches and spills out of their loop.
    #[inline(always)]
    fn locate(&self, x: usize, columns: usize, sources: &mut Sources) {
        for offset in 0..columns {
            let column = self.width.source(x, 0).wrapping_add(offset);
            let (start, step) = match column < self.width.input {
                true => (self.input.wrapping_add(column * self.channels), self.row_step),
                false => (self.zeros, 0),
            };
            for (row, sources) in sources[..self.rows].iter_mut().enumerate() {
                sources[offset] = start.wrapping_add(row.wrapping_mul(step));
            }
        }
    }

    /// Computes `lanes` channels of the pixels from `x` on. A known shape reads an edge by `sources`.
    #[inline(always)]
    unsafe fn compute<S: Simd, const TAPS: usize, const STRIDE: usize, const IS_INSIDE: bool>(
        &self,
        s: S,
        x: usize,
        channel: usize,
        lanes: usize,
        sources: &Sources,
    ) {
        let Slide { input: width, taps, stride, dilation, .. } = *self.width;
        let Finish { output, bias, addend, bounds } = self.finish.at(x * self.channels, channel);
        let (first, zero) = (self.width.source(x, 0), s.splat(0.0));
        let mut weights =
            self.weights.wrapping_add(channel / GROUP * self.group_step + channel % GROUP);
        let mut input = self.input.wrapping_add(channel);
        // SAFETY: the caller vouches for the channels, and each column is compared with the width.
        unsafe {
            let mut sums = [if bias.is_null() { zero } else { read_up_to(s, bias, lanes) }; PIXELS];
            #[expect(clippy::needless_range_loop, reason = "other shapes may have more rows")]
            for line in 0..self.rows {
                macro_rules! read {
                    ($offset:expr) => {{
                        let column = first.wrapping_add($offset);
                        let source = input.wrapping_add(column.wrapping_mul(self.channels));
                        if const { TAPS > 0 && !IS_INSIDE } {
                            s.read(sources[line][$offset].add(channel))
                        } else if IS_INSIDE || column < width {
                            read_up_to(s, source, lanes)
                        } else {
                            zero
                        }
                    }};
                }
                if const { TAPS > 0 } {
                    let mut row = [zero; TAPS];
                    unroll!(tap < TAPS => row[tap] = s.read(weights.wrapping_add(tap * GROUP)));
                    // The values under the window, which slides from one pixel to the next.
                    let mut under = [zero; TAPS];
                    unroll!(pixel < PIXELS => unroll!(tap < TAPS => {
                        under[tap] = match pixel > 0 && tap + STRIDE < TAPS {
                            true => under[(tap + STRIDE) % TAPS],
                            false => read!(pixel * STRIDE + tap),
                        };
                        sums[pixel] = s.mul_add(under[tap], row[tap], sums[pixel])
                    }));
                } else {
                    for tap in 0..taps {
                        let weight = s.read(weights.wrapping_add(tap * GROUP));
                        unroll!(pixel < PIXELS => {
                            let value = read!(pixel * stride + tap * dilation);
                            sums[pixel] = s.mul_add(value, weight, sums[pixel])
                        });
                    }
                }
                weights = weights.wrapping_add(taps * GROUP);
                input = input.wrapping_add(self.row_step);
            }
            let count = if IS_INSIDE { PIXELS } else { self.width.output - x };
            if !addend.is_null() {
                unroll!(pixel < PIXELS => if pixel < count {
                    let source = addend.wrapping_add(pixel * self.channels);
                    sums[pixel] = s.add(sums[pixel], read_up_to(s, source, lanes))
                });
            }
            if let Some([low, high]) = bounds {
                unroll!(pixel < PIXELS => {
                    sums[pixel] = s.min(s.splat(high), s.max(s.splat(low), sums[pixel]))
                });
            }
            unroll!(pixel < PIXELS => if pixel < count {
                write_up_to(s, output.wrapping_add(pixel * self.channels), lanes, sums[pixel])
            });
        }
    }
}
