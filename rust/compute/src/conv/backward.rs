//! The gradients of a convolution, as products.

use std::collections::BTreeMap;

use super::direct::segments;
use super::pad::{Margin, Padded};
use super::{Convolution, Filter, Unknown, convolve_plain, depthwise_gradients};
use crate::epilogue::Epilogue;
use crate::floats::OutOfMemory;
use crate::gemm::{Axis, Packed, Product, Right, Strided, multiply};
use crate::window::Slide;
use crate::{Isa, Pool, Precision};

/// A filter prepared for the gradient of the input, which is also the transposed convolution.
pub struct TransposedFilter(Method);

enum Method {
    /// At stride 1 the gradient is an ordinary convolution with the filter turned round.
    Mirrored(Filter),
    /// Input pixels whose positions agree modulo the strides are reached by the same taps. Each
    /// such phase is a small convolution of its own, so no zeros are multiplied.
    Phases(Isa, Vec<Phase>),
    /// The values of a depthwise filter, whose groups are too thin for products.
    Plain(Isa, Vec<f32>),
}

/// The convolution from the output's gradient to the input's, if there is one.
fn mirrored(conv: &Convolution) -> Option<Convolution> {
    let mut window = conv.window;
    for slide in &mut window.slides {
        let before = ((slide.taps - 1) * slide.dilation).checked_sub(slide.before);
        let before = before.filter(|_| slide.stride == 1)?;
        *slide = Slide { input: slide.output, output: slide.input, before, ..*slide };
    }
    Some(Convolution { window, inputs: conv.outputs, outputs: conv.inputs, groups: conv.groups })
}

/// The filter with its taps reversed, and the channels of each group transposed.
fn mirror(conv: &Convolution, values: &[f32]) -> Vec<f32> {
    let [inputs, outputs] = conv.group_channels();
    let mut mirrored = Vec::with_capacity(values.len());
    for tap in values.chunks(inputs * conv.outputs).rev() {
        for output in 0..outputs {
            for group in 0..conv.groups {
                mirrored.extend(
                    (0..inputs).map(|input| tap[input * conv.outputs + group * outputs + output]),
                );
            }
        }
    }
    mirrored
}

struct Phase {
    /// The taps along each axis, last first, so that the pixels that they read ascend.
    taps: [Vec<usize>; 3],
    groups: Vec<Packed>,
}

fn taps_by_phase(slide: Slide) -> Vec<Vec<usize>> {
    let mut phases = BTreeMap::<_, Vec<_>>::new();
    for tap in (0..slide.taps).rev() {
        phases.entry(tap * slide.dilation % slide.stride).or_default().push(tap);
    }
    phases.into_values().collect()
}

/// Every way to take one item from each list, in row-major order.
fn combinations<T>([outer, middle, inner]: &[Vec<T>; 3]) -> impl Iterator<Item = [&T; 3]> {
    let pairs = outer.iter().flat_map(move |a| middle.iter().map(move |b| (a, b)));
    pairs.flat_map(move |(a, b)| inner.iter().map(move |c| [a, b, c]))
}

impl TransposedFilter {
    /// About how many bytes [`Self::new`] takes.
    pub fn bytes_for(isa: Isa, conv: &Convolution) -> usize {
        let swapped = Convolution { inputs: conv.outputs, outputs: conv.inputs, ..*conv };
        Filter::bytes_for((isa, Precision::Float32), &mirrored(conv).unwrap_or(swapped))
    }

    /// Prepares for convolutions that differ from `conv` at most in the sizes of their images.
    pub fn new(
        isa: Isa,
        pool: Pool,
        conv: &Convolution,
        values: &[f32],
    ) -> Result<Self, OutOfMemory> {
        assert!(values.len() == conv.filter_len());
        let is_depthwise = conv.is_depthwise();
        if let Some(reverse) =
            mirrored(conv).filter(|reverse| reverse.is_depthwise() == is_depthwise)
        {
            return Ok(Self(Method::Mirrored(Filter::new(
                (isa, Precision::Float32),
                pool,
                &reverse,
                &mirror(conv, values),
            )?)));
        }
        if is_depthwise {
            return Ok(Self(Method::Plain(isa, values.to_vec())));
        }
        let ([inputs, outputs], [_, height, width]) = (conv.group_channels(), conv.window.slides);
        let mut phases = Vec::new();
        for taps in combinations(&conv.window.slides.map(taps_by_phase)) {
            let taps = taps.map(Vec::clone);
            let pack_group = |group: usize| {
                let mut columns = Vec::new();
                for input in 0..inputs {
                    for [layer, row, column] in combinations(&taps) {
                        let tap = (layer * height.taps + row) * width.taps + column;
                        let start = (tap * inputs + input) * conv.outputs + group * outputs;
                        columns.extend_from_slice(&values[start..][..outputs]);
                    }
                }
                let depth = columns.len() / inputs;
                Packed::new(
                    isa,
                    pool,
                    Strided::row_major(&columns, depth).transposed(),
                    [depth, inputs],
                )
            };
            let groups = (0..conv.groups).map(pack_group).collect::<Result<_, _>>()?;
            phases.push(Phase { taps, groups });
        }
        Ok(Self(Method::Phases(isa, phases)))
    }

