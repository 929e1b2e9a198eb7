//! One attribute value, and its message.

use bytes::Bytes;
use prost::Message;
use tinytf_formats::proto::attr_value::{ListValue, Value};
use tinytf_formats::proto::{AttrValue, NameAttrList, TensorProto};
use tinytf_formats::tensor_proto;
use tinytf_tensor::{DType, PartialShape, Result, Tensor, element_count, invalid};

use crate::Attrs;

/// A tensor message that expands to more than this many elements beyond its size stays encoded.
const EAGER_ELEMENTS: usize = 4096;

#[derive(Clone, Debug, PartialEq)]
pub enum Attr {
    Int(i64),
    Float(f32),
    Bool(bool),
    String(Bytes),
    Type(DType),
    Shape(PartialShape),
    Tensor(Tensor),
    Function(FunctionRef),
    List(Vec<Attr>),
    /// Left as it came: a large repeated constant, a template's placeholder, an unknown dtype.
    Encoded(Box<AttrValue>),
}

/// A function of the library, with the attributes that instantiate it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FunctionRef {
    pub name: String,
    pub attrs: Attrs,
}

fn decode_tensor(proto: &TensorProto) -> Option<Attr> {
    let count = element_count(&tensor_proto::shape_of(proto).ok()?).ok()?;
    let is_dense = count <= EAGER_ELEMENTS + proto.encoded_len();
    is_dense.then(|| tensor_proto::decode(proto).ok().map(Attr::Tensor))?
}

fn decode_function(proto: &NameAttrList) -> Attr {
    Attr::Function(FunctionRef { name: proto.name.clone(), attrs: Attrs::from_proto(&proto.attr) })
}

fn decode_list(list: &ListValue) -> Option<Attr> {
    let items = (list.s.iter().map(|s| Some(Attr::String(Bytes::copy_from_slice(s)))))
        .chain(list.i.iter().map(|&i| Some(Attr::Int(i))))
        .chain(list.f.iter().map(|&f| Some(Attr::Float(f))))
        .chain(list.b.iter().map(|&b| Some(Attr::Bool(b))))
        .chain(list.r#type.iter().map(|&t| DType::from_number(t).ok().map(Attr::Type)))
        .chain(list.shape.iter().map(|s| tensor_proto::decode_shape(s).ok().map(Attr::Shape)))
        .chain(list.tensor.iter().map(decode_tensor))
        .chain(list.func.iter().map(|f| Some(decode_function(f))));
    items.collect::<Option<_>>().map(Attr::List)
}

impl Attr {
    /// Copies what it keeps, so the file's bytes can be freed.
    pub fn from_proto(proto: &AttrValue) -> Self {
        let decoded = match &proto.value {
            // Early writers left an empty list unset.
            None => Some(Self::List(Vec::new())),
            Some(Value::I(value)) => Some(Self::Int(*value)),
            Some(Value::F(value)) => Some(Self::Float(*value)),
            Some(Value::B(value)) => Some(Self::Bool(*value)),
            Some(Value::S(value)) => Some(Self::String(Bytes::copy_from_slice(value))),
            Some(Value::Type(number)) => DType::from_number(*number).ok().map(Self::Type),
            Some(Value::Shape(shape)) => tensor_proto::decode_shape(shape).ok().map(Self::Shape),
            Some(Value::Tensor(tensor)) => decode_tensor(tensor),
            Some(Value::Func(function)) => Some(decode_function(function)),
            Some(Value::List(list)) => decode_list(list),
            Some(Value::Placeholder(_)) => None,
        };
        decoded.unwrap_or_else(|| Self::Encoded(Box::new(proto.clone())))
    }

    pub fn to_proto(&self) -> Result<AttrValue> {
        let value = match self {
            Self::Encoded(proto) => return Ok(AttrValue::clone(proto)),
            Self::Int(value) => Value::I(*value),
            Self::Float(value) => Value::F(*value),
            Self::Bool(value) => Value::B(*value),
            Self::String(value) => Value::S(value.clone()),
            Self::Type(dtype) => Value::Type(dtype.number()),
            Self::Shape(shape) => Value::Shape(tensor_proto::encode_shape(shape)),
            Self::Tensor(tensor) => Value::Tensor(tensor_proto::encode(tensor)?.into()),
            Self::Function(FunctionRef { name, attrs }) => {
                Value::Func(NameAttrList { name: name.clone(), attr: attrs.to_proto()? }.into())
            }
            Self::List(items) => Value::List(encode_list(items)?.into()),
        };
        Ok(AttrValue { value: Some(value) })
    }

    /// The message of a tensor that was left encoded.
    pub fn encoded_tensor(&self) -> Option<&TensorProto> {
        let Self::Encoded(proto) = self else { return None };
        match &proto.value {
            Some(Value::Tensor(tensor)) => Some(tensor),
            _ => None,
        }
    }
}

fn encode_list(items: &[Attr]) -> Result<ListValue> {
    let mut list = ListValue::default();
    for item in items {
        match item.to_proto()?.value {
            Some(Value::I(value)) => list.i.push(value),
            Some(Value::F(value)) => list.f.push(value),
            Some(Value::B(value)) => list.b.push(value),
            Some(Value::S(value)) => list.s.push(value),
            Some(Value::Type(value)) => list.r#type.push(value),
            Some(Value::Shape(value)) => list.shape.push(value),
            Some(Value::Tensor(value)) => list.tensor.push(*value),
            Some(Value::Func(value)) => list.func.push(*value),
            _ => return Err(invalid!("a list attribute cannot hold {item:?}")),
        }
    }
    Ok(list)
}

macro_rules! attr_from {
    ($($type:ty => $variant:ident),*) => {$(
        impl From<$type> for Attr {
            fn from(value: $type) -> Self {
                Self::$variant(value)
            }
        }
    )*};
}

attr_from!(
    i64 => Int, f32 => Float, bool => Bool, DType => Type, PartialShape => Shape, Tensor => Tensor
);

impl From<&str> for Attr {
    fn from(text: &str) -> Self {
        Self::String(Bytes::copy_from_slice(text.as_bytes()))
    }
}

impl<T: Into<Attr>> From<Vec<T>> for Attr {
    fn from(items: Vec<T>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}
