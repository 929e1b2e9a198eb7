//! Quantized ops that move, clamp or rescale levels.

use super::range::{Range, map_levels, same_shape, with_range};
use crate::prelude::*;

macro_rules! rectifier {
    ($name:literal, $limit:literal, $build:expr) => {
        Op::new(
            concat!(
                $name,
                "(features: Tinput, ",
                $limit,
                "min_features: float32, max_features: float32) -> activations: out_type,
                 min_activations: float32, max_activations: float32; Tinput: quantized;
                 out_type: quantized = quint8"
            ),
            same_shape,
            $build,
        )
    };
}

macro_rules! pooling {
    ($op:literal) => {
        Op::composite(
            concat!(
                "Quantized",
                $op,
                "(input: T, min_input: float32, max_input: float32)
                 -> output: T, min_output: float32, max_output: float32; T: quantized;
                 ksize: list(int); strides: list(int); padding: {'SAME', 'VALID'}"
            ),
            |recipe| pooled(recipe, $op),
        )
    };
}

pub(super) const OPS: &[Op] = &[
    Op::new(
        "RequantizationRange(input: Tinput, input_min: float32, input_max: float32)
         -> output_min: float32, output_max: float32; Tinput: quantized",
        shapes::scalar,
        |_| kernel(|call| Ok(used_range(call.inputs)?.map(Tensor::scalar))),
    ),
    Op::new(
        "Requantize(input: Tinput, input_min: float32, input_max: float32,
         requested_output_min: float32, requested_output_max: float32)
         -> output: out_type, output_min: float32, output_max: float32; Tinput: {qint32};
         out_type: {quint8}",
        same_shape,
        |_| {
            kernel(|call| {
                let [min, max]: [f32; 2] = [call.inputs[3].item()?, call.inputs[4].item()?];
                ensure!(min <= 0.0, "requested_output_min must be at most 0, not {min}");
                ensure!(min <= max, "requested_output_max {max} is below the minimum {min}");
                narrowed(call.inputs, [min, max])
            })
        },
    ),
    Op::new(
        "QuantizeDownAndShrinkRange(input: Tinput, input_min: float32, input_max: float32)
         -> output: out_type, output_min: float32, output_max: float32; Tinput: {qint32};
         out_type: {quint8}",
        same_shape,
        |_| kernel(|call| narrowed(call.inputs, used_range(call.inputs)?)),
    ),
    rectifier!("QuantizedRelu", "", |setup| rectify(setup, f32::INFINITY)),
    rectifier!("QuantizedRelu6", "", |setup| rectify(setup, 6.0)),
    rectifier!("QuantizedReluX", "max_value: float32, ", |setup| rectify(setup, f32::INFINITY)),
    pooling!("MaxPool"),
    pooling!("AvgPool"),
    Op::composite(
        "QuantizedReshape(tensor: T, shape: Tshape, input_min: float32, input_max: float32)
         -> output: T, output_min: float32, output_max: float32; Tshape: index = int32",
        |recipe| {
            let reshaped = recipe.op("Reshape", &[0, 1])?;
            recipe.op("IdentityN", &[reshaped, 2, 3])
        },
    ),
    Op::composite(
        "QuantizedResizeBilinear(images: T, size: int32, min: float32, max: float32)
         -> resized_images: T, out_min: float32, out_max: float32; T: {quint8, qint32, float32};
         align_corners: bool = false; half_pixel_centers: bool = false",
        |recipe| {
            let dtype = recipe.fact(0).dtype;
            let stored = bitcast(recipe, 0, dtype.storage())?;
            let mut resized = recipe.op("ResizeBilinear", &[stored, 1])?;
            if dtype != DType::F32 {
                let rounded = recipe.op("Rint", &[resized])?;
                resized = recipe.cast(rounded, dtype.storage())?;
            }
            let levels = bitcast(recipe, resized, dtype)?;
            recipe.op("IdentityN", &[levels, 2, 3])
        },
    ),
    Op::new(
        "QuantizedConcat(concat_dim: int32, values: N * T, input_mins: N * float32,
         input_maxes: N * float32) -> output: T, output_min: float32, output_max: float32;
         T: quantized",
        concat_shape,
        |_| kernel(concat),
    ),
];

fn bitcast(recipe: &mut Recipe, value: Value, dtype: DType) -> Result<Value> {
    recipe.op_with("Bitcast", &[value], Attrs::default().with("type", dtype))
}

