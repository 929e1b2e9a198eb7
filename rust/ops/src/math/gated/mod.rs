//! A recurrent cell's step: a dense layer whose output splits into gates, and the element-wise
//! program that combines them.
//!
//! Each thread owns some units. It holds their weights in its own cache, and computes all their
//! gates and results, so threads meet only once a step.

mod scan;

use std::ops::Range;

use smallvec::SmallVec;
use tinytf_compute::gemm::{Axis, Packed, Product, Right, Strided, multiply};
use tinytf_compute::{Addend, Epilogue, Isa, Pool};

use super::fused::Program;
use crate::prelude::*;

macro_rules! gated {
    ($name:literal, $attrs:literal) => {
        concat!(
            $name,
            "(a: float32, b: float32, bias: float32, residual: R * float32, inputs: N * float32)
             -> outputs: M * float32;
             gates: int; ops: list(string); operands: list(int); results: list(int);",
            $attrs
        )
    };
}

pub(super) const OPS: &[Op] = &[
    Op::new(gated!("_GatedDense", ""), shapes::unknown, |setup| {
        Ok(Box::new(GatedDense::new(setup)?))
    }),
    Op::new(gated!("_GatedScan", "states: list(int)"), shapes::unknown, scan::build),
];

/// A block of units is a whole number of cache lines.
const LINE: usize = 16;
/// The fewest weights that are worth a thread.
const BLOCK_WEIGHTS: usize = 1 << 14;
/// The position of the residual, or else of the program's first input besides the gates.
const EXTRAS: usize = 3;

/// Some units' weights and biases, gate after gate.
struct Block {
    weights: Packed,
    bias: Vec<f32>,
}

struct GatedDense {
    program: Program,
    blocks: Vec<Block>,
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

impl GatedDense {
    fn new(setup: &Setup) -> Result<Self> {
        let constant =
            |input| setup.constant(input).ok_or_else(|| invalid!("the weights must be constant"));
        let (weights, bias, gates) = (constant(1)?, constant(2)?, setup.attrs.size("gates")?);
        let [depth, columns] = weights.dims("b")?;
        let fits =
            !weights.is_empty() && columns.is_multiple_of(gates) && bias.shape() == [columns];
        ensure!(fits && setup.attrs.size("R")? <= 1, "the weights do not make {gates} gates");
        let (units, output_count) = (columns / gates, setup.outputs.len());
        let threads = setup.pool.threads().min(weights.len().div_ceil(BLOCK_WEIGHTS));
        let block_units = units.div_ceil(threads).next_multiple_of(LINE);
        let block = |first: usize| {
            let own = first..units.min(first + block_units);
            let gather = |all: &Tensor| -> Vec<f32> {
                all.values().chunks(units).flat_map(|gate| &gate[own.clone()]).copied().collect()
            };
            let (values, width) = (gather(weights), gates * own.len());
            let matrix = Strided::row_major(&values, width);
            let packed = Packed::new(Isa::current(), setup.pool, matrix, [depth, width]);
            let weights =
                packed.map_err(|_| status!(ResourceExhausted, "out of memory for the weights"))?;
            Ok(Block { weights, bias: gather(bias) })
        };
        let program = Program::new(setup.attrs, gates + setup.attrs.size("N")?, output_count)?;
        ensure!(program.gives_results_in_order(), "the results must be computed ones, in order");
        Ok(Self {
            program,
            blocks: (0..units).step_by(block_units).map(block).collect::<Result<_>>()?,
            gates,
            depth,
            units,
            block_units,
            has_residual: setup.attrs.size("R")? == 1,
            output_count,
            other_count: setup.attrs.size("N")?,
        })
    }

    /// The number of rows that the inputs broadcast to.
    fn rows(&self, inputs: &[Tensor]) -> Result<usize> {
        let [mut rows, depth] = inputs[0].dims("a")?;
        ensure!(depth == self.depth, "a has {depth} columns, but b has {} rows", self.depth);
        for (index, input) in inputs[EXTRAS..].iter().enumerate() {
            let is_residual = self.has_residual && index == 0;
            let width = if is_residual { self.gates * self.units } else { self.units };
            match *input.shape() {
                [] if !is_residual => {}
                [columns] if columns == width => {}
                [own, columns] if columns == width && (own == rows || own == 1) => {}
                [own, columns] if columns == width && rows == 1 => rows = own,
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

    /// What a block needs of one of the program's inputs, for one row.
    fn part_of<'a>(&self, input: &'a Tensor, row: usize, block: usize) -> &'a [f32] {
        match input.rank() {
            0 => input.values(),
            _ => &row_of(input.values(), row, self.units)[self.own_units(block)],
        }
    }

    /// The working space that [`Self::run_block`] needs.
    fn room_len(&self, rows: usize) -> usize {
        (rows * self.gates + self.program.temporaries()) * self.block_units
    }

    /// Fills one block's part of each row of each output; `targets` has them row after row.
    /// `other(input, row)` gives the block's part of the program's other inputs.
    fn run_block<'a>(
        &self,
        index: usize,
        (left, residual): (&[f32], Option<&[f32]>),
        other: impl Fn(usize, usize) -> &'a [f32],
        targets: &mut [&mut [f32]],
        room: &mut [f32],
    ) {
        let (block, own) = (&self.blocks[index], self.own_units(index));
        let (rows, width, units) = (targets.len() / self.output_count, block.bias.len(), own.len());
        let (sums, temporaries) = room.split_at_mut(rows * width);

        let mut epilogue = Epilogue { bias: Some(&block.bias), ..Epilogue::default() };
        if let Some(residual) = residual {
            epilogue.addend = Addend::Output;
            for (row, sums) in sums.chunks_mut(width).enumerate() {
                let gates = row_of(residual, row, self.gates * self.units).chunks(self.units);
                sums.chunks_mut(units)
                    .zip(gates)
                    .for_each(|(sum, gate)| sum.copy_from_slice(&gate[own.clone()]));
            }
        }
        let axes =
            [Axis::of_rows(rows, if left.len() > self.depth { self.depth } else { 0 }, width)];
        let (product, right) =
            (Product::of_rows(&axes, self.depth, width), Right::Packed(&block.weights));
        multiply(Isa::current(), Pool::INLINE, &product, left, right, &epilogue, sums);

        let temporaries = &mut temporaries[..self.program.temporaries() * units];
        for (row, (sums, targets)) in
            sums.chunks(width).zip(targets.chunks_mut(self.output_count)).enumerate()
        {
            let others = (0..self.other_count).map(|input| other(input, row) as &[f32]);
            self.program.run_flat(sums.chunks(units).chain(others), targets, temporaries);
        }
    }
}

impl Kernel for GatedDense {
    fn run(&self, call: &mut Call, outputs: &mut Vec<Tensor>) -> Result<()> {
        let (inputs, first) = (&*call.inputs, outputs.len());
        let rows = self.rows(inputs)?;
        for _ in 0..self.output_count {
            outputs.push(Tensor::scratch(DType::F32, &[rows, self.units])?);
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
        let operands = (inputs[0].values(), residual.first().map(Tensor::values));
        call.pool.for_chunks(&mut tasks, 1, |block, task| {
            let ((targets, room), other) =
                (&mut task[0], |input, row| self.part_of(&others[input], row, block));
            self.run_block(block, operands, other, targets, room.values_mut());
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
