//! Ops that make serialised `Summary` messages.

use std::sync::LazyLock;

use num_traits::ToPrimitive;
use prost::Message;
use rustc_hash::FxHashSet;
use tinytf_formats::proto::summary::{Image, Value, value};
use tinytf_formats::proto::{HistogramProto, Summary};

use crate::prelude::*;

pub(super) const OPS: &[Op] = &[
    Op::new(
        "ScalarSummary(tags: string, values: T) -> summary: string; T: real",
        shapes::scalar,
        |_| kernel(scalars),
    ),
    Op::new(
        "HistogramSummary(tag: string, values: T) -> summary: string; T: real = float32",
        shapes::scalar,
        |_| kernel(histogram),
    ),
    Op::new(
        "ImageSummary(tag: string, tensor: T) -> summary: string; max_images: int = 3;
         T: {uint8, float16, float32, float64} = float32; bad_color: tensor = [255, 0, 0, 255]",
        shapes::scalar,
        images,
    ),
    Op::new("MergeSummary(inputs: N * string) -> summary: string", shapes::scalar, |_| {
        kernel(merge)
    }),
];

/// The histogram's bucket limits, which grow by a tenth on both sides of zero.
static LIMITS: LazyLock<Vec<f64>> = LazyLock::new(|| {
    let growing = std::iter::successors(Some(1e-12), |limit| Some(limit * 1.1));
    let positive: Vec<_> = growing.take_while(|&limit| limit < 1e20).chain([f64::MAX]).collect();
    positive.iter().rev().map(|limit| -limit).chain([0.0]).chain(positive.clone()).collect()
});

fn numbers(tensor: &Tensor) -> Result<Vec<f64>> {
    dispatch!(tensor.dtype(), real, T => {
        Ok(tensor.values::<T>().iter().filter_map(ToPrimitive::to_f64).collect())
    })
}

fn tagged(tag: &[u8], value: value::Value) -> Value {
    Value { tag: String::from_utf8_lossy(tag).into_owned(), value: Some(value), ..Value::default() }
}

fn serialise(value: Vec<Value>) -> Result<Tensor> {
    Ok(Tensor::scalar(ByteString::from(Summary { value }.encode_to_vec())))
}

fn scalars(call: &mut Call) -> Result<Tensor> {
    let (tags, values) = (&call.inputs[0], &call.inputs[1]);
    let shapes = (tags.shape(), values.shape());
    ensure!(shapes.0 == shapes.1, "tags and values must have one shape, not {shapes:?}");
    let pairs = tags.values::<ByteString>().iter().zip(numbers(values)?);
    serialise(
        pairs.map(|(tag, number)| tagged(tag, value::Value::SimpleValue(number as f32))).collect(),
    )
}

fn histogram(call: &mut Call) -> Result<Tensor> {
    let tag = call.inputs[0].item::<ByteString>()?;
    let mut counts = vec![0.0; LIMITS.len()];
    let mut histogram =
        HistogramProto { min: f64::MAX, max: -f64::MAX, ..HistogramProto::default() };
    for number in numbers(&call.inputs[1])? {
        ensure!(
            number.is_finite(),
            "{number} in summary histogram for: {}",
            String::from_utf8_lossy(&tag)
        );
        counts[LIMITS.partition_point(|&limit| limit <= number).min(LIMITS.len() - 1)] += 1.0;
        (histogram.min, histogram.max) = (histogram.min.min(number), histogram.max.max(number));
        histogram.num += 1.0;
        histogram.sum += number;
        histogram.sum_squares += number * number;
    }
    // A run of empty buckets is stored as its last.
    for (bucket, &count) in counts.iter().enumerate() {
        if count > 0.0 || counts.get(bucket + 1).is_none_or(|&next| next > 0.0) {
            histogram.bucket_limit.push(LIMITS[bucket]);
            histogram.bucket.push(count);
        }
    }
    serialise(vec![tagged(&tag, value::Value::Histo(histogram))])
}

/// Floats stretched to fill the bytes, with zero at 0, or at 128 if any is negative. A pixel that
/// is not finite is red.
fn to_bytes(image: &Tensor, channels: usize) -> Result<Tensor> {
    if image.dtype() == DType::U8 {
        return Ok(image.clone());
    }
    let samples = numbers(image)?;
    let is_finite = |pixel: &&[f64]| pixel.iter().all(|sample| sample.is_finite());
    let finite = || samples.chunks(channels).filter(is_finite).flatten();
    let (span, zero) =
        if finite().any(|&sample| sample < 0.0) { (127.0, 128.0) } else { (255.0, 0.0) };
    let largest = finite().fold(0.0, |largest, sample| sample.abs().max(largest)) as f32;
    let scale = if largest < 1e-6 { 0.0 } else { span / largest };
    Tensor::from_fn(image.shape(), |position| {
        let channel = position % channels;
        match is_finite(&&samples[position - channel..][..channels]) {
            true => (samples[position] as f32 * scale + zero) as u8,
            false => [255, 0, 0, 255][channel],
        }
    })
}

fn images(setup: &Setup) -> KernelResult {
    let most = setup.attrs.size("max_images")?;
    let colour = setup.attrs.tensor("bad_color")?;
    let is_red = colour.to_ints().is_ok_and(|rgba| rgba == [255, 0, 0, 255]);
    ensure!(is_red, "bad_color must be left at its default, red");
    let (image, file) = (Fact::of_dtype(DType::U8), Fact::of_dtype(DType::String));
    let attrs = &Attrs::default().with("compression", -1i64).with("T", DType::U8);
    let encoder =
        crate::lookup("EncodePng").ok_or_else(|| status!(Internal, "there is no EncodePng"))?;
    let encoder = encoder.build(&Setup { attrs, inputs: &[&image], outputs: &[file], ..*setup })?;
    kernel(move |call| {
        let (tag, batch) = (call.inputs[0].item::<ByteString>()?, &call.inputs[1]);
        let [count, height, width, channels] = batch.dims("tensor")?;
        ensure!(
            matches!(channels, 1 | 3 | 4),
            "images must have 1, 3 or 4 channels, not {channels}"
        );
        let summarise = |index: usize| {
            let (inputs, mut files) = (&mut [to_bytes(&batch.row(index)?, channels)?], Vec::new());
            encoder.run(&mut Call { inputs, pool: call.pool }, &mut files)?;
            let [height, width, colorspace] = [height, width, channels].map(|size| size as i32);
            let image = Image {
                height,
                width,
                colorspace,
                encoded_image_string: files[0].item::<ByteString>()?.into(),
            };
            let suffix = if most > 1 { format!("/image/{index}") } else { "/image".to_owned() };
            Ok(tagged(&[&tag, suffix.as_bytes()].concat(), value::Value::Image(image)))
        };
        serialise((0..count.min(most)).map(summarise).collect::<Result<_>>()?)
    })
}

fn merge(call: &mut Call) -> Result<Tensor> {
    let (mut values, mut tags) = (Vec::new(), FxHashSet::default());
    for wire in call.inputs.iter().flat_map(Tensor::values::<ByteString>) {
        let summary = Summary::decode(Bytes::from(wire.clone()))
            .map_err(|error| invalid!("an input is no Summary: {error}"))?;
        for value in summary.value {
            ensure!(
                value.tag.is_empty() || tags.insert(value.tag.clone()),
                "the tag '{}' is used twice",
                value.tag
            );
            values.push(value);
        }
    }
    serialise(values)
}
