//! The ops on a tensor array. Each returns or takes a flow, a dummy scalar that orders them.

use super::array::{Options, TensorArray};
use super::*;
use crate::array::arguments::*;
use crate::array::stack;

pub(crate) const OPS: &[Op] = &[
    Op::new(
        "TensorArrayV3(size: int32) -> handle: resource, flow: float32; dtype: type;
         element_shape: shape = ?; dynamic_size: bool = false; clear_after_read: bool = true;
         identical_element_shapes: bool = false; tensor_array_name: string = ''",
        create_shape,
        create,
    )
    .stateful(),
    Op::new(
        "TensorArrayReadV3(handle: resource, index: int32, flow_in: float32) -> value: dtype",
        |infer| {
            expect_scalars(infer, &[1, 2])?;
            infer.output(element_shape(infer.inputs[0]))
        },
        read,
    )
    .stateful(),
    Op::new(
        "TensorArrayWriteV3(handle: resource, index: int32, value: T, flow_in: float32)
         -> flow_out: float32",
        |infer| {
            expect_scalars(infer, &[1, 3])?;
            element_shape(infer.inputs[0]).merge(infer.shape(2))?;
            shapes::scalar(infer)
        },
        |_| kernel(write),
    )
    .stateful(),
    Op::new(
        "TensorArrayGatherV3(handle: resource, indices: int32, flow_in: float32) -> value: dtype;
         element_shape: shape = ?",
        gather_shape,
        gather,
    )
    .stateful(),
    Op::new(
        "TensorArrayScatterV3(handle: resource, indices: int32, value: T, flow_in: float32)
         -> flow_out: float32",
        |infer| {
            merge_dims(vector_length(infer, 1)?, infer.shape(2).dim(0))?;
            element_shape(infer.inputs[0]).merge(&infer.shape(2).skip(1)?)?;
            shapes::scalar(infer)
        },
        |_| kernel(scatter),
    )
    .stateful(),
    Op::new(
        "TensorArrayConcatV3(handle: resource, flow_in: float32) -> value: dtype, lengths: int64;
         element_shape_except0: shape = ?",
        |infer| infer.outputs([PartialShape::unknown(), PartialShape::of_rank(1)]),
        concat_all,
    )
    .stateful(),
    Op::new(
        "TensorArraySplitV3(handle: resource, value: T, lengths: int64, flow_in: float32)
         -> flow_out: float32",
        |infer| vector_length(infer, 2).and_then(|_| shapes::scalar(infer)),
        |_| kernel(split),
    )
    .stateful(),
    Op::new(
        "TensorArraySizeV3(handle: resource, flow_in: float32) -> size: int32",
        shapes::scalar,
        |_| kernel(|call| Ok(Tensor::scalar(TensorArray::open(&call.inputs[0])?.len() as i32))),
    )
    .stateful(),
    Op::new("TensorArrayCloseV3(handle: resource)", shapes::unknown, |_| {
        kernel(|call| TensorArray::open(&call.inputs[0]).map(|mut array| array.close()))
    })
    .mutates(),
    Op::new(
        "TensorArrayGradV3(handle: resource, flow_in: float32)
         -> grad_handle: resource, flow_out: float32; source: string",
        gradient_shape,
        gradient,
    )
    .stateful(),
    Op::new(
        "TensorArrayGradWithShape(handle: resource, flow_in: float32, shape_to_prepend: int32)
         -> grad_handle: resource, flow_out: float32; source: string",
        gradient_shape,
        gradient,
    )
    .stateful(),
];

/// TensorFlow's handle is a pair of strings, and stored graphs record that shape.
pub(super) fn handle_and_flow(infer: &mut Infer) -> Result<()> {
    infer.outputs([PartialShape::known(&[2]), PartialShape::scalar()])
}

fn create_shape(infer: &mut Infer) -> Result<()> {
    expect_scalars(infer, &[0])?;
    let shape = infer.attrs.shape("element_shape")?;
    if shape.to_shape().is_some() || infer.attrs.bool("identical_element_shapes")? {
        set_element(&mut infer.outputs[0], infer.attrs.dtype("dtype")?, shape.clone());
    }
    handle_and_flow(infer)
}

fn create(setup: &Setup) -> KernelResult {
    let options = Options {
        dtype: setup.attrs.dtype("dtype")?,
        element_shape: setup.attrs.shape("element_shape")?.clone(),
        grows: setup.attrs.bool("dynamic_size")?,
        clears_after_read: setup.attrs.bool("clear_after_read")?,
        has_identical_shapes: setup.attrs.bool("identical_element_shapes")?,
        is_gradient: false,
    };
    kernel(move |call| {
        let len = to_size(int_scalar(&call.inputs[0], "size")?, "size")?;
        Ok([Tensor::resource(TensorArray::new(options.clone(), len)?), Tensor::default()])
    })
}

