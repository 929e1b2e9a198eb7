//! Decompositions and solvers of one matrix, by faer. It is a crate with no generic export, so that
//! faer's code is compiled once for each type.

#![forbid(unsafe_code)]

use std::mem::MaybeUninit;

use faer::dyn_stack::{MemStack, StackReq};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::lu::partial_pivoting::factor::{lu_in_place, lu_in_place_scratch};
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place, solve_unit_lower_triangular_in_place,
    solve_upper_triangular_in_place,
};
use faer::traits::ComplexField;
use faer::traits::math_utils::{abs, conj, from_f64, is_finite, real, zero};
use faer::{Mat, MatMut, MatRef, Par, Side, c64};

/// What to compute. Each variant names its results.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Job {
    /// The lower factor, which is NaN unless the matrix is positive definite.
    Cholesky,
    /// Both factors in one matrix, and the order of the rows.
    Lu,
    /// The sign, and the logarithm of the magnitude.
    LogDeterminant,
    Determinant,
    /// The solution, or without a right side the inverse.
    Solve {
        adjoint: bool,
    },
    TriangularSolve {
        lower: bool,
        adjoint: bool,
    },
    /// The shortest best solution. Singular values below `cutoff` times the largest count as 0.
    LeastSquares {
        ridge: f64,
        cutoff: f64,
    },
    /// Q and R.
    Qr {
        full: bool,
    },
    /// The falling singular values, and perhaps U and V.
    Svd {
        vectors: bool,
        full: bool,
    },
    /// From the lower triangle, the rising eigenvalues and perhaps the eigenvectors.
    HermitianEigen {
        vectors: bool,
    },
    /// The eigenvalues by rising magnitude, and eigenvectors of length 1. Only for complex numbers.
    Eigen,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Failure {
    Singular,
    /// Also for a matrix that is not finite.
    Diverged,
}

/// A row-major matrix that is not empty, and its number of columns.
pub type Input<'a, T> = (&'a [T], usize);
/// Row-major matrices or vectors.
pub type Results<T> = Result<Vec<Vec<T>>, Failure>;

pub fn run_real(job: Job, inputs: &[Input<f64>]) -> Results<f64> {
    run(job, inputs)
}

/// The jobs that lose no more in single precision than their input has lost already.
pub fn suits_single(job: Job) -> bool {
    matches!(job, Job::Cholesky | Job::TriangularSolve { .. })
}

/// For a job that [`suits_single`].
pub fn run_single(job: Job, inputs: &[Input<f32>]) -> Results<f32> {
    Ok(vec![run_triangular(job, inputs)])
}

pub fn run_complex(job: Job, inputs: &[Input<c64>]) -> Results<c64> {
    if job == Job::Eigen { eigen(view(inputs[0])) } else { run(job, inputs) }
}

trait Field: ComplexField<Real = f64, Canonical = Self> + Copy {}
impl Field for f64 {}
impl Field for c64 {}

