//! Reductions of rows that are grouped by segment ids, and their gradients.

use tinytf_compute::Pool;
use tinytf_compute::vecmath::Binary;

use super::arithmetic::apply;
use super::broadcast::Walk;
use super::number::{Number, by_type, larger, limit, smaller, wide};
use super::{TASK, cast};
use crate::prelude::*;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Sum,
    Mean,
    /// The sum over the square root of the count.
    SqrtN,
    Prod,
    Max,
    Min,
}

macro_rules! sorted {
    ($kind:ident, $types:literal) => {
        Op::new(
            concat!(
                "Segment",
                stringify!($kind),
                "(data: T, segment_ids: Tindices) -> output: T; T: ",
                $types,
                "; Tindices: index"
            ),
            |infer| infer.shape(1).with_rank::<1>().and_then(|_| rows_shape(infer, None)),
            |setup| wide(setup, |call| sorted(call, Kind::$kind)),
        )
    };
}

macro_rules! unsorted {
    ($kind:ident, $types:literal, $ids:literal) => {
        Op::new(
            concat!(
                "UnsortedSegment",
                stringify!($kind),
                "(data: T, segment_ids: Tindices, num_segments: Tnumsegments) -> output: T; T: ",
                $types,
                "; Tindices: ",
                $ids,
                "; Tnumsegments: index = int32"
            ),
            unsorted_shape,
            |setup| unsorted(setup, Kind::$kind),
        )
    };
}

macro_rules! sparse {
    ($kind:ident, $types:literal) => {
        sparse!($kind, $types, "", "", "")
    };
    ($kind:ident, $types:literal, counted) => {
        sparse!(
            $kind,
            $types,
            "WithNumSegments",
            ", num_segments: Tnumsegments",
            "Tnumsegments: index = int32; "
        )
    };
    ($kind:ident, $types:literal, $suffix:literal, $input:literal, $attr:literal) => {
        Op::new(
            concat!(
                "SparseSegment",
                stringify!($kind),
                $suffix,
                "(data: T, indices: Tidx, segment_ids: Tsegmentids",
                $input,
                ") -> output: T; T: ",
                $types,
                "; Tidx: index = int32; ",
                $attr,
                "Tsegmentids: index = int32; sparse_gradient: bool = false"
            ),
            sparse_shape,
            |setup| wide(setup, |call| sparse(call, Kind::$kind)),
        )
    };
}

macro_rules! gradient {
    ($kind:ident) => {
        gradient!($kind, "Grad", "output_dim0: int32) -> output: T")
    };
    ($kind:ident, compact) => {
        gradient!(
            $kind,
            "GradV2",
            "dense_output_dim0: int32) -> output: T, sorted_unique_indices: Tidx"
        )
    };
    ($kind:ident, $suffix:literal, $rest:literal) => {
        Op::new(
            concat!(
                "SparseSegment",
                stringify!($kind),
                $suffix,
                "(grad: T, indices: Tidx, segment_ids: Tsegmentids, ",
                $rest,
                "; T: floating; Tidx: index = int32; Tsegmentids: index = int32"
            ),
            sparse_shape,
            |setup| gradient(setup, Kind::$kind),
        )
    };
}

pub(super) const OPS: &[Op] = &[
    sorted!(Sum, "number"),
    sorted!(Mean, "number"),
    sorted!(Prod, "number"),
    sorted!(Max, "real"),
    sorted!(Min, "real"),
    unsorted!(Sum, "number", "{index, int16}"),
    unsorted!(Prod, "number", "index"),
    unsorted!(Max, "real", "index"),
    unsorted!(Min, "real", "index"),
    sparse!(Sum, "real"),
    sparse!(Mean, "floating"),
    sparse!(SqrtN, "floating"),
    sparse!(Sum, "real", counted),
    sparse!(Mean, "floating", counted),
    sparse!(SqrtN, "floating", counted),
    gradient!(Sum),
    gradient!(Mean),
    gradient!(SqrtN),
    gradient!(Sum, compact),
    gradient!(Mean, compact),
    gradient!(SqrtN, compact),
];

fn as_count(count: i64) -> Result<usize> {
    usize::try_from(count).map_err(|_| invalid!("the count must not be negative, but is {count}"))
}

/// The value of a scalar input that counts something, if it is known.
pub fn known_count(infer: &Infer, input: usize) -> Result<Dim> {
    infer.shape(input).with_rank::<0>()?;
    infer.int(input).map(as_count).transpose()
}

/// The value of a scalar input that counts something.
pub fn given_count(input: &Tensor) -> Result<usize> {
    input.dims::<0>("the count")?;
    as_count(input.to_int()?)
}

fn rows_shape(infer: &mut Infer, rows: Dim) -> Result<()> {
    let shape = PartialShape::new([rows]).concat(&infer.shape(0).skip(1)?);
    infer.outputs([shape, PartialShape::of_rank(1)])
}

