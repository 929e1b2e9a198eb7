//! What is stored in files: the protobuf schema, tensor protos, checkpoints and records.

#![forbid(unsafe_code)]

pub mod checkpoint;
pub mod checksum;
pub mod csv;
pub mod files;
pub mod foreign;
pub mod model_file;
pub mod records;
pub mod saved_model;
pub mod staged;
mod startup_ops;
pub mod tensor_proto;
mod text_format;

#[allow(clippy::all, dead_code, missing_docs)]
mod generated {
    include!(concat!(env!("OUT_DIR"), "/schema.rs"));
}

/// The messages of `schema/`.
pub use generated::tensorflow as proto;

/// The schema as a serialised `FileDescriptorSet`, each file after those it imports.
pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));
