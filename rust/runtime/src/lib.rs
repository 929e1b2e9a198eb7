//! Functions, the executor that runs their plans, and their clients: sessions, models and eager ops.

#![forbid(unsafe_code)]

mod body;
pub mod device;
pub mod eager;
mod executor;
mod function;
pub mod model;
mod profile;
mod session;
mod undo;
mod workspace;

pub use body::SharedGraph;
pub use executor::RunControl;
pub use function::Function;
pub use profile::{Profile, StepRecord};
pub use session::{MAX_FUNCTIONS, Session};
pub use tinytf_planner::{Request, Settings};
pub use workspace::{Workspace, WorkspaceOptions};
