//! Consecutive convolutions, a band of rows at a time, so that what lies between them stays in L2.

use std::ops::Range;
use std::sync::OnceLock;

use super::{Convolution, Filter, Method};
use crate::epilogue::{Addend, Epilogue};
use crate::floats::{OutOfMemory, Scratch};
use crate::gemm::NARROW_COLUMNS;
use crate::window::Slide;
use crate::{Pool, Precision, SharedSlice};

/// The values between two links that one thread's L2 cache holds without banding.
const CACHED_LEN: usize = 96 << 10;
/// The values between two links in one band.
const BAND_LEN: usize = 32 << 10;
/// Tasks compute the rows at their edges twice, which so many values repay.
const TASK_LEN: usize = 192 << 10;

/// One convolution of a chain. Only the last may have an addend.
pub struct Link<'a> {
    pub filter: &'a Filter,
    pub conv: Convolution,
    pub epilogue: Epilogue<'a>,
}

impl Link<'_> {
    fn height(&self) -> &Slide {
        &self.conv.window.slides[1]
    }

    /// The values in one row of the input, and of the output.
    fn row_lens(&self) -> [usize; 2] {
        let width = &self.conv.window.slides[2];
        [width.input * self.conv.inputs, width.output * self.conv.outputs]
    }

    /// Whether any cut into bands leaves each sum as it is.
    fn is_divisible(&self) -> bool {
        let is_exact = match &self.filter.method {
            // The levels of int8 patches come from their whole image.
            Method::Direct(groups) if groups[0].precision() == Precision::Int8 => {
                self.conv.window.taps() == 1
            }
            Method::Direct(_) => self.conv.group_channels()[1] > NARROW_COLUMNS,
            Method::Depthwise(_) => true,
            Method::Winograd(_) => false,
        };
        let window = &self.conv.window;
        is_exact && window.slides[0] == Slide::UNIT && window.output_pixels() > 0
    }

    /// The input rows that some output rows read.
    fn sources(&self, rows: &Range<usize>) -> Range<usize> {
        let height = self.height();
        let end = Slide { output: rows.end, ..*height }.reach();
        let inside = |padded: usize| padded.saturating_sub(height.before).min(height.input);
        inside(rows.start * height.stride)..inside(end)
    }

    /// Computes some rows of one image from their [`Self::sources`].
    fn convolve_rows(
        &self,
        rows: &Range<usize>,
        input: &[f32],
        addend: Addend,
        output: &mut [f32],
    ) -> Result<(), OutOfMemory> {
        let (mut conv, height) = (self.conv, self.height());
        conv.window.batch = 1;
        conv.window.slides[1] = Slide {
            input: self.sources(rows).len(),
            output: rows.len(),
            before: height.before.saturating_sub(rows.start * height.stride),
            ..*height
        };
        let epilogue = Epilogue { addend, ..self.epilogue };
        self.filter.convolve(Pool::INLINE, &conv, input, &epilogue, output)
    }
}

/// The most values between two links.
fn widest(links: &[Link]) -> usize {
    let len = |link: &Link| link.conv.window.input_pixels().saturating_mul(link.conv.inputs);
    links[1..].iter().map(len).max().unwrap_or(0)
}

/// Whether [`convolve_in_bands`] gives the results of one link after another, and sooner.
pub fn suits_bands(pool: Pool, links: &[Link]) -> bool {
    links.iter().all(Link::is_divisible) && widest(links) / pool.threads() > CACHED_LEN
}

