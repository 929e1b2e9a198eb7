//! Rewrites of the IR that keep its results.
//!
//! A rewrite must also keep deadness: whatever replaces some nodes takes their control inputs.

mod activations;
mod canonical;
mod elementwise;
mod fold;
mod gates;
mod layer_norm;
mod linear;
mod loops;
mod matching;
mod recurrence;
mod simplify;
mod variables;

use std::sync::Arc;

use tinytf_compute::Pool;
use tinytf_ops::Environment;
use tinytf_ops::variables::Variable;

use crate::ir::Ir;

pub struct PassOptions<'a> {
    pub environment: &'a Environment,
    pub pool: Pool,
    /// Whether variables that the plan does not write may become constants.
    pub fold_variables: bool,
}

/// Returns the variables that became constants, with their versions.
pub fn optimize(ir: &mut Ir, options: &PassOptions) -> Vec<(Arc<Variable>, u64)> {
    let simplify = |ir: &mut Ir| simplify::run(ir, options.pool);
    simplify(ir);
    let folded = if options.fold_variables { variables::fold(ir, options) } else { Vec::new() };
    if !folded.is_empty() {
        simplify(ir);
    }
    if ir.frames.len() > 1 {
        loops::infer_shapes(ir);
        simplify(ir);
    }
    canonical::run(ir);
    simplify(ir);
    layer_norm::run(ir);
    activations::run(ir);
    loops::hoist_projections(ir);
    linear::run(ir);
    simplify(ir);
    elementwise::run(ir);
    gates::run(ir);
    recurrence::run(ir);
    folded
}
