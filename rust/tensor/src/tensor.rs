//! A dense, row-major, copy-on-write array.

use std::any::Any;
use std::sync::Arc;

use crate::ByteString;

use crate::budget::Charge;
use crate::strings::Strings;
use crate::{Buffer, DType, Element, Result, Scalar, Shape};
use crate::{dispatch, element_count, ensure, invalid, status};

/// What a resource or variant tensor holds.
pub type Object = Arc<dyn Any + Send + Sync>;

const INLINE_BYTES: usize = 16;

#[derive(Clone)]
enum Storage {
    /// Scalars and small shapes, which loops make by the million, need no allocation.
    Inline([u64; INLINE_BYTES / 8]),
    /// A buffer and an offset into it, in bytes.
    Shared(Arc<Buffer>, usize),
    /// Strings and an offset into them.
    Strings(Arc<Strings>, usize),
    Object(Object),
    /// Variants that are not one.
    Objects(Arc<[Object]>),
}

/// Cloning is cheap: clones share their elements until one is written.
///
/// Viewing elements as the wrong type is a bug and panics. The op table checks input dtypes
/// before a kernel is built, so bad input cannot cause it.
pub struct Tensor {
    dtype: DType,
    len: usize,
    shape: Shape,
    storage: Storage,
}

impl Clone for Tensor {
    #[inline]
    fn clone(&self) -> Self {
        let (shape, storage) = (Shape::from_slice(&self.shape), self.storage.clone());
        Self { dtype: self.dtype, len: self.len, shape, storage }
    }
}

/// The float scalar 0, which `mem::take` leaves behind.
impl Default for Tensor {
    #[inline]
    fn default() -> Self {
        Self { dtype: DType::F32, len: 1, shape: Shape::new(), storage: Storage::Inline([0; 2]) }
    }
}

impl Tensor {
    #[inline]
    fn allocate(dtype: DType, shape: &[usize], zeroed: bool) -> Result<Self> {
        let len = element_count(shape)?;
        let exhausted =
            || status!(ResourceExhausted, "out of memory for a {dtype} tensor of shape {shape:?}");
        let bytes = len.checked_mul(dtype.width()).ok_or_else(exhausted)?;
        let storage = if dtype == DType::String {
            Storage::Strings(Arc::new(Strings::new(len, std::iter::empty())?), 0)
        } else if dtype == DType::Variant && len == 0 {
            Storage::Objects(Arc::new([]))
        } else if !dtype.is_plain() {
            return Err(invalid!("an array of dtype {dtype} is not supported"));
        } else if bytes <= INLINE_BYTES {
            Storage::Inline([0; 2])
        } else {
            // Leftover bytes are not valid bools.
            let buffer =
                Buffer::allocate(bytes, zeroed || dtype == DType::Bool, Charge::new(bytes)?);
            Storage::Shared(Arc::new(buffer.map_err(|_| exhausted())?), 0)
        };
        Ok(Self { dtype, len, shape: Shape::from_slice(shape), storage })
    }

    /// Zeros, false or empty strings.
    #[inline]
    pub fn zeros(dtype: DType, shape: &[usize]) -> Result<Self> {
        Self::allocate(dtype, shape, true)
    }

    /// A tensor of arbitrary values, for a caller that overwrites all of them.
    #[inline]
    pub fn scratch(dtype: DType, shape: &[usize]) -> Result<Self> {
        Self::allocate(dtype, shape, false)
    }

    #[inline]
    pub fn scalar<T: Scalar>(value: T) -> Self {
        let mut tensor = Self::scratch(T::DTYPE, &[]).expect("a scalar is small");
        tensor.values_mut()[0] = value;
        tensor
    }

    pub fn vector<T: Scalar>(values: &[T]) -> Result<Self> {
        Self::from_slice(&[values.len()], values)
    }

    pub fn from_slice<T: Scalar>(shape: &[usize], values: &[T]) -> Result<Self> {
        let count = values.len();
        ensure!(element_count(shape)? == count, "{count} values do not fill shape {shape:?}");
        let mut tensor = Self::scratch(T::DTYPE, shape)?;
        tensor.values_mut().clone_from_slice(values);
        Ok(tensor)
    }

