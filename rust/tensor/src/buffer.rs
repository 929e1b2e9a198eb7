//! Aligned memory for tensors, recycled per thread.

use std::alloc::{self, Layout};
use std::any::Any;
use std::cell::RefCell;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::budget::Charge;
use crate::{Result, status};

/// A cache line, and the widest SIMD register.
const ALIGNMENT: usize = 64;
/// The most bytes that one thread keeps for reuse.
const RECYCLE_LIMIT: usize = 256 << 20;
/// Two size classes for each power of two waste at most a third of a block, all of it untouched.
const CLASS_COUNT: usize = 2 * usize::BITS as usize;

/// Initialised bytes, either allocated here or borrowed from a foreign owner.
pub struct Buffer {
    start: NonNull<u8>,
    len: usize,
    lender: Option<Box<dyn Any + Send + Sync>>,
    /// The hash of the bytes, unless its first half is 0.
    fingerprint: [AtomicU64; 2],
    _charge: Option<Charge>,
}

// SAFETY: a buffer owns its bytes or their lender, and hands out only a raw pointer.
unsafe impl Send for Buffer {}
// SAFETY: as above.
unsafe impl Sync for Buffer {}

/// The index and capacity of the smallest size class that holds `len` bytes.
fn size_class(len: usize) -> Option<(usize, usize)> {
    let power = len.max(ALIGNMENT).checked_next_power_of_two()?;
    let index = 2 * power.trailing_zeros() as usize;
    let between = power / 4 * 3;
    Some(if len <= between { (index - 1, between) } else { (index, power) })
}

/// The allocator is asked for byte alignment plus slack: only then does it use `calloc`, which
/// leaves fresh pages untouched. The byte before the aligned start records the padding.
fn block_layout(capacity: usize) -> Option<Layout> {
    Layout::array::<u8>(capacity.checked_add(ALIGNMENT)?).ok()
}

fn allocate_block(capacity: usize) -> Option<NonNull<u8>> {
    // SAFETY: the layout is not empty, and the padding is between 1 and its `ALIGNMENT` of slack.
    unsafe {
        let base = NonNull::new(alloc::alloc_zeroed(block_layout(capacity)?))?;
        let padding = ALIGNMENT - base.addr().get() % ALIGNMENT;
        base.add(padding - 1).write(padding as u8);
        Some(base.add(padding))
    }
}

/// # Safety
/// `start` came from `allocate_block(capacity)` and is not used again.
unsafe fn free_block(start: NonNull<u8>, capacity: usize) {
    let layout = block_layout(capacity).expect("the block was allocated");
    // SAFETY: undoes `allocate_block`.
    unsafe { alloc::dealloc(start.sub(start.sub(1).read().into()).as_ptr(), layout) }
}

struct FreeBlocks {
    by_class: [Vec<(NonNull<u8>, usize)>; CLASS_COUNT],
    bytes: usize,
}

impl FreeBlocks {
    const fn new() -> Self {
        Self { by_class: [const { Vec::new() }; CLASS_COUNT], bytes: 0 }
    }

    fn take(&mut self, class: usize) -> Option<NonNull<u8>> {
        let (start, capacity) = self.by_class[class].pop()?;
        self.bytes -= capacity;
        Some(start)
    }

    fn keep(&mut self, start: NonNull<u8>, class: usize, capacity: usize) -> bool {
        let has_room = self.bytes + capacity <= RECYCLE_LIMIT;
        if has_room {
            self.bytes += capacity;
            self.by_class[class].push((start, capacity));
        }
        has_room
    }
}

impl Drop for FreeBlocks {
    fn drop(&mut self) {
        for &(start, capacity) in self.by_class.iter().flatten() {
            // SAFETY: the list owns its blocks.
            unsafe { free_block(start, capacity) }
        }
    }
}

thread_local! {
    static FREE: RefCell<FreeBlocks> = const { RefCell::new(FreeBlocks::new()) };
}

impl Buffer {
    /// `len` bytes, which are zero only if `zeroed`.
    pub(crate) fn allocate(len: usize, zeroed: bool, charge: Charge) -> Result<Self> {
        let exhausted = || status!(ResourceExhausted, "out of memory allocating {len} bytes");
        let (class, capacity) = size_class(len).ok_or_else(exhausted)?;
        let start = match FREE.try_with(|free| free.borrow_mut().take(class)) {
            Ok(Some(start)) => {
                if zeroed {
                    // SAFETY: the block holds at least `len` bytes.
                    unsafe { start.write_bytes(0, len) }
                }
                start
            }
            _ => allocate_block(capacity).ok_or_else(exhausted)?,
        };
        Ok(Self {
            start,
            len,
            lender: None,
            fingerprint: Default::default(),
            _charge: Some(charge),
        })
    }

    /// Borrows foreign memory, which is never written.
    ///
    /// # Safety
    /// `start` points to `len` initialised bytes that stay valid while `lender` lives.
    pub unsafe fn borrow(start: NonNull<u8>, len: usize, lender: impl Any + Send + Sync) -> Self {
        let (lender, fingerprint) = (Box::new(lender), Default::default());
        Self { start, len, lender: Some(lender), fingerprint, _charge: None }
    }

    /// Gives this thread's recycled blocks back to the system.
    pub fn release_recycled() {
        FREE.set(FreeBlocks::new());
    }

    pub(crate) fn start(&self) -> *mut u8 {
        self.start.as_ptr()
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// What `hash` gave for these bytes, which is asked again only after they were written.
    pub(crate) fn fingerprint(&self, hash: impl FnOnce() -> u128) -> u128 {
        let [high, low] = &self.fingerprint;
        match high.load(Ordering::Acquire) {
            0 => {
                let fresh = hash();
                low.store(fresh as u64, Ordering::Relaxed);
                high.store((fresh >> 64) as u64, Ordering::Release);
                fresh
            }
            known => u128::from(known) << 64 | u128::from(low.load(Ordering::Relaxed)),
        }
    }

    #[inline]
    pub(crate) fn forget_fingerprint(&self) {
        self.fingerprint[0].store(0, Ordering::Relaxed);
    }

    pub(crate) fn is_borrowed(&self) -> bool {
        self.lender.is_some()
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if self.is_borrowed() {
            return;
        }
        let (class, capacity) = size_class(self.len).expect("the block was allocated");
        if FREE.try_with(|free| free.borrow_mut().keep(self.start, class, capacity)) != Ok(true) {
            // SAFETY: this buffer owned the block, and the free list did not take it.
            unsafe { free_block(self.start, capacity) }
        }
    }
}
