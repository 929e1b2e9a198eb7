//! Strings that hold binary data: base64, raw arrays and tensor protos.

use base64::Engine;
use base64::alphabet::URL_SAFE;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use prost::Message;
use tinytf_formats::{proto::TensorProto, tensor_proto};

use super::elements::{each_string, quoted, scalar};
use crate::prelude::*;

pub(super) const OPS: &[Op] = &[
    Op::new("DecodeBase64(input: string) -> output: string", shapes::unchanged, decode_base64),
    Op::new(
        "EncodeBase64(input: string) -> output: string; pad: bool = false",
        shapes::unchanged,
        |setup| {
            let config = GeneralPurposeConfig::new().with_encode_padding(setup.attrs.bool("pad")?);
            let engine = GeneralPurpose::new(&URL_SAFE, config);
            each_string(move |text| Ok(ByteString::from(engine.encode(text))))
        },
    ),
    Op::new(
        "DecodeRaw(bytes: string) -> output: out_type; little_endian: bool = true;
         out_type: {floating, int32, uint16, uint8, int16, int8, int64, complex, bool}",
        |infer| infer.output(infer.shape(0).concat(&PartialShape::of_rank(1))),
        decode_raw,
    ),
    Op::new(
        "DecodePaddedRaw(input_bytes: string, fixed_length: int32) -> output: out_type;
         out_type: {floating, int32, uint16, uint8, int16, int8, int64}; little_endian: bool = true",
        padded_shape,
        decode_raw,
    ),
    Op::new("ParseTensor(serialized: string) -> output: out_type", shapes::unknown, parse_tensor),
    Op::new("SerializeTensor(tensor: T) -> serialized: string", shapes::scalar, |_| {
        kernel(|call| serialize(&call.inputs[0]))
    }),
];

fn decode_base64(_: &Setup) -> KernelResult {
    let config = GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent);
    let engine = GeneralPurpose::new(&URL_SAFE, config);
    each_string(move |text| {
        engine.decode(text).map(ByteString::from).map_err(|error| {
            invalid!("{} is not web-safe base64, with - and _ for + and /: {error}", quoted(text))
        })
    })
}

fn padded_shape(infer: &mut Infer) -> Result<()> {
    infer.shape(1).with_rank::<0>()?;
    let len = infer.int(1).map(usize::try_from).transpose();
    let len = len.map_err(|_| invalid!("fixed_length must be positive"))?;
    let count = len.and_then(|len| len.checked_div(infer.outputs[0].dtype.width()));
    infer.output(infer.shape(0).concat(&PartialShape::new([count])))
}

/// The bytes that each string is cut or padded to; without `fixed_length`, all must have them.
fn record_len(texts: &[ByteString], fixed_length: Option<&Tensor>) -> Result<usize> {
    if let Some(len) = fixed_length {
        let len: i32 = scalar(len, "fixed_length")?;
        ensure!(len > 0, "fixed_length must be positive, not {len}");
        return Ok(len as usize);
    }
    let len = texts.first().map_or(0, |text| text.len());
    match texts.iter().find(|text| text.len() != len) {
        Some(other) => {
            Err(invalid!("all strings must have one length, not {len} and {}", other.len()))
        }
        None => Ok(len),
    }
}

fn decode_raw(setup: &Setup) -> KernelResult {
    let dtype = setup.output_dtype(0);
    let is_swapped = setup.attrs.bool("little_endian")? != cfg!(target_endian = "little");
    let (width, parts) = (dtype.width(), if dtype.is_complex() { 2 } else { 1 });
    kernel(move |call| {
        let texts = call.inputs[0].values::<ByteString>();
        let len = record_len(texts, call.inputs.get(1))?;
        ensure!(len.is_multiple_of(width), "{len} bytes are not a whole number of {dtype} values");
        let shape = [call.inputs[0].shape(), &[len / width]].concat();
        if dtype == DType::Bool {
            return Tensor::from_bytes(dtype, &shape, &texts.concat());
        }
        let mut output = Tensor::zeros(dtype, &shape)?;
        for (record, text) in output.bytes_mut().chunks_exact_mut(len.max(1)).zip(texts) {
            let kept = text.len().min(len);
            record[..kept].copy_from_slice(&text[..kept]);
        }
        if is_swapped {
            output.bytes_mut().chunks_exact_mut(width / parts).for_each(<[u8]>::reverse);
        }
        Ok(output)
    })
}

fn parse_tensor(setup: &Setup) -> KernelResult {
    let dtype = setup.output_dtype(0);
    kernel(move |call| {
        let proto =
            TensorProto::decode(Bytes::from(scalar::<ByteString>(&call.inputs[0], "serialized")?))
                .map_err(|error| invalid!("serialized is not a TensorProto: {error}"))?;
        let found = proto.dtype;
        ensure!(
            found == dtype.number(),
            "the serialized tensor is {}, but out_type is {dtype}",
            DType::from_number(found).unwrap_or_default()
        );
        tensor_proto::decode(&proto)
    })
}

/// Numbers go in `tensor_content` even when there is only one, so the bytes are TensorFlow's.
fn serialize(tensor: &Tensor) -> Result<Tensor> {
    let proto = match tensor.dtype().is_plain() {
        false => tensor_proto::encode(tensor)?,
        true => TensorProto {
            dtype: tensor.dtype().number(),
            tensor_shape: Some(tensor_proto::encode_shape(&PartialShape::known(tensor.shape()))),
            tensor_content: Bytes::copy_from_slice(tensor.bytes()),
            ..TensorProto::default()
        },
    };
    Ok(Tensor::scalar(ByteString::from(proto.encode_to_vec())))
}
