//! The append-only graph, its functions, and import and export. Op types are the caller's concern.

#![forbid(unsafe_code)]

mod attr;
mod attrs;
mod copy;
mod export;
mod fact;
mod frozen;
mod function;
mod graph;
mod import;

pub use attr::{Attr, FunctionRef};
pub use attrs::Attrs;
pub use copy::rename_functions;
pub use fact::Fact;
pub use frozen::needs_frozen_variable;
pub use function::{Body, Library};
pub use graph::{Edge, Graph, Node, NodeId, OpSchema, split_tensor_name};
pub use import::ImportOptions;
