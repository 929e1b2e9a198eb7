//! Uncompressed BMP of 8, 24 or 32 bits to a pixel.

use crate::prelude::*;

const PLAIN: i32 = 0;
const BIT_FIELDS: i32 = 3;

pub(super) fn decode(contents: &[u8]) -> Result<Tensor> {
    let field = |offset: usize| {
        let bytes = contents.get(offset..).and_then(<[u8]>::first_chunk);
        bytes.map(|&bytes| i32::from_le_bytes(bytes)).ok_or_else(|| invalid!("the BMP is cut off"))
    };
    let (start, width, height, bits) = (field(10)?, field(18)?, field(22)?, field(28)? & 0xffff);
    ensure!(matches!(bits, 8 | 24 | 32), "a BMP must have 8, 24 or 32 bits a pixel, not {bits}");
    ensure!(matches!(field(30)?, PLAIN | BIT_FIELDS), "a compressed BMP is not supported");
    ensure!(start >= 0 && width > 0, "the BMP's header is corrupt");
    let shape @ [rows, columns, channels] =
        [height.unsigned_abs() as usize, width as usize, bits as usize / 8];
    super::check_size(shape)?;
    let row_len = columns * channels;
    let stride = row_len.next_multiple_of(4);
    let pixels = contents.get(start as usize..).filter(|rest| rest.len() >= rows * stride);
    let pixels = pixels.ok_or_else(|| invalid!("the BMP of shape {shape:?} is cut off"))?;

    let mut image = Tensor::scratch(DType::U8, &shape)?;
    for (row, output) in image.values_mut::<u8>().chunks_exact_mut(row_len).enumerate() {
        let source = if height < 0 { row } else { rows - 1 - row };
        output.copy_from_slice(&pixels[source * stride..][..row_len]);
        if channels > 1 {
            output.chunks_exact_mut(channels).for_each(|pixel| pixel.swap(0, 2));
        }
    }
    Ok(image)
}