fn unsorted_shape(infer: &mut Infer) -> Result<()> {
    let (data, ids, rows) = (infer.shape(0), infer.shape(1), known_count(infer, 2)?);
    let Some(rank) = ids.rank() else { return Ok(()) };
    let row = data.skip(rank)?;
    data.merge(&ids.concat(&row))?;
    infer.output(PartialShape::new([rows]).concat(&row))
}

fn sparse_shape(infer: &mut Infer) -> Result<()> {
    infer.shape(1).merge(infer.shape(2))?.with_rank::<1>()?;
    let rows = if infer.inputs.len() > 3 { known_count(infer, 3)? } else { None };
    rows_shape(infer, rows.filter(|_| infer.outputs.len() == 1))
}

/// The elements of a vector, each of which must be below `end`.
fn positions(x: &Tensor, end: usize, role: &str) -> Result<Vec<usize>> {
    x.dims::<1>(role)?;
    let values = x.to_ints()?;
    if let Some(at) = values.iter().position(|&value| value < 0 || value as u64 >= end as u64) {
        return Err(invalid!("{role}[{at}] = {} is out of range [0, {end})", values[at]));
    }
    Ok(values.into_iter().map(|value| value as usize).collect())
}

/// Segment ids that must be in order, and the number of segments.
fn sorted_ids(ids: &Tensor, count: Option<usize>) -> Result<(Vec<usize>, usize)> {
    let ids = positions(ids, count.unwrap_or(i64::MAX as usize), "segment_ids")?;
    ensure!(ids.is_sorted(), "segment ids are not increasing");
    let count = count.unwrap_or(ids.last().map_or(0, |last| last + 1));
    Ok((ids, count))
}

/// The number of rows and the shape of one.
fn split_rows(data: &Tensor) -> Result<(usize, &[usize])> {
    let split = data.shape().split_first().map(|(&rows, row)| (rows, row));
    split.ok_or_else(|| invalid!("the data must have at least one axis"))
}

/// Which rows of the data go into which rows of a result.
struct Grouping<'a> {
    /// Absent for all rows in order.
    sources: Option<&'a [usize]>,
    /// For each source. A negative one drops it.
    targets: &'a [i64],
    count: usize,
    row: &'a [usize],
    /// Whether a target's moves are adjacent, and the first replaces the starting value.
    is_sorted: bool,
}

impl Grouping<'_> {
    fn fold<T: Number>(
        &self,
        pool: Pool,
        data: &[T],
        out: &mut [T],
        combine: impl Fn(T, T) -> T + Sync,
    ) {
        let width = self.row.iter().product::<usize>();
        if out.is_empty() {
            return;
        }
        if let (1, false, None) = (width, self.is_sorted, self.sources) {
            for (&target, &value) in self.targets.iter().zip(data) {
                if let Some(total) = out.get_mut(target as usize) {
                    *total = combine(*total, value);
                }
            }
            return;
        }
        // Sorted moves are shared out by their targets.
        let pool = pool.only_if(self.is_sorted && self.targets.len() * width.max(4) >= 4 * TASK);
        let rows =
            if pool.threads() == 1 { self.count } else { self.count.div_ceil(4 * pool.threads()) };
        pool.for_chunks(out, rows * width, |task, out| {
            let bound =
                |task: usize| self.targets.partition_point(|&row| row < (task * rows) as i64);
            let moves =
                if self.is_sorted { bound(task)..bound(task + 1) } else { 0..self.targets.len() };
            let mut previous = None;
            for at in moves.filter(|&at| self.targets[at] >= 0) {
                let source = self.sources.map_or(at, |sources| sources[at]);
                let target = self.targets[at] as usize - task * rows;
                let is_first = self.is_sorted && previous.replace(target) != Some(target);
                if width == 1 {
                    out[target] =
                        if is_first { data[source] } else { combine(out[target], data[source]) };
                    continue;
                }
                let (values, totals) =
                    (&data[source * width..], &mut out[target * width..][..width]);
                if is_first {
                    totals.copy_from_slice(&values[..width]);
                } else {
                    totals
                        .iter_mut()
                        .zip(values)
                        .for_each(|(total, &x)| *total = combine(*total, x));
                }
            }
        });
    }

    /// `start` is the value of a segment that has no rows.
    fn reduce(&self, pool: Pool, data: &Tensor, kind: Kind, start: Tensor) -> Result<Tensor> {
        let shape = [&[self.count], self.row].concat();
        let mut result = by_type!(data.dtype(), number, T => Walk::expand::<T>(start, &shape))?;
        macro_rules! fold {
            ($types:ident, $T:ident => $combine:expr) => {
                by_type!(data.dtype(), $types, $T => {
                    self.fold::<$T>(pool, data.values(), result.values_mut(), $combine);
                    Ok(result)
                })
            };
        }
        match kind {
            Kind::Sum | Kind::Mean | Kind::SqrtN => fold!(number, T => T::plus),
            Kind::Prod => fold!(number, T => T::times),
            Kind::Max => fold!(real, T => larger),
            Kind::Min => fold!(real, T => smaller),
        }
    }
}

