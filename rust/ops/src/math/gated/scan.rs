//! A gated cell over a whole sequence.

use std::ops::Range;

use smallvec::SmallVec;
use tinytf_compute::Previous;

use super::{Cell, EXTRAS, GatedDense, row_of};
use crate::dense::Linear;
use crate::prelude::*;

/// The fewest weights that are worth a thread, which in a scan costs less than a pool job.
const BLOCK_WEIGHTS: usize = 1 << 13;

/// Where the cell gets an input at each step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Constant,
    /// From a tensor with one more axis in front.
    Sequence,
    /// The input at first, and from then on this output of the step before.
    State(usize),
}

/// Its inputs are the cell's, and its outputs are sequences of the cell's. Inputs that one output
/// replaces must start equal.
#[derive(Debug)]
pub struct GatedScan {
    pub cell: GatedDense,
    /// The output that replaces the first input.
    pub recurrent: usize,
    /// For the inputs after the bias. At least one is a sequence, and so is any residual.
    pub roles: Vec<Role>,
}

impl Fused for GatedScan {
    fn name(&self) -> &'static str {
        "_GatedScan"
    }

    fn shapes(&self, inputs: &[&Fact]) -> Result<Vec<PartialShape>> {
        let [depth, columns] = inputs[Linear::WEIGHTS].shape.with_rank()?;
        let units = columns.map(|columns| columns / self.cell.gates);
        ensure!(depth == units, "the state is not as wide as a gate");
        let extras = inputs[EXTRAS..].iter().zip(&self.roles);
        let sequences = extras.filter(|(_, role)| **role == Role::Sequence);
        // The scan is as long as the shortest sequence, and `None` is less than any length.
        let steps =
            PartialShape::new([sequences.map(|(fact, _)| fact.shape.dim(0)).min().flatten()]);
        Ok(self.cell.shapes(inputs)?.iter().map(|shape| steps.concat(shape)).collect())
    }

    fn build(&self, setup: &Setup) -> KernelResult {
        let cell = Cell::new(&self.cell, setup, BLOCK_WEIGHTS)?;
        Ok(Box::new(Scan { cell, recurrent: self.recurrent, roles: self.roles.clone() }))
    }
}

struct Scan {
    cell: Cell,
    recurrent: usize,
    roles: Vec<Role>,
}

impl Scan {
    /// Where an output's row is in a block's part of a state, which is `[row][output][unit]`.
    fn place(&self, block: usize, row: usize, output: usize) -> Range<usize> {
        let start = (row * self.cell.output_count + output) * self.cell.block_units;
        start..start + self.cell.own_units(block).len()
    }

    /// Copies one output from a state, whose part for each block is `part(block)`, to its matrix.
    fn gather<'a>(&self, part: impl Fn(usize) -> &'a [f32], output: usize, matrix: &mut [f32]) {
        for block in 0..self.cell.blocks.len() {
            let (part, own) = (part(block), self.cell.own_units(block));
            for (row, values) in matrix.chunks_mut(self.cell.units).enumerate() {
                values[own.clone()].copy_from_slice(&part[self.place(block, row, output)]);
            }
        }
    }

    /// The steps that every sequence has, and the rows that the inputs broadcast to.
    fn sizes(&self, first: &Tensor, extras: &[Tensor]) -> Result<[usize; 2]> {
        let (mut steps, mut shapes) = (usize::MAX, SmallVec::<[_; 8]>::new());
        for (input, role) in extras.iter().zip(&self.roles) {
            ensure!(input.rank() > 0 || *role == Role::Constant, "a state must not be a scalar");
            if *role == Role::Sequence {
                steps = steps.min(input.dims::<3>("a sequence")?[0]);
            }
            shapes.push(&input.shape()[usize::from(*role == Role::Sequence)..]);
        }
        Ok([steps, self.cell.rows(first, shapes.into_iter())?])
    }

    /// Computes one block's part of the next state.
    fn advance(
        &self,
        extras: &[Tensor],
        (rows, room): (usize, &mut [f32]),
        block: usize,
        previous: &Previous,
        part: &mut [f32],
    ) {
        let (cell, units) = (&self.cell, self.cell.units);
        let current = |input: usize| {
            let values = extras[input].values::<f32>();
            match (self.roles[input], extras[input].shape()) {
                (Role::Sequence, &[_, rows, width]) => row_of(values, previous.step, rows * width),
                _ => values,
            }
        };
        let (left, room) = room.split_at_mut(rows * units);
        // This needs no state, so it fills the wait for the other threads.
        cell.start_block(block, rows, cell.has_residual.then(|| current(0)), room);
        self.gather(|block| previous.part(block), self.recurrent, left);
        let (own, skipped) = (previous.part(block), usize::from(cell.has_residual));
        let other = |input: usize, row: usize| match self.roles[skipped + input] {
            Role::State(output) => &own[self.place(block, row, output)],
            _ => cell.part_of(&extras[skipped + input], current(skipped + input), row, block),
        };
        cell.finish_block(
            block,
            (left, previous.step),
            other,
            part.chunks_mut(cell.block_units),
            room,
        );
    }
}

