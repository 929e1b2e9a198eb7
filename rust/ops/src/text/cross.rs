//! Feature crosses: for each row, every choice of one feature from each column.

use std::ops::Range;

use super::elements::{scalar, sparse_rows, sparse_shapes};
use super::fingerprint::fingerprint;
use super::hash::{concatenate, sip, sip_key};
use super::join::join;
use crate::prelude::*;

macro_rules! cross {
    ($name:literal, $inputs:literal, $dtype:literal, $attrs:literal, $build:expr) => {
        Op::new(
            concat!(
                $name,
                "(indices: N * int64, values: sparse_types, shapes: N * int64,
                 dense_inputs: dense_types",
                $inputs,
                ") -> output_indices: int64, output_values: ",
                $dtype,
                ", output_shape: int64; sparse_types: list({int64, string});
                 dense_types: list({int64, string});",
                $attrs
            ),
            |infer| infer.outputs(sparse_shapes(Some(2))),
            $build,
        )
    };
}

pub(super) const OPS: &[Op] = &[
    cross!(
        "SparseCross",
        "",
        "out_type",
        "hashed_output: bool; num_buckets: int; hash_key: int; out_type: {int64, string};
         internal_type: {int64, string}",
        sparse_cross
    ),
    cross!("SparseCrossV2", ", sep: string", "string", "", sparse_cross_v2),
    cross!(
        "SparseCrossHashed",
        ", num_buckets: int64, strong_hash: bool, salt: int64",
        "int64",
        "",
        sparse_cross_hashed
    ),
];

struct Column<'a> {
    values: &'a Tensor,
    /// The positions in `values` of each row's features.
    rows: Vec<Range<usize>>,
    is_sparse: bool,
}

/// An empty range for each row. The count comes from a dense shape, so it may be absurd.
fn empty_rows(count: usize) -> Result<Vec<Range<usize>>> {
    let mut rows = budget::with_room(count)?;
    rows.resize(count, 0..0);
    Ok(rows)
}

impl<'a> Column<'a> {
    fn sparse(indices: &Tensor, values: &'a Tensor, shape: &Tensor) -> Result<Self> {
        ensure!(
            values.rank() == 1 && indices.shape() == [values.len(), 2] && shape.shape() == [2],
            "a sparse input must be a matrix, but has indices of shape {:?} and values of {:?}",
            indices.shape(),
            values.shape()
        );
        let mut rows = empty_rows(shape.to_shape()?[0])?;
        for (position, &row) in indices.values::<i64>().iter().step_by(2).enumerate() {
            let outside = || invalid!("row {row} is outside the sparse input's shape");
            let range = rows.get_mut(row as usize).ok_or_else(outside)?;
            ensure!(
                range.end == 0 || range.end == position,
                "sparse indices must be sorted by row"
            );
            *range = if range.end == 0 { position } else { range.start }..position + 1;
        }
        Ok(Self { values, rows, is_sparse: true })
    }

    fn dense(values: &'a Tensor) -> Result<Self> {
        let [count, width] = values.dims("a dense input")?;
        let mut rows = empty_rows(count)?;
        rows.iter_mut()
            .enumerate()
            .for_each(|(row, range)| *range = row * width..(row + 1) * width);
        Ok(Self { values, rows, is_sparse: false })
    }

    fn features<T>(&self, of_text: impl Fn(&ByteString) -> T, of_int: impl Fn(i64) -> T) -> Vec<T> {
        match self.values.dtype() {
            DType::String => self.values.values().iter().map(of_text).collect(),
            _ => self.values.values().iter().copied().map(of_int).collect(),
        }
    }
}

fn sparse_count(setup: &Setup) -> Result<usize> {
    let (count, values) = (setup.attrs.size("N")?, setup.attrs.dtypes("sparse_types")?.len());
    ensure!(count == values, "there are {count} indices but {values} values");
    Ok(count)
}

fn columns(inputs: &[Tensor], count: usize) -> Result<Vec<Column<'_>>> {
    let sparse =
        (0..count).map(|i| Column::sparse(&inputs[i], &inputs[count + i], &inputs[2 * count + i]));
    let columns: Vec<_> =
        sparse.chain(inputs[3 * count..].iter().map(Column::dense)).collect::<Result<_>>()?;
    let sizes: Vec<_> = columns.iter().map(|column| column.rows.len()).collect();
    ensure!(sizes.iter().all(|size| *size == sizes[0]), "the batch sizes {sizes:?} differ");
    Ok(columns)
}

