//! The element of a string tensor. Most are words, which are copied faster than they are shared.

use std::borrow::Borrow;
use std::hash::{Hash, Hasher};
use std::ops::{Bound, Deref, RangeBounds};

use bytes::Bytes;

/// The longest string that fits in the room of a shared one.
const SHORT: usize = 23;

pub struct ByteString(Form);

#[derive(Clone)]
enum Form {
    Short(Short),
    Long(Bytes),
}

/// The bytes, then zeros, and the length in the last byte. It is only ever written in whole words,
/// since a processor stalls when it reads a word that it has just written in parts.
#[derive(Clone, Copy)]
struct Short([u64; 3]);

/// Up to eight bytes in the order of memory, from reads that may overlap.
#[inline(always)]
fn word(text: &[u8]) -> u64 {
    let len = text.len();
    let value = match (text.first_chunk(), text.last_chunk()) {
        (Some(&low), Some(&high)) => {
            u64::from(u32::from_le_bytes(low))
                | u64::from(u32::from_le_bytes(high)) << (8 * (len - 4))
        }
        _ if len == 0 => 0,
        _ => [0, len / 2, len - 1].iter().fold(0, |all, &at| all | u64::from(text[at]) << (8 * at)),
    };
    value.to_le()
}

impl ByteString {
    #[inline]
    pub const fn new() -> Self {
        Self(Form::Short(Short([0; 3])))
    }

    #[inline]
    pub fn copy_from_slice(text: &[u8]) -> Self {
        Self::short_or(text, || Bytes::copy_from_slice(text))
    }

    #[inline(always)]
    fn short_or(text: &[u8], long: impl FnOnce() -> Bytes) -> Self {
        let [first, second, third] = match text.len() {
            ..=8 => [word(text), 0, 0],
            9..=16 => [word(&text[..8]), word(&text[8..]), 0],
            17..=SHORT => [word(&text[..8]), word(&text[8..16]), word(&text[16..])],
            _ => return Self(Form::Long(long())),
        };
        Self(Form::Short(Short([first, second, third | ((text.len() as u64) << 56).to_le()])))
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

impl Clone for ByteString {
    #[inline]
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }

    #[inline]
    fn clone_from(&mut self, source: &Self) {
        match (&mut self.0, &source.0) {
            (Form::Short(ours), Form::Short(theirs)) => *ours = *theirs,
            (ours, theirs) => *ours = theirs.clone(),
        }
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
            Form::Short(Short(words)) => {
                let bytes: &[u8] = bytemuck::cast_slice(words);
                &bytes[..SHORT.min(bytes[SHORT].into())]
            }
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
            (Form::Short(Short(ours)), Form::Short(Short(theirs))) => {
                (0..3).fold(0, |bits, at| bits | ours[at] ^ theirs[at]) == 0
            }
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
