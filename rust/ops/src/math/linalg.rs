//! Decompositions and solvers for batches of matrices, most of them computed in double precision.

use tinytf_linalg::{
    Failure, Input, Job, Results, run_complex, run_real, run_single, suits_single,
};

use super::broadcast::Walk;
use super::cast;
use super::number::Number;
use crate::array::arguments::joined;
use crate::prelude::*;

macro_rules! row {
    ($head:literal, |$attrs:pat_param| $job:expr) => {
        Op::new(
            concat!($head, "; T: {floating, complex}"),
            |infer| {
                let $attrs = infer.attrs;
                infer_shapes(infer, $job)
            },
            |setup| {
                let $attrs = setup.attrs;
                build(setup, $job)
            },
        )
    };
}

pub(super) const OPS: &[Op] = &[
    row!("Cholesky(input: T) -> output: T", |_| Job::Cholesky),
    row!("Lu(input: T) -> lu: T, p: output_idx_type; output_idx_type: index = int32", |_| Job::Lu),
    row!("MatrixDeterminant(input: T) -> output: T", |_| Job::Determinant),
    row!("LogMatrixDeterminant(input: T) -> sign: T, log_abs_determinant: T", |_| {
        Job::LogDeterminant
    }),
    row!("MatrixInverse(input: T) -> output: T; adjoint: bool = false", |attrs| Job::Solve {
        adjoint: attrs.bool("adjoint")?
    }),
    row!("MatrixSolve(matrix: T, rhs: T) -> output: T; adjoint: bool = false", |attrs| {
        Job::Solve { adjoint: attrs.bool("adjoint")? }
    }),
    row!(
        "MatrixTriangularSolve(matrix: T, rhs: T) -> output: T; lower: bool = true;
         adjoint: bool = false",
        |attrs| Job::TriangularSolve {
            lower: attrs.bool("lower")?,
            adjoint: attrs.bool("adjoint")?
        }
    ),
    row!(
        "MatrixSolveLs(matrix: T, rhs: T, l2_regularizer: float64) -> output: T; fast: bool = true",
        |_| Job::LeastSquares { ridge: 0.0, cutoff: 0.0 }
    ),
    row!("Qr(input: T) -> q: T, r: T; full_matrices: bool = false", |attrs| Job::Qr {
        full: attrs.bool("full_matrices")?
    }),
    row!(
        "Svd(input: T) -> s: T, u: T, v: T; compute_uv: bool = true; full_matrices: bool = false",
        |attrs| Job::Svd { vectors: attrs.bool("compute_uv")?, full: attrs.bool("full_matrices")? }
    ),
    row!("SelfAdjointEigV2(input: T) -> e: T, v: T; compute_v: bool = true", |attrs| {
        Job::HermitianEigen { vectors: attrs.bool("compute_v")? }
    }),
    row!("Eig(input: T) -> e: Tout, v: Tout; compute_v: bool = true; Tout: complex", |_| {
        Job::Eigen
    }),
];

/// The batch, the rows and the columns.
fn split_shape(shape: &PartialShape) -> Result<(PartialShape, Dim, Dim)> {
    shape.skip(2)?;
    Ok(match shape.dims() {
        Some(&[ref batch @ .., rows, columns]) => {
            (PartialShape::new(batch.to_vec()), rows, columns)
        }
        _ => (PartialShape::unknown(), None, None),
    })
}

/// The batch, and the shape of each result for one matrix. An output beyond those is empty.
fn plan(
    job: Job,
    inputs: &[PartialShape],
    has_vectors: bool,
) -> Result<(PartialShape, Vec<Vec<Dim>>)> {
    let (mut batch, mut rows, mut columns) = split_shape(&inputs[0])?;
    if !matches!(job, Job::LeastSquares { .. } | Job::Qr { .. } | Job::Svd { .. }) {
        rows = merge_dims(rows, columns)
            .map_err(|error| error.context("the matrices must be square"))?;
        columns = rows;
    }
    let least = rows.zip(columns).map(|(rows, columns)| rows.min(columns));
    if let Some(rhs) = inputs.get(1) {
        let (other_batch, other_rows, count) = split_shape(rhs)?;
        let rows =
            merge_dims(rows, other_rows).map_err(|error| error.context("rhs has other rows"))?;
        batch = match job {
            Job::TriangularSolve { .. } => batch.broadcast(&other_batch)?,
            _ => batch.merge(&other_batch)?,
        };
        let is_square = !matches!(job, Job::LeastSquares { .. });
        return Ok((batch, vec![vec![if is_square { rows } else { columns }, count]]));
    }
    let kept = |side: Dim, full: bool| if full { side } else { least };
    let mut shapes = match job {
        Job::Determinant => vec![vec![]],
        Job::LogDeterminant => vec![vec![], vec![]],
        Job::Lu => vec![vec![rows, rows], vec![rows]],
        Job::Qr { full } => vec![vec![rows, kept(rows, full)], vec![kept(rows, full), columns]],
        Job::Svd { full, .. } => {
            vec![vec![least], vec![rows, kept(rows, full)], vec![columns, kept(columns, full)]]
        }
        Job::HermitianEigen { .. } | Job::Eigen => vec![vec![rows], vec![rows, rows]],
        _ => vec![vec![rows, rows]],
    };
    shapes.truncate(if has_vectors { shapes.len() } else { 1 });
    Ok((batch, shapes))
}

