//! Convolution in float64 as products of patches, for sums that must be exact.

use tinytf_compute::gemm::{Axis, Product, Strided, multiply_f64};

use super::conv::{Geometry, Kind};
use super::sliding::Image;
use crate::prelude::*;

/// About how many values the patches of one product hold.
const BLOCK: usize = 1 << 19;

/// A kernel like that of `Conv2D`, for one group.
pub(crate) fn convolve_by_patches(attrs: &Attrs) -> KernelResult {
    let geometry = Geometry::new(attrs, Kind::Planar, Code::InvalidArgument)?;
    kernel(move |call| {
        let (input, filter, format) = (&call.inputs[0], &call.inputs[1], geometry.sliding.format);
        let conv =
            geometry.convolution(&format.sizes(input.shape(), "the input")?, filter.shape())?;
        ensure!(conv.groups == 1, "the input and the filter must have the same depth");
        let shape = format.working_shape(Image::output_of(&conv.window, conv.outputs));
        let mut output = Tensor::scratch(DType::F64, &shape)?;
        let ([_, down, across], depth) = (conv.window.slides, filter.len() / conv.outputs);
        let block = (BLOCK / depth).clamp(1, (output.len() / conv.outputs).max(1));
        let mut patches = Tensor::scratch(DType::F64, &[block, depth])?;
        let (patches, pixels) = (patches.values_mut::<f64>(), input.values::<f64>());
        for (index, sums) in output.values_mut::<f64>().chunks_mut(block * conv.outputs).enumerate()
        {
            let count = sums.len() / conv.outputs;
            for (at, patch) in (index * block..).zip(patches.chunks_mut(depth).take(count)) {
                let (line, column) = (at / across.output, at % across.output);
                for (tap, target) in patch.chunks_mut(conv.inputs).enumerate() {
                    let y = down.source(line % down.output, tap / across.taps);
                    let x = across.source(column, tap % across.taps);
                    if y < down.input && x < across.input {
                        let pixel = (line / down.output * down.input + y) * across.input + x;
                        target.copy_from_slice(&pixels[pixel * conv.inputs..][..conv.inputs]);
                    } else {
                        target.fill(0.0);
                    }
                }
            }
            let rows = [Axis::of_rows(count, depth, conv.outputs)];
            let weights = Strided::row_major(filter.values(), conv.outputs);
            let product = Product::of_rows(&rows, depth, conv.outputs);
            multiply_f64(call.pool, &product, patches, weights, sums);
        }
        Ok(output)
    })
}
