//! Rewrites that keep the IR's results. A rule looks at one node, and may return a patch.

pub mod activations;
pub mod attention;
pub mod canonical;
pub mod conv_chains;
pub mod counted_loops;
mod digits;
pub mod elementwise;
pub mod gates;
pub mod hoisting;
pub mod layer_norm;
pub mod layout;
pub mod linear;
mod live_variables;
mod loop_variables;
pub mod masks;
mod matching;
pub mod recurrence;
pub mod variables;
