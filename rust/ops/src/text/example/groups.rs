//! The sparse, dense and ragged outputs that a node asks of features, or of lists of them.

use tinytf_compute::Pool;

use super::column::{Column, Feature};
use super::wire::{Wanted, for_each_part};
use crate::prelude::*;
use crate::text::elements::{quoted, row_splits, sparse_shapes, try_chunks, try_each};

/// The fewest features that repay sharing the work.
const SHARED_FEATURES: usize = 2048;

/// The serialized records, and the names that errors call them by.
pub(super) struct Batch<'a> {
    pub serialized: &'a Tensor,
    names: &'a [ByteString],
    pool: Pool,
}

impl<'a> Batch<'a> {
    pub fn new(pool: Pool, serialized: &'a Tensor, names: Option<&'a Tensor>) -> Result<Self> {
        let (shape, names) = (serialized.shape(), names.map_or(&[][..], Tensor::values));
        ensure!(shape.len() <= 1, "serialized must be a scalar or vector, not of shape {shape:?}");
        let fits = names.is_empty() || names.len() == serialized.len();
        ensure!(fits, "there are {} names for {} records", names.len(), serialized.len());
        Ok(Self { serialized, names, pool })
    }

    /// Where `keys` are in the maps that are field `number` of each record.
    fn find<'b>(&'b self, keys: &'b Keys, number: u64) -> Result<Found<'b>> {
        let wanted = Wanted::new(keys.sparse.iter().chain(&keys.dense).chain(&keys.ragged));
        let (records, width) = (self.serialized.values::<ByteString>(), wanted.len().max(1));
        let mut values = budget::with_room(records.len().saturating_mul(width))?;
        values.resize(records.len() * width, None);
        let pool = self.pool.only_if(values.len() >= SHARED_FEATURES);
        try_chunks(pool, &mut values, 32 * width, |first, values| {
            values.chunks_mut(width).zip(&records[first / width..]).try_for_each(
                |(found, record)| {
                    let refusal = |_| invalid!("Could not parse example input {}", quoted(record));
                    wanted.find(record, number, found).map_err(refusal)
                },
            )
        })?;
        Ok(Found { records, wanted, values, pool })
    }

    fn shape(&self) -> &[usize] {
        self.serialized.shape()
    }

    /// The row splits of the records. A single record has no rows, and so no splits.
    fn splits(&self, dtype: DType, lengths: &[usize]) -> Result<Tensor> {
        if self.shape().is_empty() {
            Tensor::zeros(dtype, &[0])
        } else {
            row_splits(dtype, lengths)
        }
    }

    fn blame(&self, record: usize, key: &str, problem: impl std::fmt::Display) -> Status {
        let name = self.names.get(record).filter(|name| !name.is_empty());
        let name = name.map_or(record.to_string(), |name| quoted(name));
        invalid!("in example {name}, the feature '{key}' {problem}")
    }
}

/// For each record, the value of each wanted key.
struct Found<'a> {
    records: &'a [ByteString],
    wanted: Wanted<'a>,
    values: Vec<Option<&'a [u8]>>,
    pool: Pool,
}

impl<'a> Found<'a> {
    fn of(&self, key: &str) -> impl ExactSizeIterator<Item = Option<Feature<'a>>> {
        let (place, rows) = (self.wanted.place(key), self.values.chunks(self.wanted.len()));
        self.records.iter().zip(rows).map(move |(record, row)| Some((record, row[place]?)))
    }
}

pub(super) struct Keys {
    sparse: Vec<String>,
    dense: Vec<String>,
    ragged: Vec<String>,
}

fn to_key(bytes: impl AsRef<[u8]>) -> Result<String> {
    let bytes = bytes.as_ref();
    String::from_utf8(bytes.to_vec())
        .map_err(|_| invalid!("the key {} is not UTF-8", quoted(bytes)))
}

impl Keys {
    /// From all the strings of each kind's tensors.
    pub fn of_tensors([sparse, dense, ragged]: [&[Tensor]; 3]) -> Result<Self> {
        let keys = |tensors: &[Tensor]| -> Result<_> {
            tensors.iter().flat_map(Tensor::values::<ByteString>).map(to_key).collect()
        };
        Ok(Self { sparse: keys(sparse)?, dense: keys(dense)?, ragged: keys(ragged)? })
    }

