//! The attributes that convolution and pooling share: data format, strides, dilations and padding.

use tinytf_compute::{Pool, Slide, Window};

use crate::array::window::Window as View;
use crate::prelude::*;

/// Attributes are 32-bit in TensorFlow's kernels. The limit also keeps index arithmetic in range.
const MAX_ATTRIBUTE: i64 = i32::MAX as i64;

/// Something for each axis of a batch of images.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Image<T> {
    pub batch: T,
    /// Depth, height and width. Two-dimensional images have a unit depth.
    pub spatial: [T; 3],
    pub channels: T,
}

/// The order of an image's axes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Format {
    /// The number of spatial axes, 2 or 3.
    pub axes: usize,
    pub channels_first: bool,
}

impl Format {
    pub fn new(attrs: &Attrs, axes: usize) -> Result<Self> {
        let name = attrs.get("data_format").map_or(Ok("NHWC"), |_| attrs.text("data_format"))?;
        ensure!(name != "NCHW_VECT_C", "the data format {name} is not supported; use NHWC");
        Ok(Self { axes, channels_first: name.starts_with("NC") })
    }

    /// Spatial values, with `unit` as the depth of a two-dimensional image.
    #[inline]
    pub fn spatial<T: Copy>(self, values: &[T], unit: T) -> [T; 3] {
        let mut spatial = [unit; 3];
        spatial[3 - self.axes..].copy_from_slice(&values[..self.axes]);
        spatial
    }

    #[inline]
    pub fn split<T: Copy>(self, values: &[T], unit: T, role: &str) -> Result<Image<T>> {
        let (rank, given) = (self.axes + 2, values.len());
        ensure!(given == rank, "{role} must have {rank} dimensions, not {given}");
        let (first, channels) = if self.channels_first { (2, 1) } else { (1, rank - 1) };
        let spatial = self.spatial(&values[first..], unit);
        Ok(Image { batch: values[0], spatial, channels: values[channels] })
    }

    #[inline]
    pub fn join<T: Copy>(self, image: Image<T>) -> impl Iterator<Item = T> {
        let first = self.channels_first.then_some(image.channels);
        let last = (!self.channels_first).then_some(image.channels);
        let spatial = image.spatial.into_iter().skip(3 - self.axes);
        [image.batch].into_iter().chain(first).chain(spatial).chain(last)
    }

    pub fn sizes(self, shape: &[usize], role: &str) -> Result<Image<usize>> {
        self.split(shape, 1, role)
    }

    /// The sizes of a shape whose rank is that of an image, if it is known.
    pub fn all_dims(self, shape: &PartialShape) -> Result<Vec<Dim>> {
        let rank = self.axes + 2;
        ensure!(
            shape.rank().is_none_or(|own| own == rank),
            "Shape must be rank {rank} but is {shape}"
        );
        Ok(shape.dims().map_or(vec![None; rank], <[Dim]>::to_vec))
    }

    pub fn dims(self, shape: &PartialShape) -> Result<Image<Dim>> {
        self.split(&self.all_dims(shape)?, Some(1), "an image")
    }

    /// The shape that kernels work in, which has the channels last.
    #[inline]
    pub fn working_shape(self, image: Image<usize>) -> Shape {
        Self { channels_first: false, ..self }.join(image).collect()
    }

    /// Moves the channels of an image, whose rank is checked, to the end.
    #[inline]
    pub fn enter(self, image: Tensor, pool: Pool) -> Result<Tensor> {
        self.move_channels(image, pool, <[usize]>::rotate_left)
    }

    /// Moves the channels back to where this format has them.
    #[inline]
    pub fn leave(self, image: Tensor, pool: Pool) -> Result<Tensor> {
        self.move_channels(image, pool, <[usize]>::rotate_right)
    }

    fn move_channels(
        self,
        image: Tensor,
        pool: Pool,
        rotate: fn(&mut [usize], usize),
    ) -> Result<Tensor> {
        if !self.channels_first {
            return Ok(image);
        }
        let mut order: Shape = (0..image.rank()).collect();
        rotate(&mut order[1..], 1);
        let shape: Shape = order.iter().map(|&axis| image.shape()[axis]).collect();
        View::permuted(image.shape(), &order).read(&image, &shape, pool)
    }

    /// A list with a positive number for each axis.
    pub fn factors(self, values: &[i64], role: &str) -> Result<Image<usize>> {
        let in_range = values.iter().all(|value| (1..=MAX_ATTRIBUTE).contains(value));
        ensure!(in_range, "{role} must be from 1 to {MAX_ATTRIBUTE}, not {values:?}");
        self.sizes(&values.iter().map(|&value| value as usize).collect::<Shape>(), role)
    }
}

impl Image<usize> {
    pub const ONES: Self = Self { batch: 1, spatial: [1; 3], channels: 1 };

    /// Whether these factors leave the batch and the channels alone.
    pub fn is_spatial(&self) -> bool {
        self.batch == 1 && self.channels == 1
    }

