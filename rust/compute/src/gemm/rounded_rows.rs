//! A left operand in bfloat16 or int8, rounded as it comes. Each row has its own levels, so its
//! answer depends on no other.
//!
//! Trained networks put values a hundred times the others in a few channels. Those would leave the
//! rest a handful of levels and magnify their own weights' rounding, so they are multiplied apart.

use std::ops::Range;

use super::product::{count, for_each_row};
use super::rounded_weights::{ROUNDER, Rounding};
use super::tile::{Levels, Row, Tiling};
use super::{Axis, Packed, Product, Right, multiply_words};
use crate::epilogue::{Epilogue, Finish};
use crate::floats::Scratch;
use crate::registers::unroll;
use crate::simd::{Simd, SimdJob};
use crate::vecmath::to_bfloat16;
use crate::{Isa, Pool, Precision, SharedSlice};

/// An outlier is this many times the root mean square of its row.
const OUTLYING: f32 = 6.0;
/// At most one value in so many is an outlier.
const OUTLIER_SHARE: usize = 32;
/// The values that one task rounds.
const TASK: usize = 1 << 13;
/// A row's or an image's words follow its zero, its step, its number of outliers, and a gap.
const HEADER: usize = 4;

/// A rounded left operand, in records of `stride` words: a header, the words, and then for each
/// outlier its position and its value.
#[derive(Clone, Copy)]
pub(super) struct Records<'a> {
    pub values: &'a [f32],
    stride: usize,
    words: usize,
}

impl Records<'_> {
    fn record(&self, left: usize) -> &[f32] {
        &self.values[left - left % self.stride..][..self.stride]
    }

    /// The words, at the offsets that rows have.
    pub fn words(&self) -> &[f32] {
        &self.values[HEADER..]
    }

    /// The row that starts at `left`, and whether it has outliers.
    #[inline]
    pub fn row(&self, left: usize, output: usize) -> (Row, bool) {
        let record = self.record(left);
        (Row { left, output, levels: Levels { zero: record[0], step: record[1] } }, record[2] > 0.0)
    }

    /// Stores in the output the addend plus the products of the rows' outliers.
    ///
    /// # Safety
    /// These rows and columns of the output are the caller's, and the addend has them too.
    #[inline(always)]
    pub unsafe fn start_sums(
        &self,
        weights: &Rounding,
        rows: &[Row],
        columns: Range<usize>,
        finish: Finish,
    ) {
        let (steps, mut units) =
            (&weights.fine_steps()[columns.clone()], Scratch::small(columns.len()));
        let units = &mut units[..];
        for row in rows {
            let (record, finish) = (self.record(row.left), finish.at(row.output, columns.start));
            // SAFETY: the caller vouches for the addresses, which are equal or far apart.
            let sums = unsafe {
                match finish.addend.is_null() {
                    true => finish.output.write_bytes(0, columns.len()),
                    false => finish.output.copy_from(finish.addend, columns.len()),
                }
                std::slice::from_raw_parts_mut(finish.output, columns.len())
            };
            let outliers = &record[HEADER + self.words..].as_chunks().0[..record[2] as usize];
            if outliers.is_empty() {
                continue;
            }
            units.fill(0.0);
            for &[position, value] in outliers {
                let fine = &weights.fine_row(position.to_bits() as usize)[columns.clone()];
                for (sum, &weight) in units.iter_mut().zip(fine) {
                    *sum += value * f32::from(weight);
                }
            }
            for ((sum, units), step) in sums.iter_mut().zip(&*units).zip(steps) {
                *sum += units * step;
            }
        }
    }
}

/// The range of some values and zero, and their sum of squares.
#[derive(Clone, Copy)]
struct Spread {
    low: f32,
    high: f32,
    squares: f32,
}

impl Spread {
    #[inline(always)]
    fn of<S: Simd>(s: S, values: &[f32]) -> Self {
        let ([mut low, mut high], mut squares) = ([[s.splat(0.0); 2]; 2], [s.splat(0.0); 2]);
        macro_rules! take {
            ($way:expr, $values:expr) => {{
                let x = s.load($values);
                (low[$way], high[$way]) = (s.min(x, low[$way]), s.max(x, high[$way]));
                squares[$way] = s.mul_add(x, x, squares[$way]);
            }};
        }
        let mut pairs = values.chunks_exact(2 * S::LANES);
        for pair in &mut pairs {
            unroll!(way < 2 => take!(way, &pair[way * S::LANES..]));
        }
        for rest in pairs.remainder().chunks(S::LANES) {
            take!(0, rest);
        }
        Self {
            low: -s.max_lanes(s.sub(s.splat(0.0), s.min(low[0], low[1]))),
            high: s.max_lanes(s.max(high[0], high[1])),
            squares: s.sum_lanes(s.add(squares[0], squares[1])),
        }
    }