    /// A vector that takes over its strings.
    pub fn of_strings(items: Vec<ByteString>) -> Result<Self> {
        let len = items.len();
        let storage = Storage::Strings(Arc::new(Strings::new(len, items.into_iter())?), 0);
        Ok(Self { dtype: DType::String, len, shape: Shape::from_slice(&[len]), storage })
    }

    /// A tensor whose element at each flat position is `element(position)`.
    pub fn from_fn<T: Scalar>(
        shape: &[usize],
        mut element: impl FnMut(usize) -> T,
    ) -> Result<Self> {
        let mut tensor = Self::scratch(T::DTYPE, shape)?;
        for (position, value) in tensor.values_mut().iter_mut().enumerate() {
            *value = element(position);
        }
        Ok(tensor)
    }

    /// Integers as any integer `dtype`. Fails if one does not fit.
    pub fn from_ints(dtype: DType, shape: &[usize], values: &[i64]) -> Result<Self> {
        let count = values.len();
        ensure!(element_count(shape)? == count, "{count} values do not fill shape {shape:?}");
        let mut tensor = Self::scratch(dtype, shape)?;
        dispatch!(dtype, integer, T => {
            for (out, &value) in tensor.values_mut::<T>().iter_mut().zip(values) {
                *out = T::try_from(value).map_err(|_| invalid!("{value} does not fit in {dtype}"))?;
            }
            Ok(tensor)
        })
    }

    /// A copy of elements in native byte order.
    pub fn from_bytes(dtype: DType, shape: &[usize], bytes: &[u8]) -> Result<Self> {
        ensure!(
            dtype.is_plain()
                && element_count(shape)?.checked_mul(dtype.width()) == Some(bytes.len()),
            "{} bytes do not make a {dtype} tensor of shape {shape:?}",
            bytes.len()
        );
        let mut tensor = Self::scratch(dtype, shape)?;
        if dtype == DType::Bool {
            tensor.values_mut().iter_mut().zip(bytes).for_each(|(out, &byte)| *out = byte != 0);
        } else {
            tensor.bytes_mut().copy_from_slice(bytes);
        }
        Ok(tensor)
    }

    /// Kernels move elements as whole words, so a complex64 needs more than numpy gives it.
    #[inline]
    pub fn alignment(dtype: DType) -> usize {
        dtype.width().min(8)
    }

    /// A view of a buffer that is aligned for `dtype`, which is not bool.
    pub fn from_buffer(dtype: DType, shape: &[usize], buffer: Buffer) -> Result<Self> {
        let len = element_count(shape)?;
        assert!(dtype.is_plain() && dtype != DType::Bool);
        assert!(len.checked_mul(dtype.width()) == Some(buffer.len()));
        assert!(buffer.start().addr().is_multiple_of(Self::alignment(dtype)));
        let storage = Storage::Shared(Arc::new(buffer), 0);
        Ok(Self { dtype, len, shape: Shape::from_slice(shape), storage })
    }

    /// A scalar handle to shared state.
    pub fn resource(object: Object) -> Self {
        Self { dtype: DType::Resource, storage: Storage::Object(object), ..Self::default() }
    }

    /// A scalar that wraps a value such as a tensor list.
    pub fn variant(value: impl Any + Send + Sync) -> Self {
        Self { dtype: DType::Variant, storage: Storage::Object(Arc::new(value)), ..Self::default() }
    }

    /// An array of the scalar variants that `items` gives.
    pub fn variants(shape: &[usize], items: impl Iterator<Item = Result<Self>>) -> Result<Self> {
        let (len, dtype) = (element_count(shape)?, DType::Variant);
        let mut objects = crate::budget::with_room(len)?;
        for item in items {
            match item?.storage {
                Storage::Object(object) => objects.push(object),
                _ => return Err(invalid!("only scalar variants can be joined")),
            }
        }
        ensure!(objects.len() == len, "{} variants do not fill shape {shape:?}", objects.len());
        let storage = if len == 1 {
            Storage::Object(objects.remove(0))
        } else {
            Storage::Objects(objects.into())
        };
        Ok(Self { dtype, len, shape: Shape::from_slice(shape), storage })
    }

