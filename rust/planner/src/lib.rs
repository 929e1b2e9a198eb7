//! From a graph and a request to a plan: lowering to the IR, rewrites of that, and compiling.

#![forbid(unsafe_code)]

mod ir;
mod lower;
mod passes;
pub mod plan;
mod rewriter;
mod rules;
mod settings;

pub use ir::{DeviceId, Ir};
pub use lower::lower;
use plan::{Folded, Plan};
pub use settings::Settings;
use tinytf_compute::Pool;
use tinytf_graph::{Edge, NodeId};
use tinytf_ops::Environment;
use tinytf_tensor::Result;

/// What one run takes and gives.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Request {
    pub feeds: Vec<Edge>,
    pub fetches: Vec<Edge>,
    /// Nodes to run for their effects.
    pub targets: Vec<NodeId>,
}

/// What a plan is made against.
#[derive(Clone, Copy)]
pub struct Planner<'a> {
    pub environment: &'a Environment,
    pub pool: Pool,
    pub settings: &'a Settings,
    /// Variables that have changed of late, and so are not worth folding.
    pub restless: &'a [Folded],
}

impl Planner<'_> {
    pub fn plan(&self, mut ir: Ir) -> Result<Plan> {
        let folded = passes::optimize(&mut ir, self)?;
        Ok(Plan { folded, ..plan::compile(ir, self.environment, self.pool)? })
    }
}
