//! Factorisations and solvers for batches of square matrices, computed in double precision.

use super::broadcast::Walk;
use super::cast;
use super::number::Number;
use crate::prelude::*;

/// A kernel builder for a function that is generic over [`Field`].
macro_rules! solver {
    ($function:ident $(, $flag:literal)*) => {
        |setup| {
            let flags = [$(setup.attrs.bool($flag)?),*];
            let dtype = setup.output_dtype(0);
            kernel(move |call| {
                let exact = if dtype.is_complex() { DType::C128 } else { DType::F64 };
                let inputs = (0..call.inputs.len()).map(|input| cast(call.take(input), exact));
                let inputs = inputs.collect::<Result<_>>()?;
                let outputs = dispatch!(exact, [f64, c128], T => $function::<T>(inputs, flags))?;
                outputs.into_iter().map(|output| cast(output, dtype)).collect::<Result<Vec<_>>>()
            })
        }
    };
}

pub(super) const OPS: &[Op] = &[
    Op::new(
        "Cholesky(input: T) -> output: T; T: {float16, float32, float64, complex}",
        square_shape,
        solver!(cholesky),
    ),
    Op::new(
        "MatrixInverse(input: T) -> output: T; adjoint: bool = false;
         T: {float16, float32, float64, complex}",
        square_shape,
        solver!(inverse, "adjoint"),
    ),
    Op::new(
        "MatrixSolve(matrix: T, rhs: T) -> output: T; adjoint: bool = false;
         T: {float16, float32, float64, complex}",
        |infer| solution_shape(infer, PartialShape::merge),
        solver!(solve, "adjoint"),
    ),
    Op::new(
        "MatrixTriangularSolve(matrix: T, rhs: T) -> output: T; lower: bool = true;
         adjoint: bool = false; T: {floating, complex}",
        |infer| solution_shape(infer, PartialShape::broadcast),
        solver!(triangular_solve, "lower", "adjoint"),
    ),
    Op::new(
        "MatrixDeterminant(input: T) -> output: T; T: {float16, float32, float64, complex}",
        batch_shape,
        solver!(determinant),
    ),
    Op::new(
        "LogMatrixDeterminant(input: T) -> sign: T, log_abs_determinant: T;
         T: {float16, float32, float64, complex}",
        batch_shape,
        solver!(log_determinant),
    ),
];

trait Field: Number {
    fn magnitude(self) -> f64;
    fn real(self) -> f64;
}

impl Field for f64 {
    fn magnitude(self) -> f64 {
        self.abs()
    }

    fn real(self) -> f64 {
        self
    }
}

impl Field for c128 {
    fn magnitude(self) -> f64 {
        self.norm()
    }

    fn real(self) -> f64 {
        self.re
    }
}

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

fn split_square(shape: &PartialShape) -> Result<(PartialShape, Dim)> {
    let (batch, rows, columns) = split_shape(shape)?;
    Ok((batch, merge_dims(rows, columns)?))
}

fn square_shape(infer: &mut Infer) -> Result<()> {
    let (batch, order) = split_square(infer.shape(0))?;
    infer.output(batch.concat(&PartialShape::new([order; 2])))
}

fn batch_shape(infer: &mut Infer) -> Result<()> {
    infer.output(split_square(infer.shape(0))?.0)
}

fn solution_shape(
    infer: &mut Infer,
    combine: fn(&PartialShape, &PartialShape) -> Result<PartialShape>,
) -> Result<()> {
    let (batch, order) = split_square(infer.shape(0))?;
    let (other_batch, rows, columns) = split_shape(infer.shape(1))?;
    let matrix = PartialShape::new([merge_dims(order, rows)?, columns]);
    infer.output(combine(&batch, &other_batch)?.concat(&matrix))
}

/// The batch and the order of square matrices.
fn squares(x: &Tensor) -> Result<(Shape, usize)> {
    match *x.shape() {
        [ref batch @ .., rows, columns] if rows == columns => Ok((batch.into(), rows)),
        _ => Err(invalid!("the input must be square matrices, not of shape {:?}", x.shape())),
    }
}