    /// From one tensor for each kind.
    pub fn of_vectors(vectors: &[Tensor]) -> Result<Self> {
        Self::of_tensors([0, 1, 2].map(|kind| &vectors[kind..=kind]))
    }

    pub fn of_attrs(attrs: &Attrs, prefix: &str) -> Result<Self> {
        let keys = |kind| -> Result<_> {
            attrs.byte_strings(&format!("{prefix}{kind}_keys"))?.into_iter().map(to_key).collect()
        };
        Ok(Self { sparse: keys("sparse")?, dense: keys("dense")?, ragged: Vec::new() })
    }

    /// Whether each dense key is one of `chosen`.
    pub fn dense_among(&self, chosen: &[impl AsRef<[u8]>]) -> Vec<bool> {
        self.dense
            .iter()
            .map(|key| chosen.iter().any(|other| other.as_ref() == key.as_bytes()))
            .collect()
    }
}

/// The first item of each group, then the second of each, and so on: the order of the outputs.
fn by_position<T: Clone, const N: usize>(groups: Vec<[T; N]>) -> Vec<T> {
    (0..N).flat_map(|position| groups.iter().map(move |group| group[position].clone())).collect()
}

pub(super) struct Group {
    sparse: Vec<DType>,
    dense: Vec<(DType, PartialShape)>,
    /// The dtypes of the values and of the splits.
    ragged: Vec<(DType, DType)>,
}

impl Group {
    pub fn of_example(attrs: &Attrs) -> Result<Self> {
        Self::new(attrs, "", "Tdense", &["Nsparse", "num_sparse"])
    }

    pub fn of_context(attrs: &Attrs) -> Result<Self> {
        Self::new(attrs, "context_", "Tcontext_dense", &["Ncontext_sparse"])
    }

    pub fn of_lists(attrs: &Attrs) -> Result<Self> {
        let group = Self::new(
            attrs,
            "feature_list_",
            "feature_list_dense_types",
            &["Nfeature_list_sparse"],
        )?;
        let count = attrs.size("Nfeature_list_dense")?;
        ensure!(count == group.dense.len(), "Nfeature_list_dense does not match the dense types");
        Ok(group)
    }

    fn new(attrs: &Attrs, prefix: &str, dense_types: &str, sparse_counts: &[&str]) -> Result<Self> {
        let dtypes = |name| attrs.dtypes(&format!("{prefix}{name}")).unwrap_or_default();
        let (sparse, dense) = (dtypes("sparse_types"), attrs.dtypes(dense_types)?);
        let (values, splits) = (dtypes("ragged_value_types"), dtypes("ragged_split_types"));
        let shapes = attrs.shapes(&format!("{prefix}dense_shapes"))?;
        let mut counts = sparse_counts.iter().filter_map(|name| attrs.size(name).ok());
        ensure!(counts.all(|count| count == sparse.len()), "each sparse key needs one type");
        ensure!(dense.len() == shapes.len(), "each dense key needs one type and one shape");
        ensure!(
            values.len() == splits.len(),
            "each ragged key needs a value type and a split type"
        );
        // Only an Example's features may vary in length, and only on the first axis.
        let free_axes = usize::from(prefix.is_empty());
        for shape in &shapes {
            let is_known =
                shape.dims().is_some_and(|dims| dims.iter().skip(free_axes).all(Option::is_some));
            ensure!(is_known, "the dense shape {shape} has unknown sizes");
        }
        let dense = dense.into_iter().zip(shapes.into_iter().cloned()).collect();
        Ok(Self { sparse, dense, ragged: values.into_iter().zip(splits).collect() })
    }

    fn check(&self, keys: &Keys, dense_settings: usize) -> Result<()> {
        let expected = [self.sparse.len(), self.dense.len(), self.ragged.len()];
        let given = [keys.sparse.len(), keys.dense.len(), keys.ragged.len()];
        ensure!(
            given == expected,
            "expected {expected:?} sparse, dense and ragged keys, not {given:?}"
        );
        ensure!(dense_settings == given[1], "each of the {} dense keys needs a default", given[1]);
        Ok(())
    }

