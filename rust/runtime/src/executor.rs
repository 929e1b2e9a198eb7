//! Runs a plan.

use std::time::{Duration, Instant};

use tinytf_compute::Pool;
use tinytf_ops::variables::Variable;
use tinytf_ops::{Call, Kernel};
use tinytf_tensor::{Code, DType, Result, Status, Tensor, budget, invalid, status};

use crate::Profile;
use crate::undo::UndoLog;
use tinytf_planner::plan::{Action, Interruption, Plan, Source, Step, selected_port};

/// The clock is read after about this many elements have passed through kernels.
const WORK_BETWEEN_CHECKS: usize = 1 << 20;
/// What a step counts for, besides its elements.
const STEP_WORK: usize = 256;
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// How a run is watched and stopped.
#[derive(Default)]
pub struct RunControl<'a> {
    pub timeout: Option<Duration>,
    /// In place of the workspace's.
    pub threads: Option<usize>,
    /// Whether it restores a model, and so may take the memory that its weights are allowed.
    pub is_setup: bool,
    /// Called a few times a second in a long run. An error stops the run, and a `Cancelled`
    /// one leaves no step half applied.
    pub poll: Option<&'a dyn Fn() -> Result<()>>,
    pub profile: Option<&'a mut Profile>,
}

struct Run<'a> {
    slots: Vec<Option<Tensor>>,
    inputs: Vec<Tensor>,
    outputs: Vec<Tensor>,
    pool: Pool,
    control: RunControl<'a>,
    deadline: Option<Instant>,
    last_poll: Option<Instant>,
    work: usize,
    undo_log: UndoLog,
}

pub fn execute(
    plan: &Plan,
    feeds: &mut [Tensor],
    pool: Pool,
    control: RunControl,
) -> Result<Vec<Tensor>> {
    let mut run = Run {
        slots: std::iter::repeat_with(|| None).take(plan.slot_count).collect(),
        inputs: Vec::new(),
        outputs: Vec::new(),
        pool,
        deadline: control.timeout.and_then(|timeout| Instant::now().checked_add(timeout)),
        control,
        last_poll: None,
        work: 0,
        undo_log: UndoLog::default(),
    };
    for (slot, feed) in plan.feeds.iter().zip(feeds) {
        if let Some(slot) = slot {
            run.slots[*slot] = Some(std::mem::take(feed));
        }
    }
    if let Err(error) = run.run_steps(&plan.steps) {
        if matches!(error.code(), Code::Cancelled | Code::DeadlineExceeded) {
            run.undo_log.undo();
        }
        return Err(error);
    }
    let mut results = std::mem::take(&mut run.outputs);
    for (source, name) in &plan.fetches {
        let dead = || invalid!("'{name}' has no value: it is on a branch that was not taken");
        results.push(run.load(source)?.ok_or_else(dead)?);
    }
    Ok(results)
}