/// The batch and the number of columns of right-hand sides.
fn right_sides(x: &Tensor, order: usize) -> Result<(Shape, usize)> {
    match *x.shape() {
        [ref batch @ .., rows, columns] if rows == order => Ok((batch.into(), columns)),
        _ => Err(invalid!("rhs must be matrices of {order} rows, not of shape {:?}", x.shape())),
    }
}

/// A copy of a matrix or of its conjugate transpose.
fn oriented<T: Field>(matrix: &[T], order: usize, adjoint: bool) -> Vec<T> {
    let mirrored = |at: usize| matrix[at % order * order + at / order].conjugate();
    if adjoint { (0..matrix.len()).map(mirrored).collect() } else { matrix.to_vec() }
}

/// Takes `factor` times the row `source` from the row `target`, from column `first` on.
fn subtract_row<T: Field>(
    matrix: &mut [T],
    width: usize,
    [target, source]: [usize; 2],
    first: usize,
    factor: T,
) {
    let ranges = [target, source].map(|row| row * width + first..(row + 1) * width);
    let [target, source] = matrix.get_disjoint_mut(ranges).expect("the rows differ");
    target.iter_mut().zip(source).for_each(|(target, source)| *target = *target - factor * *source);
}

/// Makes `matrix` upper triangular by row operations with partial pivoting, which `rhs` shares.
/// Gives 1 or -1, the sign of the permutation.
fn eliminate<T: Field>(matrix: &mut [T], order: usize, rhs: &mut [T], columns: usize) -> T {
    let mut sign = T::one();
    for step in 0..order {
        let size = |row: usize| matrix[row * order + step].magnitude();
        let best =
            (step..order).fold(step, |best, row| if size(row) > size(best) { row } else { best });
        if best != step {
            (0..order).for_each(|at| matrix.swap(step * order + at, best * order + at));
            (0..columns).for_each(|at| rhs.swap(step * columns + at, best * columns + at));
            sign = T::zero() - sign;
        }
        let pivot = matrix[step * order + step];
        for row in (step + 1..order).filter(|_| !pivot.is_zero()) {
            let factor = matrix[row * order + step] / pivot;
            subtract_row(matrix, order, [row, step], step, factor);
            subtract_row(rhs, columns, [row, step], 0, factor);
        }
    }
    sign
}

/// Solves in place, reading one triangle of `matrix`.
fn substitute<T: Field>(matrix: &[T], order: usize, is_lower: bool, rhs: &mut [T], columns: usize) {
    for step in 0..order {
        let row = if is_lower { step } else { order - 1 - step };
        for known in if is_lower { 0..row } else { row + 1..order } {
            subtract_row(rhs, columns, [row, known], 0, matrix[row * order + known]);
        }
        let pivot = matrix[row * order + row];
        rhs[row * columns..][..columns].iter_mut().for_each(|value| *value = *value / pivot);
    }
}

fn diagonal<T: Field>(matrix: &[T], order: usize) -> impl Iterator<Item = T> {
    matrix.iter().copied().step_by(order + 1)
}

fn solve<T: Field>(mut inputs: Vec<Tensor>, [adjoint]: [bool; 1]) -> Result<Vec<Tensor>> {
    let (batch, order) = squares(&inputs[0])?;
    let (other_batch, columns) = right_sides(&inputs[1], order)?;
    ensure!(batch == other_batch, "the batches differ: {batch:?} and {other_batch:?}");
    let mut result = inputs.remove(1).into_unique()?;
    let sides = result.values_mut::<T>().chunks_mut((order * columns).max(1));
    for (rhs, matrix) in sides.zip(inputs[0].values::<T>().chunks((order * order).max(1))) {
        let mut matrix = oriented(matrix, order, adjoint);
        eliminate(&mut matrix, order, rhs, columns);
        ensure!(!diagonal(&matrix, order).any(|x| x.is_zero()), "Input matrix is not invertible.");
        substitute(&matrix, order, false, rhs, columns);
    }
    Ok(vec![result])
}

