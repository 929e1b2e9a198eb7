//! Between `Status` and Python's exceptions.

use std::cell::RefCell;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use tinytf_tensor::{Status, status};

thread_local! {
    /// An exception on its way out through Rust code that knows only statuses.
    static IN_FLIGHT: RefCell<Option<PyErr>> = const { RefCell::new(None) };
}

/// Stops a run with a Python exception, which [`OrRaise::or_raise`] raises again.
pub fn carry(error: PyErr) -> Status {
    IN_FLIGHT.set(Some(error));
    status!(Aborted, "a Python exception was raised")
}

fn op_error(status: &Status) -> PyErr {
    IN_FLIGHT.take().unwrap_or_else(|| {
        Python::attach(|py| {
            let arguments = (status.code() as i32, status.to_string(), status.node_name());
            let made =
                py.import("tinytf.errors").and_then(|m| m.call_method1("_from_status", arguments));
            made.map_or_else(|error| error, PyErr::from_value)
        })
    })
}

pub trait OrRaise<T> {
    /// Raises the `tf.errors` class of the status's code.
    fn or_raise(self) -> PyResult<T>;
    /// Raises `ValueError`, as mistakes in building a graph do.
    fn or_value_error(self) -> PyResult<T>;
}

impl<T> OrRaise<T> for Result<T, Status> {
    #[inline]
    fn or_raise(self) -> PyResult<T> {
        self.map_err(|status| op_error(&status))
    }

    #[inline]
    fn or_value_error(self) -> PyResult<T> {
        self.map_err(|status| PyValueError::new_err(status.to_string()))
    }
}
