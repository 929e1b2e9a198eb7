//! Values: dtypes, shapes, buffers, tensors, and the error type that every other crate uses.

pub mod budget;
mod buffer;
mod byte_string;
mod device_name;
mod dtype;
mod element;
mod partial_shape;
mod shape;
mod status;
mod strings;
mod summary;
mod tensor;

pub use buffer::Buffer;
pub use byte_string::ByteString;
pub use bytes::Bytes;
pub use device_name::DeviceName;
pub use dtype::DType;
pub use element::{Element, Scalar, Word};
pub use half::{bf16, f16};
pub use num_complex::{Complex32 as c64, Complex64 as c128};
pub use partial_shape::{Dim, PartialShape, merge_dims};
pub use shape::{MAX_RANK, Shape, broadcast_shapes, element_count, resolve_axis, strides};
pub use status::{Code, Result, Status};
pub use tensor::{Object, Tensor};
