//! Vector math on f32: elementary functions, activations, element-wise loops and row statistics.
//!
//! An element's result never depends on its position in a slice, so work may be split anywhere.

mod activation;
mod binary;
pub mod functions;
mod program;
pub mod rows;
#[cfg(test)]
mod tests;
mod unary;

pub use activation::Activation;
pub use binary::{Binary, Operand};
pub use program::{Function, Instruction, run_program};
pub use unary::Unary;
