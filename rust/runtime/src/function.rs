//! A piece of graph that is called with values.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tinytf_compute::{FlushDenormals, Pool};
use tinytf_graph::{Edge, Fact};
use tinytf_planner::plan::{Folded, Plan};
use tinytf_planner::{Planner, Request, lower};
use tinytf_tensor::{Buffer, DType, Result, Tensor, ensure, status};

use crate::executor::{RunControl, execute};
use crate::{SharedGraph, Workspace, WorkspaceOptions};

/// Variables that have changed are folded again once they stay the same for this many calls.
const STEADY_CALLS: usize = 100;
/// After this many stale plans in a row, all that the last one folded counts as restless.
const PATIENCE: usize = 3;

/// Any number of threads may call one function at once.
pub struct Function {
    workspace: Arc<Workspace>,
    body: SharedGraph,
    /// Its feeds are the parameters, and its fetches the results.
    request: Request,
    /// Tensors of the body that have one value in every call, such as a variable's handle.
    captures: Vec<(Edge, Tensor)>,
    /// The name, dtype and shape that each argument must have.
    parameters: Vec<(String, Fact)>,
    planning: Mutex<Planning>,
    last_call: AtomicU64,
}

#[derive(Default)]
struct Planning {
    plan: Option<Arc<Plan>>,
    /// The variables that made earlier plans stale, with the versions that they were last seen at.
    restless: Vec<Folded>,
    stale_plans: usize,
    steady_calls: usize,
}

impl Planning {
    #[inline]
    fn drop_stale_plan(&mut self) {
        let Some(plan) = self.plan.take_if(|plan| !plan.folded.iter().all(Folded::is_current))
        else {
            return;
        };
        self.stale_plans += 1;
        let is_restless =
            |variable: &&Folded| !variable.is_current() || self.stale_plans >= PATIENCE;
        self.restless.extend(plan.folded.iter().filter(is_restless).cloned());
    }

    /// Counts a call, and gives the plan unless another would be better.
    #[inline]
    fn current(&mut self) -> Option<Arc<Plan>> {
        self.drop_stale_plan();
        if !self.restless.is_empty() {
            let has_changed = self.restless.iter_mut().fold(false, |any, it| it.refresh() | any);
            self.steady_calls = if has_changed { 0 } else { self.steady_calls + 1 };
            if self.steady_calls == STEADY_CALLS {
                *self = Self::default();
            }
        }
        self.plan.clone()
    }
}

impl Function {
    /// Plans at once, so that a body that cannot run is refused here.
    pub fn new(
        workspace: &Arc<Workspace>,
        body: SharedGraph,
        request: Request,
        captures: Vec<(Edge, Tensor)>,
    ) -> Result<Arc<Self>> {
        let graph = body.read();
        let parameter =
            |&edge| graph.fact(edge).map(|it| (graph.tensor_name(edge), it.without_value()));
        let parameters = request.feeds.iter().map(parameter).collect::<Result<_>>()?;
        drop(graph);
        let (planning, last_call) = (Mutex::default(), AtomicU64::new(workspace.now()));
        let workspace = workspace.clone();
        let function =
            Arc::new(Self { workspace, body, request, captures, parameters, planning, last_call });
        function.plan()?;
        function.workspace.register(&function);
        Ok(function)
    }

    pub fn parameters(&self) -> impl Iterator<Item = &Fact> {
        self.parameters.iter().map(|(_, fact)| fact)
    }

    pub fn workspace(&self) -> &Workspace {
        &self.workspace
    }

    /// Among the functions of one workspace, this is least for the least recently called.
    pub fn last_call(&self) -> u64 {
        self.last_call.load(Ordering::Relaxed)
    }

    #[inline]
    fn planning(&self) -> MutexGuard<'_, Planning> {
        self.planning.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn drop_stale_plan(&self) {
        self.planning().drop_stale_plan();
    }

    #[cold]
    fn plan(&self) -> Result<Arc<Plan>> {
        let WorkspaceOptions { environment, devices, threads, passes, allowance } =
            &self.workspace.options;
        self.workspace.make_room();
        let (restless, pool) = (&self.planning().restless.clone(), Pool::new(*threads));
        let planner = Planner { environment, pool, settings: passes, restless };
        let _flushing = FlushDenormals::begin();
        let plan = Arc::new(allowance.for_setup(|| {
            let place = |name: &str| devices.position(name);
            let ir = lower(&self.body.read(), &self.request, &self.captures, &place)?;
            planner.plan(ir)
        })?);
        if !passes.is_off {
            // Folding leaves blocks of the weights' sizes, which no call will ask for.
            Buffer::release_recycled();
        }
        self.planning().plan = Some(plan.clone());
        Ok(plan)
    }

    /// Plans rely on these dtypes and shapes.
    #[inline]
    fn check_arguments(&self, values: &[Tensor]) -> Result<()> {
        let (wanted, given) = (self.parameters.len(), values.len());
        ensure!(wanted == given, "expected {wanted} feeds, but got {given}");
        for ((name, Fact { dtype, shape, .. }), value) in self.parameters.iter().zip(values) {
            ensure!(
                (value.dtype() == *dtype || *dtype == DType::Unknown)
                    && shape.admits(value.shape()),
                "cannot feed {} of shape {:?} to '{name}', which is {dtype} of shape {shape}",
                value.dtype(),
                value.shape()
            );
        }
        Ok(())
    }

    /// Takes the arguments, and may overwrite one that nothing shares. A result may share memory
    /// with an argument or a variable.
    pub fn call(&self, arguments: &mut [Tensor], control: RunControl) -> Result<Vec<Tensor>> {
        self.check_arguments(arguments)?;
        let current = self.planning().current();
        let (plan, workspace) = (current.map_or_else(|| self.plan(), Ok)?, &self.workspace);
        self.last_call.store(workspace.now(), Ordering::Relaxed);
        let RunControl { timeout, threads, is_setup, poll, profile } = control;
        let poll = || match workspace.is_closed() {
            true => Err(status!(Cancelled, "the session was closed during the run")),
            false => poll.map_or(Ok(()), |poll| poll()),
        };
        let pool = Pool::new(threads.unwrap_or(workspace.options.threads));
        let control = RunControl { timeout, threads, is_setup, poll: Some(&poll), profile };
        let _flushing = FlushDenormals::begin();
        let (allowance, run) =
            (&workspace.options.allowance, || execute(&plan, arguments, pool, control));
        if is_setup { allowance.for_setup(run) } else { allowance.for_call(run) }
    }
}
