//! A `TensorProto`, as a value and as an attribute.

use prost::Message;
use tinytf_formats::proto::attr_value::Value;
use tinytf_formats::proto::{AttrValue, TensorProto};
use tinytf_formats::tensor_proto::{decode, encode, encode_listed, header};
use tinytf_graph::Attr;
use tinytf_tensor::{DType, Result, invalid};

use crate::generate::samples;

pub fn run(input: &[u8]) -> Result<()> {
    let proto = TensorProto::decode(input).map_err(|error| invalid!("{error}"))?;
    Attr::from_proto(&AttrValue { value: Some(Value::Tensor(proto.clone().into())) }).to_proto()?;
    let tensor = decode(&proto)?;
    tensor.summarize(8);
    for again in [encode(&tensor)?, encode_listed(&tensor, tensor.shape())?] {
        assert_eq!(decode(&again)?, tensor);
    }
    Ok(())
}

pub fn seeds() -> Vec<Vec<u8>> {
    let tensor_content = b"\x01\x02abc"[..].into();
    let mut protos = vec![TensorProto { tensor_content, ..header(DType::String, &[2]) }];
    for tensor in samples::tensors() {
        protos.extend([encode(&tensor), encode_listed(&tensor, &[3, 3])].into_iter().flatten());
    }
    protos.iter().map(Message::encode_to_vec).collect()
}
