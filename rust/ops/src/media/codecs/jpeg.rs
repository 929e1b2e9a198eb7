//! JPEG, through a port of the library that TensorFlow uses, so that the pixels are the same.

use libjpeg_turbo_rs::{DctMethod, Decoder, PixelFormat, ScalingFactor};

use crate::prelude::*;

pub(super) struct Options {
    ratio: usize,
    scale: ScalingFactor,
    dct: DctMethod,
    fancy_upscaling: bool,
    /// Whether the node asks for an image even from a file that is cut off.
    recovers: bool,
}

impl Options {
    /// Only `DecodeJpeg` has these attributes.
    pub fn new(attrs: &Attrs) -> Result<Self> {
        let ratio = attrs.int("ratio").unwrap_or(1);
        ensure!(matches!(ratio, 1 | 2 | 4 | 8), "ratio must be 1, 2, 4 or 8, not {ratio}");
        let dct = match attrs.text("dct_method").unwrap_or_default() {
            "" | "INTEGER_FAST" => DctMethod::IsFast,
            "INTEGER_ACCURATE" => DctMethod::IsLow,
            other => {
                return Err(invalid!(
                    "dct_method '{other}' is not INTEGER_FAST or INTEGER_ACCURATE"
                ));
            }
        };
        Ok(Self {
            ratio: ratio as usize,
            scale: ScalingFactor::try_new(1, ratio as u32).map_err(|error| invalid!("{error}"))?,
            dct,
            fancy_upscaling: attrs.bool("fancy_upscaling").unwrap_or(true),
            recovers: attrs.bool("try_recover_truncated").unwrap_or(false)
                || attrs.float("acceptable_fraction").is_ok_and(|fraction| fraction < 1.0),
        })
    }
}

pub(super) fn decode(contents: &[u8], channels: usize, options: &Options) -> Result<Tensor> {
    ensure!(channels != 4, "a JPEG has no alpha: channels must be 0, 1 or 3");
    let corrupt = |error| match options.recovers {
        true => invalid!("the JPEG is corrupt or cut off, and recovery is not supported: {error}"),
        false => invalid!("the JPEG is corrupt or cut off: {error}"),
    };
    let mut decoder = Decoder::new(contents).map_err(corrupt)?;
    let header = decoder.header();
    let stored = header.components.len();
    let shape = [header.height.into(), header.width.into(), stored];
    super::check_size(shape)?;
    // Huffman coding spends at least a bit on each block of 64 pixels.
    ensure!(
        decoder.is_arithmetic() || shape[0] * shape[1] / (64 * 8) <= contents.len(),
        "the JPEG is cut off: {} bytes cannot hold shape {shape:?}",
        contents.len()
    );
    // The decoder allocates for itself.
    budget::check(shape.iter().product::<usize>() / options.ratio.pow(2))?;
    ensure!((stored, channels) != (4, 1), "a CMYK JPEG cannot be read as grey: use 3 channels");
    let (format, decoded) = match (stored, channels) {
        (4, _) => (PixelFormat::Cmyk, 4),
        (1, _) | (_, 1) => (PixelFormat::Grayscale, 1),
        _ => (PixelFormat::Rgb, 3),
    };
    decoder.set_output_format(format);
    decoder.set_scale(options.scale);
    decoder.set_dct_method(options.dct);
    decoder.set_fast_upsample(!options.fancy_upscaling);
    let image = decoder.decode_image().map_err(corrupt)?;
    if stored != 4 {
        return Tensor::from_bytes(DType::U8, &[image.height, image.width, decoded], &image.data);
    }
    // Adobe's files, which nearly all CMYK ones are, store the inks inverted.
    let is_inverted = contents.windows(9).any(|w| w[..2] == [0xff, 0xee] && w[4..] == *b"Adobe");
    let light = |ink: u8| u32::from(if is_inverted { ink } else { 255 - ink });
    Tensor::from_fn(&[image.height, image.width, 3], |i| {
        let pixel = &image.data[i / 3 * 4..];
        (light(pixel[i % 3]) * light(pixel[3]) / 255) as u8
    })
}
