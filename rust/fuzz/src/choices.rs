//! A fuzzer's bytes as a series of decisions. Zeros, and the end of the bytes, choose what is usual.

#[derive(Clone, Copy, Default)]
pub struct Choices<'a> {
    bytes: &'a [u8],
    /// How many bytes were asked for, which may be more than there are.
    pub used: usize,
}

impl<'a> Choices<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, used: 0 }
    }

    /// At most `len` bytes.
    pub fn bytes(&mut self, len: usize) -> &'a [u8] {
        let (taken, rest) = self.bytes.split_at(len.min(self.bytes.len()));
        (self.bytes, self.used) = (rest, self.used + len);
        taken
    }

    /// Bytes after their length, as [`prefixed`] writes them.
    pub fn prefixed(&mut self) -> &'a [u8] {
        let len = self.wide();
        self.bytes(len)
    }

    pub fn rest(self) -> &'a [u8] {
        self.bytes
    }

    /// A fixed share for one part of a case, so that a change to that part moves no other's bytes.
    pub fn share(&mut self, len: usize) -> Self {
        Self::new(self.bytes(len))
    }

    pub fn byte(&mut self) -> usize {
        self.bytes(1).first().map_or(0, |&byte| byte.into())
    }

    pub fn wide(&mut self) -> usize {
        self.byte() | self.byte() << 8
    }

    pub fn below(&mut self, count: usize) -> usize {
        self.byte() % count.max(1)
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    /// For half of all bytes, a number below 128 that says how to depart from the usual.
    pub fn unusual(&mut self) -> Option<usize> {
        self.byte().checked_sub(128)
    }

    pub fn pick_unusual<T: Clone>(&mut self, items: &[T]) -> Option<T> {
        items.get(self.unusual()? % items.len().max(1)).cloned()
    }
}

pub fn prefixed(bytes: &[u8]) -> Vec<u8> {
    [&u16::try_from(bytes.len()).expect("a seed is short").to_le_bytes(), bytes].concat()
}