fn view<T>((values, columns): Input<'_, T>) -> MatRef<'_, T> {
    MatRef::from_row_major_slice(values, values.len() / columns, columns)
}

fn flat<T>(rows: usize, columns: usize, at: impl Fn(usize, usize) -> T) -> Vec<T> {
    let mut values = Vec::with_capacity(rows * columns);
    (0..rows).for_each(|row| values.extend((0..columns).map(|column| at(row, column))));
    values
}

fn rows<T: Field>(matrix: MatRef<T>) -> Vec<T> {
    flat(matrix.nrows(), matrix.ncols(), |row, column| matrix[(row, column)])
}

fn finite<T: Field>(matrix: MatRef<'_, T>) -> Result<MatRef<'_, T>, Failure> {
    if matrix.is_all_finite() { Ok(matrix) } else { Err(Failure::Diverged) }
}

/// The whole of a Hermitian matrix, from its lower triangle.
fn mirrored<T: Field>(matrix: MatRef<T>) -> Mat<T> {
    Mat::from_fn(matrix.nrows(), matrix.ncols(), |row, column| match row.cmp(&column) {
        std::cmp::Ordering::Greater => matrix[(row, column)],
        std::cmp::Ordering::Equal => from_f64(real(&matrix[(row, row)])),
        std::cmp::Ordering::Less => conj(&matrix[(column, row)]),
    })
}

/// Both triangular factors in one column-major matrix, and the order of the rows. The library's
/// own type for this allocates for longer than a small matrix takes.
struct Factors<T> {
    values: Vec<T>,
    order: Vec<usize>,
    swaps: usize,
}

impl<T: Field> Factors<T> {
    /// A pivot that is no larger than the rounding error of its own sum counts as zero.
    fn new((values, side): Input<T>, adjoint: bool) -> Result<Self, Failure> {
        let mut values =
            if adjoint { values.iter().map(conj).collect() } else { transposed(values, side) };
        let needed = lu_in_place_scratch::<usize, T>(side, side, Par::Seq, Default::default());
        let (mut order, mut memory) = (vec![0; 2 * side], room(needed));
        let (mut lu, (forward, back)) = (
            MatMut::from_column_major_slice_mut(&mut values, side, side),
            order.split_at_mut(side),
        );
        let stack = MemStack::new(&mut memory);
        let swaps = lu_in_place(lu.as_mut(), forward, back, Par::Seq, stack, Default::default())
            .0
            .transposition_count;
        let is_zero = |step: usize| {
            let terms = (0..step).map(|at| abs(&lu[(step, at)]) * abs(&lu[(at, step)]));
            let pivot = lu[(step, step)];
            is_finite(&pivot) && abs(&pivot) <= f64::EPSILON * terms.sum::<f64>()
        };
        if (0..side).any(is_zero) {
            return Err(Failure::Singular);
        }
        order.truncate(side);
        Ok(Self { values, order, swaps })
    }

    /// Without a right side, the inverse.
    fn solve(&self, rhs: Option<Input<T>>) -> Vec<T> {
        let (side, lu) = (self.order.len(), view((&self.values, self.order.len())).transpose());
        let columns = rhs.map_or(side, |rhs| rhs.1);
        let mut values = flat(side, columns, |row, column| match rhs {
            Some((values, _)) => values[self.order[row] * columns + column],
            None => from_f64(f64::from(self.order[row] == column)),
        });
        let mut solution = MatMut::from_row_major_slice_mut(&mut values, side, columns);
        solve_unit_lower_triangular_in_place(lu, solution.as_mut(), Par::Seq);
        solve_upper_triangular_in_place(lu, solution, Par::Seq);
        values
    }
}

fn log_determinant<T: Field>(matrix: Input<T>) -> (T, f64) {
    let Ok(lu) = Factors::new(matrix, false) else { return (zero(), f64::NEG_INFINITY) };
    let start = (from_f64::<T>(if lu.swaps % 2 == 0 { 1.0 } else { -1.0 }), 0.0);
    lu.values.iter().step_by(matrix.1 + 1).fold(start, |(sign, logarithm), pivot| {
        (sign * *pivot * from_f64::<T>(abs(pivot).recip()), logarithm + abs(pivot).ln())
    })
}

fn least_squares<T: Field>(
    matrix: MatRef<T>,
    rhs: MatRef<T>,
    ridge: f64,
    cutoff: f64,
) -> Results<T> {
    let svd = finite(matrix)?.thin_svd().map_err(|_| Failure::Diverged)?;
    let (mut projected, values) = (svd.U().adjoint() * rhs, svd.S().column_vector());
    for (row, value) in projected.row_iter_mut().zip(values.iter().map(real)) {
        let is_kept = value > 0.0 && (ridge > 0.0 || value > cutoff * real(&values[0]));
        let factor = from_f64::<T>(if is_kept { (value + ridge / value).recip() } else { 0.0 });
        row.iter_mut().for_each(|entry| *entry *= factor);
    }
    Ok(vec![rows((svd.V() * projected).as_ref())])
}

fn eigen(matrix: MatRef<c64>) -> Results<c64> {
    let found = finite(matrix)?.eigen().map_err(|_| Failure::Diverged)?;
    let (values, vectors, count) = (found.S().column_vector(), found.U(), matrix.nrows());
    let mut order: Vec<_> = (0..count).collect();
    order.sort_by(|&a, &b| abs(&values[a]).total_cmp(&abs(&values[b])));
    let lengths: Vec<_> = vectors.col_iter().map(|vector| vector.norm_l2()).collect();
    let unit = |row, column: usize| vectors[(row, order[column])] / lengths[order[column]];
    Ok(vec![order.iter().map(|&at| values[at]).collect(), flat(count, count, unit)])
}

/// Cholesky's factor, or the solution of a triangular system.
fn run_triangular<T: ComplexField<Canonical = T> + Copy>(job: Job, inputs: &[Input<T>]) -> Vec<T> {
    let (values, columns) = inputs[inputs.len() - 1];
    let (mut result, order) = (values.to_vec(), inputs[0].1);
    if let Job::TriangularSolve { lower, adjoint } = job {
        let conjugated: Vec<_> = inputs[0].0.iter().filter(|_| adjoint).map(conj).collect();
        let matrix = if adjoint { view((&conjugated, order)).transpose() } else { view(inputs[0]) };
        let solution = MatMut::from_row_major_slice_mut(&mut result, order, columns);
        match lower != adjoint {
            true => solve_lower_triangular_in_place(matrix, solution, Par::Seq),
            false => solve_upper_triangular_in_place(matrix, solution, Par::Seq),
        }
        return result;
    }
    let mut factor = transposed(&result, order);
    let mut memory = room(cholesky_in_place_scratch::<T>(order, Par::Seq, Default::default()));
    let (matrix, stack) = (
        MatMut::from_column_major_slice_mut(&mut factor, order, order),
        MemStack::new(&mut memory),
    );
    match cholesky_in_place(matrix, Default::default(), Par::Seq, stack, Default::default()) {
        Ok(_) => result = transposed(&factor, order),
        Err(_) => result.fill(from_f64(f64::NAN)),
    }
    result.chunks_mut(order).enumerate().for_each(|(row, values)| values[row + 1..].fill(zero()));
    result
}

/// Working memory. Asking for it aligned would take longer than a small matrix does.
fn room(needed: StackReq) -> Vec<MaybeUninit<u8>> {
    vec![MaybeUninit::uninit(); needed.unaligned_bytes_required()]
}

fn transposed<T: Copy>(square: &[T], order: usize) -> Vec<T> {
    let mut result = square.to_vec();
    for first in (0..order).step_by(8) {
        for column in 0..order {
            for row in first..order.min(first + 8) {
                result[row * order + column] = square[column * order + row];
            }
        }
    }
    result
}

fn run<T: Field>(job: Job, inputs: &[Input<T>]) -> Results<T> {
    let (matrix, order) = (view(inputs[0]), inputs[0].1);
    Ok(match job {
        Job::Cholesky | Job::TriangularSolve { .. } => vec![run_triangular(job, inputs)],
        Job::Lu => {
            let lu = Factors::new(inputs[0], false)?;
            vec![
                transposed(&lu.values, order),
                lu.order.iter().map(|&row| from_f64(row as f64)).collect(),
            ]
        }
        Job::LogDeterminant => {
            let (sign, logarithm) = log_determinant(inputs[0]);
            vec![vec![sign], vec![from_f64(logarithm)]]
        }
        Job::Determinant => {
            // A plain product of the pivots could overflow on the way to a result that fits.
            let (sign, logarithm) = log_determinant(inputs[0]);
            vec![vec![sign * from_f64::<T>(logarithm.exp())]]
        }
        Job::Solve { adjoint } => {
            vec![Factors::new(inputs[0], adjoint)?.solve(inputs.get(1).copied())]
        }
        Job::LeastSquares { ridge, cutoff } => {
            least_squares(matrix, view(inputs[1]), ridge, cutoff)?
        }
        Job::Qr { full } => {
            let qr = finite(matrix)?.qr();
            let (q, r) = (if full { qr.compute_Q() } else { qr.compute_thin_Q() }, qr.thin_R());
            let upper = |row, column| if row <= column { r[(row, column)] } else { zero() };
            vec![rows(q.as_ref()), flat(q.ncols(), r.ncols(), upper)]
        }
        Job::Svd { vectors: false, .. } => {
            let values = finite(matrix)?.singular_values().map_err(|_| Failure::Diverged)?;
            vec![values.into_iter().map(from_f64).collect()]
        }
        Job::Svd { full, .. } => {
            let svd = if full { finite(matrix)?.svd() } else { finite(matrix)?.thin_svd() };
            let svd = svd.map_err(|_| Failure::Diverged)?;
            vec![rows(svd.S().column_vector().as_mat()), rows(svd.U()), rows(svd.V())]
        }
        Job::HermitianEigen { vectors: false } => {
            let values = finite(mirrored(matrix).as_ref())?.self_adjoint_eigenvalues(Side::Lower);
            vec![values.map_err(|_| Failure::Diverged)?.into_iter().map(from_f64).collect()]
        }
        Job::HermitianEigen { .. } | Job::Eigen => {
            let found = finite(mirrored(matrix).as_ref())?.self_adjoint_eigen(Side::Lower);
            let found = found.map_err(|_| Failure::Diverged)?;
            vec![rows(found.S().column_vector().as_mat()), rows(found.U())]
        }
    })
}
