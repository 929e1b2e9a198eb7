//! What is stored in files: the protobuf schema, tensor protos, checkpoints and records.

pub mod tensor_proto;

#[allow(clippy::all, dead_code, missing_docs)]
mod generated {
    include!(concat!(env!("OUT_DIR"), "/schema.rs"));
}

/// The messages of `schema/`.
pub use generated::tensorflow as proto;

/// The schema as a serialised `FileDescriptorSet`, each file after those it imports.
pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));
