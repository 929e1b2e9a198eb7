//! From a graph and a request to results: lowering, passes, plans, the executor and sessions.

pub mod device;
pub mod eager;
mod executor;
mod ir;
mod lower;
pub mod model;
mod passes;
mod plan;
mod profile;
mod session;
mod uses;

pub use executor::RunControl;
pub use profile::{Profile, StepRecord};
pub use session::{Prepared, Request, Session, SessionOptions, SharedGraph};
