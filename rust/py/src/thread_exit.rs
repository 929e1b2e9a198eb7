//! Before 3.14, an exiting interpreter ends its daemon threads by unwinding their stacks. In a
//! portable wheel that meets another unwinder than glibc's, and crashes. So such a thread hangs
//! before its first frame is unwound.

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod glibc {
    use std::cell::Cell;
    use std::ffi::{c_int, c_void};

    /// Room for a `_pthread_cleanup_buffer`.
    type Record = [usize; 4];

    unsafe extern "C" {
        fn _pthread_cleanup_push(
            record: *mut Record,
            run: extern "C" fn(*mut c_void),
            argument: *mut c_void,
        );
        fn _pthread_cleanup_pop(record: *mut Record, execute: c_int);
    }

    thread_local! {
        /// glibc runs a record that is not on the stack at once. A guard has it meanwhile.
        static SPARE: Cell<Option<Box<Record>>> = Cell::new(Some(Box::default()));
    }

    extern "C" fn hang(_: *mut c_void) {
        loop {
            std::thread::park();
        }
    }

    /// While this lives, the thread hangs if it is ended. Only the outermost holds the record.
    pub struct HangIfEnded(*mut Record);

    impl HangIfEnded {
        #[inline]
        pub fn new() -> Self {
            let Ok(Some(record)) = SPARE.try_with(Cell::take) else {
                return Self(std::ptr::null_mut());
            };
            let record = Box::into_raw(record);
            // SAFETY: the record lives until it is popped.
            unsafe { _pthread_cleanup_push(record, hang, std::ptr::null_mut()) };
            Self(record)
        }
    }

    impl Drop for HangIfEnded {
        #[inline]
        fn drop(&mut self) {
            if !self.0.is_null() {
                // SAFETY: this thread pushed the record, which came from a box.
                let record = unsafe {
                    _pthread_cleanup_pop(self.0, 0);
                    Box::from_raw(self.0)
                };
                let _ = SPARE.try_with(|spare| spare.set(Some(record)));
            }
        }
    }
}

/// Runs `work`, which may wait for the GIL.
#[inline(always)]
pub fn hanging_if_ended<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    let _guard = glibc::HangIfEnded::new();
    work()
}
