//! The fused LSTM and GRU cells of `tf.contrib.rnn`.

use tinytf_compute::gemm::{Axis, Packed, Product, Right, Strided, multiply};
use tinytf_compute::{Activation, Addend, Epilogue, Isa, Pool};

use super::Packer;
use super::widen::{constant_weights, widened};
use crate::prelude::*;

pub(crate) const OPS: &[Op] = &[
    Op::new(
        "LSTMBlockCell(x: T, cs_prev: T, h_prev: T, w: T, wci: T, wcf: T, wco: T, b: T)
         -> i: T, cs: T, f: T, o: T, ci: T, co: T, h: T; forget_bias: float = 1.0;
         cell_clip: float = 3.0; use_peephole: bool = false; T: {float16, float32}",
        cell_shape,
        |setup| Lstm::build(setup, 0, setup.attrs.float("forget_bias")?, FORGET_THIRD),
    ),
    Op::new(
        "BlockLSTM(seq_len_max: int64, x: T, cs_prev: T, h_prev: T, w: T, wci: T, wcf: T, wco: T,
         b: T) -> i: T, cs: T, f: T, o: T, ci: T, co: T, h: T; forget_bias: float = 1.0;
         cell_clip: float = 3.0; use_peephole: bool = false; T: {float16, float32}",
        sequence_shape,
        |setup| Lstm::build(setup, 1, setup.attrs.float("forget_bias")?, FORGET_THIRD),
    ),
    Op::new(
        "BlockLSTMV2(seq_len_max: int64, x: T, cs_prev: T, h_prev: T, w: T, wci: T, wcf: T, wco: T,
         b: T) -> i: T, cs: T, f: T, o: T, ci: T, co: T, h: T; cell_clip: float = 0.0;
         use_peephole: bool = false; T: {float16, float32}",
        sequence_shape,
        |setup| Lstm::build(setup, 1, 0.0, FORGET_SECOND),
    ),
    Op::new(
        "GRUBlockCell(x: T, h_prev: T, w_ru: T, w_c: T, b_ru: T, b_c: T)
         -> r: T, u: T, c: T, h: T; T: {float32}",
        cell_shape,
        gru,
    ),
];

/// Where the input, forget, candidate and output gates are among the columns of the weights.
const FORGET_THIRD: [usize; 4] = [0, 2, 1, 3];
const FORGET_SECOND: [usize; 4] = [0, 1, 2, 3];

fn cell_shape(infer: &mut Infer) -> Result<()> {
    let ([batch, _], [_, units]) = (infer.shape(0).with_rank()?, infer.shape(1).with_rank()?);
    infer.output(PartialShape::new([batch, units]))
}

fn sequence_shape(infer: &mut Infer) -> Result<()> {
    let ([steps, batch, _], [gates]) = (infer.shape(1).with_rank()?, infer.shape(8).with_rank()?);
    ensure!(gates.is_none_or(|gates| gates % 4 == 0), "the bias must hold four equal gates");
    infer.output(PartialShape::new([steps, batch, gates.map(|gates| gates / 4)]))
}

fn expect<'a>(tensor: &'a Tensor, shape: &[usize], role: &str) -> Result<&'a [f32]> {
    ensure!(tensor.shape() == shape, "{role} must have shape {shape:?}, not {:?}", tensor.shape());
    Ok(tensor.values())
}

/// The rows of a weight matrix for the features and those for the state, if packed beforehand.
struct Weights(Option<Shared<[Packed; 2]>>);

impl Weights {
    /// The matrix has `gates` columns for each row of the state.
    fn new(setup: &Setup, input: usize, gates: usize) -> Result<Self> {
        let Some(weights) = &constant_weights(setup, input)? else { return Ok(Self(None)) };
        let [rows, columns] = weights.dims("the weights")?;
        let Some(features) = rows.checked_sub(columns / gates) else { return Ok(Self(None)) };
        let packer = Packer::new(setup, [rows, columns]);
        let pack = |first: usize, depth| {
            let matrix = Strided::row_major(&weights.values()[first * columns..], columns);
            packer.pack(matrix, [depth, columns])
        };
        let both = || Ok([pack(0, features)?, pack(features, rows - features)?]);
        let bytes = packer.bytes;
        Ok(Self(Some(setup.environment.weights.share([weights], features, bytes, both)?)))
    }

