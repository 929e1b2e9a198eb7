//! A cap on the memory that one thread takes during a run, and on what a model keeps between runs.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::{ByteString, Result, status};

#[derive(Clone, Copy)]
struct Budget {
    limit: usize,
    used: usize,
}

thread_local! {
    static BUDGET: Cell<Option<Budget>> = const { Cell::new(None) };
    /// The total that [`Kept`] adds to.
    static KEPT: RefCell<Option<Arc<AtomicUsize>>> = const { RefCell::new(None) };
}

/// Puts the enclosing budget back, even on a panic.
struct Enclosing(Option<Budget>);

impl Drop for Enclosing {
    fn drop(&mut self) {
        BUDGET.set(self.0);
    }
}

/// Runs `work`, in which the tensors that are made and not yet dropped may take `limit` bytes.
#[inline]
pub fn with_limit<R>(limit: Option<usize>, work: impl FnOnce() -> R) -> R {
    let _enclosing = limit.map(|limit| Enclosing(BUDGET.replace(Some(Budget { limit, used: 0 }))));
    work()
}

struct EnclosingTotal(Option<Arc<AtomicUsize>>);

impl Drop for EnclosingTotal {
    fn drop(&mut self) {
        KEPT.set(self.0.take());
    }
}

/// A model's memory. What it keeps beyond `free` bytes is taken from the `limit` of each call.
#[derive(Clone, Debug, Default)]
pub struct Allowance {
    limit: Option<usize>,
    free: usize,
    kept: Arc<AtomicUsize>,
}

impl Allowance {
    pub fn new(limit: Option<usize>, free: usize) -> Self {
        Self { limit, free, kept: Arc::default() }
    }

    /// Runs `work`, which may also use the free bytes that nothing has kept.
    pub fn for_setup<R>(&self, work: impl FnOnce() -> R) -> R {
        self.enter(usize::MAX, work)
    }

    #[inline]
    pub fn for_call<R>(&self, work: impl FnOnce() -> R) -> R {
        self.enter(self.limit.unwrap_or_default(), work)
    }

    #[inline]
    fn enter<R>(&self, most: usize, work: impl FnOnce() -> R) -> R {
        let left = self.limit.map(|limit| {
            let kept = self.kept.load(Ordering::Relaxed);
            limit.saturating_add(self.free).saturating_sub(kept).min(most)
        });
        let _enclosing = left.map(|_| EnclosingTotal(KEPT.replace(Some(self.kept.clone()))));
        with_limit(left, work)
    }
}

/// Bytes that outlive their run, and count against its [`Allowance`] while this lives.
#[derive(Debug, Default)]
pub struct Kept {
    bytes: usize,
    total: Option<Arc<AtomicUsize>>,
}

impl Kept {
    pub fn grow(&mut self, bytes: usize) -> Result<()> {
        if self.total.is_none() {
            self.total = KEPT.with_borrow(Clone::clone);
        }
        if let Some(total) = &self.total {
            charge(bytes)?;
            total.fetch_add(bytes, Ordering::Relaxed);
            self.bytes += bytes;
        }
        Ok(())
    }

    pub fn shrink(&mut self, bytes: usize) {
        let Some(total) = &self.total else { return };
        let bytes = bytes.min(self.bytes);
        total.fetch_sub(bytes, Ordering::Relaxed);
        self.bytes -= bytes;
        refund(bytes);
    }
}

impl Drop for Kept {
    fn drop(&mut self) {
        self.shrink(self.bytes);
    }
}

#[inline]
fn charge(bytes: usize) -> Result<()> {
    let Some(Budget { limit, used }) = BUDGET.get() else { return Ok(()) };
    let used = used.saturating_add(bytes);
    if used > limit {
        return Err(status!(
            ResourceExhausted,
            "the run needs at least {used} bytes, which is past its memory_limit: use a smaller \
             batch, or raise the limit"
        ));
    }
    BUDGET.set(Some(Budget { limit, used }));
    Ok(())
}

#[inline]
fn refund(bytes: usize) {
    if let Some(Budget { limit, used }) = BUDGET.get() {
        BUDGET.set(Some(Budget { limit, used: used.saturating_sub(bytes) }));
    }
}

/// Whether this thread has a limit. Other threads know nothing of it.
pub fn is_limited() -> bool {
    BUDGET.get().is_some()
}

/// Fails if a kernel's working space does not fit beside the live tensors.
#[inline]
pub fn check(bytes: usize) -> Result<()> {
    charge(bytes).map(|()| refund(bytes))
}

/// An empty vector with room for `len` items, where a value or attribute may make that absurd.
pub fn with_room<T>(len: usize) -> Result<Vec<T>> {
    check(len.saturating_mul(size_of::<T>()))?;
    let mut items = Vec::new();
    let reserved = items.try_reserve_exact(len);
    reserved.map_err(|_| status!(ResourceExhausted, "out of memory for {len} working values"))?;
    Ok(items)
}

/// Fails if the text of a kernel's result does not fit. Strings are shared and freed one by one,
/// so they are checked rather than tracked.
pub fn check_text(strings: &[ByteString]) -> Result<()> {
    if BUDGET.get().is_none() {
        return Ok(());
    }
    check(strings.iter().map(|text| text.len()).fold(0, usize::saturating_add))
}

/// Bytes that count against the budget while this lives.
#[derive(Debug, Default)]
pub struct Charge(usize);

impl Charge {
    #[inline]
    pub fn new(bytes: usize) -> Result<Self> {
        charge(bytes).map(|()| Self(bytes))
    }
}

/// A clone counts even past the limit, so the next check fails.
impl Clone for Charge {
    fn clone(&self) -> Self {
        let add = |Budget { limit, used }| Budget { limit, used: self.0.saturating_add(used) };
        BUDGET.set(BUDGET.get().map(add));
        Self(self.0)
    }
}

impl Drop for Charge {
    #[inline]
    fn drop(&mut self) {
        refund(self.0);
    }
}

#[cfg(test)]
mod tests {
    use crate::{Code, DType, Tensor};

    #[test]
    fn only_live_tensors_count() {
        super::with_limit(Some(1000), || {
            (0..9).for_each(|_| drop(Tensor::zeros(DType::U8, &[600]).unwrap()));
            let _kept = Tensor::zeros(DType::String, &[20]).unwrap();
            let error = Tensor::zeros(DType::U8, &[600]).unwrap_err();
            assert_eq!(error.code(), Code::ResourceExhausted);
        });
        assert!(Tensor::zeros(DType::U8, &[6000]).is_ok());
    }

    #[test]
    fn what_is_kept_beyond_the_free_bytes_is_taken_from_later_calls() {
        let (allowance, mut kept) =
            (super::Allowance::new(Some(1000), 5000), super::Kept::default());
        let fits = |bytes| allowance.for_call(|| super::check(bytes).is_ok());
        allowance.for_setup(|| kept.grow(5000)).unwrap();
        assert!(fits(1000) && !fits(1001));
        allowance.for_call(|| kept.grow(600)).unwrap();
        assert!(fits(400) && !fits(401));
        drop(kept);
        assert!(fits(1000));
    }
}
