//! Joining strings: across tensors, along axes, and into n-grams.

use super::elements::{TextMade, row_ranges, row_splits, write_strings};
use crate::array::arguments::{joined, positions, size_input, to_size};
use crate::prelude::*;

/// The widest n-gram, padding included. An attribute could otherwise ask for endless padding.
const MAX_NGRAM_WIDTH: usize = 4096;

pub(super) const OPS: &[Op] = &[
    Op::new(
        "StringJoin(inputs: N * string) -> output: string; separator: string = ''",
        joined_shape,
        string_join,
    ),
    Op::new(
        "ReduceJoin(inputs: string, reduction_indices: int32) -> output: string;
         keep_dims: bool = false; separator: string = ''",
        reduced_shape,
        reduce_join,
    ),
    Op::new(
        "UnsortedSegmentJoin(inputs: string, segment_ids: Tindices, num_segments: Tnumsegments)
         -> output: string; separator: string = ''; Tindices: index; Tnumsegments: index = int32",
        |infer| {
            let segments = PartialShape::new([size_input(infer, 2, "num_segments")?]);
            let Some(rank) = infer.shape(1).rank() else { return Ok(()) };
            infer.output(segments.concat(&infer.shape(0).skip(rank)?))
        },
        segment_join,
    ),
    Op::new(
        "StringNGrams(data: string, data_splits: Tsplits) -> ngrams: string, ngrams_splits: Tsplits;
         separator: string; ngram_widths: list(int); left_pad: string; right_pad: string;
         pad_width: int; preserve_short_sequences: bool; Tsplits: index = int64",
        |infer| {
            infer.shape(0).with_rank::<1>()?;
            let splits = PartialShape::new(infer.shape(1).with_rank::<1>()?);
            infer.outputs([PartialShape::of_rank(1), splits])
        },
        ngrams,
    ),
];

/// Appends `parts` to `text`, with the separator between them.
#[inline]
pub(super) fn join<'a>(
    parts: impl Iterator<Item = &'a ByteString>,
    separator: &[u8],
    text: &mut Vec<u8>,
    made: &mut TextMade,
) -> Result<()> {
    for (position, part) in parts.enumerate() {
        let separator = if position == 0 { &[] } else { separator };
        let len = separator.len() + part.len();
        made.add(len)?;
        text.try_reserve(len)
            .map_err(|_| status!(ResourceExhausted, "out of memory for a string"))?;
        copy_short(separator, text);
        copy_short(part, text);
    }
    Ok(())
}

/// Calling `memcpy` costs more than moving one byte, or none.
#[inline(always)]
fn copy_short(part: &[u8], text: &mut Vec<u8>) {
    match *part {
        [] => {}
        [byte] => text.push(byte),
        _ => text.extend_from_slice(part),
    }
}

fn segment_join(setup: &Setup) -> KernelResult {
    let separator = setup.attrs.bytes("separator")?.clone();
    kernel(move |call| {
        let [texts, ids, count] = &*call.inputs else { unreachable!() };
        let count = to_size(count.to_int()?, "num_segments")?;
        let inner = texts.shape().strip_prefix(ids.shape()).ok_or_else(|| {
            invalid!("inputs of shape {:?} do not start with {:?}", texts.shape(), ids.shape())
        })?;
        let (ids, width) = (positions(ids, count, "segment_ids")?, element_count(inner)?);
        let mut rows: Vec<_> = (0..ids.len()).collect();
        rows.sort_by_key(|&row| ids[row]);
        write_strings(call.pool, &joined(&[&[count], inner]), |at, text, made| {
            let first = rows.partition_point(|&row| ids[row] < at / width);
            let members = rows[first..].iter().take_while(|&&row| ids[row] == at / width);
            join(
                members.map(|row| &texts.values()[row * width + at % width]),
                &separator,
                text,
                made,
            )
        })
    })
}

fn joined_shape(infer: &mut Infer) -> Result<()> {
    let shapes = infer.inputs.iter().map(|fact| &fact.shape);
    let mut arrays = shapes.filter(|shape| shape.rank() != Some(0));
    let first = arrays.next().cloned().unwrap_or_else(PartialShape::scalar);
    infer.output(arrays.try_fold(first, |merged, shape| merged.merge(shape))?)
}

fn string_join(setup: &Setup) -> KernelResult {
    let separator = setup.attrs.bytes("separator")?.clone();
    kernel(move |call| {
        let mut shapes = call.inputs.iter().map(Tensor::shape).filter(|shape| !shape.is_empty());
        let shape = shapes.next().unwrap_or_default();
        if let Some(other) = shapes.find(|other| *other != shape) {
            return Err(invalid!("cannot join strings of shapes {shape:?} and {other:?}"));
        }
        let inputs: Vec<&[ByteString]> = call.inputs.iter().map(Tensor::values).collect();
        write_strings(call.pool, shape, |at, text, made| {
            join(inputs.iter().map(|input| &input[at.min(input.len() - 1)]), &separator, text, made)
        })
    })
}

fn resolve_axes(axes: &[i64], rank: usize) -> Result<Vec<usize>> {
    axes.iter().map(|&axis| resolve_axis(axis, rank)).collect()
}

/// `sizes` without `axes`, or with `one` in their place.
fn reduced<T: Copy>(sizes: &[T], axes: &[usize], one: Option<T>) -> Vec<T> {
    (0..sizes.len()).filter_map(|i| if axes.contains(&i) { one } else { Some(sizes[i]) }).collect()
}

