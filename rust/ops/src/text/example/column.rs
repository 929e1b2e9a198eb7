//! The values that one key has in many records or steps, and their layouts as tensors.

use super::wire::{Field, Malformed, for_each_field, for_each_part, varint};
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

/// A serialized feature, and the record that it lies in.
pub(super) type Feature<'a> = (&'a ByteString, &'a [u8]);

/// The dtypes of a feature's three kinds of list, by their field numbers less one.
const KINDS: [DType; 3] = [DType::String, DType::F32, DType::I64];

#[derive(Default)]
struct Values {
    strings: Vec<ByteString>,
    floats: Vec<f32>,
    ints: Vec<i64>,
}

impl Values {
    fn len(&self) -> usize {
        self.strings.len() + self.floats.len() + self.ints.len()
    }

    /// Appends the values of a feature, if it has `dtype`, and returns the dtype that it has.
    #[inline]
    fn append(
        &mut self,
        (record, feature): Feature,
        dtype: DType,
    ) -> Result<Option<DType>, Malformed> {
        let mut found = None;
        for_each_field(feature, |number, field| {
            let Some(&kind) = KINDS.get(number as usize - 1) else { return Ok(()) };
            let Field::Delimited(list) = field else { return Err(Malformed) };
            if found.replace(kind).is_some_and(|earlier| earlier != kind) {
                return Err(Malformed);
            }
            if kind != dtype {
                return Ok(());
            } else if kind == DType::String {
                return for_each_part(list, 1, |text| {
                    self.strings.push(record.slice_ref(text));
                    Ok(())
                });
            }
            for_each_field(list, |number, field| {
                match (kind, field) {
                    _ if number != 1 => {}
                    (DType::F32, Field::Fixed32(bytes)) => {
                        self.floats.push(f32::from_le_bytes(bytes))
                    }
                    (DType::F32, Field::Delimited(packed)) if packed.len() % 4 == 0 => {
                        self.floats.extend(
                            packed.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)),
                        );
                    }
                    (DType::I64, Field::Number(int)) => self.ints.push(int as i64),
                    (DType::I64, Field::Delimited(mut packed)) => {
                        while !packed.is_empty() {
                            self.ints.push(varint(&mut packed)? as i64);
                        }
                    }
                    _ => return Err(Malformed),
                }
                Ok(())
            })
        })?;
        Ok(found)
    }
}

impl Column {
    /// `blame` turns the position of a bad feature and its problem into an error.
    pub fn gather<'a>(
        dtype: DType,
        features: impl ExactSizeIterator<Item = Option<Feature<'a>>>,
        blame: &dyn Fn(usize, String) -> Status,
    ) -> Result<Self> {
        let (mut all, len) = (Values::default(), features.len());
        let (mut counts, mut is_present) = (Vec::with_capacity(len), Vec::with_capacity(len));
        for (position, feature) in features.enumerate() {
            let before = all.len();
            let found = feature.map_or(Ok(None), |feature| all.append(feature, dtype));
            match found.map_err(|_| blame(position, "could not be parsed".to_owned()))? {
                Some(found) if found != dtype => {
                    return Err(blame(position, format!("has data type {found}, not {dtype}")));
                }
                found => is_present.push(found.is_some()),
            }
            counts.push(all.len() - before);
        }
        let values = match dtype {
            DType::F32 => Tensor::vector(&all.floats)?,
            DType::I64 => Tensor::vector(&all.ints)?,
            _ => Tensor::of_strings(all.strings)?,
        };
        Ok(Self { values, counts, is_present })
    }

    /// The indices, values and dense shape. `steps` says how many features each record has, if
    /// they are lists. Without `has_batch`, there is one record, and no axis for it.
    pub fn into_sparse(self, steps: Option<&[usize]>, has_batch: bool) -> Result<[Tensor; 3]> {
        let [pairs, shape] = sparse_rows(&self.counts)?;
        if steps.is_none() && has_batch {
            return Ok([pairs, self.values, shape]);
        }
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
