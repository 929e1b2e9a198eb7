//! A gated cell over a whole sequence.

use smallvec::SmallVec;

use super::{EXTRAS, GatedDense, row_of};
use crate::prelude::*;

/// The inputs are those of `_GatedDense`, with a residual for each step. `states` tells, for `a`
/// and each of `inputs`, which output replaces it after a step, or -1. The outputs are sequences.
pub(super) struct GatedScan {
    cell: GatedDense,
    /// For `a` and each of `inputs`.
    states: Vec<Option<usize>>,
}

pub(super) fn build(setup: &Setup) -> KernelResult {
    let cell = GatedDense::new(setup)?;
    let states: Vec<_> =
        setup.attrs.ints("states")?.into_iter().map(|n| usize::try_from(n).ok()).collect();
    let fits = cell.has_residual
        && cell.depth == cell.units
        && states.len() + EXTRAS == setup.inputs.len()
        && states[0].is_some()
        && (0..cell.output_count)
            .all(|output| states.iter().filter(|&&state| state == Some(output)).count() <= 1)
        && states.iter().flatten().all(|&output| output < cell.output_count);
    ensure!(fits, "the states do not fit the cell");
    Ok(Box::new(GatedScan { cell, states }))
}

impl Kernel for GatedScan {
    fn run(&self, call: &mut Call, outputs: &mut Vec<Tensor>) -> Result<()> {
        let (cell, sequence) = (&self.cell, call.take(EXTRAS));
        let GatedDense { units, block_units, output_count, .. } = *cell;
        let [steps, residual_rows, width] = sequence.dims("residual")?;
        call.inputs[EXTRAS] = Tensor::scratch(DType::F32, &[residual_rows, width])?;
        let (rows, blocks) = (cell.rows(call.inputs)?, cell.blocks.len());
        let (first, others) = (&call.inputs[0], &call.inputs[EXTRAS + 1..]);

        // A state is laid out as [block][row][output][block_units], so a thread writes one run.
        let block_len = rows * output_count * block_units;
        let mut history = Tensor::scratch(DType::F32, &[steps + 1, blocks, block_len])?;
        let place = |block: usize, row: usize, output: usize| {
            let start = block * block_len + (row * output_count + output) * block_units;
            start..start + cell.own_units(block).len()
        };
        let gather = |state: &[f32], output: usize, matrix: &mut [f32]| {
            for (row, values) in matrix.chunks_mut(units).enumerate() {
                for (block, part) in values.chunks_mut(block_units).enumerate() {
                    part.copy_from_slice(&state[place(block, row, output)]);
                }
            }
        };
        for (initial, output) in std::iter::once(first).chain(others).zip(&self.states) {
            let Some(output) = *output else { continue };
            ensure!(initial.rank() > 0, "a state must not be a scalar");
            for (row, block) in (0..rows).flat_map(|row| (0..blocks).map(move |block| (row, block)))
            {
                let values = &row_of(initial.values(), row, units)[cell.own_units(block)];
                history.values_mut()[place(block, row, output)].copy_from_slice(values);
            }
        }

        let room = |_| Tensor::scratch(DType::F32, &[rows * units + cell.room_len(rows)]);
        let mut rooms = (0..blocks).map(room).collect::<Result<SmallVec<[_; 2]>>>()?;
        let (residuals, step_len) = (sequence.values::<f32>(), residual_rows * width);
        call.pool.in_lockstep(
            history.values_mut(),
            block_len,
            &mut rooms,
            |room, step, block, previous, part| {
                let (left, room) = room.values_mut::<f32>().split_at_mut(rows * units);
                gather(previous, self.states[0].unwrap_or_default(), left);
                let own = cell.own_units(block);
                let mut targets: SmallVec<[_; 4]> =
                    part.chunks_mut(block_units).map(|part| &mut part[..own.len()]).collect();
                let other = |index: usize, row: usize| match self.states[index + 1] {
                    Some(output) => &previous[place(block, row, output)],
                    None => cell.part_of(&others[index], row, block),
                };
                let residual = Some(&residuals[step * step_len..][..step_len]);
                cell.run_block(block, (left, residual), other, &mut targets, room);
            },
        );

        let states = history.values::<f32>().chunks((blocks * block_len).max(1)).skip(1);
        for output in 0..output_count {
            let mut sequence = Tensor::scratch(DType::F32, &[steps, rows, units])?;
            let matrices = sequence.values_mut().chunks_mut((rows * units).max(1));
            matrices.zip(states.clone()).for_each(|(matrix, state)| gather(state, output, matrix));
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
