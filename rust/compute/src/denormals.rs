//! Kernels treat denormal floats as zero, as TensorFlow's do on x86: arithmetic on them can be a
//! hundred times slower.

use std::marker::PhantomData;

/// While this lives, its thread flushes denormals to zero.
pub struct FlushDenormals {
    previous: u32,
    same_thread: PhantomData<*const ()>,
}

#[cfg(target_arch = "x86_64")]
mod control {
    use std::arch::asm;

    /// The flush-to-zero and denormals-are-zero bits of MXCSR.
    pub const FLUSH: u32 = 0x8040;

    #[inline]
    pub fn read() -> u32 {
        let mut value = 0u32;
        // SAFETY: stores four bytes to `value`.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut value, options(nostack, preserves_flags)) };
        value
    }

    #[inline]
    pub fn write(value: u32) {
        // SAFETY: callers pass what `read` gave, changed only in how denormals are rounded.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const value, options(nostack)) };
    }
}

/// Other processors handle denormals at full speed.
#[cfg(not(target_arch = "x86_64"))]
mod control {
    pub const FLUSH: u32 = 0;

    pub fn read() -> u32 {
        0
    }

    pub fn write(_: u32) {}
}

impl FlushDenormals {
    #[inline]
    pub fn begin() -> Self {
        let previous = control::read();
        control::write(previous | control::FLUSH);
        Self { previous, same_thread: PhantomData }
    }
}

impl Drop for FlushDenormals {
    #[inline]
    fn drop(&mut self) {
        control::write(self.previous);
    }
}
