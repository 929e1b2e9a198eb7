//! A table's keys and values, with the values packed in rows.

use std::hint::select_unpredictable;

use rustc_hash::FxHashMap;
use tinytf_compute::Pool;

use crate::prelude::{budget::Kept, *};
use crate::text::elements::{STRING_TASK, quoted};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Key {
    Int(i64),
    Text(ByteString),
}

impl Key {
    /// The element at a flat position of an int32, int64 or string tensor.
    pub fn at(keys: &Tensor, index: usize) -> Self {
        match keys.dtype() {
            DType::String => Self::Text(keys.values::<ByteString>()[index].clone()),
            DType::I32 => Self::Int(keys.values::<i32>()[index].into()),
            _ => Self::Int(keys.values()[index]),
        }
    }

    pub fn all(keys: &Tensor) -> impl Iterator<Item = Self> {
        (0..keys.len()).map(|index| Self::at(keys, index))
    }

    /// The reverse of [`Self::at`].
    pub fn write(&self, keys: &mut Tensor, index: usize) {
        match (self, keys.dtype()) {
            (Self::Text(text), _) => keys.values_mut()[index] = text.clone(),
            (&Self::Int(int), DType::I32) => keys.values_mut()[index] = int as i32,
            (&Self::Int(int), _) => keys.values_mut()[index] = int,
        }
    }
}

impl std::fmt::Display for Key {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Int(int) => write!(f, "{int}"),
            Self::Text(text) => f.write_str(&quoted(text)),
        }
    }
}

/// The bytes and the strings of a tensor, of which one is empty.
fn parts(values: &Tensor) -> (&[u8], &[ByteString]) {
    if values.dtype() == DType::String { (&[], values.values()) } else { (values.bytes(), &[]) }
}

/// Rows of `width` items. A width of 0 holds nothing.
struct Rows<T> {
    items: Vec<T>,
    width: usize,
}

impl<T: Clone + Default + PartialEq> Rows<T> {
    fn of<'a>(&self, items: &'a [T], row: usize) -> &'a [T] {
        &items[row * self.width..][..self.width]
    }

    /// `row` may be one past the last.
    fn set(&mut self, row: usize, source: &[T], index: usize) {
        let source = self.of(source, index);
        self.items.resize(self.items.len().max((row + 1) * self.width), T::default());
        self.items[row * self.width..][..self.width].clone_from_slice(source);
    }

    fn holds(&self, row: usize, source: &[T], index: usize) -> bool {
        self.of(&self.items, row) == self.of(source, index)
    }

    fn read(&self, row: usize, target: &mut [T], index: usize) {
        target[index * self.width..][..self.width].clone_from_slice(self.of(&self.items, row));
    }

    /// Reads `rows`, and in place of a negative one its default.
    fn gather(&self, rows: &[i64], (defaults, step): (&[T], usize), target: &mut [T]) {
        macro_rules! each {
            ($width:expr) => {
                for (index, (out, &row)) in target.chunks_exact_mut($width).zip(rows).enumerate() {
                    let is_absent = row < 0;
                    let source = select_unpredictable(is_absent, defaults, &self.items[..]);
                    let start = select_unpredictable(
                        is_absent,
                        index * step,
                        (row as usize).wrapping_mul($width),
                    );
                    out.clone_from_slice(&source[start..][..$width]);
                }
            };
        }
        // The usual widths are copied without a call.
        match self.width {
            1 => each!(1),
            4 => each!(4),
            8 => each!(8),
            width => each!(width),
        }
    }

    fn swap_remove(&mut self, row: usize) {
        for item in (row * self.width..(row + 1) * self.width).rev() {
            self.items.swap_remove(item);
        }
    }
}

/// The row of each key. A table has keys of one kind.
#[derive(Default)]
struct Index {
    ints: FxHashMap<i64, usize>,
    texts: FxHashMap<ByteString, usize>,
}

impl Index {
    fn insert(&mut self, key: Key, row: usize) {
        match key {
            Key::Int(int) => self.ints.insert(int, row),
            Key::Text(text) => self.texts.insert(text, row),
        };
    }

    fn remove(&mut self, key: &Key) -> Option<usize> {
        match key {
            Key::Int(int) => self.ints.remove(int),
            Key::Text(text) => self.texts.remove(text),
        }
    }
}

/// Methods take a value as a tensor of values and an index among them.
pub(super) struct Entries {
    rows: Index,
    keys: Vec<Key>,
    bytes: Rows<u8>,
    strings: Rows<ByteString>,
    kept: Kept,
}

/// A string may be a small part of a large block, which a table must not keep alive.
fn owned(text: &ByteString) -> ByteString {
    ByteString::copy_from_slice(text)
}

