//! Runs an optimizer's rule over a variable and its slots, in one pass.

use std::sync::{Mutex, PoisonError};

use num_traits::Float;
use tinytf_compute::simd::{Simd, SimdJob};
use tinytf_compute::{Isa, Pool};

use crate::prelude::*;
use crate::variables::{Variable, content_shape, update_outputs};

/// Elements in one task: its few streams then fit in the L2 cache.
const CHUNK: usize = 1 << 14;

/// The update of one element. `STATE` counts the variable and its slots, which are the op's first
/// inputs. The other inputs are the gradient, a sparse op's indices after it, and scalars.
pub(super) trait Rule<const STATE: usize>: Copy + Send + Sync + 'static {
    /// The gradient's position among the inputs.
    const GRADIENT: usize;

    fn new(attrs: &Attrs) -> Result<Self>;

    /// Precomputes what `step` needs of the scalar inputs.
    fn prepare<T: Float>(self, _scalars: &mut [T; 8]) {}

    /// Must be `#[inline(always)]`, to be vectorised.
    fn step<T: Float>(self, scalars: &[T; 8], state: [T; STATE], gradient: T) -> [T; STATE];
}

struct Sweep<'a, R, T, const STATE: usize> {
    rule: R,
    scalars: [T; 8],
    state: [&'a mut [T]; STATE],
    gradient: &'a [T],
}

impl<R: Rule<STATE>, T: Float, const STATE: usize> Sweep<'_, R, T, STATE> {
    #[inline(always)]
    #[allow(clippy::needless_range_loop)]
    fn run_plain(self) {
        let Self { rule, scalars, state, gradient } = self;
        let state = state.map(|values| &mut values[..gradient.len()]);
        for index in 0..gradient.len() {
            let mut values = [T::zero(); STATE];
            for slot in 0..STATE {
                values[slot] = state[slot][index];
            }
            let values = rule.step(&scalars, values, gradient[index]);
            for slot in 0..STATE {
                state[slot][index] = values[slot];
            }
        }
    }

    fn run_fastest(self) {
        if size_of::<T>() == size_of::<f32>() { Isa::current().run(self) } else { self.run_plain() }
    }
}

impl<R: Rule<STATE>, T: Float, const STATE: usize> SimdJob for Sweep<'_, R, T, STATE> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, _: S) {
        self.run_plain();
    }
}

/// Locks each variable in turn, and lends all their values to `change`.
fn update_all(
    variables: &[&Variable],
    dtype: DType,
    values: &mut Vec<Tensor>,
    change: &mut dyn FnMut(&mut [Tensor]) -> Result<()>,
) -> Result<()> {
    let Some((first, rest)) = variables.split_first() else { return change(values) };
    let is_repeated = rest.iter().any(|other| std::ptr::eq(*other, *first));
    ensure!(!is_repeated, "variable {} is given twice", first.name);
    first.update(dtype, |value| {
        values.push(std::mem::take(value));
        let result = update_all(rest, dtype, values, change);
        *value = values.pop().expect("it was pushed");
        result
    })
}

/// The rows that a sparse gradient updates, checked against the variable's shape.
pub(super) fn checked_rows(indices: &Tensor, shape: &[usize]) -> Result<Vec<usize>> {
    let count =
        *shape.first().ok_or_else(|| invalid!("the variable must have at least one axis"))?;
    let check = |(position, index): (usize, i64)| {
        let row = usize::try_from(index).ok().filter(|&row| row < count);
        row.ok_or_else(|| invalid!("indices[{position}] = {index} is not in [0, {count})"))
    };
    indices.to_ints()?.into_iter().enumerate().map(check).collect()
}

