//! Convolution and its gradients by their definition, for what has no tuned kernel.

use super::Convolution;
use crate::Pool;

/// Which of a convolution's three tensors is computed, from the other two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unknown {
    /// The output, from the input and the filter.
    Output,
    /// The input's gradient, from the filter and the output's gradient.
    Input,
    /// The filter's gradient, from the input and the output's gradient.
    Filter,
}

/// Computes `result`, with `mul_add(a, b, sum)` as the arithmetic.
pub fn convolve_plain<T: Copy + Default + Send + Sync>(
    pool: Pool,
    conv: &Convolution,
    unknown: Unknown,
    [first, second]: [&[T]; 2],
    result: &mut [T],
    mul_add: impl Fn(T, T, T) -> T + Sync,
) {
    result.fill(T::default());
    let (window, pixels) = (&conv.window, conv.window.output_pixels());
    if result.is_empty() || pixels == 0 {
        return;
    }
    let [inputs, outputs] = conv.group_channels();
    // All pixels add to the filter's gradient, and all of an image's to the input's.
    let tasks = match unknown {
        Unknown::Output => pixels / window.slides[2].output,
        Unknown::Input => window.batch,
        Unknown::Filter => 1,
    };
    let pool = pool.only_if(pixels.saturating_mul(conv.filter_len()) >= 1 << 17);
    let (task_pixels, task_len) = (pixels / tasks, result.len() / tasks);
    pool.for_chunks(result, task_len, |task, result| {
        for pixel in task * task_pixels..(task + 1) * task_pixels {
            window.for_each_tap(pixel, |tap, source| {
                let (x, w, y) =
                    (source * conv.inputs, tap * inputs * conv.outputs, pixel * conv.outputs);
                let mut add = |[x, w, y]: [usize; 3], len: usize, x_moves: bool| {
                    let (target, a, b) = match unknown {
                        Unknown::Output => (y - task * task_len, x, w),
                        Unknown::Input => (x - task * task_len, w, y),
                        Unknown::Filter => (w, x, y),
                    };
                    let (sums, a, b) = (&mut result[target..], &first[a..], &second[b..][..len]);
                    if x_moves {
                        for ((sum, &a), &b) in sums.iter_mut().zip(a).zip(b) {
                            *sum = mul_add(a, b, *sum);
                        }
                    } else if unknown == Unknown::Input {
                        sums[0] = a.iter().zip(b).fold(sums[0], |sum, (&a, &b)| mul_add(a, b, sum));
                    } else {
                        sums.iter_mut().zip(b).for_each(|(sum, &b)| *sum = mul_add(a[0], b, *sum));
                    }
                };
                if [inputs, outputs] == [1, 1] {
                    return add([x, w, y], conv.groups, true);
                }
                for group in 0..conv.groups {
                    for input in 0..inputs {
                        let (channel, column) = (group * inputs + input, group * outputs);
                        add(
                            [x + channel, w + input * conv.outputs + column, y + column],
                            outputs,
                            false,
                        );
                    }
                }
            });
        }
    });
}
