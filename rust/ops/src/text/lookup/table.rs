//! The table that a handle holds, and the rules of each kind.

use std::sync::{OnceLock, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use tinytf_compute::Pool;

use super::entries::{Entries, Key};
use crate::prelude::*;
use crate::text::hash::murmur;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// Filled once.
    Static,
    Mutable,
    /// Mutable, and exported as [`Buckets`].
    Dense,
}

/// The open addressing that TensorFlow's checkpoints of a dense table hold.
pub(super) struct Buckets {
    empty: Key,
    deleted: Key,
    least: usize,
    max_load: f32,
}

impl Buckets {
    pub fn new(empty: &Tensor, deleted: &Tensor, least: usize, max_load: f32) -> Result<Self> {
        if empty.rank() != 0 || deleted.rank() != 0 {
            return Err(status!(Unimplemented, "a dense table's keys must be scalars"));
        }
        let (empty, deleted) = (Key::at(empty, 0), Key::at(deleted, 0));
        ensure!(empty != deleted, "empty_key and deleted_key must differ, but both are {empty}");
        Ok(Self { empty, deleted, least, max_load })
    }

    fn is_reserved(&self, key: &Key) -> bool {
        *key == self.empty || *key == self.deleted
    }

    fn count_for(&self, len: usize) -> usize {
        let needed = (len as f64 / f64::from(self.max_load)) as usize;
        needed.saturating_add(1).checked_next_power_of_two().unwrap_or(usize::MAX).max(self.least)
    }

    /// Puts `key` in the first free bucket of its probe sequence.
    fn place(&self, key: &Key, buckets: &mut Tensor) -> usize {
        let mask = buckets.len() - 1;
        let mut bucket = match key {
            Key::Int(int) => *int as usize & mask,
            Key::Text(text) => murmur(text) as usize & mask,
        };
        let mut step = 0;
        while Key::at(buckets, bucket) != self.empty {
            step += 1;
            bucket = (bucket + step) & mask;
        }
        key.write(buckets, bucket);
        bucket
    }
}

pub(super) struct Table {
    pub name: String,
    pub kind: Kind,
    pub key_dtype: DType,
    pub value_dtype: DType,
    pub value_shape: Shape,
    pub buckets: OnceLock<Buckets>,
    /// Absent until a static table is filled.
    entries: RwLock<Option<Entries>>,
}

impl Table {
    pub fn new(
        name: &str,
        kind: Kind,
        key_dtype: DType,
        value_dtype: DType,
        value_shape: Shape,
    ) -> Result<Self> {
        ensure!(
            matches!(key_dtype, DType::I32 | DType::I64 | DType::String)
                && (value_dtype.is_plain() || value_dtype == DType::String),
            "a table from {key_dtype} to {value_dtype} is not supported"
        );
        let value_len = element_count(&value_shape)?;
        let entries =
            RwLock::new((kind != Kind::Static).then(|| Entries::new(value_dtype, value_len)));
        let (name, buckets) = (name.to_owned(), OnceLock::new());
        Ok(Self { name, kind, key_dtype, value_dtype, value_shape, buckets, entries })
    }

