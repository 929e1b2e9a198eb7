//! The element of a string tensor. Most are words, which are copied faster than they are shared.

use std::borrow::Borrow;
use std::hash::{Hash, Hasher};
use std::ops::{Bound, Deref, RangeBounds};

use bytes::Bytes;

/// The longest string that fits in the room of a shared one.
const SHORT: usize = 23;

#[derive(Clone)]
pub struct ByteString(Form);

#[derive(Clone)]
enum Form {
    Short(Short),
    Long(Bytes),
}

/// Aligned, so that it is copied in whole words. The bytes past its length are zero.
#[derive(Clone, Copy, PartialEq)]
#[repr(C, align(8))]
struct Short {
    bytes: [u8; SHORT],
    len: u8,
}

impl ByteString {
    #[inline]
    pub const fn new() -> Self {
        Self(Form::Short(Short { bytes: [0; SHORT], len: 0 }))
    }

    #[inline]
    pub fn copy_from_slice(text: &[u8]) -> Self {
        Self::short_or(text, || Bytes::copy_from_slice(text))
    }

    #[inline(always)]
    fn short_or(text: &[u8], long: impl FnOnce() -> Bytes) -> Self {
        let mut bytes = [0; SHORT];
        match text.len() {
            1 => bytes[0] = text[0],
            len @ ..=SHORT => bytes[..len].copy_from_slice(text),
            _ => return Self(Form::Long(long())),
        }
        Self(Form::Short(Short { bytes, len: text.len() as u8 }))
    }

    /// `part`, which lies in this string. A long one shares its memory.
    #[inline]
    pub fn slice_ref(&self, part: &[u8]) -> Self {
        match &self.0 {
            Form::Long(whole) => Self::short_or(part, || whole.slice_ref(part)),
            Form::Short(_) => Self::copy_from_slice(part),
        }
    }

    pub fn slice(&self, range: impl RangeBounds<usize>) -> Self {
        let range: (Bound<usize>, _) = (range.start_bound().cloned(), range.end_bound().cloned());
        self.slice_ref(&self[range])
    }
}

impl Default for ByteString {
    #[inline]
    fn default() -> Self {
        Self::new()
    }
}

impl Deref for ByteString {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match &self.0 {
            Form::Short(short) => &short.bytes[..SHORT.min(short.len.into())],
            Form::Long(bytes) => bytes,
        }
    }
}

impl AsRef<[u8]> for ByteString {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl Borrow<[u8]> for ByteString {
    #[inline]
    fn borrow(&self) -> &[u8] {
        self
    }
}

impl PartialEq for ByteString {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (Form::Short(ours), Form::Short(theirs)) => ours == theirs,
            _ => **self == **other,
        }
    }
}

impl Eq for ByteString {}

impl Ord for ByteString {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        (**self).cmp(other)
    }
}

impl PartialOrd for ByteString {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for ByteString {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        (**self).hash(state);
    }
}

impl std::fmt::Debug for ByteString {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "b\"{}\"", self.escape_ascii())
    }
}

macro_rules! from_owners {
    ($($owner:ty),+) => {$(
        impl From<$owner> for ByteString {
            #[inline]
            fn from(text: $owner) -> Self {
                match text.len() <= SHORT {
                    true => Self::copy_from_slice(text.as_ref()),
                    false => Self(Form::Long(text.into())),
                }
            }
        }
    )+};
}
from_owners!(Bytes, Vec<u8>, String, &'static str, &'static [u8]);

impl From<ByteString> for Bytes {
    fn from(text: ByteString) -> Self {
        match text.0 {
            Form::Long(bytes) => bytes,
            Form::Short(_) => Self::copy_from_slice(&text),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_length_keeps_its_bytes_however_it_is_made() {
        let whole = ByteString::from(Vec::from_iter(0..60));
        for len in 0..50 {
            let (part, copy) = (whole.slice(1..=len), ByteString::from(whole[1..=len].to_vec()));
            assert_eq!((&*part, &part), (&whole[1..=len], &copy));
            assert_eq!(Bytes::from(copy), whole[1..=len]);
            assert!(part < whole.slice(1..len + 2));
        }
        assert_ne!(ByteString::new(), ByteString::from("\0"));
        assert_eq!(size_of::<ByteString>(), size_of::<Bytes>());
    }
}
