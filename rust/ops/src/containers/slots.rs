//! The elements of a list, array or stack, which may be such containers themselves.

use std::any::Any;
use std::cell::RefCell;
use std::ops::{Deref, DerefMut};

use crate::prelude::*;

/// A vector that counts against the memory budget.
#[derive(Clone)]
pub(super) struct Slots<T: 'static> {
    items: Vec<T>,
    charge: budget::Charge,
}

impl<T> Default for Slots<T> {
    fn default() -> Self {
        Self { items: Vec::new(), charge: budget::Charge::default() }
    }
}

impl<T> Slots<T> {
    #[inline]
    fn make_room(&mut self, len: usize) -> Result<()> {
        if len > self.items.capacity() {
            let room = len.max(2 * self.items.capacity());
            self.charge = budget::Charge::new(room.saturating_mul(size_of::<T>()))?;
            let exhausted = |_| status!(ResourceExhausted, "out of memory for {len} elements");
            self.items.try_reserve_exact(room - self.items.len()).map_err(exhausted)?;
        }
        Ok(())
    }

    #[inline]
    pub fn resize(&mut self, len: usize) -> Result<()>
    where
        T: Default,
    {
        self.make_room(len).map(|()| self.items.resize_with(len, T::default))
    }

    #[inline]
    pub fn push(&mut self, item: T) -> Result<()> {
        self.make_room(self.items.len() + 1).map(|()| self.items.push(item))
    }

    #[inline]
    pub fn pop(&mut self) -> Option<T> {
        self.items.pop()
    }
}

impl<T> Deref for Slots<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.items
    }
}

impl<T> DerefMut for Slots<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.items
    }
}

impl<T> Drop for Slots<T> {
    fn drop(&mut self) {
        if !self.items.is_empty() {
            release(std::mem::take(&mut self.items));
        }
    }
}

thread_local! {
    /// Present while a [`release`] is under way on this thread.
    static PENDING: RefCell<Option<Vec<Box<dyn Any>>>> = const { RefCell::new(None) };
}

/// Drops what a container holds without recursion, since a loop can chain a million handles.
pub(crate) fn release<T: 'static>(content: T) {
    let outermost = PENDING.try_with(|pending| match &mut *pending.borrow_mut() {
        Some(queue) => {
            queue.push(Box::new(content));
            None
        }
        idle => {
            *idle = Some(Vec::new());
            Some(content)
        }
    });
    if let Ok(Some(content)) = outermost {
        drop(content);
        while let Some(next) = PENDING.with_borrow_mut(|queue| queue.as_mut()?.pop()) {
            drop(next);
        }
        PENDING.set(None);
    }
}
