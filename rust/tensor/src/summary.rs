//! Tensors as short text, for messages.

use std::fmt;

use crate::{ByteString, DType, Tensor, dispatch};

impl Tensor {
    /// The first `limit` elements, separated by spaces.
    pub fn summarize(&self, limit: usize) -> String {
        fn texts<T>(values: &[T], limit: usize, show: impl Fn(&T) -> String) -> Vec<String> {
            values.iter().take(limit).map(show).collect()
        }
        let texts = match self.dtype() {
            DType::String => Ok(texts(self.values::<ByteString>(), limit, |bytes| {
                String::from_utf8_lossy(bytes).into_owned()
            })),
            DType::Bool => Ok(texts(self.values::<bool>(), limit, bool::to_string)),
            dtype => dispatch!(dtype, number, T => Ok(texts(self.values(), limit, T::to_string))),
        };
        match texts {
            Ok(texts) => texts.join(" ") + if self.len() > limit { "..." } else { "" },
            Err(_) => format!("<{}>", self.dtype()),
        }
    }
}

impl fmt::Debug for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{:?} [{}]", self.dtype(), self.shape(), self.summarize(8))
    }
}