    /// Writes the gradient of the input, given that of the output.
    pub fn input_gradient(
        &self,
        pool: Pool,
        conv: &Convolution,
        gradient: &[f32],
        result: &mut [f32],
    ) -> Result<(), OutOfMemory> {
        conv.check(result, gradient);
        if gradient.is_empty() || result.is_empty() {
            result.fill(0.0);
            return Ok(());
        }
        match &self.0 {
            Method::Mirrored(filter) => {
                let reverse =
                    mirrored(conv).expect("the padding at stride 1 is the same for any image");
                filter.convolve(pool, &reverse, gradient, &Epilogue::default(), result)
            }
            Method::Phases(isa, phases) => {
                Self::by_phases(*isa, pool, conv, phases, gradient, result)
            }
            Method::Plain(isa, filter) if conv.inputs == conv.outputs => {
                depthwise_gradients::of_input((*isa, pool), conv, filter, gradient, result);
                Ok(())
            }
            Method::Plain(_, filter) => {
                convolve_plain(
                    pool,
                    conv,
                    Unknown::Input,
                    [filter, gradient],
                    result,
                    multiply_add,
                );
                Ok(())
            }
        }
    }

    fn by_phases(
        isa: Isa,
        pool: Pool,
        conv: &Convolution,
        phases: &[Phase],
        gradient: &[f32],
        result: &mut [f32],
    ) -> Result<(), OutOfMemory> {
        let (window, [inputs, outputs]) = (&conv.window, conv.group_channels());
        let all_phases =
            window.slides.iter().fold(1usize, |n, slide| n.saturating_mul(slide.stride));
        if phases.len() < all_phases {
            result.fill(0.0);
        }
        let margins = window.slides.map(|slide| {
            let before =
                ((slide.taps - 1) * slide.dilation).saturating_sub(slide.before) / slide.stride;
            let reach = (slide.input - 1 + slide.before) / slide.stride + 1;
            Margin { size: slide.output, before, padded: before + reach.max(slide.output) }
        });
        let gradient = Padded::new(pool, window.batch, margins, conv.outputs, gradient)?;
        'phases: for Phase { taps, groups } in phases {
            let (mut rows, mut offsets) = ([Axis::default(); 4], <[Vec<usize>; 3]>::default());
            let (mut start, mut result_step) = (0, conv.inputs);
            for (axis, slide) in window.slides.iter().enumerate().rev() {
                let (stride, step) = (slide.stride, gradient.steps[axis + 1]);
                let first =
                    (taps[axis][0] * slide.dilation + stride - slide.before % stride) % stride;
                if first >= slide.input {
                    continue 'phases;
                }
                let origin = first + slide.before + margins[axis].before * stride;
                let offset = |tap| (origin - tap * slide.dilation) / stride * step;
                offsets[axis] = taps[axis].iter().map(offset).collect();
                let size = (slide.input - first).div_ceil(stride);
                rows[axis + 1] = Axis::of_rows(size, step, stride.min(slide.input) * result_step);
                start += first * result_step;
                result_step *= slide.input;
            }
            rows[0] = Axis::of_rows(window.batch, gradient.steps[0], result_step);
            let (segments, run) = segments(offsets, outputs);
            let rows = Axis::merge_rows(&mut rows);
            let product = Product { segments: &segments, ..Product::of_rows(rows, run, inputs) };
            for (group, weights) in groups.iter().enumerate() {
                let (left, right) = (&gradient.values()[group * outputs..], Right::Packed(weights));
                let result = &mut result[start + group * inputs..];
                multiply(isa, pool, &product, left, right, &Epilogue::default(), result);
            }
        }
        Ok(())
    }
}

fn multiply_add(a: f32, b: f32, sum: f32) -> f32 {
    a * b + sum
}

/// Writes the gradient of the filter, given the input and the gradient of the output.
pub fn filter_gradient(
    isa: Isa,
    pool: Pool,
    conv: &Convolution,
    input: &[f32],
    gradient: &[f32],
    result: &mut [f32],
) -> Result<(), OutOfMemory> {
    conv.check(input, gradient);
    if conv.is_depthwise() && conv.inputs == conv.outputs && !gradient.is_empty() {
        return depthwise_gradients::of_filter((isa, pool), conv, input, gradient, result);
    }
    if conv.is_depthwise() || gradient.is_empty() {
        convolve_plain(pool, conv, Unknown::Filter, [input, gradient], result, multiply_add);
        return Ok(());
    }
    // A row is one weight's channel and tap, and the depth runs over the output's pixels.
    let (window, [inputs, outputs]) = (&conv.window, conv.group_channels());
    let input = Padded::input(pool, window, conv.inputs, input)?;
    let mut rows = [Axis::of_rows(inputs, 1, conv.outputs); 4];
    for (axis, slide) in window.slides.iter().enumerate().rev() {
        let (step, inner) = (slide.dilation.saturating_mul(input.steps[axis + 1]), rows[axis + 1]);
        rows[axis] = Axis::of_rows(slide.taps, step, inner.size * inner.output);
    }
    let [depth, height, width] = window.slides;
    let offsets = |count, stride, step| (0..count).map(|index| index * stride * step).collect();
    let lines: [Vec<usize>; 3] = [
        offsets(window.batch, 1, input.steps[0]),
        offsets(depth.output, depth.stride, input.steps[1]),
        offsets(height.output, height.stride, input.steps[2]),
    ];
    let product = Product {
        batch: &[Axis { size: conv.groups, left: inputs, right: outputs, output: outputs }],
        rows: Axis::merge_rows(&mut rows),
        segments: &combinations(&lines).map(|[a, b, c]| a + b + c).collect::<Vec<_>>(),
        run: width.output,
        step: width.stride * conv.inputs,
        columns: outputs,
    };
    let right = Right::Strided(Strided::row_major(gradient, conv.outputs));
    multiply(isa, pool, &product, input.values(), right, &Epilogue::default(), result);
    Ok(())
}
