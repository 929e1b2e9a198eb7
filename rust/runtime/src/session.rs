//! A session: one graph, and the functions that were made of it.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;
use tinytf_tensor::Result;

use crate::{Function, Request, SharedGraph, Workspace, WorkspaceOptions};

/// A cache of this many functions evicts the least recently called.
pub const MAX_FUNCTIONS: usize = 512;

/// Any number of threads may use one session at once.
pub struct Session {
    pub graph: SharedGraph,
    pub workspace: Arc<Workspace>,
    functions: Mutex<FxHashMap<Request, Arc<Function>>>,
}

impl Session {
    pub fn new(graph: SharedGraph, options: WorkspaceOptions) -> Self {
        Self { graph, workspace: Workspace::new(options), functions: Mutex::default() }
    }

    fn functions(&self) -> MutexGuard<'_, FxHashMap<Request, Arc<Function>>> {
        self.functions.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Makes the function for a request, or finds it in the cache.
    pub fn function(&self, request: &Request) -> Result<Arc<Function>> {
        if let Some(function) = self.functions().get(request) {
            return Ok(function.clone());
        }
        let function =
            Function::new(&self.workspace, self.graph.clone(), request.clone(), Vec::new())?;
        let mut functions = self.functions();
        if functions.len() >= MAX_FUNCTIONS
            && let Some((oldest, _)) = functions.iter().min_by_key(|(_, it)| it.last_call())
        {
            let oldest = oldest.clone();
            functions.remove(&oldest);
        }
        Ok(functions.entry(request.clone()).or_insert(function).clone())
    }
}
