//! The thread pool. One set of workers serves the process, and a forked child starts its own.
//!
//! The caller works too, and waits only for tasks that a worker has claimed. A second concurrent
//! caller, or a nested call, runs its tasks inline. Each thread starts on its own contiguous share
//! of the tasks, so consecutive kernels find their rows in the same core's cache, and then takes
//! what is left of the other shares.

use std::any::Any;
use std::marker::PhantomData;
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Mutex;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

const MAX_THREADS: usize = 64;
/// Waking a parked thread costs over 10 us, so a worker spins through the gaps between kernels.
const SPIN_TIME: Duration = Duration::from_micros(400);
/// The bit of [`Workers::gate`] that admits workers; the other bits count those inside.
const OPEN: usize = 1 << (usize::BITS - 1);

/// Permission to use a number of threads.
#[derive(Clone, Copy, Debug)]
pub struct Pool {
    threads: usize,
}

impl Pool {
    /// The pool that runs everything on the caller's thread.
    pub const INLINE: Self = Self { threads: 1 };

    /// A pool of `threads`, the caller included. Zero means all that the process may use, by its
    /// affinity mask and cgroup quota.
    #[inline]
    pub fn new(threads: usize) -> Self {
        let threads = if threads == 0 { available_cores() } else { threads };
        Self { threads: threads.min(MAX_THREADS) }
    }

    pub fn threads(self) -> usize {
        self.threads
    }

    /// This pool if `condition` holds, or else the inline one: small jobs are not worth sharing.
    #[inline]
    pub fn only_if(self, condition: bool) -> Self {
        if condition { self } else { Self::INLINE }
    }

    /// Calls `task` once for each index below `count`.
    #[inline]
    pub fn for_each(self, count: usize, task: impl Fn(usize) + Sync) {
        let threads = self.threads.min(count);
        if threads <= 1 || !Workers::current().try_run(threads, count, &task) {
            (0..count).for_each(task);
        }
    }

    /// Calls `task(index, chunk)` for each chunk of `chunk_len` values.
    #[inline]
    pub fn for_chunks<T: Send>(
        self,
        values: &mut [T],
        chunk_len: usize,
        task: impl Fn(usize, &mut [T]) + Sync,
    ) {
        let (len, chunk_len) = (values.len(), chunk_len.max(1));
        let shared = SharedSlice::new(values);
        self.for_each(len.div_ceil(chunk_len), |index| {
            let start = index * chunk_len;
            // SAFETY: each index is visited once, and chunks do not overlap.
            task(index, unsafe { shared.slice(start..len.min(start.saturating_add(chunk_len))) });
        });
    }
}

/// A slice whose disjoint parts are written by several tasks.
pub struct SharedSlice<'a, T> {
    start: *mut T,
    len: usize,
    borrow: PhantomData<&'a mut [T]>,
}

// SAFETY: access goes through unsafe methods whose callers keep threads apart.
unsafe impl<T: Send> Sync for SharedSlice<'_, T> {}

impl<'a, T> SharedSlice<'a, T> {
    pub fn new(values: &'a mut [T]) -> Self {
        Self { start: values.as_mut_ptr(), len: values.len(), borrow: PhantomData }
    }

    pub fn start(&self) -> *mut T {
        self.start
    }

    /// # Safety
    /// Nothing else accesses `range` while the result lives.
    #[inline]
    pub unsafe fn slice(&self, range: Range<usize>) -> &'a mut [T] {
        assert!(range.start <= range.end && range.end <= self.len);
        // SAFETY: the range is in bounds, and the caller has it to itself.
        unsafe { std::slice::from_raw_parts_mut(self.start.add(range.start), range.len()) }
    }
}

/// Keeps a contended value on a cache line of its own.
#[derive(Default)]
#[repr(align(64))]
struct Padded<T>(T);

struct Job<'a> {
    task: &'a (dyn Fn(usize) + Sync),
    count: usize,
    threads: usize,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

#[derive(Default)]
struct Signals {
    /// Counts jobs, so that a worker sees a new one.
    epoch: AtomicUsize,
    gate: AtomicUsize,
    job: AtomicPtr<Job<'static>>,
    /// How many threads the latest job wants. The others park instead of spinning.
    wanted: AtomicUsize,
}

struct Workers {
    signals: Padded<Signals>,
    /// How many tasks of each thread's share are claimed.
    claimed: [Padded<AtomicUsize>; MAX_THREADS],
    parked: [AtomicBool; MAX_THREADS],
    /// Locked by the caller whose job runs.
    threads: Padded<Mutex<Vec<Thread>>>,
}

static WORKERS: AtomicPtr<Workers> = AtomicPtr::new(std::ptr::null_mut());

/// Zero until it is first asked for.
static CORES: AtomicUsize = AtomicUsize::new(0);

#[inline]
fn available_cores() -> usize {
    if CORES.load(Relaxed) == 0 {
        #[cfg(unix)]
        forget_after_fork();
        CORES.store(thread::available_parallelism().map_or(1, usize::from), Relaxed);
    }
    CORES.load(Relaxed)
}

/// A forked child has none of the threads, so it abandons their state. It may be given other cores.
#[cfg(unix)]
fn forget_after_fork() {
    extern "C" fn forget() {
        CORES.store(0, Relaxed);
        WORKERS.store(std::ptr::null_mut(), Relaxed);
    }
    static REGISTERED: AtomicBool = AtomicBool::new(false);
    if !REGISTERED.swap(true, Relaxed) {
        // SAFETY: the handler only stores to atomics.
        unsafe { libc::pthread_atfork(None, None, Some(forget)) };
    }
}