    #[inline]
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    #[inline]
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    #[inline]
    pub fn rank(&self) -> usize {
        self.shape.len()
    }

    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The sizes of a tensor that must have rank `RANK`; `role` names it in the error.
    pub fn dims<const RANK: usize>(&self, role: &str) -> Result<[usize; RANK]> {
        let shape = self.shape();
        shape.try_into().map_err(|_| invalid!("{role} must have rank {RANK}, not shape {shape:?}"))
    }

    /// Whether writing needs no copy.
    #[inline]
    pub fn is_unique(&self) -> bool {
        let unique = match &self.storage {
            Storage::Inline(_) => return true,
            Storage::Shared(buffer, _) => Arc::strong_count(buffer) == 1 && !buffer.is_borrowed(),
            Storage::Strings(strings, _) => Arc::strong_count(strings) == 1,
            Storage::Object(object) => Arc::strong_count(object) == 1,
            Storage::Objects(objects) => Arc::strong_count(objects) == 1,
        };
        // Orders the caller's writes after the reads of a clone that another thread just dropped.
        std::sync::atomic::fence(std::sync::atomic::Ordering::Acquire);
        unique
    }

    #[inline]
    fn start(&self) -> *const u8 {
        match &self.storage {
            Storage::Inline(words) => words.as_ptr().cast(),
            Storage::Shared(buffer, offset) => buffer.start().wrapping_add(*offset),
            Storage::Strings(strings, offset) => strings[*offset..].as_ptr().cast(),
            Storage::Object(_) | Storage::Objects(_) => {
                panic!("a {} tensor has no elements to view", self.dtype)
            }
        }
    }

    #[inline]
    fn start_mut(&mut self) -> *mut u8 {
        assert!(self.is_unique(), "call into_unique before writing to a shared tensor");
        match &mut self.storage {
            Storage::Inline(words) => words.as_mut_ptr().cast(),
            Storage::Strings(strings, offset) => {
                Arc::get_mut(strings).expect("it is unique")[*offset..].as_mut_ptr().cast()
            }
            Storage::Shared(buffer, _) => {
                buffer.forget_fingerprint();
                self.start().cast_mut()
            }
            Storage::Object(_) | Storage::Objects(_) => self.start().cast_mut(),
        }
    }

    #[inline]
    pub fn values<T: Element>(&self) -> &[T] {
        assert!(T::views(self.dtype), "wrong view of a {} tensor", self.dtype);
        // SAFETY: the storage holds `len` aligned, initialised elements, whose layout `T` has.
        unsafe { std::slice::from_raw_parts(self.start().cast(), self.len) }
    }

    /// The elements of a new tensor, or of one from [`Self::into_unique`].
    #[inline]
    pub fn values_mut<T: Element>(&mut self) -> &mut [T] {
        assert!(T::views(self.dtype), "wrong view of a {} tensor", self.dtype);
        // SAFETY: as in `values`, and `start_mut` checks that no other tensor sees them.
        unsafe { std::slice::from_raw_parts_mut(self.start_mut().cast(), self.len) }
    }

