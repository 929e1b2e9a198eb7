//! The session behind Python's `Session`.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tinytf_graph::NodeId;
use tinytf_ops::{Environment, Permissions};
use tinytf_runtime::{MAX_FUNCTIONS, Request, Session, Settings, WorkspaceOptions};

use crate::devices::PyDeviceRegistry;
use crate::errors::OrRaise;
use crate::fetch_cache::{Key, Template};
use crate::function::{Keys, PyFunction, timeout};
use crate::graph::{Endpoint, PyGraph, edges};
use crate::host::PythonHost;
use crate::interpreter::detached;

struct CachedCall {
    function: Py<PyFunction>,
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

impl PySession {
    fn cache(&self) -> MutexGuard<'_, Cache> {
        self.cache.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[pymethods]
impl PySession {
    #[new]
    fn new(
        graph: &PyGraph,
        devices: &PyDeviceRegistry,
        threads: usize,
        optimize: bool,
        timeout_ms: i64,
        host: Py<PyAny>,
    ) -> PyResult<Self> {
        let (permissions, host) = (Permissions::all(), Arc::new(PythonHost(host)));
        let environment = Environment { permissions, host: Some(host), ..Environment::default() };
        let (mut passes, devices) =
            (Settings::from_environment().or_value_error()?, devices.0.clone());
        passes.is_off |= !optimize;
        let options = WorkspaceOptions {
            environment,
            devices,
            threads,
            passes,
            allowance: Default::default(),
        };
        let session = Session::new(graph.0.clone(), options);
        Ok(Self { session, timeout: timeout(timeout_ms), cache: Mutex::default() })
    }

    fn function(
        &self,
        py: Python<'_>,
        feeds: Vec<Endpoint>,
        converters: Vec<Py<PyAny>>,
        fetches: Vec<Endpoint>,
        targets: Vec<NodeId>,
    ) -> PyResult<PyFunction> {
        let request = Request { feeds: edges(feeds), fetches: edges(fetches), targets };
        let function = detached(py, || self.session.function(&request)).or_raise()?;
        Ok(PyFunction { function, converters, timeout: self.timeout, keys: Keys::default() })
    }

    /// Remembers how to run these fetches with these feeds' keys.
    fn remember<'py>(
        &self,
        fetches: &Bound<'py, PyAny>,
        feeds: Option<&Bound<'py, PyDict>>,
        function: Py<PyFunction>,
        template: &Bound<'py, PyAny>,
    ) -> PyResult<()> {
        let mut key = Key { words: SmallVec::new(), objects: Some(Vec::new()) };
        if key.describe(fetches, feeds).is_some() {
            let objects = key.objects.into_iter().flatten().map(Bound::unbind).collect();
            let call = CachedCall {
                function,
                template: Template::parse(template)?,
                _keyed_objects: objects,
            };
            let mut cache = self.cache();
            let age = |(_, call): &(_, &Arc<CachedCall>)| call.function.get().function.last_call();
            let oldest =
                (cache.len() >= MAX_FUNCTIONS).then(|| cache.iter().min_by_key(age)).flatten();
            let evicted = oldest.map(|(key, _)| key.clone()).and_then(|key| cache.remove(&key));
            let replaced = cache.insert(key.words.as_slice().into(), Arc::new(call));
            // Dropping an entry can run Python code, so the lock goes first.
            drop(cache);
            drop((evicted, replaced));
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
        let results = call.function.get().fetch(py, values.into_iter(), None, None)?;
        call.template.build(py, &results)
    }

    fn close(&self) {
        self.session.workspace.close();
        let entries = std::mem::take(&mut *self.cache());
        drop(entries);
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PySession>()
}
