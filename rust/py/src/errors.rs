//! Between `Status` and Python's exceptions.

use std::cell::RefCell;

use pyo3::exceptions::{PyException, PyValueError};
use pyo3::panic::PanicException;
use pyo3::prelude::*;
use tinytf_tensor::{Code, Status};

use crate::interpreter::call_with;

thread_local! {
    /// An exception on its way out through Rust code that knows only statuses.
    static IN_FLIGHT: RefCell<Option<PyErr>> = const { RefCell::new(None) };
}

/// Stops a run with a Python exception, which [`OrRaise::or_raise`] raises again.
pub fn carry(error: PyErr, code: Code) -> Status {
    IN_FLIGHT.set(Some(error));
    Status::new(code, "a Python exception was raised")
}

/// The code under which a Python function's exception stops a run. Ctrl-C cancels it.
pub fn code_of(py: Python<'_>, error: &PyErr) -> Code {
    let number = error.value(py).getattr("error_code").and_then(|code| code.extract::<i32>());
    let times_out = number.is_ok_and(|number| number == Code::DeadlineExceeded as i32);
    if times_out || !error.is_instance_of::<PyException>(py) {
        Code::Cancelled
    } else {
        Code::Aborted
    }
}

/// Makes a panic in any function of the module an `InternalError`.
pub fn adopt_panics(py: Python<'_>) -> PyResult<()> {
    let class = py.get_type::<PanicException>();
    py.import("tinytf.errors")?.call_method1("_adopt_panics", (class,)).map(drop)
}

fn op_error(status: &Status) -> PyErr {
    IN_FLIGHT.take().unwrap_or_else(|| {
        Python::attach(|py| {
            let arguments = (status.code() as i32, status.to_string(), status.node_name());
            let make = py.import("tinytf.errors").and_then(|errors| errors.getattr("_from_status"));
            let made = make.and_then(|make| call_with(&make, arguments));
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
