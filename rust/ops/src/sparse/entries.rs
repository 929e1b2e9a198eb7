//! The three tensors of a sparse one, checked against each other.

use std::borrow::Cow;

use tinytf_compute::Pool;

use crate::array::arguments::*;
use crate::array::flat_positions;
use crate::array::runs::take;
use crate::prelude::*;

pub(super) struct Entries<'a> {
    pub indices: &'a Tensor,
    pub values: &'a Tensor,
    pub shape: Shape,
    coordinates: Cow<'a, [i64]>,
}

impl<'a> Entries<'a> {
    /// From the first three of `inputs`: indices, values and dense shape.
    pub(super) fn new(inputs: &'a [Tensor]) -> Result<Self> {
        let (indices, values) = (&inputs[0], &inputs[1]);
        let ([count], [rank]) = (values.dims("the values")?, inputs[2].dims("the dense shape")?);
        let given = indices.shape();
        ensure!(
            given == [count, rank],
            "the indices must have shape [{count}, {rank}], not {given:?}"
        );
        let coordinates = match indices.dtype() {
            DType::I64 => Cow::Borrowed(indices.values()),
            _ => Cow::Owned(indices.to_ints()?),
        };
        Ok(Self { indices, values, shape: sizes(&inputs[2], "a dense size")?, coordinates })
    }

    pub(super) fn len(&self) -> usize {
        self.values.len()
    }

    pub(super) fn rank(&self) -> usize {
        self.shape.len()
    }

    #[inline]
    pub(super) fn place(&self, entry: usize) -> &[i64] {
        &self.coordinates[entry * self.rank()..][..self.rank()]
    }

    pub(super) fn check_bounds(&self) -> Result<()> {
        for entry in 0..self.len() {
            let (place, shape) = (self.place(entry), &self.shape);
            let is_inside = place.iter().zip(shape).all(|(&index, &size)| (index as usize) < size);
            ensure!(is_inside, "indices[{entry}] = {place:?} is out of bounds for shape {shape:?}");
        }
        Ok(())
    }

    /// Where each entry lies in the dense tensor.
    pub(super) fn positions(&self) -> Result<Positions> {
        element_count(&self.shape)?;
        flat_positions(self.indices, self.len(), &self.shape, false)
    }

    /// The entries in row-major order.
    pub(super) fn order(&self) -> Vec<usize> {
        let mut order: Vec<_> = (0..self.len()).collect();
        order.sort_by_key(|&entry| self.place(entry));
        order
    }

    /// The indices and values of some entries.
    pub(super) fn select(&self, entries: &[usize], pool: Pool) -> Result<[Tensor; 2]> {
        Ok([take(self.indices, 0, entries, pool)?, take(self.values, 0, entries, pool)?])
    }
}

/// The static count and rank of the sparse tensor whose indices are the input at `first`.
pub(super) fn static_entries(infer: &Infer, first: usize) -> Result<[Dim; 2]> {
    let [count, rank] = infer.shape(first).with_rank()?;
    let count = merge_dims(count, vector_length(infer, first + 1)?)?;
    Ok([count, merge_dims(rank, vector_length(infer, first + 2)?)?])
}

/// The first outputs are a sparse tensor.
pub(super) fn sparse_outputs(infer: &mut Infer, [count, rank]: [Dim; 2]) -> Result<()> {
    infer.outputs([
        PartialShape::new([count, rank]),
        PartialShape::new([count]),
        PartialShape::new([rank]),
    ])
}
