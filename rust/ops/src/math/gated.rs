//! A recurrent cell's step: a dense layer whose output splits into gates, and the element-wise
//! program that combines them.
//!
//! Each thread owns some units. It holds their weights in its own cache, and computes all their
//! gates and results, so threads meet only once a step.

use smallvec::SmallVec;
use tinytf_compute::gemm::{Axis, Packed, Product, Right, Strided, multiply};
use tinytf_compute::{Addend, Epilogue, Isa, Pool};

use super::fused::Program;
use crate::prelude::*;

pub(super) const OPS: &[Op] = &[Op::new(
    "_GatedDense(a: float32, b: float32, bias: float32, residual: R * float32,
                 inputs: N * float32) -> outputs: M * float32;
     gates: int; ops: list(string); operands: list(int); results: list(int)",
    shapes::unknown,
    build,
)];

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
}

fn build(setup: &Setup) -> KernelResult {
    let constant =
        |input| setup.constant(input).ok_or_else(|| invalid!("the weights must be constant"));
    let (weights, bias, gates) = (constant(1)?, constant(2)?, setup.attrs.size("gates")?);
    let [depth, columns] = weights.dims("b")?;
    let fits = !weights.is_empty() && columns.is_multiple_of(gates) && bias.shape() == [columns];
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
    Ok(Box::new(GatedDense {
        program,
        blocks: (0..units).step_by(block_units).map(block).collect::<Result<_>>()?,
        gates,
        depth,
        units,
        block_units,
        has_residual: setup.attrs.size("R")? == 1,
        output_count,
    }))
}

/// The row of a matrix that may have just one for all; a scalar as it is.
fn row_of(tensor: &Tensor, row: usize, width: usize) -> &[f32] {
    let values = tensor.values();
    if values.len() > width { &values[row * width..][..width] } else { values }
}

impl GatedDense {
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

    /// Fills one block's part of each row of each output; `targets` has them row after row.
    fn run_block(&self, index: usize, inputs: &[Tensor], targets: &mut [&mut [f32]]) -> Result<()> {
        let (block, rows) = (&self.blocks[index], targets.len() / self.output_count);
        let (width, units) = (block.bias.len(), block.bias.len() / self.gates);
        let own = index * self.block_units..index * self.block_units + units;
        let (residual, others) = inputs[EXTRAS..].split_at(usize::from(self.has_residual));
        let len = rows * width + self.program.temporaries() * units;
        let mut scratch = Tensor::scratch(DType::F32, &[len])?;
        let (sums, temporaries) = scratch.values_mut::<f32>().split_at_mut(rows * width);

        let mut epilogue = Epilogue { bias: Some(&block.bias), ..Epilogue::default() };
        if let [residual] = residual {
            epilogue.addend = Addend::Output;
            for (row, sums) in sums.chunks_mut(width).enumerate() {
                let gates = row_of(residual, row, self.gates * self.units).chunks(self.units);
                sums.chunks_mut(units)
                    .zip(gates)
                    .for_each(|(sum, gate)| sum.copy_from_slice(&gate[own.clone()]));
            }
        }
        let left = inputs[0].values::<f32>();
        let axes =
            [Axis::of_rows(rows, if left.len() > self.depth { self.depth } else { 0 }, width)];
        let (product, right) =
            (Product::of_rows(&axes, self.depth, width), Right::Packed(&block.weights));
        multiply(Isa::current(), Pool::INLINE, &product, left, right, &epilogue, sums);

        for (row, (sums, targets)) in
            sums.chunks(width).zip(targets.chunks_mut(self.output_count)).enumerate()
        {
            let others = others.iter().map(|other| match other.rank() {
                0 => other.values(),
                _ => &row_of(other, row, self.units)[own.clone()],
            });
            self.program.run_flat(sums.chunks(units).chain(others), targets, temporaries);
        }
        Ok(())
    }
}

impl Kernel for GatedDense {
    fn run(&self, call: &mut Call, outputs: &mut Vec<Tensor>) -> Result<()> {
        let (inputs, first) = (&*call.inputs, outputs.len());
        let rows = self.rows(inputs)?;
        for _ in 0..self.output_count {
            outputs.push(Tensor::scratch(DType::F32, &[rows, self.units])?);
        }
        let mut tasks: SmallVec<[(SmallVec<[&mut [f32]; 4]>, Result<()>); 2]> =
            self.blocks.iter().map(|_| (SmallVec::new(), Ok(()))).collect();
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
        call.pool.for_chunks(&mut tasks, 1, |index, task| {
            task[0].1 = self.run_block(index, inputs, &mut task[0].0);
        });
        tasks.into_iter().try_for_each(|(_, outcome)| outcome)
    }

    fn has_absorbed(&self, input: usize) -> bool {
        (1..EXTRAS).contains(&input)
    }

    fn flops(&self, _: &[&[usize]], outputs: &[Tensor]) -> u64 {
        (2 * outputs[0].len() * self.gates * self.depth) as u64
    }
}