    /// Zero has a level of its own, and no value needs clamping. NaN and infinity spoil the step.
    #[inline(always)]
    fn levels(self, [least, largest]: [f32; 2]) -> (Levels, f32) {
        let share = 1.0 / (largest - least - 1.0);
        let range =
            if self.squares.is_nan() { f32::NAN } else { self.high * share - self.low * share };
        let inverse = if range > 1e-36 { 1.0 / range } else { 0.0 };
        (Levels { zero: (-self.low * inverse).ceil() + least, step: range }, inverse)
    }
}

/// Fills the start of `words`. What follows meets weights of zero, so any finite values will do.
#[inline(always)]
fn round(precision: Precision, values: &[f32], (zero, inverse): (f32, f32), words: &mut [f32]) {
    if precision == Precision::Int8 {
        for (byte, value) in bytemuck::cast_slice_mut(words).iter_mut().zip(values) {
            *byte = (value * inverse + (zero + ROUNDER)).to_bits() as u8;
        }
    } else {
        for (half, &value) in bytemuck::cast_slice_mut(words).iter_mut().zip(values) {
            *half = to_bfloat16(value);
        }
    }
}

struct RoundRows<'a> {
    precision: Precision,
    bytes: [f32; 2],
    product: &'a Product<'a>,
    left: &'a [f32],
    starts: &'a [usize],
    words: usize,
    records: std::slice::ChunksMut<'a, f32>,
}

impl SimdJob for RoundRows<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, s: S) {
        let Self { precision, bytes, product, left, starts, words, records } = self;
        let (depth, is_adjacent) = (product.depth(), product.segments == [0] && product.step == 1);
        let mut copy = Vec::new();
        for (&start, record) in starts.iter().zip(records) {
            copy.clear();
            if !is_adjacent {
                product.for_each_offset(0..depth, |offset| copy.push(left[start + offset]));
            }
            let (header, rest) = record.split_at_mut(HEADER);
            let (words, outliers) = rest.split_at_mut(words);
            let (outliers, mut found) = (outliers.as_chunks_mut().0, 0);
            let (row, spread) = loop {
                let row = if copy.is_empty() { &left[start..][..depth] } else { &copy[..] };
                let spread = Spread::of(s, row);
                let bound = OUTLYING * (spread.squares / depth as f32).sqrt();
                let has_outlier = spread.high.max(-spread.low) > bound && bound > 0.0;
                if !has_outlier || found == outliers.len() {
                    break (row, spread);
                }
                if copy.is_empty() {
                    copy.extend_from_slice(&left[start..][..depth]);
                }
                for (index, piece) in copy.chunks_mut(32).enumerate() {
                    if !piece.iter().fold(false, |any, value| any | (value.abs() > bound)) {
                        continue;
                    }
                    for (position, value) in (32 * index as u32..).zip(piece) {
                        if value.abs() > bound && found < outliers.len() {
                            outliers[found] = [f32::from_bits(position), std::mem::take(value)];
                            found += 1;
                        }
                    }
                }
            };
            let (Levels { zero, step }, inverse) = spread.levels(bytes);
            header[..3].copy_from_slice(&[zero, step, found as f32]);
            words[words.len() - 1] = 0.0;
            round(precision, row, (zero, inverse), words);
        }
    }
}

fn room(len: usize) -> Scratch {
    Scratch::new(len).expect("there is memory for a smaller copy of an operand")
}

