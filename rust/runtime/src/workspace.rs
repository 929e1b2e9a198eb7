//! What functions are planned against: resources, weights, devices, threads and limits.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use tinytf_ops::Environment;
use tinytf_planner::Settings;
use tinytf_tensor::budget::Allowance;

use crate::Function;
use crate::device::DeviceRegistry;

#[derive(Default)]
pub struct WorkspaceOptions {
    pub environment: Environment,
    pub devices: DeviceRegistry,
    /// The threads that one kernel may use; 0 for all.
    pub threads: usize,
    pub passes: Settings,
    pub allowance: Allowance,
}

pub struct Workspace {
    pub options: WorkspaceOptions,
    functions: Mutex<Vec<Weak<Function>>>,
    /// Counts the plans that were made, which is often enough to tell the least recently used.
    clock: AtomicU64,
    is_closed: AtomicBool,
}

impl Workspace {
    pub fn new(options: WorkspaceOptions) -> Arc<Self> {
        let (functions, clock, is_closed) = Default::default();
        Arc::new(Self { options, functions, clock, is_closed })
    }

    /// Cancels the calls in progress.
    pub fn close(&self) {
        self.is_closed.store(true, Ordering::Relaxed);
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.is_closed.load(Ordering::Relaxed)
    }

    #[inline]
    pub(crate) fn now(&self) -> u64 {
        self.clock.load(Ordering::Relaxed)
    }

    pub(crate) fn register(&self, function: &Arc<Function>) {
        let mut functions = self.functions.lock().unwrap_or_else(PoisonError::into_inner);
        functions.push(Arc::downgrade(function));
    }

    /// Drops the plans that can no longer run, and with them the old weights that they packed.
    pub(crate) fn make_room(&self) {
        self.clock.fetch_add(1, Ordering::Relaxed);
        let mut functions = self.functions.lock().unwrap_or_else(PoisonError::into_inner);
        functions
            .retain(|function| function.upgrade().inspect(|it| it.drop_stale_plan()).is_some());
    }
}