    /// The two parts of `weights`, whose shape is checked, as operands.
    fn parts<'a>(&'a self, weights: &'a [f32], sizes: [usize; 2], columns: usize) -> [Part<'a>; 2] {
        [0, 1].map(|part| {
            let right = match &self.0 {
                Some(packed) => Right::Packed(&packed[part]),
                None => Right::Strided(Strided::row_major(
                    &weights[part * sizes[0] * columns..],
                    columns,
                )),
            };
            Part { right, depth: sizes[part], columns }
        })
    }
}

struct Part<'a> {
    right: Right<'a>,
    depth: usize,
    columns: usize,
}

impl Part<'_> {
    fn multiply(&self, pool: Pool, left: &[f32], epilogue: &Epilogue, output: &mut [f32]) {
        let rows = [Axis::of_rows(output.len() / self.columns, self.depth, self.columns)];
        let product = Product::of_rows(&rows, self.depth, self.columns);
        multiply(Isa::current(), pool, &product, left, self.right, epilogue, output);
    }

    fn start(&self, pool: Pool, left: &[f32], bias: &[f32], output: &mut [f32]) {
        self.multiply(pool, left, &Epilogue { bias: Some(bias), ..Epilogue::default() }, output);
    }

    fn finish(&self, pool: Pool, left: &[f32], activation: Activation, output: &mut [f32]) {
        self.multiply(
            pool,
            left,
            &Epilogue { bias: None, addend: Addend::Output, activation },
            output,
        );
    }
}

struct Lstm {
    /// The position of `x`: 1 if it is a sequence, whose length comes first.
    first: usize,
    forget_bias: f32,
    clip: f32,
    has_peepholes: bool,
    gate_order: [usize; 4],
    weights: Weights,
}

impl Lstm {
    fn build(
        setup: &Setup,
        first: usize,
        forget_bias: f32,
        gate_order: [usize; 4],
    ) -> KernelResult {
        let (clip, has_peepholes) =
            (setup.attrs.float("cell_clip")?, setup.attrs.bool("use_peephole")?);
        let weights = Weights::new(setup, first + 3, 4)?;
        let lstm = Self { first, forget_bias, clip, has_peepholes, gate_order, weights };
        widened(setup, first..first + 8, lstm)
    }

    /// Advances one example's `cell`, and writes its row of each output.
    fn step(&self, gates: &[f32], peepholes: [&[f32]; 3], cell: &mut [f32], rows: [&mut [f32]; 7]) {
        let (isa, units) = (Isa::current(), cell.len());
        let [input, new_cell, forget, output, candidate, squashed, state] = rows;
        let gate = |index: usize| &gates[self.gate_order[index] * units..][..units];
        let open = |target: &mut [f32], index: usize, bias: f32, peephole: &[f32], cell: &[f32]| {
            target.iter_mut().zip(gate(index)).for_each(|(target, sum)| *target = sum + bias);
            for ((target, weight), cell) in target.iter_mut().zip(peephole).zip(cell) {
                *target += weight * cell;
            }
            Activation::Sigmoid.apply_slice(isa, target);
        };
        open(input, 0, 0.0, peepholes[0], cell);
        open(forget, 1, self.forget_bias, peepholes[1], cell);
        candidate.copy_from_slice(gate(2));
        Activation::Tanh.apply_slice(isa, candidate);
        let limit = if self.clip > 0.0 { self.clip } else { f32::INFINITY };
        for unit in 0..units {
            cell[unit] =
                (candidate[unit] * input[unit] + cell[unit] * forget[unit]).clamp(-limit, limit);
        }
        new_cell.copy_from_slice(cell);
        squashed.copy_from_slice(cell);
        Activation::Tanh.apply_slice(isa, squashed);
        open(output, 3, 0.0, peepholes[2], cell);
        (0..units).for_each(|unit| state[unit] = squashed[unit] * output[unit]);
    }
}

