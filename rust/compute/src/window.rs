//! The geometry of a window that slides over images with their channels last.

use std::ops::Range;

/// How a window slides along one axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slide {
    pub input: usize,
    pub output: usize,
    /// The window's size.
    pub taps: usize,
    pub stride: usize,
    pub dilation: usize,
    /// The padding before the input. That after it follows from `output`.
    pub before: usize,
}

impl Slide {
    /// The axis that an image of lower rank lacks.
    pub const UNIT: Self = Self { input: 1, output: 1, taps: 1, stride: 1, dilation: 1, before: 0 };

    /// The taps at an output position that fall inside the input.
    #[inline]
    pub fn taps_inside(&self, output: usize) -> Range<usize> {
        let start = output * self.stride;
        let first = self.before.saturating_sub(start).div_ceil(self.dilation);
        let end = (self.input + self.before).saturating_sub(start).div_ceil(self.dilation);
        first..end.min(self.taps)
    }

    /// The input position under a tap. In the padding it is at least `self.input`.
    #[inline]
    pub fn source(&self, output: usize, tap: usize) -> usize {
        (output * self.stride + tap * self.dilation).wrapping_sub(self.before)
    }

    /// How much of the padded input the windows span.
    pub(crate) fn reach(&self) -> usize {
        (self.output - 1) * self.stride + (self.taps - 1) * self.dilation + 1
    }
}

/// A window over a batch of images. Two-dimensional ones have [`Slide::UNIT`] as their depth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    pub batch: usize,
    /// Depth, height and width.
    pub slides: [Slide; 3],
}

impl Window {
    pub fn input_pixels(&self) -> usize {
        self.batch * self.slides.iter().map(|slide| slide.input).product::<usize>()
    }

    pub fn output_pixels(&self) -> usize {
        self.batch * self.slides.iter().map(|slide| slide.output).product::<usize>()
    }

    pub fn taps(&self) -> usize {
        self.slides.iter().fold(1, |taps, slide| taps.saturating_mul(slide.taps))
    }

    /// Calls `visit(tap, input pixel)` for each tap of an output pixel that is not padding. All
    /// three are flat indices.
    #[inline]
    pub fn for_each_tap(&self, pixel: usize, mut visit: impl FnMut(usize, usize)) {
        let width = &self.slides[2];
        let x = pixel % width.output;
        let columns = width.taps_inside(x);
        self.for_each_line(pixel / width.output, |tap, line| {
            for column in columns.clone() {
                let tap = tap.wrapping_mul(width.taps).wrapping_add(column);
                visit(tap, line * width.input + width.source(x, column));
            }
        });
    }

    /// Like [`Self::for_each_tap`], for whole lines of pixels along the width.
    #[inline]
    pub(crate) fn for_each_line(&self, line: usize, mut visit: impl FnMut(usize, usize)) {
        let [depth, height, _] = &self.slides;
        let (plane, y) = (line / height.output, line % height.output);
        let (image, z) = (plane / depth.output, plane % depth.output);
        let rows = height.taps_inside(y);
        for layer in depth.taps_inside(z) {
            let plane = image * depth.input + depth.source(z, layer);
            for row in rows.clone() {
                visit(layer * height.taps + row, plane * height.input + height.source(y, row));
            }
        }
    }
}