impl Run<'_> {
    #[inline(always)]
    fn load(&mut self, source: &Source) -> Result<Option<Tensor>> {
        Ok(match source {
            Source::Move(slot) => self.slots[*slot].take(),
            Source::Copy(slot) => self.slots[*slot].clone(),
            Source::Constant(value) => Some(value.clone()),
            Source::Read(slot) => match &self.slots[*slot] {
                Some(reference) => Some(reference.object::<Variable>()?.read()?),
                None => None,
            },
        })
    }

    #[inline(always)]
    fn is_live(&self, source: &Source) -> bool {
        match source {
            Source::Move(slot) | Source::Copy(slot) | Source::Read(slot) => {
                self.slots[*slot].is_some()
            }
            Source::Constant(_) => true,
        }
    }

    /// Drops an input that is not going to be used.
    #[inline(always)]
    fn discard(&mut self, source: &Source) {
        if let Source::Move(slot) = source {
            self.slots[*slot] = None;
        }
    }

    /// Sends a live input to one of a step's outputs.
    #[inline(always)]
    fn forward(&mut self, source: &Source, output: Option<usize>) -> Result<()> {
        match (source, output) {
            (Source::Move(slot), Some(output)) if *slot == output => {}
            (Source::Move(slot), Some(output)) => self.slots.swap(*slot, output),
            (_, Some(output)) => self.slots[output] = self.load(source)?,
            (_, None) => self.discard(source),
        }
        Ok(())
    }

    /// Runs one pass over a frame, and tells whether another is due.
    fn run_steps(&mut self, steps: &[Step]) -> Result<bool> {
        let mut repeats = false;
        for step in steps {
            let ran = self.run_step(step).map_err(|error| error.at_node(&step.name, step.op))?;
            if ran {
                repeats |= matches!(step.action, Action::NextIteration);
                if let Some(signal) = step.signal {
                    self.slots[signal] = Some(Tensor::default());
                }
            }
            for &slot in &step.frees {
                self.slots[slot] = None;
            }
        }
        Ok(repeats)
    }

    /// Runs a step unless it is dead, and tells which.
    #[inline(always)]
    fn run_step(&mut self, step: &Step) -> Result<bool> {
        let is_dead = !matches!(step.action, Action::Merge)
            && (step.guards.iter().any(|&guard| self.slots[guard].is_none())
                || !step.inputs.iter().all(|source| self.is_live(source)));
        if is_dead {
            step.inputs.iter().for_each(|source| self.discard(source));
            self.commit(step);
            return Ok(false);
        }
        match &step.action {
            Action::Kernel(kernel) => self.run_kernel(step, &**kernel)?,
            Action::Forward | Action::NextIteration => {
                self.forward(&step.inputs[0], step.outputs[0])?
            }
            Action::Switch => self.switch(step)?,
            Action::Merge => return self.merge(step),
            Action::Loop(steps) => {
                while self.run_steps(steps)? {
                    self.count_work(STEP_WORK)?;
                }
            }
        }
        Ok(true)
    }

    #[inline(always)]
    fn merge(&mut self, step: &Step) -> Result<bool> {
        let Some(chosen) = step.inputs.iter().position(|source| self.is_live(source)) else {
            return Ok(false);
        };
        self.forward(&step.inputs[chosen], step.outputs[0])?;
        step.inputs[chosen + 1..].iter().for_each(|source| self.discard(source));
        if let Some(slot) = step.outputs[1] {
            self.slots[slot] = Some(Tensor::scalar(chosen as i32));
        }
        Ok(true)
    }

    #[inline(always)]
    fn switch(&mut self, step: &Step) -> Result<()> {
        let select = |selector: &Tensor| selected_port(selector, step.outputs.len());
        let port = match &step.inputs[1] {
            Source::Move(slot) | Source::Copy(slot) => self.slots[*slot].as_ref().map(select),
            other => self.load(other)?.as_ref().map(select),
        };
        self.forward(&step.inputs[0], step.outputs[port.expect("the selector is live")?])?;
        self.discard(&step.inputs[1]);
        Ok(())
    }

    #[inline(always)]
    fn run_kernel(&mut self, step: &Step, kernel: &dyn Kernel) -> Result<()> {
        let mut work = if step.calls_host { WORK_BETWEEN_CHECKS } else { STEP_WORK };
        for source in &step.inputs {
            // Each arm pushes for itself, so that the tensor is written only once.
            match source {
                Source::Move(slot) => self.inputs.extend(self.slots[*slot].take()),
                Source::Copy(slot) => self.inputs.extend(self.slots[*slot].iter().cloned()),
                Source::Constant(value) => self.inputs.push(value.clone()),
                Source::Read(_) => {
                    let value = self.load(source)?;
                    self.inputs.extend(value);
                }
            }
            work += self.inputs.last().map_or(0, Tensor::len);
        }
        if step.interruption == Interruption::Undoes {
            self.undo_log.note(&self.inputs);
        }
        let call = &mut Call { inputs: &mut self.inputs, pool: self.pool };
        Status::catch_panic(|| match &mut self.control.profile {
            None => kernel.run(call, &mut self.outputs),
            Some(profile) => profile.measure(step, kernel, call, &mut self.outputs),
        })?;
        self.commit(step);
        work += self.outputs.first().map_or(0, Tensor::len);
        self.inputs.clear();
        if self.outputs.len() != step.outputs.len() {
            return Err(status!(Internal, "the kernel gave {} outputs", self.outputs.len()));
        }
        for slot in step.outputs.iter().rev() {
            let output = self.outputs.pop();
            if let Some(text) = output.as_ref().filter(|output| output.dtype() == DType::String) {
                budget::check_text(text.values())?;
            }
            if let Some(slot) = slot {
                self.slots[*slot] = output;
            }
        }
        if step.interruption == Interruption::Waits {
            self.work = self.work.saturating_add(work);
            return Ok(());
        }
        self.count_work(work)
    }

    #[inline(always)]
    fn commit(&mut self, step: &Step) {
        if step.interruption == Interruption::Commits {
            self.undo_log.forget();
        }
    }

    #[inline(always)]
    fn count_work(&mut self, work: usize) -> Result<()> {
        self.work = self.work.saturating_add(work);
        if self.work < WORK_BETWEEN_CHECKS { Ok(()) } else { self.check_clock() }
    }

    #[cold]
    fn check_clock(&mut self) -> Result<()> {
        self.work = 0;
        let now = Instant::now();
        if self.deadline.is_some_and(|deadline| now > deadline) {
            let timeout = self.control.timeout.unwrap_or_default().as_millis();
            return Err(status!(DeadlineExceeded, "the run timed out after {timeout} ms"));
        }
        if now - *self.last_poll.get_or_insert(now) > POLL_INTERVAL {
            self.last_poll = Some(now);
            self.control.poll.map_or(Ok(()), |poll| poll())?;
        }
        Ok(())
    }
}
