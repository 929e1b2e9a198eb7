//! The session behind Python's `Session`.

use std::cell::Cell;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use numpy::PyUntypedArray;
use numpy::PyUntypedArrayMethods;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tinytf_graph::NodeId;
use tinytf_ops::{Environment, Host, Permissions};
use tinytf_runtime::{Prepared, Profile, Request, RunControl, Session, SessionOptions};
use tinytf_tensor::{Code, DType, Result, Tensor, status};

use crate::arrays::{as_tensor_layout, borrow_array, to_array, to_result};
use crate::errors::{OrRaise, carry, code_of};
use crate::fetch_cache::{Key, Template};
use crate::graph::{Endpoint, PyGraph, edge};
use crate::interpreter::{attached, call_one, call_with, detached};
use crate::value::Value;

/// The cache is emptied when it holds this many calls.
const MAX_CACHED_CALLS: usize = 512;

/// Calls `function(token, arrays)`, which returns a list of `Value`s.
pub struct PythonHost(pub Py<PyAny>);

impl Host for PythonHost {
    fn call(&self, token: &str, inputs: &[Tensor], _: &[DType]) -> Result<Vec<Tensor>> {
        let call = |py: Python<'_>| {
            let arrays = inputs.iter().map(|input| to_array(py, input.clone()));
            let results =
                call_with(self.0.bind(py), (token, arrays.collect::<PyResult<Vec<_>>>()?))?;
            results
                .try_iter()?
                .map(|value| Ok(value?.cast::<Value>()?.get().0.clone()))
                .collect::<PyResult<_>>()
        };
        let results = attached(|py| {
            call(py).map_err(|error| {
                let code = code_of(py, &error);
                carry(error, code)
            })
        });
        results.unwrap_or_else(|| Err(status!(Cancelled, "the interpreter is exiting")))
    }
}

/// Fails if Ctrl-C was pressed.
pub fn check_signals() -> Result<()> {
    let checked = attached(|py| py.check_signals()).unwrap_or(Ok(()));
    checked.map_err(|error| carry(error, Code::Cancelled))
}

thread_local! {
    /// When the innermost run of this thread that has a time-out is to end.
    static DEADLINE: Cell<Option<Instant>> = const { Cell::new(None) };
}

/// Puts the enclosing deadline back.
struct EnclosingDeadline(Option<Instant>);

impl Drop for EnclosingDeadline {
    fn drop(&mut self) {
        DEADLINE.set(self.0);
    }
}

/// The seconds that the run which called this Python code has left, if it has a time-out.
#[pyfunction]
fn seconds_left() -> Option<f64> {
    DEADLINE.get().map(|deadline| deadline.saturating_duration_since(Instant::now()).as_secs_f64())
}

/// Runs without the GIL, and lets Ctrl-C through.
#[inline]
fn run_detached(
    py: Python<'_>,
    session: &Session,
    prepared: &Prepared,
    feeds: &[Tensor],
    timeout: Option<Duration>,
    profile: Option<&mut Profile>,
) -> PyResult<Vec<Tensor>> {
    let _enclosing = timeout
        .map(|timeout| EnclosingDeadline(DEADLINE.replace(Instant::now().checked_add(timeout))));
    let poll = check_signals;
    detached(py, || {
        session.run(prepared, feeds, RunControl { timeout, poll: Some(&poll), profile })
    })
    .or_raise()
}

/// A kernel's name, op, start and duration in seconds, floating-point operations and output shape.
pub type ProfileRow = (String, &'static str, f64, f64, u64, Vec<usize>);

pub fn profile_rows(profile: Profile) -> Vec<ProfileRow> {
    let rows = profile.records.into_iter().map(|record| {
        let (start, duration) = (record.start.as_secs_f64(), record.duration.as_secs_f64());
        (record.name.to_string(), record.op, start, duration, record.flops, record.shape.to_vec())
    });
    rows.collect()
}

/// A planned request, and for each feed the function that turns any value into a fitting array.
#[pyclass(frozen, module = "tinytf._native")]
pub struct Plan {
    pub prepared: Arc<Prepared>,
    pub converters: Vec<Py<PyAny>>,
}

impl Plan {
    #[inline]
    pub fn feeds<'py>(
        &self,
        values: impl Iterator<Item = Bound<'py, PyAny>>,
    ) -> PyResult<SmallVec<[Tensor; 4]>> {
        let mut feeds = SmallVec::new();
        for ((value, fact), convert) in values.zip(self.prepared.feed_facts()).zip(&self.converters)
        {
            // An object array's elements need the converter's checks, as does a masked array.
            let is_plain = fact.dtype.is_plain() && value.is_exact_instance_of::<PyUntypedArray>();
            let ready = if is_plain { as_tensor_layout(&value, fact.dtype)? } else { None };
            if let Some(array) = ready.filter(|array| fact.shape.admits(array.shape())) {
                feeds.push(borrow_array(array, fact.dtype)?);
                continue;
            }
            let (converted, dtype): (Bound<PyAny>, i32) =
                call_one(convert.bind(value.py()), &value)?.extract()?;
            let dtype = DType::from_number(dtype).or_raise()?;
            let array = as_tensor_layout(&converted, dtype)?;
            let array = array.ok_or_else(|| PyTypeError::new_err("a feed was not converted"))?;
            feeds.push(borrow_array(array, dtype)?);
        }
        Ok(feeds)
    }
}

