//! Decompositions and solvers of one matrix, by faer. It is a crate with no generic export, so that
//! faer's code is compiled once, for two types.

#![forbid(unsafe_code)]

use faer::linalg::solvers::{PartialPivLu, Solve};
use faer::traits::ComplexField;
use faer::traits::math_utils::{abs, conj, from_f64, is_finite, real, zero};
use faer::{Mat, MatRef, Side, c64};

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
    /// From the lower triangle, the rising eigenvalues and the eigenvectors.
    HermitianEigen,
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

pub fn run_complex(job: Job, inputs: &[Input<c64>]) -> Results<c64> {
    if job == Job::Eigen { eigen(view(inputs[0])) } else { run(job, inputs) }
}

trait Field: ComplexField<Real = f64, Canonical = Self> + Copy {}
impl Field for f64 {}
impl Field for c64 {}

fn view<T>((values, columns): Input<'_, T>) -> MatRef<'_, T> {
    MatRef::from_row_major_slice(values, values.len() / columns, columns)
}

fn flat<T: Field>(rows: usize, columns: usize, at: impl Fn(usize, usize) -> T) -> Vec<T> {
    (0..rows * columns).map(|position| at(position / columns, position % columns)).collect()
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

fn oriented<T: Field>(matrix: MatRef<T>, adjoint: bool) -> Mat<T> {
    let at =
        |row, column| if adjoint { conj(&matrix[(column, row)]) } else { matrix[(row, column)] };
    Mat::from_fn(matrix.nrows(), matrix.ncols(), at)
}

/// A pivot that is no larger than the rounding error of its own sum counts as zero.
fn factors<T: Field>(matrix: MatRef<T>) -> Result<PartialPivLu<T>, Failure> {
    let lu = PartialPivLu::new(matrix);
    let (lower, upper) = (lu.L(), lu.U());
    let is_zero = |step: usize| {
        let terms = (0..step).map(|at| abs(&lower[(step, at)]) * abs(&upper[(at, step)]));
        let pivot = upper[(step, step)];
        is_finite(&pivot) && abs(&pivot) <= f64::EPSILON * terms.sum::<f64>()
    };
    if (0..matrix.nrows()).any(is_zero) { Err(Failure::Singular) } else { Ok(lu) }
}

fn log_determinant<T: Field>(matrix: MatRef<T>) -> (T, f64) {
    let Ok(lu) = factors(matrix) else { return (zero(), f64::NEG_INFINITY) };
    let (mut order, mut sign, mut logarithm) =
        (lu.P().arrays().0.to_vec(), from_f64::<T>(1.0), 0.0);
    for step in 0..order.len() {
        while order[step] != step {
            let other = order[step];
            order.swap(step, other);
            sign = -sign;
        }
        let pivot = lu.U()[(step, step)];
        sign = sign * pivot * from_f64::<T>(abs(&pivot).recip());
        logarithm += abs(&pivot).ln();
    }
    (sign, logarithm)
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

fn run<T: Field>(job: Job, inputs: &[Input<T>]) -> Results<T> {
    let (matrix, rhs) = (view(inputs[0]), inputs.get(1).copied().map(view));
    let order = matrix.nrows();
    let right_side = || rhs.map_or_else(|| Mat::identity(order, order), |rhs| rhs.to_owned());
    Ok(match job {
        Job::Cholesky => {
            let factor = matrix.llt(Side::Lower);
            let lower =
                |row, column| factor.as_ref().map_or(from_f64(f64::NAN), |f| f.L()[(row, column)]);
            vec![flat(
                order,
                order,
                |row, column| if column > row { zero() } else { lower(row, column) },
            )]
        }
        Job::Lu => {
            let lu = factors(matrix)?;
            let part = |row, column| if column < row { lu.L() } else { lu.U() }[(row, column)];
            let places = lu.P().arrays().0.iter().map(|&row| from_f64(row as f64)).collect();
            vec![flat(order, order, part), places]
        }
        Job::LogDeterminant => {
            let (sign, logarithm) = log_determinant(matrix);
            vec![vec![sign], vec![from_f64(logarithm)]]
        }
        Job::Determinant => {
            // A plain product of the pivots could overflow on the way to a result that fits.
            let (sign, logarithm) = log_determinant(matrix);
            vec![vec![sign * from_f64::<T>(logarithm.exp())]]
        }
        Job::Solve { adjoint } => {
            let lu = factors(oriented(matrix, adjoint).as_ref())?;
            vec![rows(lu.solve(right_side()).as_ref())]
        }
        Job::TriangularSolve { lower, adjoint } => {
            let (matrix, mut solution) = (oriented(matrix, adjoint), right_side());
            match lower != adjoint {
                true => matrix.solve_lower_triangular_in_place(&mut solution),
                false => matrix.solve_upper_triangular_in_place(&mut solution),
            }
            vec![rows(solution.as_ref())]
        }
        Job::LeastSquares { ridge, cutoff } => {
            least_squares(matrix, right_side().as_ref(), ridge, cutoff)?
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
        Job::HermitianEigen | Job::Eigen => {
            let found = finite(mirrored(matrix).as_ref())?.self_adjoint_eigen(Side::Lower);
            let found = found.map_err(|_| Failure::Diverged)?;
            vec![rows(found.S().column_vector().as_mat()), rows(found.U())]
        }
    })
}
