//! Where Ctrl-C or a time-out may stop a plan, so that it never leaves half of a step's updates.
//!
//! From the first update of a frame to its last, an interruption waits. It cannot wait for a loop
//! or a Python function, which may never end, so updates ahead of those are undone instead.

use tinytf_ops::Effect;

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
