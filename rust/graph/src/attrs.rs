//! A node's attributes, with typed access.

use std::collections::BTreeMap;

use bytes::Bytes;
use tinytf_formats::{proto::AttrValue, tensor_proto};
use tinytf_tensor::{DType, PartialShape, Result, Tensor, invalid};

use crate::{Attr, FunctionRef};

/// Sorted by name. A node has a handful, so a list beats a map.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Attrs(Vec<(String, Attr)>);

macro_rules! getters {
    ($($one:ident, $many:ident: $type:ty, $kind:literal, $pattern:pat => $value:expr;)*) => {$(
        pub fn $one(&self, name: &str) -> Result<$type> {
            let value = match self.require(name)? {
                $pattern => $value,
                _ => None,
            };
            value.ok_or_else(|| invalid!("attribute '{name}' must be a {}", $kind))
        }

        pub fn $many(&self, name: &str) -> Result<Vec<$type>> {
            let values = match self.require(name)? {
                Attr::List(items) => items
                    .iter()
                    .map(|item| match item {
                        $pattern => $value,
                        _ => None,
                    })
                    .collect(),
                _ => None,
            };
            values.ok_or_else(|| invalid!("attribute '{name}' must be a list, each a {}", $kind))
        }
    )*};
}

impl Attrs {
    pub fn from_proto(protos: &BTreeMap<String, AttrValue>) -> Self {
        Self(protos.iter().map(|(name, proto)| (name.clone(), Attr::from_proto(proto))).collect())
    }

    pub fn to_proto(&self) -> Result<BTreeMap<String, AttrValue>> {
        self.iter().map(|(name, attr)| Ok((name.to_owned(), attr.to_proto()?))).collect()
    }

    fn position(&self, name: &str) -> Result<usize, usize> {
        self.0.binary_search_by(|(key, _)| key.as_str().cmp(name))
    }

    pub fn get(&self, name: &str) -> Option<&Attr> {
        self.position(name).ok().map(|position| &self.0[position].1)
    }

    pub fn set(&mut self, name: &str, value: impl Into<Attr>) {
        match self.position(name) {
            Ok(position) => self.0[position].1 = value.into(),
            Err(position) => {
                // Most nodes have one or two, and spare room adds up in a large graph.
                self.0.reserve_exact(1);
                self.0.insert(position, (name.to_owned(), value.into()));
            }
        }
    }

    pub fn with(mut self, name: &str, value: impl Into<Attr>) -> Self {
        self.set(name, value);
        self
    }

    pub fn remove(&mut self, name: &str) -> Option<Attr> {
        self.position(name).ok().map(|position| self.0.remove(position).1)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Attr)> {
        self.0.iter().map(|(name, attr)| (name.as_str(), attr))
    }

    fn require(&self, name: &str) -> Result<&Attr> {
        self.get(name).ok_or_else(|| invalid!("attribute '{name}' is missing"))
    }

    getters! {
        int, ints: i64, "whole number", Attr::Int(value) => Some(*value);
        size, sizes: usize, "whole number, at least 0", Attr::Int(n) => usize::try_from(*n).ok();
        float, floats: f32, "float", Attr::Float(value) => Some(*value);
        bool, bools: bool, "bool", Attr::Bool(value) => Some(*value);
        bytes, byte_strings: &Bytes, "string", Attr::String(value) => Some(value);
        text, texts: &str, "UTF-8 string", Attr::String(value) => str::from_utf8(value).ok();
        dtype, dtypes: DType, "supported dtype", Attr::Type(value) => Some(*value);
        shape, shapes: &PartialShape, "shape", Attr::Shape(value) => Some(value);
        function, functions: &FunctionRef, "function", Attr::Function(value) => Some(value);
    }

    pub fn tensor(&self, name: &str) -> Result<Tensor> {
        match self.require(name)? {
            Attr::Tensor(tensor) => Ok(tensor.clone()),
            other => other
                .encoded_tensor()
                .ok_or_else(|| invalid!("attribute '{name}' must be a tensor"))
                .and_then(tensor_proto::decode),
        }
    }
}