/// [`super::multiply`] by rounded weights, for a product whose bounds are checked.
pub(super) fn multiply_rows(
    (isa, pool): (Isa, Pool),
    product: &Product,
    left: &[f32],
    weights: &Packed,
    epilogue: &Epilogue,
    output: &mut [f32],
) {
    let (depth, words, precision) = (product.depth(), weights.depth, weights.precision());
    let stride = HEADER + words + 2 * (depth / OUTLIER_SHARE);
    let mut axes = [product.batch, product.rows].concat();
    let (rows, per_task) = (count(&axes), TASK.div_ceil(depth));
    let (mut values, bytes) = (room(rows * stride), Tiling::new(isa, precision).bytes);
    let sharing = pool.only_if(rows >= 2 * per_task);
    sharing.for_chunks(&mut values, per_task * stride, |task, records| {
        let (first, mut starts) = (task * per_task, Vec::with_capacity(per_task.min(rows)));
        for_each_row(&axes, first..rows.min(first + per_task), |start, _| starts.push(start));
        let records = records.chunks_mut(stride);
        isa.run(RoundRows { precision, bytes, product, left, starts: &starts, words, records });
    });
    axes.iter_mut().rev().fold(stride, |step, axis| {
        axis.left = step;
        step * axis.size
    });
    let product = Product::of_rows(Axis::merge_rows(&mut axes), words, product.columns);
    let records = Records { values: &values, stride, words };
    let left = (records.words(), Some(records));
    multiply_words(isa, pool, &product, left, Right::Packed(weights), epilogue, output);
}

struct Measure<'a>(&'a [f32]);

impl SimdJob for Measure<'_> {
    type Output = Spread;

    #[inline(always)]
    fn run<S: Simd>(self, s: S) -> Spread {
        Spread::of(s, self.0)
    }
}

/// A product by rounded weights whose rows overlap, as the patches of a convolution do. Each image
/// is rounded once, as a whole. The first axis of the rows counts the images, and all offsets are
/// whole words.
pub(crate) fn multiply_patches(
    (isa, pool): (Isa, Pool),
    product: &Product,
    images: &[f32],
    weights: &Packed,
    epilogue: &Epilogue,
    output: &mut [f32],
) {
    let (precision, per_word) = (weights.precision(), weights.precision().per_word());
    let Axis { size: batch, left: image_len, .. } = product.rows[0];
    let (words, pieces) = (image_len / per_word, image_len.div_ceil(TASK));
    let (stride, pool_for_images) = (HEADER + words, pool.only_if(images.len() >= 2 * TASK));
    let piece = |task: usize| {
        let first = task % pieces * TASK;
        &images[task / pieces * image_len..][first..image_len.min(first + TASK)]
    };
    let mut spreads = vec![Spread { low: 0.0, high: 0.0, squares: 0.0 }; batch * pieces];
    if precision == Precision::Int8 {
        let measure = |task, spread: &mut [Spread]| spread[0] = isa.run(Measure(piece(task)));
        pool_for_images.for_chunks(&mut spreads, 1, measure);
    }
    let join = |a: Spread, b: &Spread| Spread {
        low: a.low.min(b.low),
        high: a.high.max(b.high),
        squares: a.squares + b.squares,
    };
    let bytes = Tiling::new(isa, precision).bytes;
    let whole = |spreads: &[Spread]| spreads.iter().fold(spreads[0], join).levels(bytes);
    let levels: Vec<_> = spreads.chunks(pieces).map(whole).collect();
    let mut values = room(batch * stride);
    for (record, (Levels { zero, step }, _)) in values.chunks_mut(stride).zip(&levels) {
        record[..3].copy_from_slice(&[*zero, *step, 0.0]);
    }
    let shared = SharedSlice::new(&mut values);
    pool_for_images.for_each(batch * pieces, |task| {
        let (source, (levels, inverse)) = (piece(task), levels[task / pieces]);
        let start = task / pieces * stride + HEADER + task % pieces * TASK / per_word;
        // SAFETY: each piece has its own words.
        let target = unsafe { shared.slice(start..start + source.len() / per_word) };
        isa.vectorised(
            #[inline(always)]
            || round(precision, source, (levels.zero, inverse), target),
        );
    });
    let in_words = |axis: &Axis| Axis { left: axis.left / per_word, ..*axis };
    let mut rows: Vec<_> = product.rows.iter().map(in_words).collect();
    rows[0].left = stride;
    let product = Product {
        rows: Axis::merge_rows(&mut rows),
        segments: &product.segments.iter().map(|start| start / per_word).collect::<Vec<_>>(),
        run: product.run / per_word,
        ..*product
    };
    let records = Records { values: &values, stride, words };
    let left = (records.words(), Some(records));
    multiply_words(isa, pool, &product, left, Right::Packed(weights), epilogue, output);
}
