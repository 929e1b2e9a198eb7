//! Writing JPEG.

use libjpeg_turbo_rs::{DctMethod, Encoder, PixelFormat, Subsampling};

use crate::prelude::*;

/// The longest side that the library takes.
const MAX_SIDE: usize = 65500;

/// The attributes of `EncodeJpeg`. The op that takes its quality as an input has none.
pub(super) fn encode(setup: &Setup) -> KernelResult {
    let attrs = setup.attrs;
    let flag = |name, default| attrs.bool(name).unwrap_or(default);
    let (progressive, optimizes) = (flag("progressive", false), flag("optimize_size", false));
    let color =
        if flag("chroma_downsampling", true) { Subsampling::S420 } else { Subsampling::S444 };
    let unit = if attrs.text("density_unit") == Ok("cm") { 2 } else { 1 };
    let density = |name| {
        let density = attrs.int(name).unwrap_or(300);
        u16::try_from(density).map_err(|_| invalid!("{name} {density} is not from 0 to 65535"))
    };
    let (across, down) = (density("x_density")?, density("y_density")?);
    let stated_quality = attrs.int("quality").unwrap_or_default();
    let stated_format = attrs.text("format").unwrap_or_default().to_owned();
    let xmp = attrs.bytes("xmp_metadata").cloned().unwrap_or_default();
    kernel(move |call| {
        let (image, [height, width, channels]) = (&call.inputs[0], call.inputs[0].dims("image")?);
        let quality = call.inputs.get(1).map_or(Ok(stated_quality), Tensor::to_int)?;
        ensure!((0..=100).contains(&quality), "quality must be from 0 to 100, not {quality}");
        let (format, subsampling) = match (channels, &*stated_format) {
            (1, "" | "grayscale") => (PixelFormat::Grayscale, Subsampling::S444),
            (3, "" | "rgb") => (PixelFormat::Rgb, color),
            _ => {
                return Err(invalid!(
                    "a JPEG has 1 grayscale channel or 3 rgb ones, but format '{stated_format}' got {channels}"
                ));
            }
        };
        let fits = [height, width].iter().all(|side| (1..=MAX_SIDE).contains(side));
        ensure!(fits, "a JPEG's sides are from 1 to {MAX_SIDE}, not {height} and {width}");
        // The encoder allocates for itself.
        budget::check(3 * image.len())?;
        let mut encoder = Encoder::new(image.values(), width, height, format)
            .quality(quality.max(1) as u8)
            .force_baseline(true)
            .subsampling(subsampling)
            .dct_method(DctMethod::IsLow)
            .progressive(progressive)
            .optimize_huffman(optimizes)
            .density(unit, across, down);
        if !xmp.is_empty() {
            encoder = encoder.xmp_data(&xmp);
        }
        let file = encoder.encode().map_err(|error| invalid!("cannot encode the JPEG: {error}"))?;
        Ok(Tensor::scalar(ByteString::from(file)))
    })
}