fn read(setup: &Setup) -> KernelResult {
    let dtype = setup.output_dtype(0);
    kernel(move |call| {
        let mut array = TensorArray::open(&call.inputs[0])?;
        array.expect_dtype(dtype)?;
        array.read(int_scalar(&call.inputs[1], "index")?)
    })
}

fn write(call: &mut Call) -> Result<Tensor> {
    let (index, value) = (to_size(int_scalar(&call.inputs[1], "index")?, "index")?, call.take(2));
    TensorArray::open(&call.inputs[0])?.write(index, value)?;
    Ok(call.take(3))
}

fn gather_shape(infer: &mut Infer) -> Result<()> {
    let element = match &infer.inputs[0].content {
        Some(content) => &content.shape,
        None => infer.attrs.shape("element_shape")?,
    };
    infer.output(PartialShape::new([vector_length(infer, 1)?]).concat(element))
}

fn empty_result(dtype: DType, row: &PartialShape) -> Result<Tensor> {
    no_rows(dtype, row).unwrap_or_else(|| {
        Err(status!(
            Unimplemented,
            "the TensorArray has size zero, so it needs a fully defined element_shape, not {row}"
        ))
    })
}

fn gather(setup: &Setup) -> KernelResult {
    let (dtype, expected) = (setup.output_dtype(0), setup.attrs.shape("element_shape")?.clone());
    kernel(move |call| {
        let mut array = TensorArray::open(&call.inputs[0])?;
        array.expect_dtype(dtype)?;
        let shape = array.options.element_shape.merge(&expected)?;
        array.options.element_shape = shape.clone();
        let indices = int_vector(&call.inputs[1], "indices")?;
        let elements =
            indices.iter().map(|&index| array.read(index)).collect::<Result<Vec<_>>>()?;
        let Some(first) = elements.first().map(Tensor::shape) else {
            return empty_result(dtype, &shape);
        };
        ensure!(shape.admits(first), "the elements have shape {first:?}, not {shape}");
        stack(&elements, 0, call.pool)
    })
}

fn scatter(call: &mut Call) -> Result<Tensor> {
    let (flow, value) = (call.take(3), &call.inputs[2]);
    let mut array = TensorArray::open(&call.inputs[0])?;
    array.expect_dtype(value.dtype())?;
    for (row, index) in row_indices(&call.inputs[1], value)?.into_iter().enumerate() {
        array.write(index, value.row(row)?)?;
    }
    Ok(flow)
}

fn concat_all(setup: &Setup) -> KernelResult {
    let (dtype, row) = (setup.output_dtype(0), setup.attrs.shape("element_shape_except0")?.clone());
    kernel(move |call| {
        let mut array = TensorArray::open(&call.inputs[0])?;
        array.expect_dtype(dtype)?;
        if array.len() == 0 {
            return Ok([empty_result(dtype, &row)?, Tensor::zeros(DType::I64, &[0])?]);
        }
        let elements = (0..array.len() as i64).map(|index| array.read(index));
        let outputs = concat_rows(&elements.collect::<Result<Vec<_>>>()?, call.pool)?;
        let actual = &outputs[0].shape()[1..];
        ensure!(row.admits(actual), "the rows have shape {actual:?}, not {row}");
        Ok(outputs)
    })
}

fn split(call: &mut Call) -> Result<Tensor> {
    let (flow, groups) = (call.take(3), split_rows(&call.inputs[1], &call.inputs[2])?);
    let mut array = TensorArray::open(&call.inputs[0])?;
    let (len, count) = (array.len(), groups.len());
    ensure!(
        len == count || (len < count && array.options.grows) || array.options.is_gradient,
        "a TensorArray of size {len} cannot be split into by {count} lengths"
    );
    groups.into_iter().enumerate().try_for_each(|(index, group)| array.write(index, group))?;
    Ok(flow)
}

fn gradient_shape(infer: &mut Infer) -> Result<()> {
    if let Some(content) = &infer.inputs[0].content {
        let prefix =
            infer.inputs.get(2).map_or(Ok(PartialShape::scalar()), |fact| fact.as_shape())?;
        set_element(&mut infer.outputs[0], content.dtype, prefix.concat(&content.shape));
    }
    handle_and_flow(infer)
}

fn gradient(setup: &Setup) -> KernelResult {
    let source = setup.attrs.bytes("source")?.clone();
    kernel(move |call| {
        let prefix = call.inputs.get(2).map(Tensor::to_shape).transpose()?.unwrap_or_default();
        let array =
            TensorArray::open(&call.inputs[0])?.gradient(&source.clone().into(), &prefix)?;
        Ok([Tensor::resource(array), call.take(1)])
    })
}
