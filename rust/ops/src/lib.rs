//! The op table. An op is declared once, in its family's `OPS`: signature, shape function, kernel
//! builder and effect. Everything else follows from that row.

#![forbid(unsafe_code)]

mod table;

mod basic;
mod control_flow;
mod host;
mod quantized;
mod rewritten;
mod sequence;
pub mod variables;

pub mod array;
pub mod containers;
pub mod dense;
pub mod io;
pub mod math;
pub mod media;
pub mod queues;
pub mod random;
pub mod sparse;
pub mod text;
pub mod training;

pub use table::*;

/// Every family's title, and its rows in groups.
const FAMILIES: &[(&str, &[&[Op]])] = &[
    ("Sources, identities and calls into Python", &[basic::OPS, host::OPS]),
    ("Control flow and functions", &[control_flow::OPS]),
    ("Variables", &[variables::OPS]),
    ("Math and activations", math::FAMILIES),
    ("Arrays", array::FAMILIES),
    ("Tensor lists, arrays and stacks", containers::FAMILIES),
    ("Sparse and ragged tensors", sparse::FAMILIES),
    ("Random numbers", random::FAMILIES),
    ("Products, convolutions and pooling", dense::FAMILIES),
    ("Strings, parsing and tables", text::FAMILIES),
    ("Images, sound and quantization", media::FAMILIES),
    ("Eight-bit graphs", quantized::FAMILIES),
    ("CTC and edit distance", sequence::FAMILIES),
    ("Left by optimizers and early versions", &[rewritten::OPS]),
    ("Files and checkpoints", io::FAMILIES),
    ("Queues and readers", &[queues::OPS, queues::HELPERS]),
    ("Training and summaries", training::FAMILIES),
];

/// What nearly every family's module needs.
pub mod prelude {
    pub use tinytf_graph::{Attrs, Fact};
    pub use tinytf_tensor::*;

    pub use crate::table::{
        Call, Effect, Fused, Infer, Kernel, KernelResult, Op, Recipe, Setup, Shared, Value, kernel,
        shapes,
    };
}
