//! Aligned memory for packed weights and for temporary values.

use std::alloc::{self, Layout};
use std::cell::RefCell;
use std::ops::{Deref, DerefMut};

const CACHE_LINE: usize = 64;
const HUGE_PAGE: usize = 2 << 20;
/// A thread keeps temporary memory for reuse only up to this many values.
const KEPT_LEN: usize = 16 << 20;

/// A kernel could not get this many values of working memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutOfMemory(pub usize);

/// Values that start on a cache line.
#[derive(Default)]
pub(crate) struct Floats {
    storage: Vec<f32>,
    start: usize,
    len: usize,
}

impl Floats {
    pub fn zeros(len: usize) -> Result<Self, OutOfMemory> {
        let alignment = if len >= HUGE_PAGE / 4 { HUGE_PAGE } else { CACHE_LINE };
        let capacity = len.saturating_add(alignment / 4);
        let layout = Layout::array::<f32>(capacity).map_err(|_| OutOfMemory(len))?;
        // SAFETY: the layout is not empty.
        let base = unsafe { alloc::alloc_zeroed(layout) }.cast::<f32>();
        if base.is_null() {
            return Err(OutOfMemory(len));
        }
        // SAFETY: `base` holds `capacity` zeros, allocated with a vector's layout.
        let storage = unsafe { Vec::from_raw_parts(base, capacity, capacity) };
        let start = (base.addr().next_multiple_of(alignment) - base.addr()) / 4;
        #[cfg(target_os = "linux")]
        if alignment == HUGE_PAGE {
            // Huge pages spare page faults at first and address translation ever after.
            let whole_pages = len * 4 / HUGE_PAGE * HUGE_PAGE;
            // SAFETY: the range is ours, and the advice does not change its contents.
            unsafe { libc::madvise(base.add(start).cast(), whole_pages, libc::MADV_HUGEPAGE) };
        }
        Ok(Self { storage, start, len })
    }
}

impl Deref for Floats {
    type Target = [f32];

    #[inline]
    fn deref(&self) -> &[f32] {
        &self.storage[self.start..][..self.len]
    }
}

impl DerefMut for Floats {
    #[inline]
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut self.storage[self.start..][..self.len]
    }
}

thread_local! {
    static SPARE: RefCell<Vec<Floats>> = const { RefCell::new(Vec::new()) };
}

/// Arbitrary values, in memory that this thread used last and so has in its cache.
pub(crate) struct Scratch {
    floats: Floats,
    len: usize,
}

impl Scratch {
    pub fn new(len: usize) -> Result<Self, OutOfMemory> {
        let spare = SPARE.with_borrow_mut(Vec::pop).filter(|floats| floats.len >= len);
        Ok(Self { floats: spare.map_or_else(|| Floats::zeros(len), Ok)?, len })
    }

    /// For a length that the cache's size bounds, not the input's.
    pub fn small(len: usize) -> Self {
        Self::new(len).expect("a cache-sized block can be allocated")
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if self.floats.len <= KEPT_LEN {
            let floats = std::mem::take(&mut self.floats);
            let _ = SPARE.try_with(|spare| spare.borrow_mut().push(floats));
        }
    }
}

impl Deref for Scratch {
    type Target = [f32];

    #[inline]
    fn deref(&self) -> &[f32] {
        &self.floats[..self.len]
    }
}

impl DerefMut for Scratch {
    #[inline]
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut self.floats[..self.len]
    }
}