    fn splits_shape(batch: &PartialShape) -> PartialShape {
        PartialShape::new([batch.dim(0).map(|count| count + 1)])
    }

    pub fn feature_shapes(&self, batch: &PartialShape) -> Vec<PartialShape> {
        let mut shapes =
            by_position(vec![sparse_shapes(batch.rank().map(|rank| rank + 1)); self.sparse.len()]);
        shapes.extend(self.dense.iter().map(|(_, shape)| batch.concat(shape)));
        shapes.extend(by_position(vec![
            [PartialShape::of_rank(1), Self::splits_shape(batch)];
            self.ragged.len()
        ]));
        shapes
    }

    pub fn list_shapes(&self, batch: &PartialShape) -> Vec<PartialShape> {
        let vector = PartialShape::of_rank(1);
        let mut shapes =
            by_position(vec![sparse_shapes(batch.rank().map(|rank| rank + 2)); self.sparse.len()]);
        let dense = |(_, shape): &(_, _)| [batch.concat(&vector).concat(shape), batch.clone()];
        shapes.extend(by_position(self.dense.iter().map(dense).collect()));
        shapes.extend(by_position(vec![
            [vector.clone(), Self::splits_shape(batch), vector];
            self.ragged.len()
        ]));
        shapes
    }

    pub fn parse_features(
        &self,
        batch: &Batch,
        keys: &Keys,
        defaults: &[Tensor],
    ) -> Result<Vec<Tensor>> {
        self.check(keys, defaults.len())?;
        let found = batch.find(keys, 1)?;
        let gather = |key: &str, dtype| {
            Column::gather(dtype, found.of(key), &|record, problem| {
                batch.blame(record, key, problem)
            })
        };
        let mut outputs = by_position(try_each(found.pool, self.sparse.len(), |at| {
            gather(&keys.sparse[at], self.sparse[at])?.into_sparse(None, !batch.shape().is_empty())
        })?);
        outputs.extend(try_each(found.pool, self.dense.len(), |at| {
            let (key, (dtype, shape), default) = (&keys.dense[at], &self.dense[at], &defaults[at]);
            let column = gather(key, *dtype)?;
            match shape.to_shape() {
                Some(shape) => fixed_length(batch, key, &column, &shape, default),
                None => padded(
                    batch,
                    key,
                    &column,
                    &shape.skip(1)?.to_shape().unwrap_or_default(),
                    default,
                ),
            }
        })?);
        let mut ragged = Vec::new();
        for (key, &(dtype, split_dtype)) in keys.ragged.iter().zip(&self.ragged) {
            let column = gather(key, dtype)?;
            ragged.push([column.values, batch.splits(split_dtype, &column.counts)?]);
        }
        outputs.extend(by_position(ragged));
        Ok(outputs)
    }

    pub fn parse_lists(
        &self,
        batch: &Batch,
        keys: &Keys,
        optional: &[bool],
    ) -> Result<Vec<Tensor>> {
        self.check(keys, optional.len())?;
        let records = &batch.find(keys, 2)?;
        let mut sparse = Vec::new();
        for (key, &dtype) in keys.sparse.iter().zip(&self.sparse) {
            let Steps { column, lengths } = Steps::gather(batch, records, key, dtype, true)?;
            sparse.push(column.into_sparse(Some(&lengths), !batch.shape().is_empty())?);
        }
        let mut dense = Vec::new();
        for ((key, (dtype, shape)), &is_optional) in
            keys.dense.iter().zip(&self.dense).zip(optional)
        {
            let steps = Steps::gather(batch, records, key, *dtype, is_optional)?;
            dense.push(steps.to_dense(batch, key, &shape.to_shape().unwrap_or_default())?);
        }
        let mut ragged = Vec::new();
        for (key, &(dtype, split_dtype)) in keys.ragged.iter().zip(&self.ragged) {
            let Steps { column, lengths } = Steps::gather(batch, records, key, dtype, true)?;
            ragged.push([
                column.values,
                batch.splits(split_dtype, &lengths)?,
                row_splits(split_dtype, &column.counts)?,
            ]);
        }
        Ok([by_position(sparse), by_position(dense), by_position(ragged)].concat())
    }
}

