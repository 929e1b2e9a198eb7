//! TensorFlow 1's tensor array: shared state whose elements are each written once. The array of a
//! gradient adds up its writes instead.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::{Slots, add};
use crate::prelude::*;

#[derive(Default)]
struct Slot {
    /// Outlives the value, because a gradient that nothing writes is zeros of this shape.
    shape: Option<Shape>,
    value: Option<Tensor>,
    was_read: bool,
}

#[derive(Clone)]
pub(super) struct Options {
    pub dtype: DType,
    pub element_shape: PartialShape,
    pub grows: bool,
    pub clears_after_read: bool,
    pub has_identical_shapes: bool,
    pub is_gradient: bool,
}

struct Gradient {
    source: ByteString,
    array: Arc<TensorArray>,
    /// How many writes of the forward array it knows the shapes of.
    writes_seen: Option<usize>,
}

pub(super) struct Elements {
    pub options: Options,
    slots: Slots<Slot>,
    writes: usize,
    is_closed: bool,
    gradients: Slots<Gradient>,
}

pub(super) struct TensorArray(Mutex<Elements>);

impl TensorArray {
    pub(super) fn new(options: Options, len: usize) -> Result<Arc<Self>> {
        let (mut slots, gradients) = (Slots::default(), Slots::default());
        slots.resize(len)?;
        let elements = Elements { options, slots, writes: 0, is_closed: false, gradients };
        Ok(Arc::new(Self(Mutex::new(elements))))
    }

    fn lock(&self) -> MutexGuard<'_, Elements> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The elements behind a handle.
    pub(super) fn open(handle: &Tensor) -> Result<MutexGuard<'_, Elements>> {
        let elements = handle.object::<Self>()?.lock();
        ensure!(!elements.is_closed, "the TensorArray has already been closed");
        Ok(elements)
    }
}

impl Elements {
    pub(super) fn len(&self) -> usize {
        self.slots.len()
    }

    pub(super) fn close(&mut self) {
        (self.slots, self.is_closed) = (Slots::default(), true);
    }

    pub(super) fn expect_dtype(&self, dtype: DType) -> Result<()> {
        let ours = self.options.dtype;
        ensure!(dtype == ours, "the TensorArray holds {ours}, not {dtype}");
        Ok(())
    }

    pub(super) fn write(&mut self, index: usize, value: Tensor) -> Result<()> {
        self.expect_dtype(value.dtype())?;
        let (options, len, shape) = (&mut self.options, self.slots.len(), value.shape());
        if index >= len {
            ensure!(
                options.grows,
                "Tried to write to index {index} but array is not resizeable and size is: {len}"
            );
            self.slots.resize(index + 1)?;
        }
        ensure!(
            options.element_shape.admits(shape),
            "Could not write shape {shape:?} to index {index} of a TensorArray whose elements \
             have shape {}; to mix shapes, set infer_shape=False",
            options.element_shape
        );
        if options.has_identical_shapes && self.writes == 0 {
            options.element_shape = PartialShape::known(shape);
        }
        let slot = &mut self.slots[index];
        let refusal =
            |reason| invalid!("Could not write to TensorArray index {index} because {reason}");
        match &slot.shape {
            _ if slot.was_read => return Err(refusal("it has already been read".to_owned())),
            None => slot.shape = Some(Shape::from_slice(shape)),
            Some(_) if !options.is_gradient => {
                return Err(refusal("it has already been written to".to_owned()));
            }
            Some(known) if known[..] != *shape => {
                return Err(refusal(format!("it has shape {known:?}, not {shape:?}")));
            }
            Some(_) => {}
        }
        slot.value = Some(match slot.value.take() {
            Some(sum) => add(sum, &value)?,
            None => value.into_unborrowed()?,
        });
        self.writes += 1;
        Ok(())
    }

    /// An element that was never written is zeros, if its shape is known.
    pub(super) fn read(&mut self, index: i64) -> Result<Tensor> {
        let (options, len) = (&self.options, self.slots.len());
        let position = usize::try_from(index).ok().filter(|&at| at < len || options.is_gradient);
        let position = position
            .ok_or_else(|| invalid!("Tried to read from index {index} but array size is: {len}"))?;
        if position >= len {
            self.slots.resize(position + 1)?;
        }
        let slot = &mut self.slots[position];
        ensure!(
            !(slot.was_read && options.clears_after_read),
            "Could not read index {index} twice because it was cleared after a previous read; \
             set clear_after_read=False"
        );
        if slot.shape.is_none() {
            slot.shape = options.element_shape.to_shape();
        }
        let shape = slot.shape.as_ref().ok_or_else(|| {
            invalid!(
                "Could not read from TensorArray index {index}: it was never written, and the \
                 element shape {} is not fully defined",
                options.element_shape
            )
        })?;
        slot.was_read = true;
        let value = if options.clears_after_read { slot.value.take() } else { slot.value.clone() };
        value.map_or_else(|| Tensor::zeros(options.dtype, shape), Ok)
    }

    /// The array that collects the gradient called `source`. Its elements have the shapes of ours,
    /// after `prefix`.
    pub(super) fn gradient(
        &mut self,
        source: &ByteString,
        prefix: &[usize],
    ) -> Result<Arc<TensorArray>> {
        let known = self.gradients.iter().position(|gradient| gradient.source == *source);
        if known.is_none() {
            let element_shape = PartialShape::known(prefix).concat(&self.options.element_shape);
            let options = Options {
                element_shape,
                grows: true,
                // Each of the writes that were added up reads the same gradient.
                clears_after_read: !self.options.is_gradient,
                is_gradient: true,
                ..self.options
            };
            let array = TensorArray::new(options, 0)?;
            self.gradients.push(Gradient { source: source.clone(), array, writes_seen: None })?;
        }
        let position = known.unwrap_or(self.gradients.len() - 1);
        let gradient = &mut self.gradients[position];
        // The gradient of an early read may be asked for before the last write.
        if gradient.writes_seen.replace(self.writes) != Some(self.writes) {
            let slots = &mut gradient.array.lock().slots;
            slots.resize(slots.len().max(self.slots.len()))?;
            for (slot, forward) in slots.iter_mut().zip(self.slots.iter()) {
                if let (None, Some(shape)) = (&slot.shape, &forward.shape) {
                    slot.shape = Some(prefix.iter().chain(shape).copied().collect());
                }
            }
        }
        Ok(gradient.array.clone())
    }
}
