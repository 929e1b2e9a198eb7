//! Vector math: elementary functions, activations, element-wise loops and row statistics.
//!
//! An element's result never depends on its position in a slice, so work may be split anywhere.

mod activation;
mod binary;
pub mod functions;
mod narrowing;
mod program;
pub mod rows;
mod smooth;
#[cfg(test)]
mod tests;
mod unary;

pub use activation::Activation;
pub use binary::{Binary, Operand};
pub use narrowing::{Truncate, narrow_to_halves, to_bfloat16, widen_halves};
pub use program::{Function, Instruction, run_program};
pub use smooth::{Real, Smooth, atan2};
pub use unary::Unary;
