//! A session: the state of one graph's variables, and its cached plans.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use rustc_hash::FxHashMap;
use tinytf_compute::{FlushDenormals, Pool};
use tinytf_graph::{Edge, Fact, Graph, NodeId};
use tinytf_ops::Environment;
use tinytf_ops::variables::Variable;
use tinytf_tensor::{Buffer, Result, Tensor, ensure, status};

use crate::executor::{RunControl, execute};
use crate::lower::lower;
use crate::passes::{self, PassOptions};
use crate::plan::{Plan, compile};

/// The cache is emptied when it holds this many plans.
const MAX_PLANS: usize = 512;
/// Variables that have changed are folded again once they stay the same for this many runs.
const STEADY_RUNS: usize = 100;

/// A graph that sessions read while its owner extends it.
#[derive(Clone, Debug, Default)]
pub struct SharedGraph(Arc<RwLock<Graph>>);

impl SharedGraph {
    pub fn new(graph: Graph) -> Self {
        Self(Arc::new(RwLock::new(graph)))
    }

    pub fn read(&self) -> RwLockReadGuard<'_, Graph> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn write(&self) -> RwLockWriteGuard<'_, Graph> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }
}

/// What one run takes and gives.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Request {
    pub feeds: Vec<Edge>,
    pub fetches: Vec<Edge>,
    /// Nodes to run for their effects.
    pub targets: Vec<NodeId>,
}

pub struct SessionOptions {
    /// The threads that one kernel may use; 0 for all.
    pub threads: usize,
    /// Whether plans go through the passes. `TINYTF_PASSES=off` overrides it.
    pub optimize: bool,
    pub environment: Environment,
}

impl Default for SessionOptions {
    fn default() -> Self {
        Self { threads: 0, optimize: true, environment: Environment::default() }
    }
}

/// A planned request.
pub struct Prepared {
    request: Request,
    /// The name, dtype and shape that each feed must have.
    feeds: Vec<(String, Fact)>,
    /// Replaced if a variable that it folded in changes.
    plan: RwLock<Arc<Plan>>,
    /// Set while the plan reads variables that it could fold.
    unfolded: Mutex<Option<Watch>>,
}

/// Tells when variables have stopped changing.
struct Watch {
    versions: Vec<(Arc<Variable>, u64)>,
    steady_runs: usize,
}

impl Watch {
    /// Counts a run, and tells whether it is the one at which folding pays again.
    fn has_settled(&mut self) -> bool {
        self.steady_runs += 1;
        for (variable, seen) in &mut self.versions {
            if std::mem::replace(seen, variable.version()) != *seen {
                self.steady_runs = 0;
            }
        }
        self.steady_runs == STEADY_RUNS
    }
}

impl Prepared {
    pub fn feed_facts(&self) -> impl Iterator<Item = &Fact> {
        self.feeds.iter().map(|(_, fact)| fact)
    }

    /// Plans rely on these dtypes and shapes.
    fn check_feeds(&self, values: &[Tensor]) -> Result<()> {
        let (wanted, given) = (self.feeds.len(), values.len());
        ensure!(wanted == given, "expected {wanted} feeds, but got {given}");
        for ((name, Fact { dtype, shape, .. }), value) in self.feeds.iter().zip(values) {
            ensure!(
                (value.dtype() == *dtype || *dtype == tinytf_tensor::DType::Unknown)
                    && shape.admits(value.shape()),
                "cannot feed {} of shape {:?} to '{name}', which is {dtype} of shape {shape}",
                value.dtype(),
                value.shape()
            );
        }
        Ok(())
    }
}

/// Any number of threads may run one session at once.
pub struct Session {
    graph: SharedGraph,
    environment: Environment,
    threads: usize,
    optimize: bool,
    plans: Mutex<FxHashMap<Request, Arc<Prepared>>>,
    is_closed: AtomicBool,
}

