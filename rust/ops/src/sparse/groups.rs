//! The values of a sparse or dense tensor, grouped by all of their coordinates but the last.

use std::collections::BTreeMap;

use super::entries::Entries;
use crate::array::arguments::coordinates;
use crate::prelude::*;

/// A value of any dtype. Integers and strings keep their order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Key<'a> {
    Integer(i64),
    Bytes(&'a [u8]),
}

pub(crate) struct Groups<'a> {
    pub shape: Shape,
    pub values: &'a Tensor,
    /// Each group's values, with their positions among all.
    pub members: BTreeMap<Shape, Vec<(Key<'a>, usize)>>,
}

impl<'a> Groups<'a> {
    fn new(values: &'a Tensor, shape: Shape, group: impl Fn(usize) -> Shape) -> Result<Self> {
        ensure!(shape.len() >= 2, "the rank must be at least 2, but the shape is {shape:?}");
        let (dtype, width) = (values.dtype(), values.dtype().width());
        ensure!(dtype.is_plain() || dtype == DType::String, "{dtype} values cannot be compared");
        budget::check(values.len().saturating_mul(size_of::<(Shape, Key, usize)>()))?;
        let integers = dtype.is_integer().then(|| values.to_ints()).transpose()?;
        let mut members = BTreeMap::<_, Vec<_>>::new();
        for at in 0..values.len() {
            let key = match &integers {
                Some(integers) => Key::Integer(integers[at]),
                None if dtype == DType::String => Key::Bytes(&values.values::<ByteString>()[at]),
                None => Key::Bytes(&values.bytes()[at * width..][..width]),
            };
            members.entry(group(at)).or_default().push((key, at));
        }
        Ok(Self { shape, values, members })
    }

    pub fn of_dense(values: &'a Tensor) -> Result<Self> {
        let shape = values.shape();
        Self::new(values, shape.into(), |at| coordinates(at, shape)[..shape.len() - 1].into())
    }

    /// From indices, values and a dense shape.
    pub fn of_sparse(inputs: &'a [Tensor], needs_order: bool) -> Result<Self> {
        let entries = Entries::new(inputs)?;
        entries.check_bounds()?;
        let is_misplaced = |&at: &usize| needs_order && entries.place(at - 1) >= entries.place(at);
        if let Some(at) = (1..entries.len()).find(is_misplaced) {
            let place = entries.place(at);
            return Err(invalid!("indices[{at}] = {place:?} is out of order: use sparse.reorder"));
        }
        let leading =
            |at| entries.place(at)[..entries.rank() - 1].iter().map(|&i| i as usize).collect();
        Self::new(entries.values, entries.shape.clone(), leading)
    }

    /// The shape of the groups.
    pub fn outer(&self) -> &[usize] {
        &self.shape[..self.shape.len() - 1]
    }

    pub fn at(&self, place: &Shape) -> &[(Key<'a>, usize)] {
        self.members.get(place).map_or(&[], Vec::as_slice)
    }
}

/// The flat position of coordinates that lie inside `shape`.
pub(crate) fn position_in(shape: &[usize], place: &[usize]) -> usize {
    place.iter().zip(shape).fold(0, |position, (index, size)| position * size + index)
}