fn has_vectors(attrs: &Attrs) -> bool {
    attrs.bool("compute_uv").or_else(|_| attrs.bool("compute_v")).unwrap_or(true)
}

fn infer_shapes(infer: &mut Infer, job: Job) -> Result<()> {
    let inputs: Vec<_> = infer.inputs.iter().take(2).map(|fact| fact.shape.clone()).collect();
    let (batch, shapes) = plan(job, &inputs, has_vectors(infer.attrs))?;
    infer.output(PartialShape::known(&[0]))?;
    infer.outputs(shapes.into_iter().map(|dims| batch.concat(&PartialShape::new(dims))))
}

/// The spacing of a dtype's numbers near 1. Narrow floats count as float32.
fn epsilon(dtype: DType) -> f64 {
    if matches!(dtype, DType::F64 | DType::C128) { f64::EPSILON } else { f32::EPSILON.into() }
}

fn build(setup: &Setup, job: Job) -> KernelResult {
    let (has_vectors, is_fast) = (has_vectors(setup.attrs), setup.attrs.bool("fast") == Ok(true));
    let dtypes: Vec<_> = setup.outputs.iter().map(|fact| fact.dtype).collect();
    kernel(move |call| {
        let matrices = &call.inputs[..call.inputs.len().min(2)];
        let given: Vec<_> =
            matrices.iter().map(|input| PartialShape::known(input.shape())).collect();
        let (batch, shapes) = plan(job, &given, has_vectors)?;
        let batch = batch.to_shape().unwrap_or_default();
        let mut job = job;
        if let Job::LeastSquares { ridge, cutoff } = &mut job {
            // As in TensorFlow, only the fast method has a regularizer.
            *ridge = if is_fast { call.inputs[2].item()? } else { 0.0 };
            ensure!(*ridge >= 0.0, "l2_regularizer must be at least 0, not {ridge}");
            let side = matrices[0].shape().iter().rev().take(2).min().copied().unwrap_or(1);
            *cutoff = epsilon(dtypes[0]) * side as f64;
        }
        let exact = match dtypes[0] {
            DType::C64 | DType::C128 => DType::C128,
            DType::F32 if suits_single(job) => DType::F32,
            _ => DType::F64,
        };
        let allocate = |dims: Vec<Dim>| {
            Tensor::zeros(exact, &joined(&[&batch, &dims.into_iter().flatten().collect::<Shape>()]))
        };
        let mut results = shapes.into_iter().map(allocate).collect::<Result<Vec<_>>>()?;
        match exact {
            DType::F32 => each_matrix(job, matrices, &batch, &mut results, run_single)?,
            DType::F64 => each_matrix(job, matrices, &batch, &mut results, run_real)?,
            _ => each_matrix(job, matrices, &batch, &mut results, run_complex)?,
        }
        results.resize(dtypes.len(), Tensor::zeros(exact, &[0])?);
        let outputs = results.into_iter().zip(&dtypes).map(|(result, &dtype)| cast(result, dtype));
        outputs.collect::<Result<Vec<_>>>()
    })
}

fn each_matrix<T: Number>(
    job: Job,
    inputs: &[Tensor],
    batch: &[usize],
    results: &mut [Tensor],
    run: fn(Job, &[Input<T>]) -> Results<T>,
) -> Result<()> {
    if results.iter().all(Tensor::is_empty) {
        return Ok(());
    } else if inputs[0].is_empty() {
        fill_for_nothing::<T>(job, results);
        return Ok(());
    }
    let count = element_count(batch)?;
    let mut sources = Vec::new();
    for input in inputs {
        let (own_batch, matrix) = input.shape().split_at(input.rank() - 2);
        let numbers = Walk::expand::<i64>(Tensor::from_fn(own_batch, |at| at as i64)?, batch)?;
        sources.push((cast(input.clone(), T::DTYPE)?, numbers, matrix[0] * matrix[1], matrix[1]));
    }
    // The library allocates for itself: a few copies of each matrix.
    let lens = sources.iter().map(|source| source.2).chain(results.iter().map(|r| r.len() / count));
    budget::check(lens.sum::<usize>().saturating_mul(4 * size_of::<T>()))?;
    for at in 0..count {
        let matrices = sources.iter().map(|&(ref values, ref numbers, len, columns)| {
            (&values.values()[numbers.values::<i64>()[at] as usize * len..][..len], columns)
        });
        let found = run(job, &matrices.collect::<Vec<_>>());
        ensure!(found != Err(Failure::Singular), "Input matrix is not invertible.");
        for (index, result) in results.iter_mut().enumerate() {
            let len = result.len() / count;
            let target = &mut result.values_mut()[at * len..][..len];
            match &found {
                Ok(found) => target.copy_from_slice(&found[index]),
                Err(_) => target.fill(T::of(f64::NAN)),
            }
        }
    }
    Ok(())
}

/// A matrix with no elements has the determinant 1, and the identity as any full basis.
fn fill_for_nothing<T: Number>(job: Job, results: &mut [Tensor]) {
    match job {
        Job::Determinant | Job::LogDeterminant => results[0].values_mut().fill(T::one()),
        Job::Qr { .. } | Job::Svd { .. } => {
            for basis in results {
                let order = basis.shape().last().map_or(1, |&order| order.max(1));
                for matrix in basis.values_mut::<T>().chunks_mut(order * order) {
                    matrix.iter_mut().step_by(order + 1).for_each(|value| *value = T::one());
                }
            }
        }
        _ => {}
    }
}
