//! Ops whose results are indices or shapes.

use super::arguments::*;
use super::runs::ABSENT;
use crate::prelude::*;

pub(crate) const OPS: &[Op] = &[
    Op::new(
        "Where(input as condition: T) -> index: int64; T: {number, quantized, bool} = bool",
        |infer| infer.output(PartialShape::new([None, infer.shape(0).rank()])),
        |_| kernel(where_true),
    ),
    Op::new(
        "InvertPermutation(x: T) -> y: T; T: index = int32",
        |infer| infer.output(PartialShape::new([vector_length(infer, 0)?])),
        |_| kernel(invert_permutation),
    ),
    Op::new(
        "UnravelIndex(indices: Tidx, dims: Tidx) -> output: Tidx; Tidx: index = int32",
        unravel_shape,
        |_| kernel(unravel_index),
    ),
    Op::new(
        "LowerBound(sorted_inputs: T, values: T) -> output: out_type; out_type: index = int32",
        search_shape,
        |setup| search_sorted(setup, false),
    ),
    Op::new(
        "UpperBound(sorted_inputs: T, values: T) -> output: out_type; out_type: index = int32",
        search_shape,
        |setup| search_sorted(setup, true),
    ),
    Op::new(
        "BroadcastArgs(s0: T, s1: T) -> r0: T; T: index = int32",
        |infer| {
            let ranks = vector_length(infer, 0)?.zip(vector_length(infer, 1)?);
            infer.output(PartialShape::new([ranks.map(|(left, right)| left.max(right))]))
        },
        |_| kernel(|call| size_vector(call.inputs[0].dtype(), &broadcast_inputs(call)?[2])),
    ),
    Op::new(
        "BroadcastGradientArgs(s0: T, s1: T) -> r0: T, r1: T; T: index = int32",
        |infer| {
            vector_length(infer, 0).and(vector_length(infer, 1))?;
            infer.output(PartialShape::of_rank(1))
        },
        |_| kernel(broadcast_gradient_args),
    ),
];

fn where_true(call: &mut Call) -> Result<Tensor> {
    let (input, shape) = (&call.inputs[0], call.inputs[0].shape());
    ensure!(!shape.is_empty(), "the condition must not be a scalar");
    let marks = match input.dtype() {
        DType::Bool => input.clone(),
        dtype => dispatch!(dtype, any, T => {
            let (values, zero) = (input.values::<T>(), T::default());
            Tensor::from_fn(shape, |position| values[position] != zero)
        })?,
    };
    let (marks, rank) = (marks.values::<bool>(), shape.len());
    let count = marks.iter().map(|&mark| usize::from(mark)).sum();
    let mut output = Tensor::scratch(DType::I64, &[count, rank])?;
    let (mut rows, width) =
        (output.values_mut::<i64>().chunks_exact_mut(rank), shape[rank - 1].max(1));
    let mut outer = vec![0; rank - 1];
    for line in marks.chunks(width) {
        for (first, marks) in (0..).step_by(64).zip(line.chunks(64)) {
            // As bits, the marks cost no branch each.
            let mut bits = marks.iter().rev().fold(0u64, |bits, &mark| bits << 1 | u64::from(mark));
            while bits != 0 {
                let (last, row) =
                    rows.next().and_then(<[_]>::split_last_mut).expect("it was counted");
                *last = first + i64::from(bits.trailing_zeros());
                if rank > 1 {
                    super::runs::copy_run(row, &outer);
                }
                bits &= bits - 1;
            }
        }
        for (index, &size) in outer.iter_mut().zip(shape).rev() {
            *index += 1;
            if *index < size as i64 {
                break;
            }
            *index = 0;
        }
    }
    Ok(output)
}