    fn read(&self) -> RwLockReadGuard<'_, Option<Entries>> {
        self.entries.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self) -> RwLockWriteGuard<'_, Option<Entries>> {
        self.entries.write().unwrap_or_else(PoisonError::into_inner)
    }

    fn value_len(&self) -> usize {
        self.value_shape.iter().product()
    }

    pub fn is_initialized(&self) -> bool {
        self.read().is_some()
    }

    pub fn len(&self) -> usize {
        self.read().as_ref().map_or(0, |entries| entries.keys().len())
    }

    fn uninitialized(&self, code: Code) -> Status {
        let name = &self.name;
        Status::new(code, format!("Table not initialized: run tables_initializer() before {name}"))
    }

    pub fn expect_dtypes(&self, keys: DType, values: DType) -> Result<()> {
        let Self { name, key_dtype, value_dtype, .. } = self;
        ensure!(
            (keys, values) == (*key_dtype, *value_dtype),
            "table {name} maps {key_dtype} to {value_dtype}, not {keys} to {values}"
        );
        Ok(())
    }

    pub fn expect_static(&self) -> Result<&Self> {
        ensure!(
            self.kind == Kind::Static,
            "table {} is mutable, and has no initializer",
            self.name
        );
        Ok(self)
    }

    /// Checks keys that are to be found or changed, and gives the shape of their values.
    fn check_keys(&self, keys: &Tensor, value_dtype: DType) -> Result<Vec<usize>> {
        self.expect_dtypes(keys.dtype(), value_dtype)?;
        let reserved = |buckets: &Buckets| Key::all(keys).find(|key| buckets.is_reserved(key));
        match self.buckets.get().and_then(reserved) {
            Some(key) => Err(invalid!("{key} is the table's empty_key or deleted_key")),
            None => Ok([keys.shape(), &self.value_shape].concat()),
        }
    }

    fn check_entries(&self, keys: &Tensor, values: &Tensor) -> Result<()> {
        let (expected, shape) = (self.check_keys(keys, values.dtype())?, values.shape());
        ensure!(expected == shape, "these keys need values of shape {expected:?}, not {shape:?}");
        Ok(())
    }

    /// `defaults` is one value, or one for each key.
    pub fn find(&self, pool: Pool, keys: &Tensor, defaults: &Tensor) -> Result<Tensor> {
        let (shape, len) = (self.check_keys(keys, defaults.dtype())?, self.value_len());
        let stride = if defaults.shape() == shape { len } else { 0 };
        ensure!(
            defaults.shape() == shape || defaults.shape() == &self.value_shape[..],
            "default_value must have shape {:?} or {shape:?}, not {:?}",
            self.value_shape,
            defaults.shape()
        );
        let entries = self.read();
        let entries =
            entries.as_ref().ok_or_else(|| self.uninitialized(Code::FailedPrecondition))?;
        let mut values = Tensor::scratch(self.value_dtype, &shape)?;
        entries.find(pool, keys, (defaults, stride), &mut values)?;
        Ok(values)
    }

    fn change<R>(&self, change: impl FnOnce(&mut Entries) -> R) -> Result<R> {
        let refusal = || status!(Unimplemented, "table {} is static: use a mutable one", self.name);
        self.write().as_mut().filter(|_| self.kind != Kind::Static).map(change).ok_or_else(refusal)
    }

    pub fn insert(&self, keys: &Tensor, values: &Tensor) -> Result<()> {
        self.check_entries(keys, values)?;
        self.change(|entries| {
            Key::all(keys).enumerate().try_for_each(|(i, key)| entries.insert(key, values, i))
        })?
    }

    pub fn remove(&self, keys: &Tensor) -> Result<()> {
        self.check_keys(keys, self.value_dtype)?;
        self.change(|entries| Key::all(keys).for_each(|key| entries.remove(&key)))
    }

    /// Replaces the entries. A static table takes only the ones that it already has.
    pub fn import(&self, keys: &Tensor, values: &Tensor) -> Result<()> {
        let buckets = self.buckets.get();
        if buckets.is_some() {
            self.expect_dtypes(keys.dtype(), values.dtype())?;
            let fits = keys.len().checked_mul(self.value_len()) == Some(values.len());
            ensure!(
                fits,
                "{} buckets cannot hold values of shape {:?}",
                keys.len(),
                values.shape()
            );
        } else {
            self.check_entries(keys, values)?;
        }
        let mut new = Entries::new(self.value_dtype, self.value_len());
        for (index, key) in Key::all(keys).enumerate() {
            if self.kind == Kind::Static
                && new.row(&key).is_some_and(|row| !new.holds(row, values, index))
            {
                return Err(status!(FailedPrecondition, "the key {key} has two different values"));
            }
            if !buckets.is_some_and(|buckets| buckets.is_reserved(&key)) {
                new.insert(key, values, index)?;
            }
        }
        let mut entries = self.write();
        if let Some(old) = entries.as_ref().filter(|_| self.kind == Kind::Static) {
            let is_kept =
                |(index, key)| old.row(&key).is_some_and(|row| old.holds(row, values, index));
            if old.keys().len() != new.keys().len() || !Key::all(keys).enumerate().all(is_kept) {
                let name = &self.name;
                return Err(status!(
                    FailedPrecondition,
                    "table {name} was already initialized with other data"
                ));
            }
        }
        *entries = Some(new);
        Ok(())
    }

    pub fn export(&self) -> Result<[Tensor; 2]> {
        self.export_into(self.buckets.get())
    }

    /// The keys and values, laid out in `buckets` or else one after another.
    pub fn export_into(&self, buckets: Option<&Buckets>) -> Result<[Tensor; 2]> {
        let entries = self.read();
        let entries = entries.as_ref().ok_or_else(|| self.uninitialized(Code::Aborted))?;
        let len = entries.keys().len();
        let (key_shape, value_shape) = match buckets.map(|buckets| buckets.count_for(len)) {
            Some(count) => (vec![count, 1], vec![count, self.value_len()]),
            None => (vec![len], [&[len], &self.value_shape[..]].concat()),
        };
        let mut keys = Tensor::zeros(self.key_dtype, &key_shape)?;
        let mut values = Tensor::zeros(self.value_dtype, &value_shape)?;
        if let Some(buckets) = buckets {
            (0..keys.len()).for_each(|bucket| buckets.empty.write(&mut keys, bucket));
        }
        for (row, key) in entries.keys().iter().enumerate() {
            let index = buckets.map_or(row, |buckets| buckets.place(key, &mut keys));
            key.write(&mut keys, index);
            entries.read(row, &mut values, index);
        }
        Ok([keys, values])
    }
}