fn text_len(strings: &[ByteString]) -> usize {
    strings.iter().map(|text| text.len()).sum()
}

impl Entries {
    pub fn new(dtype: DType, value_len: usize) -> Self {
        let strings = if dtype == DType::String { value_len } else { 0 };
        Self {
            rows: Index::default(),
            keys: Vec::new(),
            bytes: Rows { items: Vec::new(), width: value_len.saturating_mul(dtype.width()) },
            strings: Rows { items: Vec::new(), width: strings },
            kept: Kept::default(),
        }
    }

    /// In the order of their rows.
    pub fn keys(&self) -> &[Key] {
        &self.keys
    }

    pub fn row(&self, key: &Key) -> Option<usize> {
        match key {
            Key::Int(int) => self.rows.ints.get(int).copied(),
            Key::Text(text) => self.rows.texts.get(text).copied(),
        }
    }

    /// Fills `values` for all `keys`. A key that is absent gets the default at `stride` times its
    /// position.
    pub fn find(
        &self,
        pool: Pool,
        keys: &Tensor,
        (defaults, stride): (&Tensor, usize),
        values: &mut Tensor,
    ) -> Result<()> {
        if values.is_empty() {
            return Ok(());
        }
        let mut rows = Tensor::scratch(DType::I64, &[keys.len()])?;
        let Index { ints, texts } = &self.rows;
        let number = |row: Option<&usize>| row.map_or(-1, |&row| row as i64);
        pool.for_chunks(rows.values_mut::<i64>(), 2 * STRING_TASK, |task, rows| {
            let (first, rows) = (task * 2 * STRING_TASK, rows.iter_mut());
            match keys.dtype() {
                DType::String => rows
                    .zip(&keys.values::<ByteString>()[first..])
                    .for_each(|(row, key)| *row = number(texts.get(key))),
                DType::I32 => rows
                    .zip(&keys.values::<i32>()[first..])
                    .for_each(|(row, &key)| *row = number(ints.get(&key.into()))),
                _ => rows
                    .zip(&keys.values::<i64>()[first..])
                    .for_each(|(row, key)| *row = number(ints.get(key))),
            }
        });
        let (rows, step) = (rows.values(), stride * values.dtype().width().max(1));
        match values.dtype() {
            DType::String => {
                self.strings.gather(rows, (defaults.values(), step), values.values_mut())
            }
            _ => self.bytes.gather(rows, (defaults.bytes(), step), values.bytes_mut()),
        }
        Ok(())
    }

    pub fn holds(&self, row: usize, values: &Tensor, index: usize) -> bool {
        let (bytes, strings) = parts(values);
        self.bytes.holds(row, bytes, index) && self.strings.holds(row, strings, index)
    }

    pub fn read(&self, row: usize, values: &mut Tensor, index: usize) {
        match values.dtype() {
            DType::String => self.strings.read(row, values.values_mut(), index),
            _ => self.bytes.read(row, values.bytes_mut(), index),
        }
    }

    /// The bytes of an entry, less the text of its value.
    fn entry_size(&self, key: &Key) -> usize {
        let text = if let Key::Text(text) = key { text.len() } else { 0 };
        let value = self.bytes.width + self.strings.width * size_of::<ByteString>();
        size_of::<(Key, usize, Key)>() + text + value
    }

    fn text_size(&self, row: usize) -> usize {
        text_len(self.strings.of(&self.strings.items, row))
    }

    pub fn insert(&mut self, key: Key, values: &Tensor, index: usize) -> Result<()> {
        let (bytes, strings) = parts(values);
        let (known, text) = (self.row(&key), text_len(self.strings.of(strings, index)));
        self.kept.grow(text + if known.is_some() { 0 } else { self.entry_size(&key) })?;
        let row = known.unwrap_or(self.keys.len());
        if known.is_some() {
            self.kept.shrink(self.text_size(row));
        } else {
            let key = if let Key::Text(text) = &key { Key::Text(owned(text)) } else { key };
            self.keys.push(key.clone());
            self.rows.insert(key, row);
        }
        self.bytes.set(row, bytes, index);
        self.strings.set(
            row,
            &self.strings.of(strings, index).iter().map(owned).collect::<Vec<_>>(),
            0,
        );
        Ok(())
    }

    pub fn remove(&mut self, key: &Key) {
        let Some(row) = self.rows.remove(key) else { return };
        self.kept.shrink(self.entry_size(key) + self.text_size(row));
        self.keys.swap_remove(row);
        self.bytes.swap_remove(row);
        self.strings.swap_remove(row);
        if let Some(moved) = self.keys.get(row) {
            self.rows.insert(moved.clone(), row);
        }
    }
}
