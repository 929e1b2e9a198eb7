//! The gradients of a depthwise convolution with one output for each channel.

use super::Convolution;
use crate::floats::{OutOfMemory, Scratch};
use crate::registers::unroll;
use crate::simd::{Simd, SimdJob};
use crate::{Isa, Pool};

/// The most parts that the filter's gradient is summed in. They do not depend on the pool.
const PARTS: usize = 16;

/// The output positions along the width at which a tap falls inside the input.
fn positions(conv: &Convolution, tap: usize) -> std::ops::Range<usize> {
    let width = &conv.window.slides[2];
    let reaching = |end: usize| end.saturating_sub(tap * width.dilation).div_ceil(width.stride);
    reaching(width.before)..reaching(width.before + width.input).min(width.output)
}

pub(super) fn of_filter(
    (isa, pool): (Isa, Pool),
    conv: &Convolution,
    input: &[f32],
    gradient: &[f32],
    result: &mut [f32],
) -> Result<(), OutOfMemory> {
    let lines = conv.window.output_pixels() / conv.window.slides[2].output;
    let parts = PARTS.min(lines).min(gradient.len().div_ceil(1 << 14));
    let mut sums = Scratch::new(parts * result.len())?;
    pool.for_chunks(&mut sums, result.len(), |part, sums| {
        sums.fill(0.0);
        for line in lines * part / parts..lines * (part + 1) / parts {
            conv.window.for_each_line(line, |tap, source| {
                isa.run(LineProducts { conv, input, gradient, lines: [source, line], tap, sums });
            });
        }
    });
    result.fill(0.0);
    for part in sums.chunks(result.len()) {
        result.iter_mut().zip(part).for_each(|(sum, part)| *sum += part);
    }
    Ok(())
}

/// What one line of the input and one of the gradient add to a row of the filter's taps.
struct LineProducts<'a> {
    conv: &'a Convolution,
    input: &'a [f32],
    gradient: &'a [f32],
    lines: [usize; 2],
    tap: usize,
    sums: &'a mut [f32],
}

impl SimdJob for LineProducts<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, s: S) {
        let Self { conv, input, gradient, lines: [source, line], tap, sums } = self;
        let (width, channels) = (&conv.window.slides[2], conv.inputs);
        for column in 0..width.taps {
            let (xs, sums) =
                (positions(conv, column), &mut sums[(tap * width.taps + column) * channels..]);
            if xs.is_empty() {
                continue;
            }
            let input =
                &input[(source * width.input + width.source(xs.start, column)) * channels..];
            let gradient = &gradient[(line * width.output + xs.start) * channels..];
            let mut first = 0;
            macro_rules! vectors {
                ($count:literal, $len:expr) => {{
                    let (len, mut totals) = ($len, [s.splat(0.0); $count]);
                    for x in 0..xs.len() {
                        let a = &input[x * width.stride * channels + first..][..len];
                        let b = &gradient[x * channels + first..][..len];
                        unroll!(at < $count => {
                            let (a, b) = (s.load(&a[at * S::LANES..]), s.load(&b[at * S::LANES..]));
                            totals[at] = s.mul_add(a, b, totals[at])
                        });
                    }
                    unroll!(at < $count => {
                        let sums = &mut sums[first..][..len][at * S::LANES..];
                        s.store(sums, s.add(s.load(sums), totals[at]))
                    });
                    first += len;
                }};
            }
            while first + 4 * S::LANES <= channels {
                vectors!(4, 4 * S::LANES);
            }
            while first < channels {
                vectors!(1, S::LANES.min(channels - first));
            }
        }
    }
}

pub(super) fn of_input(
    (isa, pool): (Isa, Pool),
    conv: &Convolution,
    filter: &[f32],
    gradient: &[f32],
    result: &mut [f32],
) {
    let (window, width, channels) = (&conv.window, &conv.window.slides[2], conv.inputs);
    let (image_len, lines) =
        (result.len() / window.batch, window.output_pixels() / width.output / window.batch);
    pool.only_if(result.len() >= 1 << 14).for_chunks(result, image_len, |image, result| {
        result.fill(0.0);
        for line in image * lines..(image + 1) * lines {
            window.for_each_line(line, |tap, source| {
                let sums = &mut result[source * width.input * channels - image * image_len..];
                let gradient = &gradient[line * width.output * channels..];
                isa.vectorised(
                    #[inline(always)]
                    || {
                        for column in 0..width.taps {
                            let weights =
                                &filter[(tap * width.taps + column) * channels..][..channels];
                            for x in positions(conv, column) {
                                let sums = &mut sums[width.source(x, column) * channels..];
                                let pairs = weights.iter().zip(&gradient[x * channels..]);
                                sums.iter_mut().zip(pairs).for_each(|(sum, (a, b))| *sum += a * b);
                            }
                        }
                    },
                );
            });
        }
    });
}