    /// The bytes of a plain dtype's elements.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the storage holds that many initialised bytes.
        unsafe { std::slice::from_raw_parts(self.start(), self.len * self.dtype.width()) }
    }

    /// Like [`Self::values_mut`], as bytes. A bool's byte must stay 0 or 1.
    #[inline]
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: as in `bytes`, and `start_mut` checks that no other tensor sees them.
        unsafe { std::slice::from_raw_parts_mut(self.start_mut(), self.len * self.dtype.width()) }
    }

    /// A hash of [`Self::bytes`], wide enough to stand for them. Asking again is free.
    pub fn fingerprint(&self) -> u128 {
        let hash = || twox_hash::XxHash3_128::oneshot(self.bytes());
        match &self.storage {
            Storage::Shared(buffer, _) if buffer.len() == self.bytes().len() => {
                buffer.fingerprint(hash)
            }
            _ => hash(),
        }
    }

    /// The only element.
    #[inline]
    pub fn item<T: Scalar>(&self) -> Result<T> {
        ensure!(T::views(self.dtype), "expected dtype {}, not {}", T::DTYPE, self.dtype);
        ensure!(self.len == 1, "expected a scalar, not shape {:?}", self.shape());
        Ok(self.values::<T>()[0].clone())
    }

    /// The only element, of any integer dtype.
    #[inline]
    #[allow(clippy::unnecessary_cast)]
    pub fn to_int(&self) -> Result<i64> {
        dispatch!(self.dtype, integer, T => self.item::<T>().map(|value| value as i64))
    }

    /// The elements, of any integer dtype.
    #[allow(clippy::unnecessary_cast)]
    pub fn to_ints(&self) -> Result<Vec<i64>> {
        dispatch!(self.dtype, integer, T => {
            Ok(self.values::<T>().iter().map(|&value| value as i64).collect())
        })
    }

    /// The elements as the sizes of a shape.
    pub fn to_shape(&self) -> Result<Shape> {
        ensure!(self.rank() <= 1, "a shape must be a vector, not of shape {:?}", self.shape());
        let sizes = self.to_ints()?;
        let shape = sizes.iter().map(|&size| usize::try_from(size).ok()).collect::<Option<Shape>>();
        let shape = shape.ok_or_else(|| invalid!("shape {sizes:?} has a negative size"))?;
        element_count(&shape)?;
        Ok(shape)
    }

    /// What a resource or variant holds.
    #[inline]
    pub fn object<T: Any>(&self) -> Result<&T> {
        let object = match &self.storage {
            Storage::Object(object) => object.downcast_ref(),
            _ => None,
        };
        object.ok_or_else(|| {
            let wanted = std::any::type_name::<T>().rsplit("::").next().unwrap_or_default();
            invalid!("this {} tensor is not a {wanted}", self.dtype)
        })
    }

    /// What a variant holds, cloned first if another tensor shares it.
    #[inline]
    pub fn object_mut<T: Any + Clone + Send + Sync>(&mut self) -> Result<&mut T> {
        let current = self.object::<T>()?;
        if !self.is_unique() {
            self.storage = Storage::Object(Arc::new(current.clone()));
        }
        let Storage::Object(object) = &mut self.storage else { unreachable!() };
        Ok(Arc::get_mut(object).and_then(|object| object.downcast_mut()).expect("checked above"))
    }

    /// The same elements under another shape.
    #[inline]
    pub fn reshape(mut self, shape: &[usize]) -> Result<Self> {
        ensure!(
            element_count(shape)? == self.len,
            "cannot reshape {:?} ({} elements) to {shape:?}",
            self.shape(),
            self.len
        );
        self.shape = Shape::from_slice(shape);
        Ok(self)
    }

    /// The same bytes under another dtype of the same width, which is not bool.
    pub fn reinterpret(mut self, dtype: DType) -> Self {
        assert!(dtype.is_plain() && dtype != DType::Bool && dtype.width() == self.dtype.width());
        self.dtype = dtype;
        self
    }

    /// The run of elements that starts at flat position `start` and fills `shape`, without a copy.
    pub fn view(&self, start: usize, shape: &[usize]) -> Result<Self> {
        let (len, width) = (element_count(shape)?, self.dtype.width());
        let fits = start.checked_add(len).is_some_and(|end| end <= self.len);
        ensure!(fits, "shape {shape:?} at position {start} is outside shape {:?}", self.shape());
        match &self.storage {
            Storage::Shared(buffer, offset) if len * width > INLINE_BYTES => {
                let storage = Storage::Shared(buffer.clone(), offset + start * width);
                Ok(Self { dtype: self.dtype, len, shape: Shape::from_slice(shape), storage })
            }
            Storage::Strings(strings, offset) => {
                let storage = Storage::Strings(strings.clone(), offset + start);
                Ok(Self { dtype: self.dtype, len, shape: Shape::from_slice(shape), storage })
            }
            Storage::Object(_) => self.clone().reshape(shape),
            Storage::Objects(objects) => {
                let scalar =
                    |object: &Object| Self { dtype: self.dtype, ..Self::resource(object.clone()) };
                Self::variants(shape, objects[start..][..len].iter().map(scalar).map(Ok))
            }
            _ => Self::from_bytes(self.dtype, shape, &self.bytes()[start * width..][..len * width]),
        }
    }

    /// The slice at `index` of the first axis, without a copy.
    pub fn row(&self, index: usize) -> Result<Self> {
        let shape = self.shape();
        ensure!(shape.first().is_some_and(|&rows| index < rows), "{shape:?} has no row {index}");
        self.view(index * (self.len / shape[0]), &shape[1..])
    }

    /// This tensor if it may be written, or else a copy.
    #[inline]
    pub fn into_unique(self) -> Result<Self> {
        match self.storage {
            Storage::Object(_) | Storage::Objects(_) => Ok(self),
            _ if self.is_unique() => Ok(self),
            _ => self.deep_copy(),
        }
    }

    /// This tensor, copied if it borrows a feed or is a view into a larger buffer. Whatever
    /// outlives a run goes through here.
    pub fn into_owned(self) -> Result<Self> {
        match &self.storage {
            Storage::Shared(buffer, _)
                if buffer.is_borrowed() || buffer.len() != self.bytes().len() =>
            {
                self.deep_copy()
            }
            Storage::Strings(strings, _) if strings.len() != self.len => self.deep_copy(),
            _ => Ok(self),
        }
    }

    /// This tensor, copied if it borrows a feed. A container's elements go through here, since a
    /// variable can keep the container.
    #[inline]
    pub fn into_unborrowed(self) -> Result<Self> {
        match &self.storage {
            Storage::Shared(buffer, _) if buffer.is_borrowed() => self.deep_copy(),
            _ => Ok(self),
        }
    }

    fn deep_copy(&self) -> Result<Self> {
        match &self.storage {
            Storage::Strings(..) => Self::from_slice(self.shape(), self.values::<ByteString>()),
            _ => Self::from_bytes(self.dtype, self.shape(), self.bytes()),
        }
    }
}