impl Session {
    pub fn new(graph: SharedGraph, options: SessionOptions) -> Self {
        let is_switched_off = std::env::var_os("TINYTF_PASSES").is_some_and(|value| value == "off");
        Self {
            graph,
            environment: options.environment,
            threads: options.threads,
            optimize: options.optimize && !is_switched_off,
            plans: Mutex::default(),
            is_closed: AtomicBool::new(false),
        }
    }

    pub fn graph(&self) -> &SharedGraph {
        &self.graph
    }

    pub fn environment(&self) -> &Environment {
        &self.environment
    }

    /// Cancels the runs in progress.
    pub fn close(&self) {
        self.is_closed.store(true, Ordering::Relaxed);
    }

    /// Frees the cached plans that no caller holds.
    pub fn forget_plans(&self) {
        self.plans.lock().unwrap_or_else(PoisonError::into_inner).clear();
    }

    fn plan(&self, request: &Request, fold_variables: bool) -> Result<Arc<Plan>> {
        let _flushing = FlushDenormals::begin();
        let mut ir = lower(&self.graph.read(), request)?;
        let (environment, pool) = (&self.environment, Pool::new(self.threads));
        let folded = match self.optimize {
            true => passes::optimize(&mut ir, &PassOptions { environment, pool, fold_variables }),
            false => Vec::new(),
        };
        let plan = compile(ir, environment, pool)?;
        // Folding leaves blocks of the weights' sizes, which no run will ask for.
        Buffer::release_recycled();
        Ok(Arc::new(Plan { folded, ..plan }))
    }

    /// Plans a request, or finds it in the cache.
    pub fn prepare(&self, request: &Request) -> Result<Arc<Prepared>> {
        let plans = || self.plans.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(prepared) = plans().get(request) {
            return Ok(prepared.clone());
        }
        let plan = RwLock::new(self.plan(request, true)?);
        let graph = self.graph.read();
        let feed = |&edge| Ok((graph.tensor_name(edge), graph.fact(edge)?.without_value()));
        let feeds = request.feeds.iter().map(feed).collect::<Result<_>>()?;
        drop(graph);
        let mut plans = plans();
        if plans.len() >= MAX_PLANS {
            plans.clear();
        }
        let prepared = Arc::new(Prepared {
            request: request.clone(),
            feeds,
            plan,
            unfolded: Mutex::default(),
        });
        Ok(plans.entry(request.clone()).or_insert(prepared).clone())
    }

    /// The plan, made anew if its folded variables have changed or its others have settled.
    fn current_plan(&self, prepared: &Prepared) -> Result<Arc<Plan>> {
        let plan = prepared.plan.read().unwrap_or_else(PoisonError::into_inner).clone();
        let mut unfolded = prepared.unfolded.lock().unwrap_or_else(PoisonError::into_inner);
        let fold_variables = plan.is_current();
        if fold_variables && !unfolded.as_mut().is_some_and(Watch::has_settled) {
            return Ok(plan);
        }
        *unfolded =
            (!fold_variables).then(|| Watch { versions: plan.folded.clone(), steady_runs: 0 });
        drop(unfolded);
        let plan = self.plan(&prepared.request, fold_variables)?;
        *prepared.plan.write().unwrap_or_else(PoisonError::into_inner) = plan.clone();
        Ok(plan)
    }

    /// Runs with one value for each feed. A result may share memory with a feed or a variable.
    pub fn run(
        &self,
        prepared: &Prepared,
        feeds: &[Tensor],
        control: RunControl,
    ) -> Result<Vec<Tensor>> {
        prepared.check_feeds(feeds)?;
        let plan = self.current_plan(prepared)?;
        let RunControl { timeout, poll, profile } = control;
        let poll = || match self.is_closed.load(Ordering::Relaxed) {
            true => Err(status!(Cancelled, "the session was closed during the run")),
            false => poll.map_or(Ok(()), |poll| poll()),
        };
        let _flushing = FlushDenormals::begin();
        execute(
            &plan,
            feeds,
            Pool::new(self.threads),
            RunControl { timeout, poll: Some(&poll), profile },
        )
    }
}
