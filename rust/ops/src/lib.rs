//! The op table. An op is declared once, in its family's `OPS`: signature, shape function, kernel
//! builder and effect. Everything else follows from that row.

mod table;

mod basic;
mod control_flow;
pub mod variables;

pub mod array;
pub mod containers;
pub mod dense;
pub mod io;
pub mod math;
pub mod media;
pub mod random;
pub mod sparse;
pub mod text;
pub mod training;

pub use table::*;

/// Every family's rows, in groups.
const FAMILIES: &[&[&[Op]]] = &[
    &[basic::OPS, control_flow::OPS, variables::OPS],
    math::FAMILIES,
    array::FAMILIES,
    containers::FAMILIES,
    sparse::FAMILIES,
    random::FAMILIES,
    dense::FAMILIES,
    text::FAMILIES,
    media::FAMILIES,
    io::FAMILIES,
    training::FAMILIES,
];

/// What nearly every family's module needs.
pub mod prelude {
    pub use tinytf_graph::{Attrs, Fact};
    pub use tinytf_tensor::*;

    pub use crate::table::{Call, Effect, Infer, Kernel, KernelResult, Op, Setup, kernel, shapes};
}