    pub fn output_of(window: &Window, channels: usize) -> Self {
        Self { batch: window.batch, spatial: window.slides.map(|slide| slide.output), channels }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Padding {
    Same,
    /// Before and after each axis.
    Explicit([[usize; 2]; 3]),
}

impl Padding {
    pub const VALID: Self = Self::Explicit([[0; 2]; 3]);

    fn new(attrs: &Attrs, format: Format) -> Result<Self> {
        let name = attrs.text("padding")?;
        let sizes = match attrs.get("explicit_paddings") {
            Some(_) => attrs.ints("explicit_paddings")?,
            None => Vec::new(),
        };
        if name != "EXPLICIT" {
            ensure!(sizes.is_empty(), "explicit_paddings must be empty when the padding is {name}");
            return Ok(if name == "SAME" { Self::Same } else { Self::VALID });
        }
        let count = 2 * (format.axes + 2);
        ensure!(
            sizes.len() == count && sizes.iter().all(|size| (0..=MAX_ATTRIBUTE).contains(size)),
            "explicit_paddings must be {count} sizes from 0 to {MAX_ATTRIBUTE}, not {sizes:?}"
        );
        let pairs: Vec<_> =
            sizes.chunks(2).map(|pair| [pair[0] as usize, pair[1] as usize]).collect();
        let Image { batch, spatial, channels } =
            format.split(&pairs, [0; 2], "explicit_paddings")?;
        ensure!([batch, channels] == [[0; 2]; 2], "the batch and the channels cannot be padded");
        Ok(Self::Explicit(spatial))
    }
}

/// What a convolution's padded copy of an image takes beyond the image, in float32.
fn margin_bytes(input: &Image<usize>, slides: &[Slide; 3]) -> usize {
    let bytes = |sizes: [usize; 3]| {
        let factors = sizes.into_iter().chain([input.batch, input.channels]);
        factors.fold(size_of::<f32>(), usize::saturating_mul)
    };
    let padded = slides.map(|Slide { input, output, taps, stride, dilation, before }| {
        (output.saturating_sub(1) * stride + (taps - 1) * dilation + 1).max(before + input)
    });
    match bytes(padded) {
        usize::MAX => usize::MAX,
        all => all - bytes(input.spatial),
    }
}

/// How a window moves over an image.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sliding {
    pub format: Format,
    pub strides: Image<usize>,
    pub dilations: Image<usize>,
    pub padding: Padding,
}

impl Sliding {
    pub fn new(attrs: &Attrs, axes: usize) -> Result<Self> {
        Self::with_strides(attrs, axes, &attrs.ints("strides")?)
    }

    pub fn with_strides(attrs: &Attrs, axes: usize, strides: &[i64]) -> Result<Self> {
        let format = Format::new(attrs, axes)?;
        let dilations =
            match ["dilations", "rates"].into_iter().find(|name| attrs.get(name).is_some()) {
                Some(name) => format.factors(&attrs.ints(name)?, name)?,
                None => Image::ONES,
            };
        let (strides, padding) =
            (format.factors(strides, "strides")?, Padding::new(attrs, format)?);
        Ok(Self { format, strides, dilations, padding })
    }

    /// Fails with `code` if the window would skip images or channels.
    pub fn require_spatial(&self, code: Code) -> Result<()> {
        ensure!(self.dilations.is_spatial(), "dilations must be 1 for the batch and the channels");
        match self.strides.is_spatial() {
            true => Ok(()),
            false => Err(Status::new(code, "strides must be 1 for the batch and the channels")),
        }
    }

    #[inline]
    pub fn slide(&self, axis: usize, input: usize, taps: usize) -> Result<Slide> {
        let (stride, dilation) = (self.strides.spatial[axis], self.dilations.spatial[axis]);
        ensure!((1..=MAX_ATTRIBUTE as usize).contains(&taps), "a window cannot have size {taps}");
        let span = (taps - 1) * dilation + 1;
        let (output, before) = match self.padding {
            Padding::Same => {
                let output = input.div_ceil(stride);
                (output, (output.saturating_sub(1) * stride + span).saturating_sub(input) / 2)
            }
            Padding::Explicit(sizes) => {
                let padded = input + sizes[axis][0] + sizes[axis][1];
                // TensorFlow rounds towards zero, so a slightly large window is no error.
                ensure!(
                    padded + 2 * stride > span,
                    "Computed output size would be negative: window {span}, input {padded}"
                );
                ((padded + stride).saturating_sub(span) / stride, sizes[axis][0])
            }
        };
        Ok(Slide { input, output, taps, stride, dilation, before })
    }

    #[inline]
    pub fn window(&self, input: &Image<usize>, taps: [usize; 3]) -> Result<Window> {
        let slide = |axis: usize| self.slide(axis, input.spatial[axis], taps[axis]);
        let slides = [slide(0)?, slide(1)?, slide(2)?];
        let is_padded_at_will = match self.padding {
            Padding::Same => self.dilations != Image::ONES,
            explicit => explicit != Padding::VALID,
        };
        if is_padded_at_will {
            budget::check(margin_bytes(input, &slides))?;
        }
        Ok(Window { batch: input.batch, slides })
    }

    /// What is known of the output's spatial sizes.
    pub fn output_dims(&self, input: [Dim; 3], taps: [Dim; 3]) -> Result<[Dim; 3]> {
        let mut dims = [None; 3];
        for (axis, dim) in dims.iter_mut().enumerate() {
            let Some(input) = input[axis] else { continue };
            if self.padding == Padding::Same {
                *dim = Some(input.div_ceil(self.strides.spatial[axis]));
            } else if let Some(taps) = taps[axis] {
                let output = self.slide(axis, input, taps.max(1))?.output;
                ensure!(
                    output > 0,
                    "Negative dimension size: a window of {taps} exceeds an input of {input}"
                );
                *dim = Some(output);
            }
        }
        Ok(dims)
    }
}
