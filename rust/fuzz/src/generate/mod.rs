//! Graphs from a fuzzer's choices: valid by default, with each byte able to spoil one thing.

mod attrs;
pub mod damage;
mod flow;
mod hints;
mod nodes;
pub mod samples;
mod tensors;

pub use nodes::{Builder, FEED};
