//! Python's slice syntax: reading, writing and the gradient.

use smallvec::SmallVec;
use tinytf_compute::Pool;

use super::arguments::*;
use super::window::{Window, broadcast_to};
use crate::prelude::*;
use crate::variables::{Variable, update_outputs};

macro_rules! with_masks {
    ($head:literal) => {
        concat!(
            $head,
            "; begin_mask: int = 0; end_mask: int = 0; ellipsis_mask: int = 0;
             new_axis_mask: int = 0; shrink_axis_mask: int = 0"
        )
    };
}

pub(crate) const OPS: &[Op] = &[
    Op::new(
        with_masks!(
            "StridedSlice(input: T, begin: Index, end: Index, strides: Index) -> output: T;
             Index: {index, int16}"
        ),
        strided_slice_shape,
        strided_slice,
    ),
    Op::new(
        with_masks!(
            "StridedSliceGrad(shape: Index, begin: Index, end: Index, strides: Index, dy: T)
             -> output: T; Index: index"
        ),
        |infer| infer.output(shape_input(infer, 0)?),
        gradient,
    ),
    Op::new(
        with_masks!(
            "TensorStridedSliceUpdate(input: T, begin: Index, end: Index, strides: Index, value: T)
             -> output: T; Index: index"
        ),
        shapes::unchanged,
        update_tensor,
    ),
    Op::new(
        with_masks!(
            "StridedSliceAssign(ref: &T, begin: Index, end: Index, strides: Index, value: T)
             -> output_ref: &T; Index: index"
        ),
        shapes::unchanged,
        update_variable,
    )
    .mutates(),
    Op::new(
        with_masks!(
            "ResourceStridedSliceAssign(ref: resource, begin: Index, end: Index, strides: Index,
             value: T); Index: index"
        ),
        shapes::unknown,
        update_variable,
    )
    .mutates(),
];

/// Bit `i` of each mask describes entry `i` of the slice.
#[derive(Clone, Copy)]
struct Masks {
    open_begin: u64,
    open_end: u64,
    ellipsis: u64,
    new_axis: u64,
    shrink: u64,
}

/// The indices that a slice takes from one axis.
#[derive(Clone, Copy)]
struct Span {
    first: usize,
    step: i64,
    len: usize,
}

/// One thing that a slice does, in the order of the axes.
enum Part {
    NewAxis,
    /// The next axis is kept whole.
    Whole,
    /// The next axis is dropped for the index at this entry.
    Index(usize),
    /// The next axis is cut to the range at this entry.
    Range(usize),
}

impl Masks {
    fn new(attrs: &Attrs) -> Result<Self> {
        let mask = |name| attrs.int(name).map(|mask| mask as u64);
        Ok(Self {
            open_begin: mask("begin_mask")?,
            open_end: mask("end_mask")?,
            ellipsis: mask("ellipsis_mask")?,
            new_axis: mask("new_axis_mask")?,
            shrink: mask("shrink_axis_mask")?,
        })
    }

    /// Calls `visit` with each part of a slice with these `steps`, and the axis that it is at.
    #[inline]
    fn walk(
        self,
        steps: &[i64],
        rank: usize,
        mut visit: impl FnMut(Part, usize) -> Result<()>,
    ) -> Result<()> {
        let count = steps.len();
        ensure!(count < 32, "a slice of {count} entries is over the limit of 31");
        ensure!(self.ellipsis.count_ones() <= 1, "a slice may have only one ellipsis");
        let indexed = (!(self.ellipsis | self.new_axis) & ((1 << count) - 1)).count_ones() as usize;
        ensure!(indexed <= rank, "Index out of range: {indexed} indices for rank {rank}");
        let mut axis = 0;
        for (entry, &step) in steps.iter().enumerate() {
            let is_set = |mask: u64| mask >> entry & 1 == 1;
            if is_set(self.ellipsis) {
                (axis..axis + rank - indexed).try_for_each(|axis| visit(Part::Whole, axis))?;
                axis += rank - indexed;
            } else if is_set(self.new_axis) {
                visit(Part::NewAxis, axis)?;
            } else {
                ensure!(step != 0, "strides[{entry}] must be non-zero");
                let shrinks = is_set(self.shrink);
                ensure!(!shrinks || step > 0, "the stride of a single index must be positive");
                visit(if shrinks { Part::Index(entry) } else { Part::Range(entry) }, axis)?;
                axis += 1;
            }
        }
        (axis..rank).try_for_each(|axis| visit(Part::Whole, axis))
    }

    fn is_open(self, entry: usize) -> bool {
        (self.open_begin & self.open_end) >> entry & 1 == 1
    }

    #[inline]
    fn range(self, entry: usize, [begin, end, step]: [i64; 3], size: usize) -> Span {
        let size = size as i64;
        let (low, high) = if step > 0 { (0, size) } else { (-1, size - 1) };
        let (front, back) = if step > 0 { (low, high) } else { (high, low) };
        let bound = |index: i64, mask: u64, open: i64| match mask >> entry & 1 {
            1 => open,
            _ => (if index < 0 { index + size } else { index }).clamp(low, high),
        };
        let (begin, end) = (bound(begin, self.open_begin, front), bound(end, self.open_end, back));
        let distance = (if step > 0 { end - begin } else { begin - end }).max(0) as u64;
        let len = if step == 1 { distance } else { distance.div_ceil(step.unsigned_abs()) };
        Span {
            first: begin.max(0) as usize,
            step: if len > 1 { step } else { 1 },
            len: len as usize,
        }
    }

