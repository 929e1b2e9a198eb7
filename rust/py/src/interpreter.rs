//! Leaving and re-entering Python, safely through `fork` and the interpreter's exit.
//!
//! Rust's locks are held only under the GIL or inside [`detached`]. A fork has the GIL, so no thread
//! can enter that while it waits for those inside to leave. The child then finds every lock free.

use std::cell::Cell;
use std::hint::black_box;
use std::mem::transmute;
use std::sync::atomic::{AtomicUsize, Ordering};

use pyo3::ffi::{self, PyObject};
use pyo3::marker::Ungil;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::thread_exit::hanging_if_ended;

type Object<'py> = Bound<'py, PyAny>;

/// How many threads work without the GIL.
static BUSY_THREADS: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static IS_BUSY: Cell<bool> = const { Cell::new(false) };
}

/// Sets whether this thread counts as busy, and returns what it was.
#[inline]
fn set_busy(is_busy: bool) -> bool {
    let was_busy = IS_BUSY.replace(is_busy);
    match (was_busy, is_busy) {
        (false, true) => BUSY_THREADS.fetch_add(1, Ordering::AcqRel),
        (true, false) => BUSY_THREADS.fetch_sub(1, Ordering::AcqRel),
        _ => 0,
    };
    was_busy
}

/// Calls `set_busy` when it is dropped, even by a panic.
struct BusyAfter(bool);

impl Drop for BusyAfter {
    #[inline]
    fn drop(&mut self) {
        set_busy(self.0);
    }
}

/// Runs `work` without the GIL.
#[inline]
pub fn detached<T: Ungil + Send>(py: Python<'_>, work: impl FnOnce() -> T + Send) -> T {
    set_busy(true);
    hanging_if_ended(|| {
        py.detach(|| {
            let _done = BusyAfter(false);
            work()
        })
    })
}

/// Runs `work` with the GIL, from [`detached`] code that holds no lock. `None` during the exit.
pub fn attached<T>(work: impl FnOnce(Python<'_>) -> T) -> Option<T> {
    let was_busy = set_busy(false);
    Python::try_attach(|py| {
        let _resumed = BusyAfter(was_busy);
        work(py)
    })
}

/// Keeps a thread from going on, unless it is forgotten.
struct Hang;

impl Drop for Hang {
    fn drop(&mut self) {
        loop {
            std::thread::park();
        }
    }
}

/// Runs Python code, during which the interpreter may exit.
///
/// Before 3.14, it then ends daemon threads by unwinding their stacks, and Rust frames would abort
/// the process. Such a thread hangs here instead, as it does by itself in later versions. `entry`
/// must call through a pointer that may unwind, since pyo3 declares that no function does.
#[inline(always)]
fn or_hang(entry: impl FnOnce() -> *mut PyObject) -> *mut PyObject {
    let guard = Hang;
    let result = hanging_if_ended(entry);
    std::mem::forget(guard);
    result
}

/// `function(*arguments)`, for a function that may run long enough to see the interpreter exit.
#[inline]
pub fn call<'py>(function: &Object<'py>, arguments: &Bound<'py, PyTuple>) -> PyResult<Object<'py>> {
    type Entry = unsafe extern "C-unwind" fn(*mut PyObject, *mut PyObject) -> *mut PyObject;
    // SAFETY: the pointer differs from the function only in unwinding, and the objects are alive.
    unsafe {
        let entry: Entry = transmute(black_box(ffi::PyObject_CallObject as *const ()));
        let result = or_hang(|| entry(function.as_ptr(), arguments.as_ptr()));
        Bound::from_owned_ptr_or_err(function.py(), result)
    }
}

/// [`call`] with one argument, which needs no tuple.
#[inline]
pub fn call_one<'py>(function: &Object<'py>, argument: &Object<'py>) -> PyResult<Object<'py>> {
    type Pointer = *mut PyObject;
    type Entry = unsafe extern "C-unwind" fn(Pointer, *const Pointer, usize, Pointer) -> Pointer;
    // SAFETY: as in `call`, and the entry is the function's own.
    unsafe {
        let Some(entry) = ffi::PyVectorcall_Function(function.as_ptr()) else {
            return call_with(function, (argument,));
        };
        let entry: Entry = transmute(entry as *const ());
        let no_keywords = std::ptr::null_mut();
        let result = or_hang(|| entry(function.as_ptr(), &argument.as_ptr(), 1, no_keywords));
        Bound::from_owned_ptr_or_err(function.py(), result)
    }
}

/// [`call`] with a Rust tuple.
#[inline]
pub fn call_with<'py>(
    function: &Bound<'py, PyAny>,
    arguments: impl IntoPyObject<'py, Output = Bound<'py, PyTuple>, Error = PyErr>,
) -> PyResult<Bound<'py, PyAny>> {
    call(function, &arguments.into_pyobject(function.py())?)
}

#[cfg(unix)]
pub fn prepare_for_forks() {
    extern "C" fn wait_for_busy_threads() {
        while BUSY_THREADS.load(Ordering::Acquire) > usize::from(IS_BUSY.get()) {
            std::thread::sleep(std::time::Duration::from_micros(100));
        }
    }
    extern "C" fn start_child() {
        BUSY_THREADS.store(IS_BUSY.get().into(), Ordering::Release);
        tinytf_ops::random::diverge();
    }
    // SAFETY: the child's handler only asks for entropy and stores to atomics.
    unsafe { libc::pthread_atfork(Some(wait_for_busy_threads), None, Some(start_child)) };
}