impl Kernel for Lstm {
    fn run(&self, call: &mut Call, outputs: &mut Vec<Tensor>) -> Result<()> {
        let (inputs, pool) = (&call.inputs[self.first..], call.pool);
        let (x, [_, units]) = (&inputs[0], inputs[1].dims("cs_prev")?);
        let ([length, batch, features], steps) = match self.first {
            0 => (x.dims("x").map(|[batch, features]| [1, batch, features])?, 1),
            _ => (x.dims("x")?, call.inputs[0].to_int()?),
        };
        ensure!(
            (0..=length as i64).contains(&steps),
            "seq_len_max is {steps}, but x has {length} steps"
        );
        let (steps, width) = (steps as usize, units.saturating_mul(4));
        expect(&inputs[1], &[batch, units], "cs_prev")?;
        let first_state = expect(&inputs[2], &[batch, units], "h_prev")?;
        let weights = expect(&inputs[3], &[features + units, width], "w")?;
        let bias = expect(&inputs[7], &[width], "b")?;
        let mut peepholes = [&[][..]; 3];
        for (index, role) in
            ["wci", "wcf", "wco"].into_iter().enumerate().filter(|_| self.has_peepholes)
        {
            peepholes[index] = expect(&inputs[4 + index], &[units], role)?;
        }
        let shape = &[length, batch, units][1 - self.first..];
        let mut results = <[Tensor; 7]>::default();
        for result in &mut results {
            *result = Tensor::zeros(DType::F32, shape)?;
        }
        if batch * units > 0 {
            // The features' share of every step's gates is one product.
            let [of_features, of_state] = self.weights.parts(weights, [features, units], width);
            let mut gates = Tensor::scratch(DType::F32, &[steps, batch, width])?;
            of_features.start(pool, x.values(), bias, gates.values_mut());
            let mut cells = inputs[1].values::<f32>().to_vec();
            let mut results = results.each_mut().map(Tensor::values_mut::<f32>);
            for (step, gates) in gates.values_mut().chunks_mut(batch * width).enumerate() {
                let state = step
                    .checked_sub(1)
                    .map_or(first_state, |last| &results[6][last * batch * units..]);
                of_state.finish(pool, state, Activation::None, gates);
                for (example, cell) in cells.chunks_mut(units).enumerate() {
                    let start = (step * batch + example) * units;
                    let rows = results.each_mut().map(|result| &mut result[start..][..units]);
                    self.step(&gates[example * width..], peepholes, cell, rows);
                }
            }
        }
        outputs.extend(results);
        Ok(())
    }

    fn flops(&self, inputs: &[&[usize]], outputs: &[Tensor]) -> u64 {
        inputs[self.first + 3].first().map_or(0, |depth| 8 * (depth * outputs[0].len()) as u64)
    }
}

fn gru(setup: &Setup) -> KernelResult {
    let (gate_weights, candidate_weights) =
        (Weights::new(setup, 2, 2)?, Weights::new(setup, 3, 1)?);
    kernel(move |call| {
        let (inputs, pool) = (&*call.inputs, call.pool);
        let ([batch, features], [_, units]) = (inputs[0].dims("x")?, inputs[1].dims("h_prev")?);
        let (x, previous) = (inputs[0].values(), expect(&inputs[1], &[batch, units], "h_prev")?);
        let gate_values = expect(&inputs[2], &[features + units, 2 * units], "w_ru")?;
        let candidate_values = expect(&inputs[3], &[features + units, units], "w_c")?;
        let biases =
            [expect(&inputs[4], &[2 * units], "b_ru")?, expect(&inputs[5], &[units], "b_c")?];
        let mut results = <[Tensor; 4]>::default();
        for result in &mut results {
            *result = Tensor::scratch(DType::F32, &[batch, units])?;
        }
        if previous.is_empty() {
            return Ok(results);
        }
        let [reset, update, candidate, state] = results.each_mut().map(Tensor::values_mut::<f32>);
        let mut gates = Tensor::scratch(DType::F32, &[batch, 2 * units])?;
        let gates = gates.values_mut();
        let [of_features, of_state] = gate_weights.parts(gate_values, [features, units], 2 * units);
        of_features.start(pool, x, biases[0], gates);
        of_state.finish(pool, previous, Activation::Sigmoid, gates);
        for (example, gates) in gates.chunks(2 * units).enumerate() {
            reset[example * units..][..units].copy_from_slice(&gates[..units]);
            update[example * units..][..units].copy_from_slice(&gates[units..]);
        }
        (0..state.len()).for_each(|index| state[index] = previous[index] * reset[index]);
        let [of_features, of_state] =
            candidate_weights.parts(candidate_values, [features, units], units);
        of_features.start(pool, x, biases[1], candidate);
        of_state.finish(pool, state, Activation::Tanh, candidate);
        for (index, state) in state.iter_mut().enumerate() {
            *state = update[index] * (previous[index] - candidate[index]) + candidate[index];
        }
        Ok(results)
    })
}
