//! Tensors and shapes to and from their messages.

use bytes::Bytes;
use tinytf_tensor::{ByteString, DType, PartialShape, Result, Scalar, Shape, Tensor};
use tinytf_tensor::{bf16, c64, c128, dispatch, ensure, f16, invalid};

use crate::proto::{TensorProto, TensorShapeProto, tensor_shape_proto::Dim};

pub fn decode_shape(proto: &TensorShapeProto) -> Result<PartialShape> {
    if proto.unknown_rank {
        return Ok(PartialShape::unknown());
    }
    // Graph optimisers leave sizes below -1 as symbols for unknown sizes.
    PartialShape::from_signed(&proto.dim.iter().map(|dim| dim.size.max(-1)).collect::<Vec<_>>())
}

pub fn encode_shape(shape: &PartialShape) -> TensorShapeProto {
    let encode = |dim: &Option<usize>| Dim { size: dim.map_or(-1, |n| n as i64), ..Dim::default() };
    let dim = shape.dims().unwrap_or_default().iter().map(encode).collect();
    TensorShapeProto { dim, unknown_rank: shape.rank().is_none() }
}

/// The shape that a tensor message declares.
pub fn shape_of(proto: &TensorProto) -> Result<Shape> {
    let shape = proto.tensor_shape.as_ref().map_or(Ok(PartialShape::scalar()), decode_shape)?;
    shape.to_shape().ok_or_else(|| invalid!("a tensor's shape must be known, not {shape}"))
}

/// Fills a tensor from a list whose last value repeats. An empty list means zeros.
fn fill<T: Scalar>(tensor: &mut Tensor, values: impl ExactSizeIterator<Item = T>) -> Result<()> {
    let count = values.len();
    ensure!(count <= tensor.len(), "{count} values are too many for shape {:?}", tensor.shape());
    let (listed, rest) = tensor.values_mut::<T>().split_at_mut(count);
    listed.iter_mut().zip(values).for_each(|(out, value)| *out = value);
    rest.fill(listed.last().cloned().unwrap_or_default());
    Ok(())
}

#[allow(clippy::unnecessary_cast)]
pub fn decode(proto: &TensorProto) -> Result<Tensor> {
    let (dtype, shape) = (DType::from_number(proto.dtype)?, shape_of(proto)?);
    if !proto.tensor_content.is_empty() {
        return match dtype {
            DType::String => decode_string_content(&shape, proto.tensor_content.clone()),
            _ => Tensor::from_bytes(dtype, &shape, &proto.tensor_content),
        };
    }
    let mut tensor = Tensor::scratch(dtype, &shape)?;
    let out = &mut tensor;
    let halves = proto.half_val.iter().map(|&bits| bits as u16);
    match dtype {
        DType::F32 => fill(out, proto.float_val.iter().copied()),
        DType::F64 => fill(out, proto.double_val.iter().copied()),
        DType::F16 => fill(out, halves.map(f16::from_bits)),
        DType::BF16 => fill(out, halves.map(bf16::from_bits)),
        DType::I64 => fill(out, proto.int64_val.iter().copied()),
        DType::U32 => fill(out, proto.uint32_val.iter().copied()),
        DType::U64 => fill(out, proto.uint64_val.iter().copied()),
        DType::Bool => fill(out, proto.bool_val.iter().copied()),
        // A copy, so that a short string does not keep the whole file in memory.
        DType::String => fill(out, proto.string_val.iter().map(|s| ByteString::copy_from_slice(s))),
        DType::C64 => fill(out, proto.scomplex_val.chunks_exact(2).map(|z| c64::new(z[0], z[1]))),
        DType::C128 => fill(out, proto.dcomplex_val.chunks_exact(2).map(|z| c128::new(z[0], z[1]))),
        _ => dispatch!(dtype, [i32, i16, i8, u16, u8], T => {
            fill(out, proto.int_val.iter().map(|&value| value as T))
        }),
    }?;
    Ok(tensor)
}

