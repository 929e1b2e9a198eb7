//! PNG.

use std::io::Cursor;

use png::{BitDepth, ColorType, DeflateCompression, Transformations};

use crate::prelude::*;

/// No deflate stream expands more than this many times.
const MAX_EXPANSION: usize = 1032;

/// The first frame, as uint8 or uint16. `channels` matters only when it is 0.
pub(super) fn decode(contents: &[u8], channels: usize) -> Result<Tensor> {
    let corrupt = |error| invalid!("the PNG is corrupt or cut off: {error}");
    let mut decoder = png::Decoder::new(Cursor::new(contents));
    decoder.set_transformations(Transformations::EXPAND);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let mut reader = decoder.read_info().map_err(corrupt)?;
    let ((color, depth), info) = (reader.output_color_type(), reader.info());
    let (shape, stored) =
        ([info.height as usize, info.width as usize, color.samples()], info.color_type);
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
    // Unless asked for, a transparent colour adds an alpha channel only to a palette.
    match channels == 0 && stored != ColorType::Indexed {
        true => super::with_channels(image, stored.samples()),
        false => Ok(image),
    }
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
            writer.finish().map(|()| Bytes::from(contents))
        };
        let image_len = height * width * channels * images.dtype().width();
        let files: Result<Vec<_>, _> = samples.bytes().chunks(image_len).map(encode).collect();
        Tensor::from_slice(batch, &files.map_err(|error| invalid!("cannot encode a PNG: {error}"))?)
    })
}
