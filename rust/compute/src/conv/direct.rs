//! Convolution as a product whose rows are the patches of the input, read where they lie.

use super::Convolution;
use super::pad::Padded;
use crate::epilogue::{Addend, Epilogue};
use crate::floats::OutOfMemory;
use crate::gemm::{Axis, Packed, Product, Reading, Right, Strided, multiply, multiply_patches};
use crate::{Isa, Pool, Precision};

pub(super) fn pack(
    arithmetic: (Isa, Precision),
    pool: Pool,
    conv: &Convolution,
    filter: &[f32],
) -> Result<Vec<Packed>, OutOfMemory> {
    let [inputs, outputs] = conv.group_channels();
    let pack_group = |group| {
        let matrix = Strided::row_major(&filter[group * outputs..], conv.outputs);
        let reading = if conv.window.taps() > 1 { Reading::Patches(inputs) } else { Reading::Rows };
        Packed::rounded(arithmetic, pool, matrix, [conv.window.taps() * inputs, outputs], reading)
    };
    (0..conv.groups).map(pack_group).collect()
}

/// The segments of a patch and their length, from the offsets of its taps along each axis. Taps
/// that are adjacent along the width make one segment.
pub(super) fn segments(offsets: [Vec<usize>; 3], channels: usize) -> (Vec<usize>, usize) {
    let [layers, rows, mut columns] = offsets;
    let mut run = channels;
    if columns.windows(2).all(|pair| pair[0] + channels == pair[1]) {
        run *= columns.len();
        columns.truncate(1);
    }
    let lines = layers.iter().flat_map(|layer| rows.iter().map(move |row| layer + row));
    (lines.flat_map(|line| columns.iter().map(move |column| line + column)).collect(), run)
}

pub(super) fn convolve(
    isa: Isa,
    pool: Pool,
    conv: &Convolution,
    input: &[f32],
    groups: &[Packed],
    epilogue: &Epilogue,
    output: &mut [f32],
) -> Result<(), OutOfMemory> {
    assert!(groups.len() == conv.groups);
    let (window, [inputs, outputs]) = (&conv.window, conv.group_channels());
    let input = Padded::input(pool, window, conv.inputs, input)?;
    let mut rows = [Axis::default(); 4];
    let mut output_step = conv.outputs;
    for (axis, slide) in window.slides.iter().enumerate().rev() {
        let step = slide.stride.saturating_mul(input.steps[axis + 1]);
        rows[axis + 1] =
            Axis::of_rows(slide.output, if slide.output > 1 { step } else { 0 }, output_step);
        output_step *= slide.output;
    }
    rows[0] = Axis::of_rows(window.batch, input.steps[0], output_step);
    let offsets = |axis: usize| {
        let slide = &window.slides[axis];
        (0..slide.taps).map(|tap| tap * slide.dilation * input.steps[axis + 1]).collect()
    };
    let patch = (window.taps() > 1).then(|| segments([0, 1, 2].map(offsets), inputs));
    if let (Some((segments, run)), [weights]) = (&patch, groups)
        && weights.precision() != Precision::Float32
    {
        let product = Product { segments, ..Product::of_rows(&rows, *run, outputs) };
        multiply_patches((isa, pool), &product, input.values(), weights, epilogue, output);
        return Ok(());
    }
    let mut product = Product::of_rows(Axis::merge_rows(&mut rows), inputs, outputs);
    if let Some((segments, run)) = &patch {
        product = Product { segments, run: *run, ..product };
    }
    for (group, weights) in groups.iter().enumerate() {
        let first = group * outputs;
        let addend = match epilogue.addend {
            Addend::Values(values) => Addend::Values(&values[first..]),
            other => other,
        };
        let epilogue =
            Epilogue { bias: epilogue.bias.map(|bias| &bias[first..]), addend, ..*epilogue };
        let (left, right) = (&input.values()[group * inputs..], Right::Packed(weights));
        multiply(isa, pool, &product, left, right, &epilogue, &mut output[first..]);
    }
    Ok(())
}
