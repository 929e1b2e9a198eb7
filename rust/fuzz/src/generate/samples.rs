//! Small valid values, as seeds.

use libjpeg_turbo_rs::{PixelFormat, Subsampling};
use tinytf_tensor::{DType, Tensor};

use super::hints::Fill;
use super::tensors::Theme;
use crate::choices::Choices;

/// A matrix of each dtype that has elements.
pub fn tensors() -> Vec<Tensor> {
    let usual = &mut Choices::default();
    let theme = Theme::new(2, b"", usual);
    DType::ALL.iter().flat_map(|&dtype| theme.tensor(dtype, ("*", Fill::Count), usual)).collect()
}

/// A WAV file of two samples.
pub fn sound() -> Vec<u8> {
    let format = [16, 1 << 16 | 1, 8000, 16000, 16 << 16 | 2].map(u32::to_le_bytes);
    [b"RIFF\x28\0\0\0WAVEfmt ", format.as_flattened(), b"data\x04\0\0\0\x01\0\x02\0"].concat()
}

/// A PNG, a JPEG and a BMP of 4 by 4 pixels.
pub fn images() -> [Vec<u8>; 3] {
    let (pixels, mut png) = (Vec::from_iter(0..48), Vec::new());
    let mut encoder = png::Encoder::new(&mut png, 4, 4);
    encoder.set_color(png::ColorType::Rgb);
    encoder.write_header().and_then(|mut writer| writer.write_image_data(&pixels)).expect("a PNG");
    let jpeg = libjpeg_turbo_rs::compress(&pixels, 4, 4, PixelFormat::Rgb, 75, Subsampling::S420);
    let fields: [u32; 8] = [82, 0, 34, 40, 4, 4, 24 << 16 | 1, 0];
    let bmp = [b"BM", fields.map(u32::to_le_bytes).as_flattened(), &pixels].concat();
    [png, jpeg.expect("a JPEG"), bmp]
}
