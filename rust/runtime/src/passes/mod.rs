//! Rewrites of the IR that keep its results.
//!
//! A rewrite must also keep deadness: whatever replaces some nodes takes their control inputs.

mod activations;
mod canonical;
mod conv_chains;
mod counted_loops;
mod elementwise;
mod fold;
mod gates;
mod hoisting;
mod layer_norm;
mod layout;
mod linear;
mod loop_shapes;
mod loop_variables;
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
    let fold_variables = |ir: &mut Ir| match options.fold_variables {
        true => variables::fold(ir, options),
        false => Vec::new(),
    };
    // First, so that nothing comes to wait for a read; and again if a dead branch held the writes.
    let mut folded = fold_variables(ir);
    simplify(ir);
    let folded_later = fold_variables(ir);
    if !folded_later.is_empty() {
        folded.extend(folded_later);
        simplify(ir);
    }
    let has_loops = ir.frames.len() > 1;
    if has_loops {
        loop_shapes::run(ir);
        simplify(ir);
    }
    if layout::run(ir) {
        simplify(ir);
    }
    if canonical::run(ir) {
        simplify(ir);
    }
    layer_norm::run(ir);
    activations::run(ir);
    if has_loops {
        hoisting::run(ir);
    }
    if linear::run(ir) || has_loops {
        simplify(ir);
    }
    conv_chains::run(ir);
    elementwise::run(ir);
    gates::run(ir);
    if has_loops {
        recurrence::run(ir);
        counted_loops::run(ir);
    }
    folded
}
