//! A recurrent cell's step: a dense layer whose output splits into gates, and the element-wise
//! program that combines them.
//!
//! Each thread owns some units. It holds their weights in its own cache, and computes all their
//! gates and results, so threads meet only once a step.

mod scan;

use std::ops::Range;

use smallvec::SmallVec;
use tinytf_compute::gemm::{
    Axis, NARROW_COLUMNS, Packed, Product, Right, Strided, multiply, multiply_row,
};
use tinytf_compute::{Addend, Epilogue, Isa, Pool};

pub use self::scan::{GatedScan, Role};
use super::fused::{Elementwise, Program};
use crate::dense::{Linear, Packer, scaled};
use crate::prelude::*;

/// Its inputs are those of a [`Linear`], and then the program's besides the gates.
#[derive(Clone, Debug)]
pub struct GatedDense {
    pub scale: Option<Tensor>,
    pub has_residual: bool,
    pub gates: usize,
    /// Its first inputs are the gates. Its results are computed values, in order.
    pub program: Elementwise,
    /// The shape of every output.
    pub shape: PartialShape,
}

impl Fused for GatedDense {
    fn name(&self) -> &'static str {
        "_GatedDense"
    }

    fn shapes(&self, _: &[&Fact]) -> Result<Vec<PartialShape>> {
        Ok(vec![self.shape.clone(); self.program.results.len()])
    }

    fn build(&self, setup: &Setup) -> KernelResult {
        Ok(Box::new(Cell::new(self, setup, BLOCK_WEIGHTS)?))
    }
}

/// A block of units is a whole number of cache lines.
const LINE: usize = 16;
/// The fewest weights that are worth a thread.
const BLOCK_WEIGHTS: usize = 1 << 14;
/// The position of the residual, or else of the program's first input besides the gates.
const EXTRAS: usize = Linear::RESIDUAL;

struct Cell {
    program: Program,
    /// For each block, its units' weights and biases, gate after gate.
    blocks: Shared<Vec<Packed>>,
    biases: Vec<Vec<f32>>,
    gates: usize,
    depth: usize,
    units: usize,
    block_units: usize,
    has_residual: bool,
    output_count: usize,
    /// The program's inputs besides the gates.
    other_count: usize,
}

/// The row of a matrix that may have just one for all.
fn row_of(values: &[f32], row: usize, width: usize) -> &[f32] {
    if values.len() > width { &values[row * width..][..width] } else { values }
}

impl Cell {
    fn new(source: &GatedDense, setup: &Setup, block_weights: usize) -> Result<Self> {
        let constant =
            |input| setup.constant(input).ok_or_else(|| invalid!("the weights must be constant"));
        let (weights, bias) = (constant(Linear::WEIGHTS)?, constant(Linear::BIAS)?);
        let ([depth, columns], &GatedDense { gates, has_residual, .. }) =
            (weights.dims("b")?, source);
        let units = columns / gates;
        let threads = setup.pool.threads().min(weights.len().div_ceil(block_weights));
        let mut block_units = units.div_ceil(threads).next_multiple_of(LINE);
        // A narrow last block would be summed in another order than with one thread.
        while block_units < units && (1..=NARROW_COLUMNS).contains(&(units % block_units * gates)) {
            block_units += LINE;
        }
        let gather = |all: &Tensor, first: usize| -> Vec<f32> {
            let own = first..units.min(first + block_units);
            all.values().chunks(units).flat_map(|gate| &gate[own.clone()]).copied().collect()
        };
        let firsts = || (0..units).step_by(block_units);
        let packer = Packer::new(setup, [depth, columns]);
        let pack = || {
            let weights = scaled(weights, source.scale.as_ref())?;
            let block = |first| {
                let values = gather(&weights, first);
                let matrix = Strided::row_major(&values, values.len() / depth);
                packer.pack(matrix, [depth, values.len() / depth])
            };
            firsts().map(block).collect()
        };
        let (sources, bytes) = ([weights].into_iter().chain(&source.scale), packer.bytes);
        let other_count = setup.inputs.len() - EXTRAS - usize::from(has_residual);
        let program = Program::new(&source.program, gates + other_count);
        ensure!(program.gives_results_in_order(), "the results must be computed ones, in order");
        Ok(Self {
            program,
            blocks: setup.environment.weights.share(sources, (gates, block_units), bytes, pack)?,
            biases: firsts().map(|first| gather(bias, first)).collect(),
            gates,
            depth,
            units,
            block_units,
            has_residual,
            output_count: setup.outputs.len(),
            other_count,
        })
    }