fn fixed_length(
    batch: &Batch,
    key: &str,
    column: &Column,
    shape: &[usize],
    default: &Tensor,
) -> Result<Tensor> {
    let (len, given) = (element_count(shape)?, default.shape());
    ensure!(
        default.is_empty() || given == shape,
        "the default of '{key}' must have shape {shape:?}, not {given:?}"
    );
    for (record, (&count, &is_present)) in column.counts.iter().zip(&column.is_present).enumerate()
    {
        if is_present && count != len {
            return Err(batch.blame(
                record,
                key,
                format_args!("has {count} values, but shape {shape:?} needs {len}"),
            ));
        } else if !is_present && default.is_empty() {
            return Err(batch.blame(record, key, "is required but could not be found"));
        }
    }
    column.to_dense(&[batch.shape(), shape].concat(), &column.counts, Some(default))
}

/// Any number of items of `shape` in each record, padded to the longest.
fn padded(
    batch: &Batch,
    key: &str,
    column: &Column,
    shape: &[usize],
    padding: &Tensor,
) -> Result<Tensor> {
    let len = element_count(shape)?;
    ensure!(
        padding.len() == 1,
        "'{key}' varies in length, so its default must be one value to pad with"
    );
    if let Some(record) = column.counts.iter().position(|count| !count.is_multiple_of(len)) {
        let count = column.counts[record];
        return Err(batch.blame(
            record,
            key,
            format_args!("has {count} values, which is no multiple of {len}"),
        ));
    }
    let longest = column.counts.iter().max().map_or(0, |count| count / len.max(1));
    column.to_dense(&[batch.shape(), &[longest], shape].concat(), &column.counts, Some(padding))
}

/// One key's feature at every step of every record.
struct Steps {
    column: Column,
    /// How many steps each record has.
    lengths: Vec<usize>,
}

fn blame_step(
    batch: &Batch,
    key: &str,
    lengths: &[usize],
    mut step: usize,
    problem: String,
) -> Status {
    let mut record = 0;
    while step >= lengths[record] {
        (step, record) = (step - lengths[record], record + 1);
    }
    batch.blame(record, key, format_args!("at step {step} {problem}"))
}

impl Steps {
    fn gather(
        batch: &Batch,
        records: &Found,
        key: &str,
        dtype: DType,
        is_optional: bool,
    ) -> Result<Self> {
        let (mut features, mut lengths) = (Vec::new(), Vec::new());
        for (index, list) in records.of(key).enumerate() {
            let before = features.len();
            if let Some((record, list)) = list {
                let read = for_each_part(list, 1, |feature| {
                    features.push(Some((record, feature)));
                    Ok(())
                });
                read.map_err(|_| batch.blame(index, key, "could not be parsed"))?;
            } else if !is_optional {
                return Err(batch.blame(index, key, "is a required list but could not be found"));
            }
            lengths.push(features.len() - before);
        }
        let blame = |step, problem| blame_step(batch, key, &lengths, step, problem);
        let column = Column::gather(dtype, features.into_iter(), &blame)?;
        Ok(Self { column, lengths })
    }

    /// The values, padded with zeros to the most steps, and each record's steps.
    fn to_dense(&self, batch: &Batch, key: &str, shape: &[usize]) -> Result<[Tensor; 2]> {
        let (Self { column, lengths }, len) = (self, element_count(shape)?);
        if let Some(step) = column.counts.iter().position(|&count| count != len) {
            let problem =
                format!("has {} values, but shape {shape:?} needs {len}", column.counts[step]);
            return Err(blame_step(batch, key, lengths, step, problem));
        }
        let longest = lengths.iter().copied().max().unwrap_or(0);
        let filled: Vec<_> = lengths.iter().map(|steps| steps * len).collect();
        let values =
            column.to_dense(&[batch.shape(), &[longest], shape].concat(), &filled, None)?;
        Ok([values, Tensor::from_fn(batch.shape(), |record| lengths[record] as i64)?])
    }
}
