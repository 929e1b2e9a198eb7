//! Taking back the updates of a run that was interrupted.

use rustc_hash::FxHashMap;
use tinytf_ops::variables::Variable;
use tinytf_tensor::Tensor;

struct Earlier {
    handle: Tensor,
    value: Option<Tensor>,
    /// The variable's version after the run's own updates.
    version: u64,
}

/// What variables held before the updates that may have to be undone.
#[derive(Default)]
pub struct UndoLog(FxHashMap<usize, Earlier>);

impl UndoLog {
    /// Notes the variables among the inputs of an update that is about to run.
    pub fn note(&mut self, inputs: &[Tensor]) {
        for handle in inputs {
            let Ok(variable) = handle.object::<Variable>() else { continue };
            let earlier = || Earlier {
                handle: handle.clone(),
                version: variable.version(),
                value: variable.read().ok(),
            };
            self.0.entry(std::ptr::from_ref(variable).addr()).or_insert_with(earlier).version += 1;
        }
    }

    #[inline]
    pub fn forget(&mut self) {
        self.0.clear();
    }

    /// A variable that another run has written since keeps that run's work.
    pub fn undo(self) {
        for Earlier { handle, value, version } in self.0.into_values() {
            if let Ok(variable) = handle.object::<Variable>() {
                variable.revert(value, version);
            }
        }
    }
}
