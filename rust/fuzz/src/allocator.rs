//! Aborts on an allocation that bypassed the memory limit. Without a sanitizer, libFuzzer sees only
//! the pages that are touched.

use std::alloc::{GlobalAlloc, Layout, System};

/// Working space may be a wider copy of a tensor: a `Bytes` for each byte, in a `Vec` that doubled.
const MAX_ALLOCATION: usize = 64 * crate::MEMORY_LIMIT;

struct Capped;

#[global_allocator]
static ALLOCATOR: Capped = Capped;

fn check(size: usize) {
    if size > MAX_ALLOCATION {
        std::alloc::handle_alloc_error(Layout::array::<u8>(size).expect("it was a layout's size"));
    }
}

// SAFETY: every call goes to the system's allocator unchanged, unless the process aborts.
unsafe impl GlobalAlloc for Capped {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        check(layout.size());
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        check(layout.size());
        // SAFETY: as above.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, start: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        check(size);
        // SAFETY: as above.
        unsafe { System.realloc(start, layout, size) }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(start, layout) }
    }
}
