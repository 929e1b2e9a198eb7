//! GIF. As in TensorFlow, each frame is drawn over the one before.

use std::num::NonZero;

use ::gif::{ColorOutput, DecodeOptions, MemoryLimit};

use super::{MAX_SAMPLES, check_size};
use crate::prelude::*;

/// Up to `limit` frames, as `[frames, height, width, 3]`.
pub(super) fn decode(contents: &[u8], limit: usize) -> Result<Tensor> {
    let corrupt = |error| invalid!("the GIF is corrupt or cut off: {error}");
    let mut options = DecodeOptions::new();
    options.set_color_output(ColorOutput::RGBA);
    options.set_memory_limit(
        NonZero::new(MAX_SAMPLES as u64).map_or(MemoryLimit::Unlimited, MemoryLimit::Bytes),
    );
    // The first pass only measures: frames may stick out of the screen that the header states.
    let mut skimming = options.clone();
    skimming.skip_frame_decoding(true);
    let mut headers = skimming.read_info(contents).map_err(corrupt)?;
    let (mut count, mut height, mut width) = (0usize, 0, 0);
    while let Some(frame) = headers.read_next_frame().map_err(corrupt)? {
        (height, width) = (height.max(frame.height.into()), width.max(frame.width.into()));
        count += 1;
    }
    let count = count.min(limit);
    check_size([count.saturating_mul(height), width, 3])?;
    budget::check(4 * height * width)?;
    let mut frames = Tensor::zeros(DType::U8, &[count, height, width, 3])?;
    let (samples, len) = (frames.values_mut::<u8>(), height * width * 3);
    let mut decoder = options.read_info(contents).map_err(corrupt)?;
    for index in 0..count {
        let Some(frame) = decoder.read_next_frame().map_err(corrupt)? else { break };
        if index > 0 {
            samples.copy_within((index - 1) * len..index * len, index * len);
        }
        let rows = frame.buffer.chunks((4 * usize::from(frame.width)).max(1));
        for (y, row) in (usize::from(frame.top)..height).zip(rows) {
            for (x, pixel) in (usize::from(frame.left)..width).zip(row.chunks_exact(4)) {
                if pixel[3] != 0 {
                    samples[index * len + (y * width + x) * 3..][..3].copy_from_slice(&pixel[..3]);
                }
            }
        }
    }
    Ok(frames)
}
