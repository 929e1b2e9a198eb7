//! The ops that only rewrites make. They are Rust values outside the table, so no file names one.

use std::any::Any;
use std::fmt::Debug;

use tinytf_graph::Fact;
use tinytf_tensor::{PartialShape, Result};

use super::{KernelResult, Setup};

/// A pure op of float32 inputs and outputs.
pub trait Fused: Any + Debug + Send + Sync {
    /// For profiles and errors.
    fn name(&self) -> &'static str;

    /// The shape of each output.
    fn shapes(&self, inputs: &[&Fact]) -> Result<Vec<PartialShape>>;

    fn build(&self, setup: &Setup) -> KernelResult;
}
