//! PNG.

use std::io::Cursor;

use png::{BitDepth, ColorType, DeflateCompression, Transformations};

use crate::prelude::*;

/// No deflate stream expands more than this many times.
const MAX_EXPANSION: usize = 1032;

/// The first frame, as uint8 or uint16, on its way to `channels` and `wanted`.
pub(super) fn decode(contents: &[u8], channels: usize, wanted: DType) -> Result<Tensor> {
    let corrupt = |error| invalid!("the PNG is corrupt or cut off: {error}");
    let mut decoder = png::Decoder::new(Cursor::new(contents));
    decoder.set_transformations(Transformations::EXPAND);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let mut reader = decoder.read_info().map_err(corrupt)?;
    let ((color, depth), info) = (reader.output_color_type(), reader.info());
    let (shape, stored) =
        ([info.height as usize, info.width as usize, color.samples()], info.color_type);
    let gamma = info.gamma().map(|gamma| f64::from(gamma.into_scaled()) / 1e5);
    let significant_bits = info.sbit.as_ref().and_then(|bits| bits.iter().take(3).max().copied());
    super::check_size(shape)?;
    ensure!(
        info.raw_bytes() / MAX_EXPANSION <= contents.len(),
        "the PNG is cut off: {} bytes cannot hold shape {shape:?}",
        contents.len()
    );
    let dtype = if depth == BitDepth::Sixteen { DType::U16 } else { DType::U8 };
    let mut image = Tensor::zeros(dtype, &shape)?;
    reader.next_frame(image.bytes_mut()).map_err(corrupt)?;
    if dtype == DType::U16 {
        image.values_mut::<u16>().iter_mut().for_each(|sample| *sample = u16::from_be(*sample));
    }
    // libpng ignores a gamma that is absurd, or within 5% of 1.
    let counts = |gamma: &f64| (16e-5..=6250.0).contains(gamma) && !(0.95..=1.05).contains(gamma);
    if let Some(gamma) = gamma.filter(|gamma| counts(gamma) && channels == 1 && shape[2] >= 3) {
        let bits = match (dtype, wanted) {
            (DType::U8, _) => 8,
            (_, DType::U8) => significant_bits.unwrap_or(16).clamp(8, 11),
            _ => significant_bits.unwrap_or(16).clamp(8, 16),
        };
        return grey_in_linear_light(&image, gamma, bits.into());
    }
    // Unless asked for, a transparent colour adds an alpha channel only to a palette.
    match channels == 0 && stored != ColorType::Indexed {
        true => super::with_channels(image, stored.samples()),
        false => Ok(image),
    }
}

/// Undoes the file's gamma, weighs the colours, and applies it again. As in libpng, each of those
/// steps rounds, and the two curves see only a sample's first `bits`.
fn grey_in_linear_light(image: &Tensor, gamma: f64, bits: u32) -> Result<Tensor> {
    let [height, width, channels] = image.dims("an image")?;
    dispatch!(image.dtype(), [u8, u16], T => {
        let curve = |power: f64| -> Vec<T> {
            let level = |step: u32| (f64::from(step) / f64::from((1u32 << bits) - 1)).powf(power);
            (0..1 << bits).map(|step| (f64::from(T::MAX) * level(step)).round() as T).collect()
        };
        let reciprocal = |value: f64| (1e5 / value).round() / 1e5;
        let inverse = reciprocal(gamma);
        let (to_linear, from_linear, shift) = (curve(inverse), curve(reciprocal(inverse)), T::BITS - bits);
        let samples = image.values::<T>();
        Tensor::from_fn(&[height, width, 1], |pixel| {
            let colours = [0, 1, 2].map(|colour| samples[pixel * channels + colour]);
            let linear = colours.map(|sample| to_linear[usize::from(sample) >> shift].into());
            match colours {
                [r, g, b] if r == g && g == b => r,
                _ => from_linear[((super::luma(linear) + (1 << 14)) >> (15 + shift)) as usize],
            }
        })
    })
}

pub(super) fn encode(setup: &Setup) -> KernelResult {
    let compression = match setup.attrs.int("compression")? {
        -1 => DeflateCompression::Level(6),
        0 => DeflateCompression::NoCompression,
        level @ 1..=9 => DeflateCompression::Level(level as u8),
        level => return Err(invalid!("compression must be from -1 to 9, not {level}")),
    };
    kernel(move |call| {
        let images = &call.inputs[0];
        let Some((batch, &shape @ [height, width, channels])) = images.shape().split_last_chunk()
        else {
            return Err(invalid!("image must have at least rank 3, not {:?}", images.shape()));
        };
        super::check_size(shape)?;
        let color = match channels {
            1 => ColorType::Grayscale,
            2 => ColorType::GrayscaleAlpha,
            3 => ColorType::Rgb,
            4 => ColorType::Rgba,
            _ => return Err(invalid!("image must have 1 to 4 channels, not {channels}")),
        };
        let (depth, samples) = match images.dtype() {
            DType::U8 => (BitDepth::Eight, images.clone()),
            _ => {
                let samples = images.values::<u16>();
                (BitDepth::Sixteen, Tensor::from_fn(images.shape(), |i| samples[i].to_be())?)
            }
        };
        let encode = |image: &[u8]| {
            let mut contents = Vec::new();
            let mut encoder = png::Encoder::new(&mut contents, width as u32, height as u32);
            encoder.set_color(color);
            encoder.set_depth(depth);
            encoder.set_deflate_compression(compression);
            let mut writer = encoder.write_header()?;
            writer.write_image_data(image)?;
            writer.finish().map(|()| ByteString::from(contents))
        };
        let image_len = height * width * channels * images.dtype().width();
        let files: Result<Vec<_>, _> = samples.bytes().chunks(image_len).map(encode).collect();
        Tensor::from_slice(batch, &files.map_err(|error| invalid!("cannot encode a PNG: {error}"))?)
    })
}
