//! Where Ctrl-C or a time-out may stop a plan, so that it never leaves half of a step's updates.
//!
//! From the first update of a frame to its last, an interruption waits. It cannot wait for a loop
//! or a Python function, which may never end, so updates ahead of those are undone instead.

use rustc_hash::FxHashMap;
use tinytf_ops::Effect;
use tinytf_ops::variables::Variable;
use tinytf_tensor::Tensor;

use super::{Action, Step};

/// What an interruption does, if it comes during a step.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Interruption {
    #[default]
    Stops,
    /// Stops, and takes back the update that this step makes.
    Undoes,
    Waits,
    /// Stops, and keeps the updates: this step makes the last of them.
    Commits,
}

impl Step {
    fn updates(&self) -> bool {
        // Closing an array or a stack changes nothing that outlives the run.
        !matches!(self.op, "TensorArrayCloseV3" | "StackCloseV2")
            && tinytf_ops::lookup(self.op).is_some_and(|op| op.effect() == Effect::Mutates)
    }

    fn may_not_end(&self) -> bool {
        matches!(self.action, Action::Loop(_)) || self.calls_host
    }
}

/// Sets the `interruption` of one frame's steps.
pub fn mark(steps: &mut [Step]) {
    let Some(last) = steps.iter().rposition(Step::updates) else { return };
    steps[last].interruption = Interruption::Commits;
    let bounded = steps[..last].iter().rposition(Step::may_not_end).map_or(0, |at| at + 1);
    let (early, late) = steps[..last].split_at_mut(bounded);
    for step in early.iter_mut().filter(|step| step.updates()) {
        step.interruption = Interruption::Undoes;
    }
    for step in late.iter_mut().skip_while(|step| !step.updates()) {
        step.interruption = Interruption::Waits;
    }
}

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
