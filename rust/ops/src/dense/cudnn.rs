//! cuDNN's recurrent layers, which models that were exported on a GPU hold.

use std::ops::Range;

use tinytf_compute::gemm::{Axis, Packed, Product, Right, Strided, multiply};
use tinytf_compute::{Activation, Epilogue, Isa, Pool};

use super::cudnn_layout::{Cell, Layout, with_cell_attrs};
use super::exhausted;
use crate::array::arguments::sizes;
use crate::array::permute;
use crate::math::cast;
use crate::prelude::*;

pub(crate) const OPS: &[Op] = &[
    Op::new(
        with_cell_attrs!(
            "CudnnRNN(input: T, input_h: T, input_c: T, params: T)
             -> output: T, output_h: T, output_c: T, reserve_space: T; is_training: bool = true"
        ),
        network_shape,
        network,
    ),
    Op::new(
        with_cell_attrs!(
            "CudnnRNNV2(input: T, input_h: T, input_c: T, params: T) -> output: T, output_h: T,
             output_c: T, reserve_space: T, host_reserved: int8; is_training: bool = true"
        ),
        network_shape,
        network,
    ),
    Op::new(
        with_cell_attrs!(
            "CudnnRNNV3(input: T, input_h: T, input_c: T, params: T, sequence_lengths: int32)
             -> output: T, output_h: T, output_c: T, reserve_space: T, host_reserved: int8;
             num_proj: int = 0; is_training: bool = true; time_major: bool = true"
        ),
        network_shape,
        network,
    ),
];

fn network_shape(infer: &mut Infer) -> Result<()> {
    let (cell, [first, second, _]) = (Cell::new(infer.attrs)?, infer.shape(0).with_rank()?);
    let state @ [.., units] = infer.shape(1).with_rank::<3>()?;
    let width = units.and_then(|units| units.checked_mul(cell.directions));
    let memory = if cell.is_lstm() { PartialShape::new(state) } else { PartialShape::scalar() };
    infer.outputs([PartialShape::new([first, second, width]), PartialShape::new(state), memory])
}

/// `rows * transpose(weights) + bias`, for each row of `depth` values.
struct Affine<'a> {
    weights: Packed,
    bias: &'a [f32],
    depth: usize,
}

impl<'a> Affine<'a> {
    fn new(pool: Pool, values: &[f32], bias: &'a [f32]) -> Result<Self> {
        let depth = values.len() / bias.len();
        let matrix = Strided { values, row_step: 1, column_step: depth };
        let weights = Packed::new(Isa::current(), pool, matrix, [depth, bias.len()]);
        Ok(Self { weights: weights.map_err(exhausted)?, bias, depth })
    }

    fn apply(&self, pool: Pool, rows: &[f32], output: &mut [f32]) {
        let axes = [Axis::of_rows(rows.len() / self.depth, self.depth, self.bias.len())];
        let product = Product::of_rows(&axes, self.depth, self.bias.len());
        let epilogue = Epilogue { bias: Some(self.bias), ..Epilogue::default() };
        let weights = Right::Packed(&self.weights);
        multiply(Isa::current(), pool, &product, rows, weights, &epilogue, output);
    }
}

/// One step of one example, from the sums of its input and of its state.
fn advance(cell: Cell, gates: &mut [f32], recalled: &[f32], state: &mut [f32], memory: &mut [f32]) {
    let (isa, units) = (Isa::current(), state.len());
    let summed = if cell.gates == 3 { 2 * units } else { gates.len() };
    gates[..summed].iter_mut().zip(recalled).for_each(|(sum, other)| *sum += other);
    if cell.gates == 1 {
        state.copy_from_slice(gates);
        return cell.activation.apply_slice(isa, state);
    }
    let (opened, rest) = gates.split_at_mut(2 * units);
    Activation::Sigmoid.apply_slice(isa, opened);
    let ((first, second), (candidate, output)) = (opened.split_at(units), rest.split_at_mut(units));
    if cell.is_lstm() {
        Activation::Tanh.apply_slice(isa, candidate);
        Activation::Sigmoid.apply_slice(isa, output);
        (0..units).for_each(|at| memory[at] = second[at] * memory[at] + first[at] * candidate[at]);
        state.copy_from_slice(memory);
        Activation::Tanh.apply_slice(isa, state);
        state.iter_mut().zip(output).for_each(|(value, gate)| *value *= *gate);
    } else {
        (0..units).for_each(|at| candidate[at] += first[at] * recalled[2 * units + at]);
        Activation::Tanh.apply_slice(isa, candidate);
        (0..units)
            .for_each(|at| state[at] = candidate[at] + second[at] * (state[at] - candidate[at]));
    }
}