struct CachedCall {
    plan: Py<Plan>,
    template: Template,
    _keyed_objects: Vec<Py<PyAny>>,
}

type Cache = FxHashMap<Box<[usize]>, Arc<CachedCall>>;

#[pyclass(frozen, name = "Session", module = "tinytf._native")]
pub struct PySession {
    session: Session,
    timeout: Option<Duration>,
    cache: Mutex<Cache>,
}

fn timeout(milliseconds: i64) -> Option<Duration> {
    (milliseconds > 0).then(|| Duration::from_millis(milliseconds as u64))
}

impl PySession {
    fn cache(&self) -> MutexGuard<'_, Cache> {
        self.cache.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Drops the entries outside the lock, since that can run Python code.
    fn clear_cache(&self) {
        let entries = std::mem::take(&mut *self.cache());
        drop(entries);
    }

    #[inline]
    fn execute<'py>(
        &self,
        py: Python<'py>,
        plan: &Plan,
        values: impl Iterator<Item = Bound<'py, PyAny>>,
        timeout: Option<Duration>,
        profile: Option<&mut Profile>,
    ) -> PyResult<SmallVec<[Bound<'py, PyAny>; 4]>> {
        let feeds = plan.feeds(values)?;
        let results = run_detached(py, &self.session, &plan.prepared, &feeds, timeout, profile)?;
        results.into_iter().map(|result| to_result(py, result)).collect()
    }
}

#[pymethods]
impl PySession {
    #[new]
    fn new(
        graph: &PyGraph,
        threads: usize,
        optimize: bool,
        timeout_ms: i64,
        host: Py<PyAny>,
    ) -> Self {
        let (permissions, host) = (Permissions::all(), Arc::new(PythonHost(host)));
        let environment = Environment { permissions, host: Some(host), ..Environment::default() };
        let session =
            Session::new(graph.0.clone(), SessionOptions { threads, optimize, environment });
        Self { session, timeout: timeout(timeout_ms), cache: Mutex::default() }
    }

    /// Each converter returns an array and its dtype's number.
    fn prepare(
        &self,
        py: Python<'_>,
        feeds: Vec<Endpoint>,
        converters: Vec<Py<PyAny>>,
        fetches: Vec<Endpoint>,
        targets: Vec<NodeId>,
    ) -> PyResult<Plan> {
        let [feeds, fetches] = [feeds, fetches].map(|list| list.into_iter().map(edge).collect());
        let request = Request { feeds, fetches, targets };
        Ok(Plan {
            prepared: detached(py, || self.session.prepare(&request)).or_raise()?,
            converters,
        })
    }

    /// Returns the results and, if `profile`, the timings of the kernels.
    fn run<'py>(
        &self,
        py: Python<'py>,
        plan: &Plan,
        values: Vec<Bound<'py, PyAny>>,
        timeout_ms: i64,
        profile: bool,
    ) -> PyResult<(Vec<Bound<'py, PyAny>>, Vec<ProfileRow>)> {
        let (timeout, mut timings) = (timeout(timeout_ms).or(self.timeout), Profile::default());
        let results =
            self.execute(py, plan, values.into_iter(), timeout, profile.then_some(&mut timings))?;
        Ok((results.into_vec(), profile_rows(timings)))
    }

    /// Remembers how to run these fetches with these feeds' keys.
    fn remember<'py>(
        &self,
        fetches: &Bound<'py, PyAny>,
        feeds: Option<&Bound<'py, PyDict>>,
        plan: Py<Plan>,
        template: &Bound<'py, PyAny>,
    ) -> PyResult<()> {
        let mut key = Key { words: SmallVec::new(), objects: Some(Vec::new()) };
        if key.describe(fetches, feeds).is_some() {
            let objects = key.objects.into_iter().flatten().map(Bound::unbind).collect();
            let call =
                CachedCall { plan, template: Template::parse(template)?, _keyed_objects: objects };
            if self.cache().len() >= MAX_CACHED_CALLS {
                self.clear_cache();
            }
            let replaced = self.cache().insert(key.words.as_slice().into(), Arc::new(call));
            drop(replaced);
        }
        Ok(())
    }

    /// Runs a remembered call, or returns `NotImplemented`.
    fn run_remembered<'py>(
        &self,
        fetches: &Bound<'py, PyAny>,
        feeds: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let py = fetches.py();
        let dict = feeds.cast_exact::<PyDict>().ok();
        let mut key = Key { words: SmallVec::new(), objects: None };
        let is_keyed = (dict.is_some() || feeds.is_none()) && key.describe(fetches, dict).is_some();
        let Some(call) =
            is_keyed.then(|| self.cache().get(key.words.as_slice()).cloned()).flatten()
        else {
            return Ok(py.NotImplemented().into_bound(py));
        };
        // Collected first, since a converter could change the dict.
        let values: SmallVec<[_; 8]> = dict.into_iter().flatten().map(|(_, value)| value).collect();
        let results = self.execute(py, call.plan.get(), values.into_iter(), self.timeout, None)?;
        call.template.build(py, &results)
    }

    fn close(&self) {
        self.session.close();
        self.clear_cache();
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(seconds_left, module)?)?;
    module.add_class::<Plan>()?;
    module.add_class::<PySession>()
}
