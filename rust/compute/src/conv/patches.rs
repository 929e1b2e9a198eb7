//! Convolution and its gradients in f64, as products with copies of the input's patches.

use super::{Convolution, Unknown};
use crate::Pool;
use crate::gemm::{Axis, Product, Strided, multiply_wide};

/// The values in one copy of some patches, unless a few patches are more.
const COPY_LEN: usize = 1 << 17;

/// Like [`super::convolve_plain`], for a convolution with one group.
pub fn convolve_patches(
    pool: Pool,
    conv: &Convolution,
    unknown: Unknown,
    [first, second]: [&[f64]; 2],
    result: &mut [f64],
) {
    let (window, inputs, outputs) = (&conv.window, conv.inputs, conv.outputs);
    let (pixels, depth) = (window.output_pixels(), window.taps() * inputs);
    let at_once = (COPY_LEN / depth).clamp(1, 512);
    result.fill(0.0);
    // The patches of some pixels, as rows.
    let copy = |start: usize, count: usize| {
        let mut patches = vec![0.0; count * depth];
        for (pixel, patch) in (start..).zip(patches.chunks_mut(depth)) {
            window.for_each_tap(pixel, |tap, source| {
                patch[tap * inputs..][..inputs]
                    .copy_from_slice(&first[source * inputs..][..inputs]);
            });
        }
        patches
    };
    let blocks = (0..pixels).step_by(at_once).map(|start| (start, at_once.min(pixels - start)));
    match unknown {
        Unknown::Output => pool.for_chunks(result, at_once * outputs, |block, result| {
            let rows = [Axis::of_rows(result.len() / outputs, depth, outputs)];
            let (patches, filter) =
                (copy(block * at_once, rows[0].size), Strided::row_major(second, outputs));
            multiply_wide(
                Pool::INLINE,
                &Product::of_rows(&rows, depth, outputs),
                &patches,
                filter,
                result,
            );
        }),
        Unknown::Filter => {
            let (rows, mut part) = ([Axis::of_rows(depth, 1, outputs)], vec![0.0; result.len()]);
            for (start, count) in blocks {
                let product = Product { step: depth, ..Product::of_rows(&rows, count, outputs) };
                let gradient = Strided::row_major(&second[start * outputs..], outputs);
                multiply_wide(pool, &product, &copy(start, count), gradient, &mut part);
                result.iter_mut().zip(&part).for_each(|(sum, part)| *sum += part);
            }
        }
        Unknown::Input => {
            let (filter, mut patches) =
                (Strided::row_major(first, outputs), vec![0.0; at_once * depth]);
            for (start, count) in blocks {
                let (rows, gradient) =
                    ([Axis::of_rows(count, outputs, depth)], &second[start * outputs..]);
                let product = Product::of_rows(&rows, outputs, depth);
                multiply_wide(pool, &product, gradient, filter.transposed(), &mut patches);
                for (pixel, patch) in (start..start + count).zip(patches.chunks(depth)) {
                    window.for_each_tap(pixel, |tap, source| {
                        let sums = &mut result[source * inputs..][..inputs];
                        sums.iter_mut()
                            .zip(&patch[tap * inputs..])
                            .for_each(|(sum, part)| *sum += part);
                    });
                }
            }
        }
    }
}