/// Runs every layer over time-major `input`, and leaves the last states in `states`.
fn run(
    pool: Pool,
    layout: &Layout,
    params: &[f32],
    mut input: Tensor,
    lengths: &[usize],
    [states, memories]: &mut [Tensor; 2],
) -> Result<Tensor> {
    let ([steps, batch, _], Layout { cell, units, .. }) = (input.dims("input")?, *layout);
    let (width, state_len) = (cell.gates * units, batch * units);
    let mut sums = Tensor::scratch(DType::F32, &[steps, batch, width])?;
    let mut recalled = Tensor::scratch(DType::F32, &[batch, width])?;
    let (sums, recalled) = (sums.values_mut::<f32>(), recalled.values_mut::<f32>());
    for layer in 0..layout.layers {
        let mut output = Tensor::zeros(DType::F32, &[steps, batch, cell.directions * units])?;
        for direction in (0..cell.directions).filter(|_| steps * batch > 0) {
            let pass = layer * cell.directions + direction;
            let affine = |[weights, bias]: [Range<usize>; 2]| {
                Affine::new(pool, &params[weights], &params[bias])
            };
            let [entering, recurring] = layout.spans(pass).map(affine);
            let (entering, recurring) = (entering?, recurring?);
            entering.apply(pool, input.values(), sums);
            let state = &mut states.values_mut::<f32>()[pass * state_len..][..state_len];
            let memory = &mut memories.values_mut::<f32>()[pass * state_len..][..state_len];
            for turn in 0..steps {
                let step = if direction == 0 { turn } else { steps - 1 - turn };
                recurring.apply(pool, state, recalled);
                for row in (0..batch).filter(|&row| step < lengths[row]) {
                    let (at, own) = (step * batch + row, row * units..(row + 1) * units);
                    let (gates, state) =
                        (&mut sums[at * width..][..width], &mut state[own.clone()]);
                    advance(cell, gates, &recalled[row * width..], state, &mut memory[own]);
                    let start = (at * cell.directions + direction) * units;
                    output.values_mut()[start..][..units].copy_from_slice(state);
                }
            }
        }
        input = output;
    }
    Ok(input)
}

fn network(setup: &Setup) -> KernelResult {
    let (attrs, dtype, output_count) = (setup.attrs, setup.output_dtype(0), setup.outputs.len());
    let (cell, is_time_major) = (Cell::new(attrs)?, attrs.bool("time_major").unwrap_or(true));
    let drops = attrs.bool("is_training")? && attrs.float("dropout")? > 0.0;
    kernel(move |call| {
        let pool = call.pool;
        let swapped = |x: Tensor| if is_time_major { Ok(x) } else { permute(&x, &[1, 0, 2], pool) };
        let read = |input: usize, role| {
            call.inputs[input].dims::<3>(role)?;
            swapped(cast(call.inputs[input].clone(), DType::F32)?)
        };
        let (input, state) = (read(0, "input")?, read(1, "input_h")?.into_unique()?);
        let memory =
            if cell.is_lstm() { read(2, "input_c")? } else { state.clone() }.into_unique()?;
        let ([steps, batch, features], [passes, rows, units]) =
            (input.dims("input")?, state.dims("input_h")?);
        ensure!(
            rows == batch
                && passes.is_multiple_of(cell.directions)
                && memory.shape() == state.shape(),
            "states of shapes {:?} and {:?} do not suit a batch of {batch} in {} directions",
            state.shape(),
            memory.shape(),
            cell.directions
        );
        let layout = Layout::new(cell, [passes / cell.directions, units, features])?;
        if drops && layout.layers > 1 {
            return Err(status!(
                Unimplemented,
                "dropout between cuDNN layers: export with is_training=False"
            ));
        }
        let params = cast(call.inputs[3].clone(), DType::F32)?;
        layout.check(&params)?;
        let lengths = match call.inputs.get(4) {
            Some(lengths) => sizes(lengths, "a sequence length")?,
            None => Shape::from_elem(steps, batch),
        };
        let fits = lengths.len() == batch && lengths.iter().all(|&length| length <= steps);
        ensure!(fits, "sequence_lengths must be {batch} numbers from 0 to {steps}");
        let mut states = [state, memory];
        let output = run(pool, &layout, params.values(), input, &lengths, &mut states)?;
        let [state, memory] = states;
        let memory = if cell.is_lstm() { swapped(memory)? } else { Tensor::default() };
        let results = [swapped(output)?, swapped(state)?, memory, Tensor::zeros(dtype, &[0])?];
        let results = results.into_iter().map(|result| cast(result, dtype));
        results
            .chain([Tensor::zeros(DType::I8, &[0])])
            .take(output_count)
            .collect::<Result<Vec<_>>>()
    })
}