/// The gradient's rows, or `None` for a dense one, once all shapes are seen to agree.
fn check_shapes(
    state: &[Tensor],
    gradient: &Tensor,
    indices: Option<&Tensor>,
) -> Result<Option<Vec<usize>>> {
    let shape = state[0].shape();
    for slot in &state[1..] {
        ensure!(
            slot.shape() == shape,
            "a slot has shape {:?}, but its variable {shape:?}",
            slot.shape()
        );
    }
    let rows = indices
        .map(|indices| indices.dims::<1>("indices").and_then(|_| checked_rows(indices, shape)))
        .transpose()?;
    let mut expected = Shape::from_slice(shape);
    if let Some(rows) = &rows {
        expected[0] = rows.len();
    }
    ensure!(
        gradient.shape() == &expected[..],
        "the gradient has shape {:?}, not {expected:?}",
        gradient.shape()
    );
    Ok(rows)
}

fn sweep_dense<R: Rule<STATE>, T: Float + Scalar, const STATE: usize>(
    whole: Sweep<R, T, STATE>,
    pool: Pool,
) {
    let Sweep { rule, scalars, state, gradient } = whole;
    let mut chunks = state.map(|values| values.chunks_mut(CHUNK));
    let task = |gradient| {
        let state = chunks.each_mut().map(|chunks| chunks.next().expect("the shapes are equal"));
        Mutex::new(Some(Sweep { rule, scalars, state, gradient }))
    };
    let tasks: Vec<_> = gradient.chunks(CHUNK).map(task).collect();
    pool.for_each(tasks.len(), |index| {
        let task = tasks[index].lock().unwrap_or_else(PoisonError::into_inner).take();
        task.expect("each task runs once").run_fastest();
    });
}

fn apply<R: Rule<STATE>, T: Float + Scalar, const STATE: usize>(
    rule: R,
    call: &Call,
    is_sparse: bool,
) -> Result<()> {
    let (gradient, indices) =
        (&call.inputs[R::GRADIENT], is_sparse.then(|| &call.inputs[R::GRADIENT + 1]));
    let after = R::GRADIENT + 1 + usize::from(is_sparse);
    let mut scalars = [T::zero(); 8];
    for (scalar, input) in
        scalars.iter_mut().zip(call.inputs[STATE..R::GRADIENT].iter().chain(&call.inputs[after..]))
    {
        input.dims::<0>("a hyperparameter")?;
        *scalar = input.item()?;
    }
    rule.prepare(&mut scalars);
    let variables =
        call.inputs[..STATE].iter().map(Tensor::object).collect::<Result<Vec<&Variable>>>()?;
    update_all(&variables, T::DTYPE, &mut Vec::new(), &mut |values| {
        let rows = check_shapes(values, gradient, indices)?;
        let values: &mut [Tensor; STATE] = values.try_into().expect("one value for each variable");
        let (mut state, gradient) =
            (values.each_mut().map(Tensor::values_mut::<T>), gradient.values::<T>());
        let Some(rows) = rows else {
            sweep_dense(Sweep { rule, scalars, state, gradient }, call.pool);
            return Ok(());
        };
        let width = gradient.len().checked_div(rows.len()).unwrap_or(0);
        for (row, gradient) in rows.into_iter().zip(gradient.chunks(width.max(1))) {
            let state = state.each_mut().map(|values| &mut values[row * width..]);
            Sweep { rule, scalars, state, gradient }.run_fastest();
        }
        Ok(())
    })
}

pub(super) fn build<R: Rule<STATE>, const STATE: usize>(setup: &Setup) -> KernelResult {
    let (rule, returns_ref) = (R::new(setup.attrs)?, !setup.outputs.is_empty());
    let is_sparse = setup.inputs.get(R::GRADIENT + 1).is_some_and(|input| input.dtype.is_integer());
    dispatch!(setup.input_dtype(R::GRADIENT), float, T => kernel(move |call| {
        apply::<R, T, STATE>(rule, call, is_sparse)?;
        Ok(update_outputs(call, returns_ref))
    }))
}

pub(super) fn variable_shape(infer: &mut Infer) -> Result<()> {
    infer.output(content_shape(infer.inputs[0]))
}