    /// The number of rows that the inputs broadcast to.
    fn rows<'a>(&self, a: &Tensor, extras: impl Iterator<Item = &'a [usize]>) -> Result<usize> {
        let [mut rows, depth] = a.dims("a")?;
        ensure!(depth == self.depth, "a has {depth} columns, but b has {} rows", self.depth);
        for (index, shape) in extras.enumerate() {
            let is_residual = self.has_residual && index == 0;
            let width = if is_residual { self.gates * self.units } else { self.units };
            let fits = |columns| columns == width || (columns == 1 && !is_residual);
            match *shape {
                [] if !is_residual => {}
                [columns] if fits(columns) => {}
                [own, columns] if fits(columns) && (own == rows || own == 1) => {}
                [own, columns] if fits(columns) && rows == 1 => rows = own,
                ref shape => {
                    return Err(invalid!("Incompatible shapes: {shape:?} vs. {:?}", [rows, width]));
                }
            }
        }
        Ok(rows)
    }

    fn own_units(&self, block: usize) -> Range<usize> {
        block * self.block_units..self.units.min((block + 1) * self.block_units)
    }

    /// What a block needs of one row of `values`, which are `input` or one step of it.
    fn part_of<'a>(
        &self,
        input: &Tensor,
        values: &'a [f32],
        row: usize,
        block: usize,
    ) -> &'a [f32] {
        match input.shape().last() {
            None | Some(1) => row_of(values, row, 1),
            _ => &row_of(values, row, self.units)[self.own_units(block)],
        }
    }

    /// The working space that a block needs.
    fn room_len(&self, rows: usize) -> usize {
        (rows * self.gates + self.program.temporaries()) * self.block_units
    }

    /// Starts a block's gates for each row, in its room, with the bias and the residual.
    fn start_block(&self, block: usize, rows: usize, residual: Option<&[f32]>, room: &mut [f32]) {
        let (bias, own) = (&self.biases[block], self.own_units(block));
        for (row, sums) in room.chunks_mut(bias.len()).take(rows).enumerate() {
            sums.copy_from_slice(bias);
            let Some(residual) = residual else { continue };
            let gates = row_of(residual, row, self.gates * self.units).chunks(self.units);
            for (sums, gate) in sums.chunks_mut(own.len()).zip(gates) {
                sums.iter_mut().zip(&gate[own.clone()]).for_each(|(sum, value)| *sum += value);
            }
        }
    }

    fn add_product(&self, block: usize, (left, turn): (&[f32], usize), sums: &mut [f32]) {
        let (isa, weights, width) = (Isa::current(), &self.blocks[block], self.biases[block].len());
        if sums.len() == width {
            return multiply_row(isa, left, weights, sums, turn);
        }
        let step = if left.len() > self.depth { self.depth } else { 0 };
        let axes = [Axis::of_rows(sums.len() / width, step, width)];
        let (product, right) = (Product::of_rows(&axes, self.depth, width), Right::Packed(weights));
        let epilogue = Epilogue { addend: Addend::Output, ..Epilogue::default() };
        multiply(isa, Pool::INLINE, &product, left, right, &epilogue, sums);
    }

    /// Fills a started block's part of each row of each output; `targets` has them row after row.
    /// `other(input, row)` gives the block's part of the program's other inputs.
    fn finish_block<'a, 'b>(
        &self,
        block: usize,
        left_and_turn: (&[f32], usize),
        other: impl Fn(usize, usize) -> &'a [f32],
        mut targets: impl ExactSizeIterator<Item = &'b mut [f32]>,
        room: &mut [f32],
    ) {
        let (rows, units) = (targets.len() / self.output_count, self.own_units(block).len());
        let (sums, temporaries) = room.split_at_mut(rows * self.gates * units);
        self.add_product(block, left_and_turn, sums);
        for (row, sums) in sums.chunks(self.gates * units).enumerate() {
            let (mut inputs, mut places) = (SmallVec::<[_; 16]>::new(), SmallVec::<[_; 16]>::new());
            sums.chunks(units).for_each(|gate| inputs.push(gate));
            (0..self.other_count).for_each(|input| inputs.push(other(input, row)));
            for target in targets.by_ref().take(self.output_count) {
                places.push(&mut target[..units]);
            }
            let temporaries = temporaries.chunks_mut(units).take(self.program.temporaries());
            temporaries.for_each(|place| places.push(place));
            self.program.run_flat(&inputs, &mut places);
        }
    }
}

impl Kernel for Cell {
    fn run(&self, call: &mut Call, outputs: &mut Vec<Tensor>) -> Result<()> {
        let (inputs, first) = (&*call.inputs, outputs.len());
        let rows = self.rows(&inputs[0], inputs[EXTRAS..].iter().map(Tensor::shape))?;
        for _ in 0..self.output_count {
            outputs.push(Tensor::scratch(DType::F32, &[rows, self.units])?);
        }
        if rows == 0 {
            return Ok(());
        }
        let task = |_| {
            Ok((SmallVec::<[_; 4]>::new(), Tensor::scratch(DType::F32, &[self.room_len(rows)])?))
        };
        let mut tasks = self.blocks.iter().map(task).collect::<Result<SmallVec<[_; 2]>>>()?;
        let mut outputs: SmallVec<[_; 2]> = outputs[first..]
            .iter_mut()
            .map(|output| output.values_mut().chunks_mut(self.units))
            .collect();
        for _ in 0..rows {
            for row in outputs.iter_mut().filter_map(Iterator::next) {
                tasks
                    .iter_mut()
                    .zip(row.chunks_mut(self.block_units))
                    .for_each(|(task, part)| task.0.push(part));
            }
        }
        let (residual, others) = inputs[EXTRAS..].split_at(usize::from(self.has_residual));
        let (left, residual) = (inputs[0].values(), residual.first().map(Tensor::values));
        call.pool.for_chunks(&mut tasks, 1, |block, task| {
            let (targets, room) = &mut task[0];
            let other = |input: usize, row| {
                self.part_of(&others[input], others[input].values(), row, block)
            };
            self.start_block(block, rows, residual, room.values_mut());
            self.finish_block(block, (left, 0), other, targets.drain(..), room.values_mut());
        });
        Ok(())
    }

    fn has_absorbed(&self, input: usize) -> bool {
        (1..EXTRAS).contains(&input)
    }

    fn flops(&self, _: &[&[usize]], outputs: &[Tensor]) -> u64 {
        (2 * outputs[0].len() * self.gates * self.depth) as u64
    }
}
