//! Maximum and average pooling in f32.

use crate::registers::{read_up_to, unroll, write_up_to};
use crate::simd::{Simd, SimdJob};
use crate::window::{Slide, Window};
use crate::{Isa, Pool};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pooling {
    /// The largest value that is not NaN.
    Max,
    /// Padding does not count.
    Average,
}

impl Pooling {
    pub fn apply(
        self,
        isa: Isa,
        pool: Pool,
        window: &Window,
        channels: usize,
        input: &[f32],
        output: &mut [f32],
    ) {
        assert!(input.len() == window.input_pixels() * channels);
        assert!(output.len() == window.output_pixels() * channels);
        if output.is_empty() {
            return;
        }
        let width = &window.slides[2];
        let line_len = width.output * channels;
        let lines_per_task = (1usize << 15).div_ceil(line_len.saturating_mul(window.taps()));
        let pool = pool.only_if(output.len().saturating_mul(window.taps()) >= 1 << 16);
        pool.for_chunks(output, lines_per_task * line_len, |task, lines| {
            let mut sources = Vec::new();
            for (index, output) in lines.chunks_mut(line_len).enumerate() {
                sources.clear();
                window.for_each_line(task * lines_per_task + index, |_, line| {
                    sources.push(&input[line * width.input * channels..][..width.input * channels]);
                });
                let sources = &sources;
                match self {
                    Self::Max => isa.run(Line::<true> { width, channels, sources, output }),
                    Self::Average => isa.run(Line::<false> { width, channels, sources, output }),
                }
            }
        });
    }
}

/// One line of the output, from the lines of the input under it.
struct Line<'a, const IS_MAX: bool> {
    width: &'a Slide,
    channels: usize,
    sources: &'a [&'a [f32]],
    output: &'a mut [f32],
}

impl<const IS_MAX: bool> SimdJob for Line<'_, IS_MAX> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, s: S) {
        let Self { width, channels, sources, output } = self;
        for (x, pixel) in output.chunks_exact_mut(channels).enumerate() {
            let taps = width.taps_inside(x);
            let start = if taps.is_empty() { 0 } else { width.source(x, taps.start) * channels };
            let mut patch =
                Patch { sources, start, count: taps.len(), step: width.dilation * channels };
            let mut blocks = pixel.chunks_exact_mut(4 * S::LANES);
            // SAFETY: the taps are inside each line, and the channels inside each pixel.
            unsafe {
                for block in &mut blocks {
                    patch.reduce::<S, IS_MAX, 4>(s, block);
                }
                for block in blocks.into_remainder().chunks_mut(S::LANES) {
                    patch.reduce::<S, IS_MAX, 1>(s, block);
                }
            }
        }
    }
}

struct Patch<'a> {
    sources: &'a [&'a [f32]],
    start: usize,
    count: usize,
    step: usize,
}

impl Patch<'_> {
    /// Reduces the next `output.len()` channels, which fill `VECTORS` vectors or part of one.
    #[inline(always)]
    unsafe fn reduce<S: Simd, const IS_MAX: bool, const VECTORS: usize>(
        &mut self,
        s: S,
        output: &mut [f32],
    ) {
        let lanes = if VECTORS == 1 { output.len() } else { S::LANES };
        let mut totals = [s.splat(if IS_MAX { f32::MIN } else { 0.0 }); VECTORS];
        for line in self.sources {
            let mut source = line.as_ptr().wrapping_add(self.start);
            for _ in 0..self.count {
                unroll!(vector < VECTORS => {
                    // SAFETY: the caller vouches for the patch.
                    let x = unsafe { read_up_to(s, source.wrapping_add(vector * S::LANES), lanes) };
                    let total = totals[vector];
                    totals[vector] =
                        if IS_MAX { s.if_less(total, x, x, total) } else { s.add(total, x) }
                });
                source = source.wrapping_add(self.step);
            }
        }
        let count = s.splat((self.sources.len() * self.count) as f32);
        unroll!(vector < VECTORS => {
            let result = if IS_MAX { totals[vector] } else { s.div(totals[vector], count) };
            // SAFETY: `output` holds these lanes.
            unsafe { write_up_to(s, output.as_mut_ptr().add(vector * S::LANES), lanes, result) }
        });
        self.start += output.len();
    }
}
