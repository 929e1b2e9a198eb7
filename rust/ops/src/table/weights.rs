//! Packed weights and large constants, stored once for all the nodes and plans that use them.

use std::any::{Any, TypeId};
use std::fmt::Debug;
use std::ops::Deref;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use rustc_hash::FxHashMap;
use tinytf_tensor::budget::Kept;
use tinytf_tensor::{DType, Result, Shape, Tensor};

/// It goes with the last kernel or plan that holds it.
pub type Shared<T> = Arc<Stored<T>>;

pub struct Stored<T> {
    value: T,
    _kept: Kept,
}

impl<T> Deref for Stored<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.value
    }
}

/// Sources are known by their values, since each plan folds its own copy of a derived constant.
type Key = (TypeId, Vec<(DType, Shape, u128)>, String);
type Entries = FxHashMap<Key, Weak<dyn Any + Send + Sync>>;

#[derive(Default)]
pub struct Weights(Mutex<Entries>);

impl Weights {
    fn entries(&self) -> MutexGuard<'_, Entries> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What `make` gives, in `bytes` bytes, unless it was made before from equal `sources` and an
    /// equal `layout`. It must depend on nothing else.
    pub fn share<'a, T: Any + Send + Sync>(
        &self,
        sources: impl IntoIterator<Item = &'a Tensor>,
        layout: impl Debug,
        bytes: usize,
        make: impl FnOnce() -> Result<T>,
    ) -> Result<Shared<T>> {
        let identify =
            |source: &Tensor| (source.dtype(), source.shape().into(), source.fingerprint());
        let sources = sources.into_iter().map(identify).collect();
        let key = (TypeId::of::<T>(), sources, format!("{layout:?}"));
        if let Some(known) = self.entries().get(&key).and_then(Weak::upgrade) {
            return Ok(known.downcast().expect("the key holds the type"));
        }
        let mut kept = Kept::default();
        kept.grow(bytes)?;
        let stored = Arc::new(Stored { value: make()?, _kept: kept });
        let mut entries = self.entries();
        if entries.len() == entries.capacity() {
            entries.retain(|_, entry| entry.strong_count() > 0);
        }
        entries.insert(key, Arc::downgrade(&stored) as _);
        Ok(stored)
    }

    /// How many things are stored.
    pub fn count(&self) -> usize {
        self.entries().values().filter(|entry| entry.strong_count() > 0).count()
    }
}