    /// The window that a slice selects from `shape`, and the shape of the result. `bounds` holds
    /// begin, end and strides.
    fn resolve(self, shape: &[usize], bounds: &[Tensor]) -> Result<(Window, Shape)> {
        let (begin, end) = (int_vector(&bounds[0], "begin")?, int_vector(&bounds[1], "end")?);
        let steps = int_vector(&bounds[2], "strides")?;
        ensure!(
            begin.len() == steps.len() && end.len() == steps.len(),
            "begin {begin:?}, end {end:?} and strides {steps:?} must have one length"
        );
        let (strides, mut start) = (strides(shape), 0);
        let (mut sizes, mut axes) = (Shape::new(), SmallVec::<[_; 6]>::new());
        self.walk(&steps, shape.len(), |part, axis| {
            let span = match part {
                Part::NewAxis => {
                    sizes.push(1);
                    return Ok(());
                }
                Part::Index(entry) => {
                    start += single_index(begin[entry], shape[axis], axis)? * strides[axis];
                    return Ok(());
                }
                Part::Whole => Span { first: 0, step: 1, len: shape[axis] },
                Part::Range(at) => self.range(at, [begin[at], end[at], steps[at]], shape[axis]),
            };
            start += span.first * strides[axis];
            sizes.push(span.len);
            axes.push((span.len, span.step as isize * strides[axis] as isize));
            Ok(())
        })?;
        Ok((Window::new(start, axes), sizes))
    }
}

#[inline]
fn single_index(index: i64, size: usize, axis: usize) -> Result<usize> {
    resolve_axis(index, size).map_err(|_| {
        invalid!("slice index {index} of dimension {axis} out of bounds for size {size}")
    })
}

fn strided_slice_shape(infer: &mut Infer) -> Result<()> {
    let masks = Masks::new(infer.attrs)?;
    (1..4).try_fold(None, |length, input| merge_dims(length, vector_length(infer, input)?))?;
    let (Some(dims), Some(steps)) = (infer.shape(0).dims(), infer.ints(3)) else { return Ok(()) };
    let bounds = infer.ints(1).zip(infer.ints(2));
    let (mut sizes, mut taken) = (Vec::new(), None);
    masks.walk(&steps, dims.len(), |part, axis| {
        let (size, bounds) = (dims.get(axis).copied().flatten(), bounds.as_ref());
        match part {
            Part::NewAxis => sizes.push(Some(1)),
            Part::Whole => sizes.push(size),
            Part::Index(entry) => {
                if let Some((size, (begin, _))) = size.zip(bounds) {
                    let first = single_index(begin[entry], size, axis)?;
                    taken = Some(Span { first, step: 1, len: 1 });
                }
            }
            Part::Range(entry) => {
                let ends = bounds.map(|(begin, end)| (begin[entry], end[entry]));
                let ends = ends.or(masks.is_open(entry).then_some((0, 0)));
                taken = (size.zip(ends)).map(|(size, (begin, end))| {
                    masks.range(entry, [begin, end, steps[entry]], size)
                });
                sizes.push(taken.map(|span| span.len));
            }
        }
        Ok(())
    })?;
    infer.output(PartialShape::new(sizes))?;
    if let ([_], Some(Span { first, step, len })) = (dims, taken) {
        carry_ints(infer, (0..len as i64).map(|index| (first as i64 + index * step) as usize));
    }
    Ok(())
}

fn strided_slice(setup: &Setup) -> KernelResult {
    let masks = Masks::new(setup.attrs)?;
    kernel(move |call| {
        let (window, shape) = masks.resolve(call.inputs[0].shape(), &call.inputs[1..])?;
        window.read(&call.inputs[0], &shape, call.pool)
    })
}

fn gradient(setup: &Setup) -> KernelResult {
    let masks = Masks::new(setup.attrs)?;
    kernel(move |call| {
        call.inputs[0].dims::<1>("shape")?;
        let (shape, incoming) = (call.inputs[0].to_shape()?, call.take(4));
        let (window, sliced) = masks.resolve(&shape, &call.inputs[1..])?;
        let given = incoming.shape();
        ensure!(given == &sliced[..], "dy has shape {given:?}, but the slice has {sliced:?}");
        let mut output = Tensor::zeros(incoming.dtype(), &shape)?;
        window.write(&mut output, &incoming)?;
        Ok(output)
    })
}

/// Overwrites a slice of `target`. `inputs` holds begin, end, strides and the value.
fn assign(masks: Masks, target: &mut Tensor, inputs: &[Tensor], pool: Pool) -> Result<()> {
    let (window, shape) = masks.resolve(target.shape(), inputs)?;
    if shape.contains(&0) {
        return Ok(());
    }
    let given = inputs[3].shape();
    let extra = given.len().saturating_sub(shape.len());
    let leading_ones = given[..extra].iter().take_while(|&&size| size == 1).count();
    let value = inputs[3].clone().reshape(&given[leading_ones..])?;
    window.write(target, &broadcast_to(&value, &shape, pool)?)
}

fn update_tensor(setup: &Setup) -> KernelResult {
    let masks = Masks::new(setup.attrs)?;
    kernel(move |call| {
        let mut target = call.take(0).into_unique()?;
        assign(masks, &mut target, &call.inputs[1..], call.pool)?;
        Ok(target)
    })
}

fn update_variable(setup: &Setup) -> KernelResult {
    let (masks, dtype) = (Masks::new(setup.attrs)?, setup.input_dtype(4));
    let returns_ref = !setup.outputs.is_empty();
    kernel(move |call| {
        let variable = call.inputs[0].object::<Variable>()?;
        variable.update(dtype, |target| assign(masks, target, &call.inputs[1..], call.pool))?;
        Ok(update_outputs(call, returns_ref))
    })
}