fn invert_permutation(call: &mut Call) -> Result<Tensor> {
    let [count] = call.inputs[0].dims("x")?;
    let mut inverse = Positions::from_elem(ABSENT, count);
    for (from, to) in positions(&call.inputs[0], count, "x")?.into_iter().enumerate() {
        ensure!(inverse[to] == ABSENT, "{to} comes more than once in the permutation");
        inverse[to] = from;
    }
    size_vector(call.inputs[0].dtype(), &inverse)
}

fn unravel_shape(infer: &mut Infer) -> Result<()> {
    match infer.shape(0).rank() {
        None => Ok(()),
        Some(0) => infer.output(PartialShape::new([vector_length(infer, 1)?])),
        Some(_) => infer
            .output(PartialShape::new([vector_length(infer, 1)?, infer.shape(0).element_count()])),
    }
}

fn unravel_index(call: &mut Call) -> Result<Tensor> {
    let (indices, [rank]) = (&call.inputs[0], call.inputs[1].dims("dims")?);
    let shape = call.inputs[1].to_shape()?;
    ensure!(
        indices.rank() <= 1,
        "indices must be a scalar or a vector, not of shape {:?}",
        indices.shape()
    );
    ensure!(!shape.contains(&0), "dims {shape:?} must be positive");
    let (positions, strides) = (positions(indices, product(&shape), "indices")?, strides(&shape));
    let (positions, shape) = (&positions, &shape);
    let along = |axis: usize| {
        let stride = strides[axis];
        positions.iter().map(move |position| (position / stride % shape[axis]) as i64)
    };
    let values: Vec<_> = (0..rank).flat_map(along).collect();
    Tensor::from_ints(indices.dtype(), &joined(&[&[rank], indices.shape()]), &values)
}

fn search_shape(infer: &mut Infer) -> Result<()> {
    infer.shape(0).with_rank::<2>()?;
    infer.shape(1).with_rank::<2>()?;
    infer.output(infer.shape(1).clone())
}

fn search_sorted(setup: &Setup, after_equals: bool) -> KernelResult {
    let dtype = setup.output_dtype(0);
    kernel(move |call| {
        let (sorted, values) = (&call.inputs[0], &call.inputs[1]);
        let ([rows, len], shape @ [value_rows, count]) =
            (sorted.dims("sorted_inputs")?, values.dims("values")?);
        ensure!(
            rows == value_rows,
            "there are {rows} sorted rows, but {value_rows} rows of values"
        );
        let found: Vec<_> = dispatch!(sorted.dtype(), real, T => {
            let (sorted, mut found) = (sorted.values::<T>(), Vec::with_capacity(values.len()));
            for (index, values) in values.values::<T>().chunks(count.max(1)).enumerate() {
                let row = &sorted[index * len..][..len];
                found.extend(values.iter().map(|value| match after_equals {
                    true => row.partition_point(|item| !value.lt(item)) as i64,
                    false => row.partition_point(|item| item < value) as i64,
                }));
            }
            Ok(found)
        })?;
        Tensor::from_ints(dtype, &shape, &found)
    })
}

/// The shapes that both inputs hold, and the one that they broadcast to.
fn broadcast_inputs(call: &Call) -> Result<[Shape; 3]> {
    let read = |shape: &Tensor| shape.dims::<1>("a shape").and_then(|_| sizes(shape, "a size"));
    let (left, right) = (read(&call.inputs[0])?, read(&call.inputs[1])?);
    let both = broadcast_shapes(&left, &right)?;
    Ok([left, right, both])
}

/// The axes over which each operand's gradient is summed: where its size is 1 or missing.
fn broadcast_gradient_args(call: &mut Call) -> Result<[Tensor; 2]> {
    let [left, right, both] = broadcast_inputs(call)?;
    let summed = |shape: &[usize]| {
        let added = both.len() - shape.len();
        let is_summed = |&axis: &usize| left != right && (axis < added || shape[axis - added] == 1);
        size_vector(
            call.inputs[0].dtype(),
            &(0..both.len()).filter(is_summed).collect::<Positions>(),
        )
    };
    Ok([summed(&left)?, summed(&right)?])
}