fn pooled(recipe: &mut Recipe, op: &str) -> Result<Value> {
    let dtype = recipe.fact(0).dtype;
    let stored = bitcast(recipe, 0, dtype.storage())?;
    let is_exact_as_single = op == "MaxPool" && dtype.width() < 4;
    let floats = recipe.cast(stored, if is_exact_as_single { DType::F32 } else { DType::F64 })?;
    let mut pooled = recipe.op(op, &[floats])?;
    if op == "AvgPool" {
        // The mean is truncated, so a whole one must not fall just short.
        let nudge = recipe.number(1.0 + 1e-12, pooled)?;
        pooled = recipe.op("Mul", &[pooled, nudge])?;
    }
    let stored = recipe.cast(pooled, dtype.storage())?;
    let levels = bitcast(recipe, stored, dtype)?;
    recipe.op("IdentityN", &[levels, 1, 2])
}

/// The least and greatest value that the first input holds, or zero.
fn used_range(inputs: &[Tensor]) -> Result<[f32; 2]> {
    let range = Range::of(inputs, 0, 1)?;
    let ends = dispatch!(inputs[0].dtype(), [i32, u8, i8, u16, i16], T => {
        let levels = inputs[0].values::<T>().iter();
        Ok([levels.clone().min(), levels.max()].map(|level| level.copied().map(f64::from)))
    })?;
    let [min, max] = ends.map(|level| level.map_or(0.0, |level| range.to_float(level)));
    Ok([min.min(0.0), max])
}

/// From 32 bits to 8. As in TensorFlow, levels are found in fixed point, since a level that is one
/// off changes every layer after it.
fn narrowed(inputs: &[Tensor], [min, max]: [f32; 2]) -> Result<[Tensor; 3]> {
    const FRACTION_BITS: u32 = 16;
    let (wide, one) = (Range::of(inputs, 0, 1)?, f64::from(1 << FRACTION_BITS));
    let scale = if min == max { 0.0 } else { 255.0 * one / f64::from(max - min) };
    let fixed = |value: f32| i128::from((f64::from(value) * scale) as i64);
    let slope = fixed(wide.max - wide.min);
    let offset = fixed((wide.min + wide.max) / 2.0) - fixed(min) + (1 << (FRACTION_BITS - 1));
    let levels = inputs[0].values::<i32>();
    let narrow = Tensor::from_fn(inputs[0].shape(), |at| {
        ((((i128::from(levels[at]) * slope) >> 32) + offset) >> FRACTION_BITS).clamp(0, 255) as u8
    })?;
    Ok(Range::new(DType::QU8, min, max).beside(narrow.reinterpret(DType::QU8)))
}

fn rectify(setup: &Setup, limit: f32) -> KernelResult {
    let (given, wanted) = (setup.input_dtype(0), setup.output_dtype(0));
    ensure!(given == wanted, "out_type must be {given}, like the features, not {wanted}");
    kernel(move |call| {
        let first = call.inputs.len() - 2;
        let limit = if first == 2 { call.inputs[1].item()? } else { limit };
        let range = Range::of(call.inputs, 0, first)?;
        let floor = range.to_level(0.0);
        let ceiling = if limit.is_finite() { range.to_level(limit) } else { f64::INFINITY };
        range.results(&map_levels(&call.inputs[0], |level| level.max(floor).min(ceiling))?)
    })
}

fn concat_shape(infer: &mut Infer) -> Result<()> {
    use tinytf_graph::OpSchema;
    let parts = &infer.inputs[..=infer.attrs.size("N")?];
    let made = crate::Schema.infer("Concat", &mut Attrs::default(), parts)?;
    with_range(infer, made.into_iter().flatten().next().map(|fact| fact.shape).unwrap_or_default())
}

fn concat(call: &mut Call) -> Result<[Tensor; 3]> {
    let (inputs, count) = (&*call.inputs, call.inputs.len() / 3);
    ensure!(count > 0, "there must be something to concatenate");
    let dtype = inputs[1].dtype();
    let range_of = |part: usize| -> Result<Range> {
        Ok(Range::new(dtype, inputs[count + part].item()?, inputs[2 * count + part].item()?))
    };
    let ranges = (1..=count).map(range_of).collect::<Result<Vec<_>>>()?;
    let min = ranges.iter().fold(0f32, |min, range| min.min(range.min));
    let mut whole = Range::new(dtype, min, ranges.iter().fold(f32::MIN, |max, r| max.max(r.max)));
    if whole.lowest() < 0.0 {
        whole = Range::new(dtype, -whole.reach(), whole.reach());
    }
    let rescaled = |(part, &range): (&Tensor, &Range)| match range == whole {
        true => Ok(part.clone()),
        false => {
            let levels = map_levels(part, |level| whole.to_level(range.to_float(level)))?;
            whole.results(&levels).map(|[values, ..]| values)
        }
    };
    let parts = inputs[1..].iter().zip(&ranges).map(rescaled).collect::<Result<Vec<_>>>()?;
    Ok(whole.beside(crate::array::concat(&parts, inputs[0].to_int()?, call.pool)?))
}
