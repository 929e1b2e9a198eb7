//! Image files. As in TensorFlow, the contents choose the decoder, not the op's name.

mod bmp;
mod gif;
mod jpeg;
mod jpeg_encoder;
mod png;

use crate::array::arguments::size_vector;
use crate::array::window::Window;
use crate::prelude::*;

/// The most samples (pixels times channels) in a decoded image.
const MAX_SAMPLES: usize = 1 << 29;

pub(super) const OPS: &[Op] = &[
    Op::new(
        "DecodeJpeg(contents: string) -> image: uint8; channels: int = 0; ratio: int = 1;
         fancy_upscaling: bool = true; try_recover_truncated: bool = false;
         acceptable_fraction: float = 1; dct_method: string = ''",
        image_shape,
        |setup| decode(setup, STILL, Frames::One),
    ),
    Op::new(
        "DecodeAndCropJpeg(contents: string, crop_window: int32) -> image: uint8; channels: int = 0;
         ratio: int = 1; fancy_upscaling: bool = true; try_recover_truncated: bool = false;
         acceptable_fraction: float = 1; dct_method: string = ''",
        image_shape,
        |setup| decode(setup, &[Format::Jpeg], Frames::One),
    ),
    Op::new(
        "ExtractJpegShape(contents: string) -> image_shape: output_type; output_type: index = int32",
        |infer| infer.output(PartialShape::known(&[3])),
        |setup| {
            let dtype = setup.output_dtype(0);
            kernel(move |call| size_vector(dtype, &jpeg::shape(&call.inputs[0].item::<ByteString>()?)?))
        },
    ),
    Op::new(
        "DecodeGif(contents: string) -> image: uint8",
        |infer| {
            infer.shape(0).with_rank::<0>()?;
            infer.output(PartialShape::new([None, None, None, Some(3)]))
        },
        |setup| decode(setup, STILL, Frames::Always),
    ),
    Op::new(
        "DecodePng(contents: string) -> image: dtype; channels: int = 0;
         dtype: {uint8, uint16} = uint8",
        image_shape,
        |setup| decode(setup, STILL, Frames::One),
    ),
    Op::new(
        "DecodeBmp(contents: string) -> image: uint8; channels: int = 0",
        image_shape,
        |setup| decode(setup, &[Format::Bmp], Frames::One),
    ),
    Op::new(
        "DecodeImage(contents: string) -> image: dtype; channels: int = 0;
         dtype: {uint8, uint16, float32} = uint8; expand_animations: bool = true",
        image_shape,
        |setup| {
            let expands = setup.attrs.bool("expand_animations")?;
            let formats = &[Format::Jpeg, Format::Png, Format::Gif, Format::Bmp];
            decode(setup, formats, if expands { Frames::OfGif } else { Frames::First })
        },
    ),
    Op::new(
        "EncodePng(image: T) -> contents: string; compression: int = -1;
         T: {uint8, uint16} = uint8",
        encoded_shape,
        png::encode,
    ),
    Op::new(
        "EncodeJpeg(image: uint8) -> contents: string; format: {'', 'grayscale', 'rgb'} = '';
         quality: int = 95; progressive: bool = false; optimize_size: bool = false;
         chroma_downsampling: bool = true; density_unit: {'in', 'cm'} = 'in'; x_density: int = 300;
         y_density: int = 300; xmp_metadata: string = ''",
        |infer| infer.shape(0).with_rank::<3>().and_then(|_| shapes::scalar(infer)),
        jpeg_encoder::encode,
    ),
    Op::new(
        "EncodeJpegVariableQuality(images: uint8, quality: int32) -> contents: string",
        |infer| infer.shape(0).with_rank::<3>().and_then(|_| shapes::scalar(infer)),
        jpeg_encoder::encode,
    ),
];

/// What the ops that are named for one of these formats all read.
const STILL: &[Format] = &[Format::Jpeg, Format::Png, Format::Gif];

