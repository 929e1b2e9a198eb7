//! What graph optimizers and early versions of TensorFlow leave in a file, as recipes of other ops.

use crate::prelude::*;

macro_rules! in_place {
    ($name:literal, $scatter:literal) => {
        Op::composite(concat!($name, "(x: T, i: int32, v: T) -> y: T"), |recipe| {
            let last = recipe.constant(Tensor::scalar(-1i32))?;
            let rows = recipe.op("ExpandDims", &[1, last])?;
            recipe.op($scatter, &[0, rows, 2])
        })
    };
}

macro_rules! counted_segments {
    ($kind:literal, $types:literal) => {
        Op::composite(
            concat!(
                "Segment",
                $kind,
                "V2(data: T, segment_ids: Tindices, num_segments: Tnumsegments) -> output: T; T: ",
                $types,
                "; Tindices: index; Tnumsegments: index = int32"
            ),
            |recipe| recipe.op(concat!("UnsortedSegment", $kind), &[0, 1, 2]),
        )
    };
}

pub(crate) const OPS: &[Op] = &[
    Op::composite(
        "FusedPadConv2D(input: T, paddings: int32, filter: T) -> output: T; T: floating;
         mode: {'REFLECT', 'SYMMETRIC'}; strides: list(int); padding: {'SAME', 'VALID'}",
        |recipe| {
            let padded = recipe.op("MirrorPad", &[0, 1])?;
            recipe.op("Conv2D", &[padded, 2])
        },
    ),
    Op::composite(
        "FusedResizeAndPadConv2D(input: T, size: int32, paddings: int32, filter: T) -> output: T;
         T: {float16, float32, float64}; resize_align_corners: bool = false;
         mode: {'REFLECT', 'SYMMETRIC'}; strides: list(int); padding: {'SAME', 'VALID'}",
        |recipe| {
            let corners = recipe.attrs.bool("resize_align_corners")?;
            let attrs = Attrs::default().with("align_corners", corners);
            let resized = recipe.op_with("ResizeBilinear", &[0, 1], attrs)?;
            let resized = recipe.cast(resized, recipe.fact(0).dtype)?;
            let padded = recipe.op("MirrorPad", &[resized, 2])?;
            recipe.op("Conv2D", &[padded, 3])
        },
    ),
    Op::composite(
        "_FusedConv2D(input: T, filter: T, args: TArgs, host_args: num_host_args * float32)
         -> output: T; T: {float16, float32, float64}; TArgs: list(type); num_args: int;
         num_host_args: int = 0; strides: list(int); padding: {'SAME', 'VALID', 'EXPLICIT'};
         explicit_paddings: list(int) = []; data_format: {'NHWC', 'NCHW'} = 'NHWC';
         filter_format: {'HWIO'} = 'HWIO'; dilations: list(int) = [1, 1, 1, 1];
         use_cudnn_on_gpu: bool = true; fused_ops: list(string) = []; epsilon: float = 0.0001;
         leakyrelu_alpha: float = 0.2",
        |recipe| fused_convolution(recipe, "Conv2D"),
    ),
    Op::composite(
        "_FusedDepthwiseConv2dNative(input: T, filter: T, args: num_args * T) -> output: T;
         T: floating; strides: list(int); padding: {'SAME', 'VALID'};
         data_format: {'NHWC', 'NCHW'} = 'NHWC'; dilations: list(int) = [1, 1, 1, 1];
         fused_ops: list(string) = []; epsilon: float = 0.0001; leakyrelu_alpha: float = 0.2",
        |recipe| fused_convolution(recipe, "DepthwiseConv2dNative"),
    ),
    Op::composite(
        "_FusedConv3D(input: T, filter: T, args: num_args * T) -> output: T;
         T: {bfloat16, float16, float32}; strides: list(int); padding: {'SAME', 'VALID'};
         data_format: {'NDHWC', 'NCDHW'} = 'NDHWC'; dilations: list(int) = [1, 1, 1, 1, 1];
         padding_list: list(int) = []; fused_ops: list(string) = []; epsilon: float = 0.0001;
         leakyrelu_alpha: float = 0.2",
        |recipe| {
            ensure!(recipe.attrs.ints("padding_list")?.is_empty(), "padding_list must be empty");
            fused_convolution(recipe, "Conv3D")
        },
    ),
    Op::composite(
        "_FusedBatchNormEx(x: T, scale: U, offset: U, mean: U, variance: U,
         side_input: num_side_inputs * T) -> y: T, batch_mean: U, batch_variance: U,
         reserve_space_1: U, reserve_space_2: U, reserve_space_3: U;
         T: {float16, float32, bfloat16}; U: {float32}; epsilon: float = 0.0001;
         exponential_avg_factor: float = 1; num_side_inputs: int = 0;
         activation_mode: {'Identity', 'Relu'} = 'Identity';
         data_format: {'NHWC', 'NCHW'} = 'NHWC'; is_training: bool = true",
        |recipe| {
            let first = recipe.op("FusedBatchNormV3", &[0, 1, 2, 3, 4])?;
            let mut results: Vec<_> = (first..first + 6).collect();
            for side in 5..recipe.input_count {
                results[0] = recipe.op("AddV2", &[results[0], side])?;
            }
            results[0] = recipe.op(recipe.attrs.text("activation_mode")?, &results[..1])?;
            recipe.op("IdentityN", &results)
        },
    ),
    Op::composite(
        "_UnaryOpsComposition(x: T) -> y: T; T: {float16, float32, float64};
         op_names: list(string)",
        |recipe| {
            let start = recipe.op("Identity", &[0])?;
            recipe.attrs.texts("op_names")?.into_iter().try_fold(start, |x, op| {
                ensure!(
                    ELEMENTWISE.split_whitespace().any(|known| known == op),
                    "{op} is not an op of one number"
                );
                recipe.op(op, &[x])
            })
        },
    ),
    Op::composite(
        "DataFormatDimMap(x: T) -> y: T; T: index = int32; src_format: string = 'NHWC';
         dst_format: string = 'NCHW'",
        |recipe| {
            let places = letter_places(recipe.attrs, "src_format", "dst_format", |_| true)?;
            let rank = recipe.number(places.len() as f64, 0)?;
            let places = Tensor::from_ints(recipe.fact(0).dtype, &[places.len()], &places)?;
            let inputs = [recipe.constant(places)?, recipe.op("FloorMod", &[0, rank])?];
            recipe.op("Gather", &inputs)
        },
    ),
    Op::composite(
        "DataFormatVecPermute(x: T) -> y: T; T: index = int32; src_format: string = 'NHWC';
         dst_format: string = 'NCHW'",
        |recipe| {
            let rank = recipe.attrs.text("src_format")?.len();
            let is_spatial = recipe.fact(0).shape.dim(0).is_some_and(|size| size + 2 == rank);
            let counts = |letter: &u8| !(is_spatial && b"NC".contains(letter));
            let places = letter_places(recipe.attrs, "dst_format", "src_format", counts)?;
            let places = recipe.constant(Tensor::vector(&places)?)?;
            recipe.op("Gather", &[0, places])
        },
    ),
    Op::composite("HostConst() -> output: dtype; value: tensor; dtype: type", |recipe| {
        let attrs = Attrs::default().with("dtype", recipe.attrs.dtype("dtype")?);
        recipe.op_with("Const", &[], attrs)
    }),
    Op::composite("GuaranteeConst(input: T) -> output: T", |recipe| recipe.op("Identity", &[0])),
    Op::composite(
        "BatchNormWithGlobalNormalization(t: T, m: T, v: T, beta: T, gamma: T) -> result: T;
         T: {float32}; variance_epsilon: float; scale_after_normalization: bool",
        |recipe| {
            let is_scaled = recipe.attrs.bool("scale_after_normalization")?;
            let gamma = if is_scaled { 4 } else { recipe.op("OnesLike", &[1])? };
            let epsilon = recipe.attrs.float("variance_epsilon")?;
            let attrs = Attrs::default().with("epsilon", epsilon).with("is_training", false);
            let normalized = recipe.op_with("FusedBatchNormV3", &[0, gamma, 3, 1, 2], attrs)?;
            recipe.op("Identity", &[normalized])
        },
    ),
    Op::composite(
        "TopK(input: T) -> values: T, indices: int32; k: int; sorted: bool = true; T: real",
        |recipe| {
            let k = recipe.constant(Tensor::scalar(recipe.attrs.int("k")?))?;
            recipe.op("TopKV2", &[0, k])
        },
    ),
    Op::composite(
        "QuantizeAndDequantize(input: T) -> output: T; signed_input: bool = true;
         num_bits: int = 8; range_given: bool = false; input_min: float = 0; input_max: float = 0;
         T: floating",
        |recipe| {
            let min = recipe.number(recipe.attrs.float("input_min")?.into(), 0)?;
            let max = recipe.number(recipe.attrs.float("input_max")?.into(), 0)?;
            recipe.op("QuantizeAndDequantizeV2", &[0, min, max])
        },
    ),
    Op::composite(
        "SparseMatMul(a: Ta, b: Tb) -> product: float32; transpose_a: bool = false;
         transpose_b: bool = false; a_is_sparse: bool = false; b_is_sparse: bool = false;
         Ta: {float32, bfloat16} = float32; Tb: {float32, bfloat16} = float32",
        |recipe| {
            let operands = [recipe.cast(0, DType::F32)?, recipe.cast(1, DType::F32)?];
            recipe.op("MatMul", &operands)
        },
    ),
    in_place!("InplaceUpdate", "TensorScatterUpdate"),
    in_place!("InplaceAdd", "TensorScatterAdd"),
    in_place!("InplaceSub", "TensorScatterSub"),
    counted_segments!("Sum", "number"),
    counted_segments!("Prod", "number"),
    counted_segments!("Max", "real"),
    counted_segments!("Min", "real"),
];

