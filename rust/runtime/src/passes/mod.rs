//! Rewrites of the IR that keep its results.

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
pub fn optimize(_ir: &mut Ir, _options: &PassOptions) -> Vec<(Arc<Variable>, u64)> {
    Vec::new()
}
