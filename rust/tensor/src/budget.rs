//! A cap on the memory of the tensors that one thread makes during a run.

use std::cell::Cell;

use bytes::Bytes;

use crate::{Result, status};

#[derive(Clone, Copy)]
struct Budget {
    limit: usize,
    used: usize,
}

thread_local! {
    static BUDGET: Cell<Option<Budget>> = const { Cell::new(None) };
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
pub fn check_text(strings: &[Bytes]) -> Result<()> {
    if BUDGET.get().is_none() {
        return Ok(());
    }
    check(strings.iter().map(Bytes::len).fold(0, usize::saturating_add))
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
}