/// Makes each value by `combine` of one feature from each column. The last varies fastest.
fn cross<T: Scalar>(
    columns: &[Column],
    features: impl Fn(&Column) -> Vec<T>,
    mut combine: impl FnMut(&[T]) -> Result<T>,
) -> Result<[Tensor; 3]> {
    let count = |row: usize| {
        columns.iter().fold(1usize, |count, column| count.saturating_mul(column.rows[row].len()))
    };
    let lengths: Vec<_> =
        (0..columns.first().map_or(0, |first| first.rows.len())).map(count).collect();
    let total = lengths.iter().fold(0usize, |total, &len| total.saturating_add(len));
    let mut values = Tensor::scratch(T::DTYPE, &[total])?;
    let features: Vec<_> = columns.iter().map(features).collect();
    let mut chosen = vec![T::default(); columns.len()];
    let crosses =
        lengths.iter().enumerate().flat_map(|(row, &len)| (0..len).map(move |i| (row, i)));
    for (out, (row, mut index)) in values.values_mut().iter_mut().zip(crosses) {
        for ((chosen, column), features) in chosen.iter_mut().zip(columns).zip(&features).rev() {
            let options = &features[column.rows[row].clone()];
            *chosen = options[index % options.len()].clone();
            index /= options.len();
        }
        *out = combine(&chosen)?;
    }
    let [indices, shape] = sparse_rows(&lengths)?;
    Ok([indices, values, shape])
}

fn cross_texts(columns: &[Column], separator: &[u8]) -> Result<[Tensor; 3]> {
    let texts = |column: &Column| column.features(ByteString::clone, |int| int.to_string().into());
    let mut made = super::elements::TextMade::default();
    cross(columns, texts, |parts| {
        let mut text = Vec::new();
        join(parts.iter(), separator, &mut text, &mut made).map(|()| ByteString::from(text))
    })
}

fn cross_hashes(
    columns: &[Column],
    hashes: &dyn Fn(&Column) -> Vec<i64>,
    key: Option<u64>,
    buckets: i64,
) -> Result<[Tensor; 3]> {
    let buckets = if buckets > 0 { buckets } else { i64::MAX } as u64;
    cross(columns, hashes, |parts| {
        let parts = key.into_iter().chain(parts.iter().map(|&part| part as u64));
        Ok((parts.reduce(concatenate).unwrap_or_default() % buckets) as i64)
    })
}

fn sparse_cross(setup: &Setup) -> KernelResult {
    let (count, is_hashed) = (sparse_count(setup)?, setup.output_dtype(1) == DType::I64);
    let (key, buckets) = (setup.attrs.int("hash_key")? as u64, setup.attrs.size("num_buckets")?);
    let hashes = |column: &Column| column.features(|text| fingerprint(text) as i64, |int| int);
    kernel(move |call| match (columns(call.inputs, count)?, is_hashed) {
        (columns, true) => cross_hashes(&columns, &hashes, Some(key), buckets as i64),
        (columns, false) => cross_texts(&columns, b"_X_"),
    })
}

fn sparse_cross_v2(setup: &Setup) -> KernelResult {
    let count = sparse_count(setup)?;
    kernel(move |call| {
        let [inputs @ .., separator] = &*call.inputs else { unreachable!() };
        cross_texts(&columns(inputs, count)?, &scalar::<ByteString>(separator, "sep")?)
    })
}

fn sparse_cross_hashed(setup: &Setup) -> KernelResult {
    let count = sparse_count(setup)?;
    kernel(move |call| {
        let [inputs @ .., buckets, is_strong, salt] = &*call.inputs else { unreachable!() };
        let (is_strong, salt) = (scalar(is_strong, "strong_hash")?, sip_key(salt.values())?);
        let hash = |text: &[u8]| match is_strong {
            true => sip(salt, text) as i64,
            false => fingerprint(text) as i64,
        };
        let hashes = |column: &Column| {
            // TensorFlow hashes only an integer's low half, and trained models depend on that.
            let of_int = |int: i64| match is_strong || column.is_sparse {
                true => hash(&int.to_le_bytes()[..4]),
                false => int,
            };
            column.features(|text| hash(text), of_int)
        };
        cross_hashes(&columns(inputs, count)?, &hashes, None, scalar(buckets, "num_buckets")?)
    })
}
