//! Several functions over short slices in one job, where a job for each would cost as much again.

use super::binary::Zip;
use super::unary::Map;
use super::{Binary, Operand, Unary};
use crate::Isa;
use crate::simd::{Simd, SimdJob};

#[derive(Clone, Copy, Debug)]
pub enum Function {
    Unary(Unary),
    Binary(Binary),
}

/// The first values of a program are its inputs, and each instruction adds one.
pub struct Instruction {
    pub function: Function,
    /// Earlier values. A unary function has its operand twice.
    pub operands: [usize; 2],
    /// Where the result goes.
    pub place: usize,
}

/// Runs a program whose `places` are equally long. Each input is that long too, or one value.
pub fn run_program(
    isa: Isa,
    program: &[Instruction],
    inputs: &[&[f32]],
    places: &mut [&mut [f32]],
) {
    isa.run(Run { program, inputs, places });
}

struct Run<'a, 'b> {
    program: &'a [Instruction],
    inputs: &'a [&'a [f32]],
    places: &'a mut [&'b mut [f32]],
}

impl SimdJob for Run<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, s: S) {
        let Self { program, inputs, places } = self;
        for &Instruction { function, operands: [left, right], place } in program {
            let target = std::mem::take(&mut places[place]);
            let width = target.len();
            let operand = |value: usize| match inputs.get(value) {
                Some(values) if values.len() == width => Operand::Rows(values, 0),
                Some(value) => Operand::Splats(value, 0),
                None => match program[value - inputs.len()].place {
                    source if source == place => Operand::Target,
                    source => Operand::Rows(places[source], 0),
                },
            };
            match function {
                Function::Unary(function) => {
                    let source = match operand(left) {
                        Operand::Target => None,
                        Operand::Rows(values, _) => Some(&values[..width]),
                        Operand::Splats(value, _) => {
                            target.fill(value[0]);
                            None
                        }
                    };
                    Map { function, source, target }.run(s);
                }
                Function::Binary(function) => {
                    let operands = [operand(left), operand(right)];
                    Zip { function, operands, target, width }.run(s);
                }
            }
            places[place] = target;
        }
    }
}