/// Equality of dtype, shape and bits. Resources and variants are equal only to themselves.
impl PartialEq for Tensor {
    fn eq(&self, other: &Self) -> bool {
        self.dtype == other.dtype
            && self.shape == other.shape
            && match (&self.storage, &other.storage) {
                (Storage::Strings(..), _) => {
                    self.values::<ByteString>() == other.values::<ByteString>()
                }
                (Storage::Object(left), Storage::Object(right)) => Arc::ptr_eq(left, right),
                (Storage::Objects(left), Storage::Objects(right)) => Arc::ptr_eq(left, right),
                _ => self.bytes() == other.bytes(),
            }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn writing_to_a_clone_leaves_the_original() {
        let original = Tensor::vector(&[1.0f32; 32]).unwrap();
        let mut copy = original.clone().into_unique().unwrap();
        copy.values_mut::<f32>()[0] = 2.0;
        assert_eq!(original.values::<f32>(), [1.0; 32]);
    }

    #[test]
    fn a_fingerprint_follows_the_values() {
        let (mut tensor, twin) = (Tensor::vector(&[1i32; 32]), Tensor::vector(&[1i32; 32]));
        let (tensor, twin) = (tensor.as_mut().unwrap(), twin.unwrap());
        assert_eq!(tensor.fingerprint(), twin.fingerprint());
        assert_ne!(twin.view(0, &[16]).unwrap().fingerprint(), twin.fingerprint());
        tensor.values_mut::<i32>()[31] = 2;
        assert_ne!(tensor.fingerprint(), twin.fingerprint());
    }

    #[test]
    fn recycled_memory_is_zeroed_on_request() {
        drop(Tensor::vector(&[7i32; 100]).unwrap());
        assert_eq!(Tensor::zeros(DType::I32, &[100]).unwrap().values::<i32>(), [0; 100]);
    }

    #[test]
    fn a_row_views_the_right_elements() {
        let matrix = Tensor::from_fn(&[3, 8], |position| position as i64).unwrap();
        assert_eq!(matrix.row(2).unwrap().to_ints().unwrap(), (16..24).collect::<Vec<_>>());
        assert!(matrix.row(3).is_err());
    }

    #[test]
    fn an_absurd_allocation_is_an_error() {
        let error = Tensor::zeros(DType::F32, &[1 << 30, 1 << 30]).unwrap_err();
        assert_eq!(error.code(), crate::Code::ResourceExhausted);
    }
}