/// Packed strings are all their lengths as varints, then all their bytes.
fn decode_string_content(shape: &[usize], mut content: Bytes) -> Result<Tensor> {
    let cut_off = || invalid!("tensor_content is too short for strings of shape {shape:?}");
    let lengths = (0..tinytf_tensor::element_count(shape)?)
        .map(|_| prost::encoding::decode_varint(&mut content).map_err(|_| cut_off()))
        .collect::<Result<Vec<_>>>()?;
    let mut tensor = Tensor::scratch(DType::String, shape)?;
    for (out, length) in tensor.values_mut::<ByteString>().iter_mut().zip(lengths) {
        if length > content.len() as u64 {
            return Err(cut_off());
        }
        *out = ByteString::copy_from_slice(&content.split_to(length as usize));
    }
    Ok(tensor)
}

/// A message without values.
pub fn header(dtype: DType, shape: &[usize]) -> TensorProto {
    let tensor_shape = Some(encode_shape(&PartialShape::known(shape)));
    TensorProto { dtype: dtype.number(), tensor_shape, ..TensorProto::default() }
}

/// Whether TensorFlow's Python API stores this tensor in `tensor_content`, not in a list.
pub fn goes_in_content(tensor: &Tensor) -> bool {
    let dtype = tensor.dtype();
    let is_listed = dtype.is_complex() || matches!(dtype, DType::Bool | DType::U16);
    tensor.len() > 1 && dtype.is_plain() && !is_listed
}

/// The message that TensorFlow's Python API makes, to the byte.
pub fn encode(tensor: &Tensor) -> Result<TensorProto> {
    if !goes_in_content(tensor) {
        return encode_listed(tensor, tensor.shape());
    }
    let tensor_content = Bytes::copy_from_slice(tensor.bytes());
    Ok(TensorProto { tensor_content, ..header(tensor.dtype(), tensor.shape()) })
}

/// A message with `values` in the dtype's list. Their last repeats to fill `shape`.
#[allow(clippy::useless_conversion)]
pub fn encode_listed(values: &Tensor, shape: &[usize]) -> Result<TensorProto> {
    let mut proto = header(values.dtype(), shape);
    match values.dtype() {
        DType::String => {
            proto.string_val =
                values.values::<ByteString>().iter().cloned().map(Bytes::from).collect()
        }
        DType::F32 => proto.float_val = values.values().to_vec(),
        DType::F64 => proto.double_val = values.values().to_vec(),
        DType::F16 | DType::BF16 => {
            let halves = values.bytes().as_chunks().0.iter();
            proto.half_val = halves.map(|&half| u16::from_ne_bytes(half).into()).collect();
        }
        DType::I64 => proto.int64_val = values.values().to_vec(),
        DType::U32 => proto.uint32_val = values.values().to_vec(),
        DType::U64 => proto.uint64_val = values.values().to_vec(),
        DType::Bool => proto.bool_val = values.values().to_vec(),
        DType::C64 => proto.scomplex_val = bytemuck::cast_slice(values.values::<c64>()).to_vec(),
        DType::C128 => proto.dcomplex_val = bytemuck::cast_slice(values.values::<c128>()).to_vec(),
        dtype => {
            proto.int_val = dispatch!(dtype, [i32, i16, i8, u16, u8], T => {
                Ok(values.values::<T>().iter().map(|&value| i32::from(value)).collect())
            })?;
        }
    }
    Ok(proto)
}

/// The bytes that [`append_string`] adds.
#[inline]
pub fn string_wire_len(string: &[u8]) -> usize {
    1 + prost::length_delimiter_len(string.len()) + string.len()
}

/// Adds one `string_val` to a serialised [`header`], which spares an allocation for each string.
#[inline]
pub fn append_string(wire: &mut Vec<u8>, string: &[u8]) {
    const STRING_VAL_TAG: u8 = 8 << 3 | 2;
    match u8::try_from(string.len()) {
        Ok(len @ ..0x80) => wire.extend_from_slice(&[STRING_VAL_TAG, len]),
        _ => {
            wire.push(STRING_VAL_TAG);
            prost::encoding::encode_varint(string.len() as u64, wire);
        }
    }
    wire.extend_from_slice(string);
}
