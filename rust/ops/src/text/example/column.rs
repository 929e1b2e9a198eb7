//! The values that one key has in many records or steps, and their layouts as tensors.

use tinytf_formats::proto::{Feature, feature::Kind};

use crate::prelude::*;
use crate::text::elements::{copy_elements, sparse_rows};

pub(super) struct Column {
    /// All the values, in order.
    pub values: Tensor,
    /// How many each feature has.
    pub counts: Vec<usize>,
    /// A feature that has no kind counts as absent, unlike one with an empty list.
    pub is_present: Vec<bool>,
}

impl Column {
    /// `blame` turns the position of a bad feature and its problem into an error.
    pub fn gather(
        dtype: DType,
        features: &mut dyn Iterator<Item = Option<&Feature>>,
        blame: &dyn Fn(usize, String) -> Status,
    ) -> Result<Self> {
        fn append<T: Clone>(all: &mut Vec<T>, values: &[T]) -> usize {
            all.extend_from_slice(values);
            values.len()
        }
        let (mut floats, mut ints, mut strings) = (Vec::new(), Vec::new(), Vec::new());
        let (mut counts, mut is_present) = (Vec::new(), Vec::new());
        for (position, feature) in features.enumerate() {
            let kind = feature.and_then(|feature| feature.kind.as_ref());
            let (found, count) = match kind {
                None => (dtype, 0),
                Some(Kind::FloatList(list)) => (DType::F32, append(&mut floats, &list.value)),
                Some(Kind::Int64List(list)) => (DType::I64, append(&mut ints, &list.value)),
                Some(Kind::BytesList(list)) => (DType::String, append(&mut strings, &list.value)),
            };
            if found != dtype {
                return Err(blame(position, format!("has data type {found}, not {dtype}")));
            }
            counts.push(count);
            is_present.push(kind.is_some());
        }
        let values = match dtype {
            DType::F32 => Tensor::vector(&floats)?,
            DType::I64 => Tensor::vector(&ints)?,
            _ => Tensor::vector(&strings)?,
        };
        Ok(Self { values, counts, is_present })
    }

    /// The indices, values and dense shape. `steps` says how many features each record has, if
    /// they are lists. Without `has_batch`, there is one record, and no axis for it.
    pub fn into_sparse(self, steps: Option<&[usize]>, has_batch: bool) -> Result<[Tensor; 3]> {
        let [pairs, shape] = sparse_rows(&self.counts)?;
        let (mut indices, mut shape) = (pairs.to_ints()?, shape.to_ints()?);
        if let Some(steps) = steps {
            let [owners, outer] = sparse_rows(steps)?;
            let owners = owners.values::<i64>();
            let triple = |&[feature, column]: &[i64; 2]| {
                [owners[2 * feature as usize], owners[2 * feature as usize + 1], column]
            };
            indices = indices.as_chunks().0.iter().flat_map(triple).collect();
            shape = [outer.values(), &shape[1..]].concat();
        }
        if !has_batch {
            indices = indices.chunks(shape.len()).flat_map(|index| &index[1..]).copied().collect();
            shape.remove(0);
        }
        let indices = Tensor::from_slice(&[self.values.len(), shape.len()], &indices)?;
        Ok([indices, self.values, Tensor::vector(&shape)?])
    }

    /// A tensor whose rows each start with the next of `lengths` values. `padding` fills the rest
    /// of a row: one value that repeats, a whole row, or nothing for zeros.
    pub fn to_dense(
        &self,
        shape: &[usize],
        lengths: &[usize],
        padding: Option<&Tensor>,
    ) -> Result<Tensor> {
        if element_count(shape)? == self.values.len() {
            return self.values.clone().reshape(shape);
        }
        let mut dense = Tensor::zeros(self.values.dtype(), shape)?;
        let (width, mut read) = (dense.len() / lengths.len().max(1), 0);
        for (row, &len) in lengths.iter().enumerate() {
            copy_elements(&mut dense, row * width, &self.values, read, len);
            read += len;
            if let Some(padding) = padding.filter(|padding| !padding.is_empty()) {
                for at in (len..width).step_by(padding.len()) {
                    copy_elements(&mut dense, row * width + at, padding, 0, padding.len());
                }
            }
        }
        Ok(dense)
    }
}
