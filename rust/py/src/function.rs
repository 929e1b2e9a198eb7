//! The function behind `Session.run`, a model's signatures, datasets and traced code.

use std::sync::Arc;
use std::time::Duration;

use numpy::{PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use smallvec::SmallVec;
use tinytf_runtime::model::explain_missing_state;
use tinytf_runtime::{Function, Profile, RunControl, StepRecord};
use tinytf_tensor::{DType, Result, Tensor};

use crate::arrays::{as_tensor_layout, borrow_array, to_array, to_result};
use crate::errors::OrRaise;
use crate::host::{EnclosingDeadline, check_signals};
use crate::interpreter::{call_one, detached};
use crate::value::Value;

/// A kernel's name, op, start and duration in seconds, floating-point operations, output shape
/// and device.
type ProfileRow = (String, &'static str, f64, f64, u64, Vec<usize>, String);

/// The names that a model's signature gives to the parameters and results.
#[derive(Default)]
pub struct Keys {
    pub inputs: Vec<Py<PyString>>,
    /// Each key, and whether it has a value.
    pub outputs: Vec<(Py<PyString>, bool)>,
}

#[pyclass(frozen, name = "Function", module = "tinytf._native")]
pub struct PyFunction {
    pub function: Arc<Function>,
    /// For each parameter, what turns any value into a fitting array and its dtype's number.
    pub converters: Vec<Py<PyAny>>,
    pub timeout: Option<Duration>,
    pub keys: Keys,
}

pub fn timeout(milliseconds: i64) -> Option<Duration> {
    (milliseconds > 0).then(|| Duration::from_millis(milliseconds as u64))
}

impl PyFunction {
    #[inline]
    fn arguments<'py>(
        &self,
        values: impl Iterator<Item = Bound<'py, PyAny>>,
    ) -> PyResult<SmallVec<[Tensor; 4]>> {
        let mut feeds = SmallVec::new();
        for ((value, fact), convert) in values.zip(self.function.parameters()).zip(&self.converters)
        {
            // A masked array needs the converter's checks. So does an object array that holds more
            // than strings, for the sake of the error.
            let has_layout = fact.dtype.is_plain() || fact.dtype == DType::String;
            let is_plain = has_layout && value.is_exact_instance_of::<PyUntypedArray>();
            let ready = if is_plain { as_tensor_layout(&value, fact.dtype)? } else { None };
            if let Some(array) = ready.filter(|array| fact.shape.admits(array.shape())) {
                match borrow_array(array, fact.dtype) {
                    Err(_) if fact.dtype == DType::String => {}
                    borrowed => {
                        feeds.push(borrowed?);
                        continue;
                    }
                }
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

    /// Runs without the GIL, and lets Ctrl-C through.
    #[inline]
    fn execute<'py>(
        &self,
        py: Python<'py>,
        values: impl Iterator<Item = Bound<'py, PyAny>>,
        timeout: Option<Duration>,
        profile: Option<&mut Profile>,
    ) -> PyResult<Result<Vec<Tensor>>> {
        let mut arguments = self.arguments(values)?;
        // A borrowed array is to be let go here, with the GIL.
        let mut borrowed = SmallVec::<[_; 2]>::new();
        arguments.iter().filter(|it| !it.is_unique()).for_each(|it| borrowed.push(it.clone()));
        let _enclosing = timeout.map(EnclosingDeadline::replace);
        Ok(detached(py, || {
            let control = RunControl {
                timeout,
                poll: Some(&check_signals),
                profile,
                ..RunControl::default()
            };
            self.function.call(&mut arguments, control)
        }))
    }

    /// The results as `Session.run` gives them.
    #[inline]
    pub fn fetch<'py>(
        &self,
        py: Python<'py>,
        values: impl Iterator<Item = Bound<'py, PyAny>>,
        timeout: Option<Duration>,
        profile: Option<&mut Profile>,
    ) -> PyResult<SmallVec<[Bound<'py, PyAny>; 4]>> {
        let results = self.execute(py, values, timeout.or(self.timeout), profile)?.or_raise()?;
        results.into_iter().map(|result| to_result(py, result)).collect()
    }
}

#[pymethods]
impl PyFunction {
    /// The results, as arrays.
    fn __call__<'py>(
        &self,
        py: Python<'py>,
        values: Vec<Bound<'py, PyAny>>,
    ) -> PyResult<Vec<Bound<'py, PyUntypedArray>>> {
        let results = self.execute(py, values.into_iter(), self.timeout, None)?.or_raise()?;
        results.into_iter().map(|result| to_array(py, result)).collect()
    }

    /// The results for eager tensors' values. With `threads` at 0, the workspace decides.
    fn call_values(
        &self,
        py: Python<'_>,
        values: Vec<Bound<'_, Value>>,
        threads: usize,
    ) -> PyResult<Vec<Value>> {
        let mut arguments: Vec<_> = values.iter().map(|value| value.get().0.clone()).collect();
        let results = detached(py, || {
            let threads = (threads > 0).then_some(threads);
            let control =
                RunControl { threads, poll: Some(&check_signals), ..RunControl::default() };
            self.function.call(&mut arguments, control)
        });
        Ok(results.or_raise()?.into_iter().map(Value).collect())
    }

    /// The results as `Session.run` gives them and, if `profile`, the timings of the kernels.
    fn run<'py>(
        &self,
        py: Python<'py>,
        values: Vec<Bound<'py, PyAny>>,
        timeout_ms: i64,
        profile: bool,
    ) -> PyResult<(Vec<Bound<'py, PyAny>>, Vec<ProfileRow>)> {
        let mut timings = Profile::default();
        let results = self.fetch(
            py,
            values.into_iter(),
            timeout(timeout_ms),
            profile.then_some(&mut timings),
        )?;
        let devices = self.function.workspace().options.devices.devices();
        let rows = timings.records.into_iter().map(|record| {
            let StepRecord { name, op, device, start, duration, flops, shape } = record;
            let (start, duration) = (start.as_secs_f64(), duration.as_secs_f64());
            let device = devices[usize::from(device)].name.to_string();
            (name.to_string(), op, start, duration, flops, shape.to_vec(), device)
        });
        Ok((results.into_vec(), rows.collect()))
    }

    /// A signature's outputs by key, or `None` unless `inputs` is a dict of exactly its keys.
    fn call_by_key<'py>(&self, inputs: &Bound<'py, PyAny>) -> PyResult<Option<Bound<'py, PyDict>>> {
        let (py, dict) = (inputs.py(), inputs.cast_exact::<PyDict>().ok());
        let Some(dict) = dict.filter(|dict| dict.len() == self.keys.inputs.len()) else {
            return Ok(None);
        };
        let mut values = SmallVec::<[_; 4]>::new();
        for key in &self.keys.inputs {
            let Some(value) = dict.get_item(key)? else { return Ok(None) };
            values.push(value);
        }
        let results = self.execute(py, values.into_iter(), None, None)?;
        let mut results = results.map_err(explain_missing_state).or_raise()?.into_iter();
        let outputs = PyDict::new(py);
        for (key, has_value) in &self.keys.outputs {
            let result = has_value.then(|| results.next()).flatten();
            outputs.set_item(key, result.map(|tensor| to_array(py, tensor)).transpose()?)?;
        }
        Ok(Some(outputs))
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PyFunction>()
}