/// Runs links that [`suits_bands`] accepts, each on the output of the one before.
pub fn convolve_in_bands(
    pool: Pool,
    links: &[Link],
    input: &[f32],
    output: &mut [f32],
) -> Result<(), OutOfMemory> {
    let (first, last) = (&links[0], &links[links.len() - 1]);
    let (height, row_len) = (last.height().output, last.row_lens()[1]);
    let (rows, image_len) = (output.len() / row_len, first.height().input * first.row_lens()[0]);
    let (threads, widest) = (pool.threads(), widest(links));
    let band = BAND_LEN.div_ceil(widest.div_ceil(rows));
    let each = if threads == 1 { 1 } else { (widest / threads / TASK_LEN).clamp(1, 8) };
    let tasks = rows.min(threads * each);
    let (output, failure) = (SharedSlice::new(output), OnceLock::new());
    let run_task = |task: usize| {
        let (mut row, end) = (rows * task / tasks, rows * (task + 1) / tasks);
        let mut bands = Bands::new(links, band)?;
        while row < end {
            let (image, y) = (row / height, row % height);
            let count = band.min(height - y).min(end - row);
            if y == 0 {
                bands.forget();
            }
            let place = row * row_len..(row + count) * row_len;
            let addend = match last.epilogue.addend {
                Addend::Values(values) => Addend::Values(&values[place.clone()]),
                other => other,
            };
            // SAFETY: each task has its own rows.
            let target = unsafe { output.slice(place) };
            let (image, rows) = (&input[image * image_len..][..image_len], y..y + count);
            last.convolve_rows(&rows, bands.rows(image, last.sources(&rows))?, addend, target)?;
            row += count;
        }
        Ok(())
    };
    pool.for_each(tasks, |task| {
        if let Err(error) = run_task(task) {
            failure.get_or_init(|| error);
        }
    });
    failure.into_inner().map_or(Ok(()), Err)
}

/// The latest output rows of one link.
struct Band<'a> {
    link: &'a Link<'a>,
    rows: Range<usize>,
    values: Scratch,
}

/// A band for each link but the last, the latest link first.
struct Bands<'a> {
    bands: Vec<Band<'a>>,
    input_row_len: usize,
}

impl<'a> Bands<'a> {
    /// With room to give the last link what `rows` of its own need.
    fn new(links: &'a [Link<'a>], mut rows: usize) -> Result<Self, OutOfMemory> {
        let band = |pair: &'a [Link<'a>]| {
            let height = pair[1].height();
            rows = Slide { output: rows.min(height.output), ..*height }.reach().min(height.input);
            let values = Scratch::new(rows.saturating_mul(pair[0].row_lens()[1]))?;
            Ok(Band { link: &pair[0], rows: 0..0, values })
        };
        let bands = links.windows(2).rev().map(band).collect::<Result<_, _>>()?;
        Ok(Self { bands, input_row_len: links[0].row_lens()[0] })
    }

    fn forget(&mut self) {
        self.bands.iter_mut().for_each(|band| band.rows = 0..0);
    }

    /// Some rows of the last link's input, which start no earlier than those before.
    fn rows<'b>(
        &'b mut self,
        image: &'b [f32],
        rows: Range<usize>,
    ) -> Result<&'b [f32], OutOfMemory> {
        advance(&mut self.bands, image, self.input_row_len, rows)
    }
}

/// Moves the first band on to `wanted`. Rows that it has already are not computed again.
fn advance<'a>(
    bands: &'a mut [Band],
    image: &'a [f32],
    image_row_len: usize,
    wanted: Range<usize>,
) -> Result<&'a [f32], OutOfMemory> {
    let Some((Band { link, rows, values }, earlier)) = bands.split_first_mut() else {
        return Ok(&image[wanted.start * image_row_len..wanted.end * image_row_len]);
    };
    let (row_len, fresh) = (link.row_lens()[1], rows.end.max(wanted.start)..wanted.end);
    let kept = (fresh.start - wanted.start) * row_len;
    if kept > 0 {
        let start = (wanted.start - rows.start) * row_len;
        values.copy_within(start..start + kept, 0);
    }
    let values = &mut values[..wanted.len() * row_len];
    if !fresh.is_empty() {
        let input = advance(earlier, image, image_row_len, link.sources(&fresh))?;
        link.convolve_rows(&fresh, input, Addend::None, &mut values[kept..])?;
    }
    *rows = wanted;
    Ok(values)
}