impl Kernel for Scan {
    fn run(&self, call: &mut Call, outputs: &mut Vec<Tensor>) -> Result<()> {
        let (cell, first, extras) = (&self.cell, &call.inputs[0], &call.inputs[EXTRAS..]);
        let Cell { units, block_units, output_count, .. } = *cell;
        let ([steps, rows], blocks) = (self.sizes(first, extras)?, cell.blocks.len());
        if rows == 0 {
            outputs.resize(
                outputs.len() + output_count,
                Tensor::zeros(DType::F32, &[steps, 0, units])?,
            );
            return Ok(());
        }
        // A sequence of no steps may have any number of rows.
        let block_len = element_count(&[rows, output_count, block_units])?;
        let mut history = Tensor::scratch(DType::F32, &[steps + 1, blocks, block_len])?;
        let roles = std::iter::once(Role::State(self.recurrent)).chain(self.roles.iter().copied());
        for (initial, role) in std::iter::once(first).chain(extras).zip(roles) {
            let Role::State(output) = role else { continue };
            for (block, part) in history.values_mut().chunks_mut(block_len).take(blocks).enumerate()
            {
                for row in 0..rows {
                    let values = &row_of(initial.values(), row, units)[cell.own_units(block)];
                    part[self.place(block, row, output)].copy_from_slice(values);
                }
            }
        }

        let room = |_| Tensor::scratch(DType::F32, &[rows * units + cell.room_len(rows)]);
        let mut rooms = (0..blocks).map(room).collect::<Result<SmallVec<[_; 2]>>>()?;
        call.pool.in_lockstep(
            history.values_mut(),
            block_len,
            &mut rooms,
            |room, block, previous, part| {
                self.advance(extras, (rows, room.values_mut()), block, previous, part);
            },
        );

        let (state_len, share) = (blocks * block_len, steps.div_ceil(blocks).max(1));
        for output in 0..output_count {
            let mut sequence = Tensor::scratch(DType::F32, &[steps, rows, units])?;
            call.pool.for_chunks(sequence.values_mut(), share * rows * units, |task, matrices| {
                let states = history.values()[(1 + task * share) * state_len..].chunks(state_len);
                for (matrix, state) in matrices.chunks_mut(rows * units).zip(states) {
                    self.gather(|block| &state[block * block_len..], output, matrix);
                }
            });
            outputs.push(sequence);
        }
        Ok(())
    }

    fn has_absorbed(&self, input: usize) -> bool {
        self.cell.has_absorbed(input)
    }

    fn flops(&self, inputs: &[&[usize]], outputs: &[Tensor]) -> u64 {
        self.cell.flops(inputs, outputs)
    }
}