impl Workers {
    fn current() -> &'static Self {
        if WORKERS.load(Acquire).is_null() {
            #[cfg(unix)]
            forget_after_fork();
            let fresh = Box::into_raw(Box::new(Self {
                signals: Padded::default(),
                claimed: std::array::from_fn(|_| Padded::default()),
                parked: std::array::from_fn(|_| AtomicBool::new(false)),
                threads: Padded::default(),
            }));
            // The loser of a race leaks a few kilobytes, once.
            let _ = WORKERS.compare_exchange(std::ptr::null_mut(), fresh, Release, Relaxed);
        }
        // SAFETY: the pointer is set, and what it points to is never freed.
        unsafe { &*WORKERS.load(Acquire) }
    }

    /// Runs the tasks, unless the workers are busy.
    fn try_run(&'static self, threads: usize, count: usize, task: &(dyn Fn(usize) + Sync)) -> bool {
        let Ok(mut spawned) = self.threads.0.try_lock() else { return false };
        while spawned.len() + 1 < threads {
            let rank = spawned.len() + 1;
            let builder = thread::Builder::new().name(format!("tinytf-{rank}"));
            // Without a worker, its share is taken by the others.
            let Ok(handle) = builder.spawn(move || self.serve(rank)) else { break };
            spawned.push(handle.thread().clone());
        }

        let signals = &self.signals.0;
        let job = Job { task, count, threads, panic: Mutex::new(None) };
        self.claimed[..threads].iter().for_each(|claimed| claimed.0.store(0, Relaxed));
        signals.job.store(std::ptr::from_ref(&job).cast_mut().cast(), Relaxed);
        signals.wanted.store(threads, Relaxed);
        signals.gate.store(OPEN, Release);
        signals.epoch.fetch_add(1, SeqCst);
        for (thread, parked) in spawned.iter().zip(&self.parked[1..threads]) {
            if parked.load(SeqCst) {
                thread.unpark();
            }
        }

        self.work(&job, 0);
        signals.gate.fetch_and(!OPEN, Relaxed);
        let mut spins = 0u32;
        while signals.gate.load(Acquire) != 0 {
            spins = spins.saturating_add(1);
            // A long wait means that the worker lost its core.
            if spins < 1 << 12 { std::hint::spin_loop() } else { thread::yield_now() }
        }
        drop(spawned);
        if let Ok(Some(payload)) = job.panic.into_inner() {
            panic::resume_unwind(payload);
        }
        true
    }

    fn work(&self, job: &Job, rank: usize) {
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
            for owner in (rank..job.threads).chain(0..rank) {
                let [start, end] = [owner, owner + 1].map(|rank| job.count * rank / job.threads);
                loop {
                    let index = start + self.claimed[owner].0.fetch_add(1, Relaxed);
                    if index >= end {
                        break;
                    }
                    (job.task)(index);
                }
            }
        }));
        if let (Err(payload), Ok(mut slot)) = (outcome, job.panic.lock()) {
            *slot = Some(payload);
        }
    }

    fn serve(&self, rank: usize) {
        let signals = &self.signals.0;
        let _flushing = crate::FlushDenormals::begin();
        let mut seen = 0;
        loop {
            seen = self.await_job(rank, seen);
            let enter = |gate| (gate & OPEN != 0).then(|| gate + 1);
            if signals.gate.fetch_update(Acquire, Relaxed, enter).is_ok() {
                // SAFETY: the caller keeps the job alive until everyone has left the gate.
                let job = unsafe { &*signals.job.load(Relaxed) };
                if rank < job.threads {
                    self.work(job, rank);
                }
                signals.gate.fetch_sub(1, Release);
            }
        }
    }

    /// Waits until the epoch differs from `seen`, and returns it.
    fn await_job(&self, rank: usize, seen: usize) -> usize {
        let signals = &self.signals.0;
        let start = Instant::now();
        loop {
            let is_wanted = rank < signals.wanted.load(Relaxed);
            if !is_wanted || start.elapsed() > SPIN_TIME {
                self.parked[rank].store(true, SeqCst);
                if signals.epoch.load(SeqCst) == seen || rank >= signals.wanted.load(Relaxed) {
                    thread::park();
                }
                self.parked[rank].store(false, Relaxed);
            }
            for _ in 0..64 {
                let epoch = signals.epoch.load(Acquire);
                if epoch != seen {
                    return epoch;
                }
                std::hint::spin_loop();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_task_runs_once_under_concurrent_and_nested_callers() {
        thread::scope(|scope| {
            for threads in [2, 3, 8] {
                scope.spawn(move || {
                    for len in 0..200 {
                        let mut counts = vec![0; len];
                        Pool::new(threads).for_chunks(&mut counts, 7, |_, chunk| {
                            Pool::new(2).for_chunks(chunk, 1, |_, count| count[0] += 1);
                        });
                        assert_eq!(counts, vec![1; len]);
                    }
                });
            }
        });
    }

    #[test]
    fn a_panic_reaches_the_caller() {
        let run = || Pool::new(2).for_each(64, |index| assert_ne!(index, 63));
        assert!(panic::catch_unwind(run).is_err());
    }
}
