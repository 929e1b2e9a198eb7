//! The storage of a string tensor. It lies in a recycled buffer, which spares it page faults.

use std::ops::{Deref, DerefMut};

use crate::budget::Charge;
use crate::{Buffer, ByteString, Result};

/// Its buffer is filled with strings, which it owns. They have no padding, so the buffer stays
/// initialised for its next user.
pub(crate) struct Strings(Buffer);

impl Strings {
    /// The first `len` of `items`, and empty strings for any that it lacks.
    #[inline]
    pub fn new(len: usize, mut items: impl Iterator<Item = ByteString>) -> Result<Self> {
        let bytes = len.saturating_mul(size_of::<ByteString>());
        let buffer = Buffer::allocate(bytes, false, Charge::new(bytes)?)?;
        let start = buffer.start().cast::<ByteString>();
        for index in 0..len {
            // SAFETY: the buffer is aligned for any type, and has room for `len` strings.
            unsafe { start.add(index).write(items.next().unwrap_or_default()) };
        }
        Ok(Self(buffer))
    }

    #[inline]
    fn items(&self) -> *mut [ByteString] {
        std::ptr::slice_from_raw_parts_mut(
            self.0.start().cast(),
            self.0.len() / size_of::<ByteString>(),
        )
    }
}

impl Deref for Strings {
    type Target = [ByteString];

    #[inline]
    fn deref(&self) -> &[ByteString] {
        // SAFETY: the strings are initialised, and only `self` reaches them.
        unsafe { &*self.items() }
    }
}

impl DerefMut for Strings {
    #[inline]
    fn deref_mut(&mut self) -> &mut [ByteString] {
        // SAFETY: as in `deref`.
        unsafe { &mut *self.items() }
    }
}

impl Drop for Strings {
    fn drop(&mut self) {
        // SAFETY: as in `deref`, and they are not used again.
        unsafe { self.items().drop_in_place() }
    }
}