/// What an op does about the frames of an animation.
#[derive(Clone, Copy, PartialEq)]
enum Frames {
    /// It refuses several.
    One,
    First,
    /// A GIF has an axis of them.
    OfGif,
    /// Any image has an axis of them.
    Always,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Format {
    Jpeg,
    Png,
    Gif,
    Bmp,
}

impl Format {
    fn of(contents: &[u8]) -> Result<Self> {
        match contents {
            [0xff, 0xd8, 0xff, ..] => Ok(Self::Jpeg),
            [0x89, b'P', b'N', b'G', ..] => Ok(Self::Png),
            [b'B', b'M', ..] => Ok(Self::Bmp),
            [b'G', b'I', b'F', b'8', ..] => Ok(Self::Gif),
            _ if contents.get(8..12) == Some(b"WEBP") => {
                Err(status!(Unimplemented, "WebP is not supported: convert to PNG"))
            }
            _ => Err(invalid!(
                "Unknown image file format: {} bytes that start with '{}' are no JPEG, PNG, GIF or BMP",
                contents.len(),
                contents[..contents.len().min(16)].escape_ascii()
            )),
        }
    }
}

fn image_shape(infer: &mut Infer) -> Result<()> {
    infer.shape(0).with_rank::<0>()?;
    let channels = Some(infer.attrs.size("channels")?).filter(|&channels| channels > 0);
    match infer.attrs.bool("expand_animations") {
        Ok(true) => Ok(()),
        _ => {
            let window = infer.inputs.get(1).and_then(|_| infer.ints(1)).unwrap_or_default();
            let side = |at: usize| window.get(at).and_then(|&size| usize::try_from(size).ok());
            infer.output(PartialShape::new([side(2), side(3), channels]))
        }
    }
}

fn encoded_shape(infer: &mut Infer) -> Result<()> {
    infer.shape(0).skip(3)?;
    let Some(dims) = infer.shape(0).dims() else { return Ok(()) };
    infer.output(PartialShape::new(dims[..dims.len() - 3].iter().copied()))
}

/// Refuses a header that asks for an absurd image, before anything is allocated.
fn check_size(shape @ [height, width, channels]: [usize; 3]) -> Result<()> {
    let samples = height.saturating_mul(width).saturating_mul(channels);
    ensure!(
        (1..=MAX_SAMPLES).contains(&samples),
        "an image must have from 1 to {MAX_SAMPLES} samples, but this one claims shape {shape:?}"
    );
    Ok(())
}

/// In fixed point, with 15 bits after the point.
fn luma([r, g, b]: [u32; 3]) -> u32 {
    9797 * r + 19234 * g + 3737 * b
}

/// A uint8 or uint16 image of grey or RGB, with or without alpha, as another of those.
fn with_channels(image: Tensor, wanted: usize) -> Result<Tensor> {
    let [height, width, channels] = image.dims("an image")?;
    if wanted == 0 || wanted == channels {
        return Ok(image);
    }
    let mut output = Tensor::scratch(image.dtype(), &[height, width, wanted])?;
    dispatch!(image.dtype(), [u8, u16], T => {
        let pixels = image.values::<T>().chunks_exact(channels);
        for (out, pixel) in output.values_mut::<T>().chunks_exact_mut(wanted).zip(pixels) {
            let [r, g, b] = [0, 1, 2].map(|color| pixel[if channels < 3 { 0 } else { color }]);
            if wanted < 3 {
                // libpng rounds only 16-bit samples.
                let sum = luma([r, g, b].map(u32::from));
                out[0] = ((sum + if T::BITS == 16 { 1 << 14 } else { 0 }) >> 15) as T;
            } else {
                out[..3].copy_from_slice(&[r, g, b]);
            }
            if wanted.is_multiple_of(2) {
                out[wanted - 1] = if channels.is_multiple_of(2) { pixel[channels - 1] } else { T::MAX };
            }
        }
        Ok(output)
    })
}

fn with_dtype(image: Tensor, dtype: DType, format: Format) -> Result<Tensor> {
    let shape = image.shape();
    if image.dtype() == dtype {
        Ok(image)
    } else if image.dtype() == DType::U8 {
        let samples = image.values::<u8>();
        // TensorFlow widens a PNG's samples by repeating the byte, and others by shifting it.
        let factor = if format == Format::Png { 257 } else { 256 };
        match dtype {
            DType::U16 => Tensor::from_fn(shape, |i| u16::from(samples[i]) * factor),
            _ => Tensor::from_fn(shape, |i| f32::from(samples[i]) * (1.0 / 255.0)),
        }
    } else {
        let samples = image.values::<u16>();
        match dtype {
            DType::U8 => Tensor::from_fn(shape, |i| (samples[i] >> 8) as u8),
            _ => Tensor::from_fn(shape, |i| f32::from(samples[i]) * (1.0 / 65535.0)),
        }
    }
}

fn decode_gif(contents: &[u8], channels: usize, frames: Frames) -> Result<Tensor> {
    ensure!(matches!(channels, 0 | 3), "a GIF is read with 3 channels, not {channels}");
    let limit = match frames {
        Frames::First => 1,
        Frames::One => 2,
        Frames::OfGif | Frames::Always => return gif::decode(contents, usize::MAX),
    };
    let images = gif::decode(contents, limit)?;
    ensure!(images.shape()[0] == 1, "this GIF is animated: use decode_gif or decode_image");
    images.row(0)
}

fn cropped(image: &Tensor, window: &Tensor, call: &Call) -> Result<Tensor> {
    let ([height, width, channels], asked) = (image.dims("the image")?, window.to_shape()?);
    match asked[..] {
        [y, x, rows @ (1..), columns @ (1..)] if y + rows <= height && x + columns <= width => {
            let axes = [(rows, (width * channels) as isize), (columns * channels, 1)];
            let window = Window::new((y * width + x) * channels, axes);
            window.read(image, &[rows, columns, channels], call.pool)
        }
        _ => Err(invalid!("the window {asked:?} is not inside an image of {height} by {width}")),
    }
}

fn decode(setup: &Setup, formats: &'static [Format], frames: Frames) -> KernelResult {
    let channels = if frames == Frames::Always { 3 } else { setup.attrs.size("channels")? };
    let dtype = setup.output_dtype(0);
    ensure!(matches!(channels, 0 | 1 | 3 | 4), "channels must be 0, 1, 3 or 4, not {channels}");
    let options = jpeg::Options::new(setup.attrs)?;
    kernel(move |call| {
        call.inputs[0].dims::<0>("contents")?;
        let contents = call.inputs[0].item::<ByteString>()?;
        let format = Format::of(&contents)?;
        ensure!(formats.contains(&format), "this is a {format:?} image: use DecodeImage");
        let image = match format {
            Format::Jpeg => jpeg::decode(&contents, channels, &options),
            Format::Png => png::decode(&contents, channels, dtype),
            Format::Bmp => bmp::decode(&contents),
            Format::Gif => {
                return with_dtype(decode_gif(&contents, channels, frames)?, dtype, format);
            }
        };
        let image = with_dtype(with_channels(image?, channels)?, dtype, format)?;
        match call.inputs.get(1) {
            Some(window) => cropped(&image, window, call),
            None if frames == Frames::Always => crate::array::stack(&[image], 0, call.pool),
            None => Ok(image),
        }
    })
}
