//! Images with their zero padding spelt out, so that every patch has the same layout.

use crate::Pool;
use crate::floats::{OutOfMemory, Scratch};
use crate::window::Window;

/// How one axis is padded: `size` values are placed `before` from the start of `padded`.
#[derive(Clone, Copy)]
pub(super) struct Margin {
    pub size: usize,
    pub before: usize,
    pub padded: usize,
}

pub(super) struct Padded<'a> {
    original: &'a [f32],
    copy: Option<Scratch>,
    /// The distances between images, planes, lines and pixels.
    pub steps: [usize; 4],
}

impl<'a> Padded<'a> {
    /// The input of a window that has outputs.
    pub fn input(
        pool: Pool,
        window: &Window,
        channels: usize,
        values: &'a [f32],
    ) -> Result<Self, OutOfMemory> {
        let margins = window.slides.map(|slide| Margin {
            size: slide.input,
            before: slide.before,
            padded: slide.reach().max(slide.before + slide.input),
        });
        Self::new(pool, window.batch, margins, channels, values)
    }

    pub fn new(
        pool: Pool,
        batch: usize,
        margins: [Margin; 3],
        channels: usize,
        original: &'a [f32],
    ) -> Result<Self, OutOfMemory> {
        let [depth, height, width] = margins;
        let line_len = width.padded.saturating_mul(channels);
        let plane_len = height.padded.saturating_mul(line_len);
        let steps = [depth.padded.saturating_mul(plane_len), plane_len, line_len, channels];
        if margins.iter().all(|margin| margin.padded == margin.size) {
            return Ok(Self { original, copy: None, steps });
        }
        let mut copy = Scratch::new(batch.saturating_mul(steps[0]))?;
        let lines_per_task = (1usize << 13).div_ceil(line_len);
        let pool = pool.only_if(copy.len() >= 1 << 15);
        pool.for_chunks(&mut copy, lines_per_task * line_len, |task, lines| {
            for (index, line) in lines.chunks_mut(line_len).enumerate() {
                let index = task * lines_per_task + index;
                let (plane, y) = (index / height.padded, index % height.padded);
                let (image, z) = (plane / depth.padded, plane % depth.padded);
                let (z, y) = (z.wrapping_sub(depth.before), y.wrapping_sub(height.before));
                if z >= depth.size || y >= height.size {
                    line.fill(0.0);
                    continue;
                }
                let len = width.size * channels;
                let start = ((image * depth.size + z) * height.size + y) * len;
                let (before, rest) = line.split_at_mut(width.before * channels);
                before.fill(0.0);
                rest[..len].copy_from_slice(&original[start..][..len]);
                rest[len..].fill(0.0);
            }
        });
        Ok(Self { original, copy: Some(copy), steps })
    }

    pub fn values(&self) -> &[f32] {
        self.copy.as_deref().unwrap_or(self.original)
    }
}
