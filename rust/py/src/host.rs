//! What a run asks of Python: its functions, Ctrl-C, and the time that it has left.

use std::cell::Cell;
use std::time::{Duration, Instant};

use pyo3::prelude::*;
use tinytf_ops::Host;
use tinytf_tensor::{Code, DType, Result, Tensor, status};

use crate::arrays::to_array;
use crate::errors::{carry, code_of};
use crate::interpreter::{attached, call_with};
use crate::value::Value;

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
pub struct EnclosingDeadline(Option<Instant>);

impl EnclosingDeadline {
    pub fn replace(timeout: Duration) -> Self {
        Self(DEADLINE.replace(Instant::now().checked_add(timeout)))
    }
}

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

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(seconds_left, module)?)
}