fn reduced_shape(infer: &mut Infer) -> Result<()> {
    let keeps = infer.attrs.bool("keep_dims")?;
    match (infer.shape(0).dims(), infer.ints(1)) {
        (Some(dims), Some(axes)) => {
            let axes = resolve_axes(&axes, dims.len())?;
            infer.output(PartialShape::new(reduced(dims, &axes, keeps.then_some(Some(1)))))
        }
        (Some(dims), None) if keeps => infer.output(PartialShape::of_rank(dims.len())),
        _ => Ok(()),
    }
}

/// The flat offset of each position on `axes`, of which the first varies fastest.
fn offsets(shape: &[usize], axes: impl Iterator<Item = usize>) -> Vec<usize> {
    let strides = strides(shape);
    axes.fold(vec![0], |inner, axis| {
        let starts = (0..shape[axis]).map(|index| index * strides[axis]);
        starts.flat_map(|start| inner.iter().map(move |offset| start + offset)).collect()
    })
}

fn reduce_join(setup: &Setup) -> KernelResult {
    let separator = setup.attrs.bytes("separator")?.clone();
    let keeps = setup.attrs.bool("keep_dims")?;
    kernel(move |call| {
        let (texts, shape) = (call.inputs[0].values::<ByteString>(), call.inputs[0].shape());
        let axes = resolve_axes(&call.inputs[1].to_ints()?, shape.len())
            .map_err(|error| Status::new(Code::OutOfRange, error.message()))?;
        let repeats = (0..axes.len()).any(|i| axes[..i].contains(&axes[i]));
        ensure!(!repeats, "reduction_indices {axes:?} repeat an axis");
        let output_shape = reduced(shape, &axes, keeps.then_some(1));
        if texts.is_empty() {
            return Tensor::zeros(DType::String, &output_shape);
        }
        let starts = offsets(shape, (0..shape.len()).rev().filter(|axis| !axes.contains(axis)));
        let parts = offsets(shape, axes.into_iter());
        write_strings(call.pool, &output_shape, |at, text, made| {
            join(parts.iter().map(|offset| &texts[starts[at] + offset]), &separator, text, made)
        })
    })
}

struct NGrams {
    separator: ByteString,
    left_pad: ByteString,
    right_pad: ByteString,
    /// Absent for as much padding as each width can use.
    pad_width: Option<usize>,
}

/// The n-grams of one width in one row.
struct Run<'a> {
    tokens: &'a [ByteString],
    width: usize,
    pad: usize,
    /// The position of the first among all n-grams.
    first: usize,
}

impl NGrams {
    fn write(
        &self,
        runs: &[Run],
        at: usize,
        text: &mut Vec<u8>,
        made: &mut TextMade,
    ) -> Result<()> {
        let Run { tokens, width, pad, first } =
            runs[runs.partition_point(|run| run.first <= at) - 1];
        let padded = |position: usize| match position.checked_sub(pad) {
            Some(index) => tokens.get(index).unwrap_or(&self.right_pad),
            None => &self.left_pad,
        };
        join((at - first..at - first + width).map(padded), &self.separator, text, made)
    }
}

fn ngrams(setup: &Setup) -> KernelResult {
    let attrs = setup.attrs;
    let maker = NGrams {
        separator: attrs.bytes("separator")?.clone().into(),
        left_pad: attrs.bytes("left_pad")?.clone().into(),
        right_pad: attrs.bytes("right_pad")?.clone().into(),
        pad_width: usize::try_from(attrs.int("pad_width")?).ok(),
    };
    let (widths, keeps_short) =
        (attrs.sizes("ngram_widths")?, attrs.bool("preserve_short_sequences")?);
    ensure!(
        widths.iter().all(|width| (1..=MAX_NGRAM_WIDTH).contains(width))
            && maker.pad_width <= Some(MAX_NGRAM_WIDTH),
        "ngram_widths must be from 1 to {MAX_NGRAM_WIDTH}, and pad_width at most that"
    );
    kernel(move |call| {
        let (tokens, splits) = (call.inputs[0].values::<ByteString>(), &call.inputs[1]);
        let (mut runs, mut lengths, mut count) = (Vec::new(), Vec::new(), 0);
        for row in row_ranges(splits, tokens.len())? {
            let (before, own) = (count, &tokens[row]);
            let mut add = |width: usize| {
                let pad = maker.pad_width.unwrap_or(usize::MAX).min(width - 1);
                let len = (own.len() + 2 * pad + 1).saturating_sub(width);
                runs.extend((len > 0).then_some(Run { tokens: own, width, pad, first: count }));
                count += len;
                budget::check(count.saturating_mul(size_of::<ByteString>())).map(|()| len)
            };
            // With no tokens at all, TensorFlow makes no n-grams of padding alone.
            let each = widths.iter().filter(|_| !tokens.is_empty()).map(|&width| add(width));
            if each.sum::<Result<usize>>()? == 0 && keeps_short && !own.is_empty() {
                let unbounded =
                    || invalid!("preserve_short_sequences needs a pad_width of 0 or more");
                add(own.len() + 2 * maker.pad_width.ok_or_else(unbounded)?)?;
            }
            lengths.push(count - before);
        }
        let ngrams = write_strings(call.pool, &[count], |at, text, made| {
            maker.write(&runs, at, text, made)
        })?;
        Ok([ngrams, row_splits(splits.dtype(), &lengths)?])
    })
}