fn inverse<T: Field>(mut inputs: Vec<Tensor>, adjoint: [bool; 1]) -> Result<Vec<Tensor>> {
    let (_, order) = squares(&inputs[0])?;
    let identity = |at: usize| if at / order % order == at % order { T::one() } else { T::zero() };
    inputs.push(Tensor::from_fn(inputs[0].shape(), identity)?);
    solve::<T>(inputs, adjoint)
}

fn triangular_solve<T: Field>(
    mut inputs: Vec<Tensor>,
    [is_lower, adjoint]: [bool; 2],
) -> Result<Vec<Tensor>> {
    let (own_batch, order) = squares(&inputs[0])?;
    let (other_batch, columns) = right_sides(&inputs[1], order)?;
    let batch = broadcast_shapes(&own_batch, &other_batch)?;
    let mut result =
        Walk::expand::<T>(inputs.remove(1), &[&batch, &[order, columns][..]].concat())?;
    if result.is_empty() {
        return Ok(vec![result]);
    }
    let numbers = Walk::expand::<i64>(Tensor::from_fn(&own_batch, |at| at as i64)?, &batch)?;
    let sides = result.values_mut::<T>().chunks_mut(order * columns);
    for (rhs, &number) in sides.zip(numbers.values::<i64>()) {
        let matrix = &inputs[0].values::<T>()[number as usize * order * order..][..order * order];
        substitute(&oriented(matrix, order, adjoint), order, is_lower != adjoint, rhs, columns);
    }
    Ok(vec![result])
}

/// Reads only the lower triangle. That of the result is NaN if a matrix is not positive definite.
fn cholesky<T: Field>(mut inputs: Vec<Tensor>, []: [bool; 0]) -> Result<Vec<Tensor>> {
    let (_, order) = squares(&inputs[0])?;
    let mut result = inputs.remove(0).into_unique()?;
    for matrix in result.values_mut::<T>().chunks_mut((order * order).max(1)) {
        let mut is_definite = true;
        for (row, column) in (0..order).flat_map(|row| (0..=row).map(move |column| (row, column))) {
            let pairs = matrix[row * order..][..column].iter().zip(&matrix[column * order..]);
            let at = row * order + column;
            let rest = pairs.fold(matrix[at], |rest, (&a, &b)| rest - a * b.conjugate());
            is_definite &= row != column || rest.real() > 0.0;
            matrix[at] = match row == column {
                true => T::of(rest.real().sqrt()),
                false => rest / matrix[column * order + column],
            };
        }
        for (row, values) in matrix.chunks_mut(order).enumerate() {
            values[row + 1..].fill(T::zero());
            if !is_definite {
                values[..=row].fill(T::of(f64::NAN));
            }
        }
    }
    Ok(vec![result])
}

fn log_determinant<T: Field>(inputs: Vec<Tensor>, []: [bool; 0]) -> Result<Vec<Tensor>> {
    let ((batch, order), values) = (squares(&inputs[0])?, inputs[0].values::<T>());
    let mut logarithms = Tensor::scratch(T::DTYPE, &batch)?;
    let signs = Tensor::from_fn(&batch, |at| {
        let mut matrix = values[at * order * order..][..order * order].to_vec();
        let (mut sign, mut logarithm) = (eliminate(&mut matrix, order, &mut [], 0), 0.0);
        for pivot in diagonal(&matrix, order) {
            sign = if pivot.is_zero() { pivot } else { sign * pivot / T::of(pivot.magnitude()) };
            logarithm += pivot.magnitude().ln();
        }
        logarithms.values_mut()[at] = T::of(logarithm);
        sign
    })?;
    Ok(vec![signs, logarithms])
}

fn determinant<T: Field>(inputs: Vec<Tensor>, []: [bool; 0]) -> Result<Vec<Tensor>> {
    // A plain product of the pivots could overflow on the way to a result that fits.
    let parts = log_determinant::<T>(inputs, [])?;
    let (signs, logarithms) = (parts[0].values::<T>(), parts[1].values::<T>());
    let value = |at: usize| signs[at] * T::of(logarithms[at].real().exp());
    Ok(vec![Tensor::from_fn(parts[0].shape(), value)?])
}
