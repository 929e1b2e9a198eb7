//! Shapes as known before a run: the rank or any size may be unknown.

use std::fmt;

use smallvec::SmallVec;

use crate::{MAX_RANK, Result, Shape, ensure, invalid};

/// A size, or `None` if unknown.
pub type Dim = Option<usize>;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct PartialShape(Option<SmallVec<[Dim; 4]>>);

/// The more specific of two sizes that must be equal.
pub fn merge_dims(left: Dim, right: Dim) -> Result<Dim> {
    if let (Some(left), Some(right)) = (left, right) {
        ensure!(left == right, "Dimensions must be equal, but are {left} and {right}");
    }
    Ok(left.or(right))
}

impl PartialShape {
    /// The shape of unknown rank.
    pub const fn unknown() -> Self {
        Self(None)
    }

    pub fn scalar() -> Self {
        Self::new([])
    }

    pub fn new(dims: impl IntoIterator<Item = Dim>) -> Self {
        Self(Some(dims.into_iter().collect()))
    }

    pub fn known(shape: &[usize]) -> Self {
        Self::new(shape.iter().copied().map(Some))
    }

    /// `rank` unknown sizes. An absurd rank stays unknown.
    pub fn of_rank(rank: usize) -> Self {
        Self((rank <= MAX_RANK).then(|| SmallVec::from_elem(None, rank)))
    }

    /// From sizes in which -1 is unknown.
    pub fn from_signed(sizes: &[i64]) -> Result<Self> {
        ensure!(sizes.len() <= MAX_RANK, "rank {} is over the limit of {MAX_RANK}", sizes.len());
        ensure!(sizes.iter().all(|&size| size >= -1), "shape {sizes:?} has a negative size");
        Ok(Self::new(sizes.iter().map(|&size| usize::try_from(size).ok())))
    }

    pub fn dims(&self) -> Option<&[Dim]> {
        self.0.as_deref()
    }

    pub fn rank(&self) -> Option<usize> {
        self.dims().map(<[Dim]>::len)
    }

    /// The size of an axis that may count from the end; unknown if there is no such axis.
    pub fn dim(&self, axis: isize) -> Dim {
        let dims = self.dims()?;
        let position = if axis < 0 { dims.len().checked_add_signed(axis)? } else { axis as usize };
        *dims.get(position)?
    }

    /// The shape, if every size is known.
    pub fn to_shape(&self) -> Option<Shape> {
        self.dims()?.iter().copied().collect()
    }

    pub fn element_count(&self) -> Option<usize> {
        crate::element_count(&self.to_shape()?).ok()
    }

    /// The sizes of a shape that must have rank `RANK`.
    pub fn with_rank<const RANK: usize>(&self) -> Result<[Dim; RANK]> {
        let Some(dims) = self.dims() else { return Ok([None; RANK]) };
        dims.try_into().map_err(|_| invalid!("Shape must be rank {RANK} but is {self}"))
    }

    /// Whether a tensor of this shape could have `shape`.
    #[inline]
    pub fn admits(&self, shape: &[usize]) -> bool {
        self.dims().is_none_or(|dims| {
            dims.len() == shape.len()
                && dims.iter().zip(shape).all(|(dim, size)| dim.is_none_or(|dim| dim == *size))
        })
    }

    /// All that is known from two descriptions of one shape.
    pub fn merge(&self, other: &Self) -> Result<Self> {
        let (Some(left), Some(right)) = (self.dims(), other.dims()) else {
            return Ok(if self.0.is_some() { self } else { other }.clone());
        };
        let dims = left.iter().zip(right).map(|(&left, &right)| merge_dims(left, right));
        match dims.collect() {
            Ok(dims) if left.len() == right.len() => Ok(Self(Some(dims))),
            _ => Err(invalid!("Shapes {self} and {other} are incompatible")),
        }
    }

    /// What is known of a tensor that has one of two shapes.
    pub fn relax(&self, other: &Self) -> Self {
        match (self.dims(), other.dims()) {
            (Some(left), Some(right)) if left.len() == right.len() => {
                Self::new(left.iter().zip(right).map(|(a, b)| if a == b { *a } else { None }))
            }
            _ => Self::unknown(),
        }
    }

    /// This shape's axes followed by those of `other`.
    pub fn concat(&self, other: &Self) -> Self {
        match (self.dims(), other.dims()) {
            (Some(left), Some(right)) => Self::new(left.iter().chain(right).copied()),
            _ => Self::unknown(),
        }
    }

    /// The shape without its first `count` axes.
    pub fn skip(&self, count: usize) -> Result<Self> {
        let Some(dims) = self.dims() else { return Ok(Self::unknown()) };
        ensure!(dims.len() >= count, "Shape must be at least rank {count} but is {self}");
        Ok(Self::new(dims[count..].iter().copied()))
    }

    /// The shape that two shapes broadcast to.
    pub fn broadcast(&self, other: &Self) -> Result<Self> {
        let (Some(left), Some(right)) = (self.dims(), other.dims()) else {
            return Ok(Self::unknown());
        };
        let (long, short) = if left.len() >= right.len() { (left, right) } else { (right, left) };
        let mut dims = SmallVec::from_slice(long);
        for (dim, &other) in dims.iter_mut().rev().zip(short.iter().rev()) {
            *dim = match (*dim, other) {
                (Some(1), size) | (size, Some(1)) => size,
                (one, other) => merge_dims(one, other)?,
            };
        }
        Ok(Self(Some(dims)))
    }
}

impl fmt::Display for PartialShape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(dims) = self.dims() else { return f.write_str("<unknown>") };
        let sizes: Vec<_> =
            dims.iter().map(|dim| dim.map_or("?".to_owned(), |size| size.to_string())).collect();
        write!(f, "[{}]", sizes.join(", "))
    }
}