/// What a composition may name.
const ELEMENTWISE: &str = "Abs Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Elu Exp Expm1 Floor
    Inv Log Log1p Neg Reciprocal Relu Relu6 Rint Round Rsqrt Selu Sigmoid Sin Sinh Sqrt Square Tan
    Tanh";

/// Where each letter of one data format stands in the other, among the letters that count.
fn letter_places(
    attrs: &Attrs,
    of: &str,
    within: &str,
    counts: impl Fn(&u8) -> bool,
) -> Result<Vec<i64>> {
    let (of, within) = (attrs.text(of)?, attrs.text(within)?);
    let place = |letter| within.bytes().filter(&counts).position(|other| other == letter);
    let places = of.bytes().filter(&counts).map(|letter| Some(place(letter)? as i64));
    let places = places.collect::<Option<_>>();
    places
        .filter(|_| of.len() == within.len() && (4..=5).contains(&of.len()))
        .ok_or_else(|| invalid!("the data formats {of} and {within} do not have the same axes"))
}

fn fused_convolution(recipe: &mut Recipe, op: &str) -> Result<Value> {
    let (attrs, mut arguments) = (recipe.attrs, 2..recipe.input_count);
    let names = attrs.texts("fused_ops")?;
    let miscounted = || invalid!("the fusion {names:?} has the wrong number of inputs");
    let mut next = || arguments.next().ok_or_else(miscounted);
    let mut x = recipe.op(op, &[0, 1])?;
    for &name in &names {
        x = match name {
            "BiasAdd" => {
                let is_first = attrs.text("data_format")?.starts_with("NC");
                let format = if is_first { "NCHW" } else { "NHWC" };
                recipe.op_with(name, &[x, next()?], Attrs::default().with("data_format", format))?
            }
            "Add" => recipe.op("AddV2", &[x, next()?])?,
            "FusedBatchNorm" => {
                let inputs = [x, next()?, next()?, next()?, next()?];
                let attrs = Attrs::default().with("is_training", false);
                let normalized = recipe.op_with("FusedBatchNormV3", &inputs, attrs)?;
                recipe.op("Identity", &[normalized])?
            }
            "LeakyRelu" => {
                let attrs = Attrs::default().with("alpha", attrs.float("leakyrelu_alpha")?);
                recipe.op_with(name, &[x], attrs)?
            }
            "_MklSwish" => {
                let gate = recipe.op("Sigmoid", &[x])?;
                recipe.op("Mul", &[x, gate])?
            }
            "_FusedHardSwish" => {
                let [three, sixth] = [recipe.number(3.0, x)?, recipe.number(1.0 / 6.0, x)?];
                let shifted = recipe.op("AddV2", &[x, three])?;
                let ramp = recipe.op("Relu6", &[shifted])?;
                let gate = recipe.op("Mul", &[ramp, sixth])?;
                recipe.op("Mul", &[x, gate])?
            }
            "Relu" | "Relu6" | "Elu" | "Sigmoid" | "Tanh" => recipe.op(name, &[x])?,
            _ => return Err(status!(Unimplemented, "the fusion {names:?} is not supported")),
        };
    }
    if arguments.is_empty() { Ok(x) } else { Err(miscounted()) }
}
