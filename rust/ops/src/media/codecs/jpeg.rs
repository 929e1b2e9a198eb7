//! JPEG, through a port of the library that TensorFlow uses, so that the pixels are the same.

use libjpeg_turbo_rs::{
    ColorSpace, DctMethod, DecodeWarning, Decoder, Image, JpegError, PixelFormat, ScalingFactor,
    read_coefficients, write_coefficients_optimized,
};

use crate::prelude::*;

pub(super) struct Options {
    ratio: usize,
    scale: ScalingFactor,
    dct: DctMethod,
    fancy_upscaling: bool,
    /// Whether a file that is cut off is read as if it ended properly, with the rest grey.
    recovers: bool,
    /// Otherwise, the share of the rows that such a file must have. The rest is black.
    least_fraction: f32,
}

impl Options {
    fn decode(&self, mut decoder: Decoder, format: PixelFormat) -> Result<Image, JpegError> {
        decoder.set_output_format(format);
        decoder.set_scale(self.scale);
        decoder.set_dct_method(self.dct);
        decoder.set_fast_upsample(!self.fancy_upscaling);
        decoder.set_lenient(self.recovers || self.least_fraction < 1.0);
        decoder.decode_image()
    }

    /// The decoder upsamples four components wrongly, and three rightly. So the coefficients are
    /// regrouped without loss, into a file that ends in the third ink and one that ends in black.
    fn decode_subsampled_inks(&self, contents: &[u8], is_ycck: bool) -> Result<Image, JpegError> {
        let mut coefficients = read_coefficients(contents)?;
        let black = coefficients.components.split_off(3);
        (coefficients.saw_jfif_marker, coefficients.adobe_transform) =
            (false, Some(is_ycck.into()));
        let decode = |file: Vec<u8>| self.decode(Decoder::new(&file)?, PixelFormat::Rgb);
        let mut image = decode(write_coefficients_optimized(&coefficients)?)?;
        coefficients.components.splice(2.., black);
        coefficients.adobe_transform = Some(0);
        let with_black = decode(write_coefficients_optimized(&coefficients)?)?;
        let ink = |sample: u8| if is_ycck { 255 - sample } else { sample };
        let pixels = image.data.chunks_exact(3).zip(with_black.data.chunks_exact(3));
        image.data = pixels.flat_map(|(a, b)| [ink(a[0]), ink(a[1]), ink(a[2]), b[2]]).collect();
        Ok(image)
    }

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
            recovers: attrs.bool("try_recover_truncated").unwrap_or(false),
            least_fraction: attrs.float("acceptable_fraction").unwrap_or(1.0),
        })
    }

    /// Judges what a lenient decoder met. A row of blocks is `block_rows` rows of the file's pixels.
    fn settle(&self, image: &mut Image, block_rows: usize, height: usize) -> Result<()> {
        for warning in &image.warnings {
            let &DecodeWarning::TruncatedData { decoded_mcus, total_mcus } = warning else {
                let is_harmless = matches!(warning, DecodeWarning::ExtraneousData { .. });
                ensure!(is_harmless, "the JPEG is corrupt: {warning:?}");
                continue;
            };
            if !self.recovers {
                let whole = decoded_mcus * height.div_ceil(block_rows) / total_mcus.max(1);
                let rows = (whole * block_rows / self.ratio).min(image.height);
                ensure!(
                    rows as f32 >= self.least_fraction * image.height as f32,
                    "the JPEG is cut off after {rows} of {} rows, under the acceptable_fraction",
                    image.height
                );
                let kept = image.data.len() / image.height * rows;
                image.data[kept..].fill(0);
            }
        }
        Ok(())
    }
}

/// The height, width and channels that the header states.
pub(super) fn shape(contents: &[u8]) -> Result<[usize; 3]> {
    let decoder =
        Decoder::new(contents).map_err(|error| invalid!("the JPEG is corrupt: {error}"))?;
    let header = decoder.header();
    Ok([header.height.into(), header.width.into(), header.components.len()])
}

pub(super) fn decode(contents: &[u8], channels: usize, options: &Options) -> Result<Tensor> {
    ensure!(channels != 4, "a JPEG has no alpha: channels must be 0, 1 or 3");
    let corrupt = |error| invalid!("the JPEG is corrupt or cut off: {error}");
    let decoder = Decoder::new(contents).map_err(corrupt)?;
    let header = decoder.header();
    let stored = header.components.len();
    let shape = [header.height.into(), header.width.into(), stored];
    super::check_size(shape)?;
    // Huffman coding spends at least a bit on each block of 64 pixels.
    ensure!(
        decoder.is_arithmetic()
            || options.recovers
            || shape[0] * shape[1] / (64 * 8) <= contents.len(),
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
    let samplings =
        header.components.iter().map(|part| (part.horizontal_sampling, part.vertical_sampling));
    let samplings: Vec<_> = samplings.collect();
    let image = if stored == 4 && samplings.iter().any(|&sampling| sampling != samplings[0]) {
        ensure!(
            samplings
                .iter()
                .all(|&(across, down)| across <= samplings[0].0 && down <= samplings[0].1),
            "a CMYK JPEG with the samplings {samplings:?} is not supported: save it as RGB"
        );
        budget::check(shape.iter().product::<usize>() * size_of::<i16>())?;
        options.decode_subsampled_inks(contents, decoder.jpeg_color_space() == ColorSpace::Ycck)
    } else {
        options.decode(decoder, format)
    };
    let mut image = image.map_err(corrupt)?;
    let tallest = samplings.iter().map(|sampling| sampling.1).max().filter(|_| stored > 1);
    options.settle(&mut image, 8 * usize::from(tallest.unwrap_or(1).max(1)), shape[0])?;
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