fn neutral(kind: Kind, dtype: DType) -> Result<Tensor> {
    cast(Tensor::scalar(i32::from(kind == Kind::Prod)), dtype)
}

/// Divides each row by what `kind` makes of how often `ids` names it.
fn normalize(x: Tensor, ids: &[usize], kind: Kind, pool: Pool) -> Result<Tensor> {
    if !matches!(kind, Kind::Mean | Kind::SqrtN) || x.is_empty() {
        return Ok(x);
    }
    let mut column = Shape::from_elem(1, x.rank());
    column[0] = x.shape()[0];
    let mut divisors = Tensor::zeros(DType::F64, &column)?;
    let counts = divisors.values_mut::<f64>();
    ids.chunk_by(|a, b| a == b).for_each(|run| counts[run[0]] += run.len() as f64);
    for count in counts {
        *count = if kind == Kind::SqrtN { count.sqrt() } else { *count }.max(1.0);
    }
    let divisors = cast(divisors, x.dtype())?;
    apply(Binary::Div, x, divisors, pool)
}

/// Reduces the rows `sources` of the first input by sorted segment ids.
fn reduce_sorted(
    call: &Call,
    sources: Option<&[usize]>,
    (ids, count): (Vec<usize>, usize),
    kind: Kind,
) -> Result<Tensor> {
    let data = &call.inputs[0];
    let (rows, row) = split_rows(data)?;
    let rows = sources.map_or(rows, <[_]>::len);
    ensure!(rows == ids.len(), "there are {} segment ids for {rows} rows", ids.len());
    let targets = &ids.iter().map(|&id| id as i64).collect::<Vec<_>>();
    let grouping = Grouping { sources, targets, count, row, is_sorted: true };
    normalize(
        grouping.reduce(call.pool, data, kind, neutral(kind, data.dtype())?)?,
        &ids,
        kind,
        call.pool,
    )
}

fn sorted(call: &mut Call, kind: Kind) -> Result<Tensor> {
    reduce_sorted(call, None, sorted_ids(&call.inputs[1], None)?, kind)
}

fn sparse(call: &mut Call, kind: Kind) -> Result<Tensor> {
    let sources = positions(&call.inputs[1], split_rows(&call.inputs[0])?.0, "indices")?;
    let count = call.inputs.get(3).map(given_count).transpose()?;
    reduce_sorted(call, Some(&sources), sorted_ids(&call.inputs[2], count)?, kind)
}

/// Rows with a negative id are dropped.
fn unsorted(setup: &Setup, kind: Kind) -> KernelResult {
    let extreme = matches!(kind, Kind::Max | Kind::Min);
    let extreme = extreme.then(|| limit(setup.input_dtype(0), kind == Kind::Min)).transpose()?;
    wide(setup, move |call| {
        let (data, ids, count) = (&call.inputs[0], &call.inputs[1], given_count(&call.inputs[2])?);
        let row = data.shape().strip_prefix(ids.shape()).ok_or_else(|| {
            invalid!("data's shape {:?} must start with the ids' {:?}", data.shape(), ids.shape())
        })?;
        let ids = cast(ids.clone(), DType::I64)?;
        let ids = ids.values::<i64>();
        if let Some(at) = ids.iter().position(|&id| id >= count as i64) {
            return Err(invalid!("segment_ids[{at}] = {} is out of range [0, {count})", ids[at]));
        }
        let start = extreme.clone().map_or_else(|| neutral(kind, data.dtype()), Ok)?;
        Grouping { sources: None, targets: ids, count, row, is_sorted: false }
            .reduce(call.pool, data, kind, start)
    })
}

/// The second version gives only the rows that were read, and their indices.
fn gradient(setup: &Setup, kind: Kind) -> KernelResult {
    let index_dtype = setup.outputs.get(1).map(|fact| fact.dtype);
    wide(setup, move |call| {
        let (upstream, mut count) = (call.take(0), given_count(&call.inputs[3])?);
        let ids = positions(&call.inputs[2], split_rows(&upstream)?.0, "segment_ids")?;
        let mut targets = positions(&call.inputs[1], count, "indices")?;
        ensure!(ids.len() == targets.len(), "there must be as many segment ids as indices");
        let mut outputs = Vec::new();
        if let Some(dtype) = index_dtype {
            let mut distinct = targets.clone();
            distinct.sort_unstable();
            distinct.dedup();
            targets.iter_mut().for_each(|row| *row = distinct.partition_point(|other| other < row));
            count = distinct.len();
            outputs.push(cast(Tensor::from_fn(&[count], |at| distinct[at] as i64)?, dtype)?);
        }
        let upstream = normalize(upstream, &ids, kind, call.pool)?;
        let targets = &targets.into_iter().map(|row| row as i64).collect::<Vec<_>>();
        let row = split_rows(&upstream)?.1;
        let grouping = Grouping { sources: Some(&ids), targets, count, row, is_sorted: false };
        outputs.insert(
            0,
            grouping.reduce(call.pool, &upstream, kind, neutral(kind, upstream.dtype())?)?,
        );
        Ok(outputs)
    })
}
