//! A straight-line program of element-wise f32 ops, run in one pass over cache-sized blocks.

use smallvec::SmallVec;
use tinytf_compute::vecmath::{Binary, Function, Instruction, Operand, Unary, run_program};
use tinytf_compute::{Activation, Isa, Pool};

use super::arithmetic::apply;
use super::broadcast::{BLOCK, Spare, Walk, blocking};
use super::unary::map_f32;
use super::{COSTLY_TASK, TASK};
use crate::prelude::*;

type Few<T> = SmallVec<[T; 8]>;

/// The first values are the inputs, and each instruction adds one.
#[derive(Clone, Debug)]
pub struct Elementwise {
    /// Each function with its operands, which are earlier values. A unary one has its own twice.
    pub instructions: Vec<(Function, [usize; 2])>,
    /// The values that are the outputs.
    pub results: Vec<usize>,
}

impl Fused for Elementwise {
    fn name(&self) -> &'static str {
        "_FusedElementwise"
    }

    fn shapes(&self, inputs: &[&Fact]) -> Result<Vec<PartialShape>> {
        let mut shapes: Vec<_> = inputs.iter().map(|fact| fact.shape.clone()).collect();
        for &(_, [left, right]) in &self.instructions {
            shapes.push(shapes[left].broadcast(&shapes[right])?);
        }
        Ok(self.results.iter().map(|&value| shapes[value].clone()).collect())
    }

    fn build(&self, setup: &Setup) -> KernelResult {
        Ok(Box::new(Program::new(self, setup.inputs.len())))
    }
}

/// What an op of the table computes, if that can be an instruction.
pub fn function_of(op: &str) -> Option<Function> {
    let binary = |function| Some(Function::Binary(function));
    Some(Function::Unary(match op {
        "Add" | "AddV2" => return binary(Binary::Add),
        "Sub" => return binary(Binary::Sub),
        "Mul" => return binary(Binary::Mul),
        "Div" | "RealDiv" => return binary(Binary::Div),
        "Maximum" => return binary(Binary::Maximum),
        "Minimum" => return binary(Binary::Minimum),
        "SquaredDifference" => return binary(Binary::SquaredDifference),
        "Neg" => Unary::Neg,
        "Abs" => Unary::Abs,
        "Square" => Unary::Square,
        "Sqrt" => Unary::Sqrt,
        "Rsqrt" => Unary::Rsqrt,
        "Reciprocal" | "Inv" => Unary::Reciprocal,
        "Exp" => Unary::Exp,
        "Log" => Unary::Log,
        "Expm1" => Unary::Expm1,
        "Log1p" => Unary::Log1p,
        "Round" | "Rint" => Unary::Round,
        "Floor" => Unary::Floor,
        "Ceil" => Unary::Ceil,
        "Erf" => Unary::Erf,
        "Erfc" => Unary::Erfc,
        "Selu" => Unary::Selu,
        "Softplus" => Unary::Softplus,
        "Softsign" => Unary::Softsign,
        "Relu" => Unary::Activation(Activation::Relu),
        "Relu6" => Unary::Activation(Activation::Relu6),
        "Elu" => Unary::Activation(Activation::Elu),
        "Sigmoid" => Unary::Activation(Activation::Sigmoid),
        "Tanh" => Unary::Activation(Activation::Tanh),
        _ => return None,
    }))
}

/// A result that an instruction computes.
struct Output {
    /// The inputs that its shape follows from.
    sources: Vec<usize>,
    /// The inputs that are no longer needed when it is written.
    spent: Vec<usize>,
}

pub(super) struct Program {
    input_count: usize,
    /// Their places are first the blocks of the outputs, then the temporaries.
    instructions: Vec<Instruction>,
    results: Vec<usize>,
    outputs: Vec<Output>,
    temporaries: usize,
    /// Whether every value leads to an output, and so broadcasts to the outputs' shapes.
    is_all_used: bool,
    task: usize,
}

impl Program {
    pub(super) fn new(source: &Elementwise, input_count: usize) -> Self {
        let unplaced = |&(function, operands)| Instruction { function, operands, place: 0 };
        let mut instructions: Vec<_> = source.instructions.iter().map(unplaced).collect();
        let results = source.results.clone();
        let value_count = input_count + instructions.len();
        let mut last_use = vec![0; value_count];
        for (instruction, value) in instructions.iter().zip(input_count..) {
            instruction.operands.iter().for_each(|&operand| last_use[operand] = value);
        }
        let computed: Vec<_> = (input_count..value_count).filter(|v| results.contains(v)).collect();

        let mut is_used = vec![false; value_count];
        let outputs = computed.iter().map(|&result| {
            let mut feeds = vec![false; value_count];
            feeds[result] = true;
            for value in (0..=result).rev() {
                is_used[value] |= feeds[value];
                if feeds[value] && value >= input_count {
                    let operands = instructions[value - input_count].operands;
                    operands.iter().for_each(|&operand| feeds[operand] = true);
                }
            }
            let is_spent = |input: &usize| last_use[*input] <= result && !results.contains(input);
            Output {
                sources: (0..input_count).filter(|&input| feeds[input]).collect(),
                spent: (0..input_count).filter(is_spent).collect(),
            }
        });
        let outputs: Vec<_> = outputs.collect();

        let (mut free, mut place_count) = (Vec::new(), outputs.len());
        for (index, value) in (input_count..value_count).enumerate() {
            for operand in instructions[index].operands {
                let Some(source) = operand.checked_sub(input_count) else { continue };
                let place = instructions[source].place;
                if last_use[operand] == value && place >= outputs.len() && !free.contains(&place) {
                    free.push(place);
                }
            }
            let place = computed.binary_search(&value).ok().or_else(|| free.pop());
            instructions[index].place = place.unwrap_or(place_count);
            place_count += usize::from(place.is_none());
        }

        let cost = |instruction: &Instruction| match instruction.function {
            Function::Unary(function) if function.is_costly() => TASK / COSTLY_TASK,
            _ => 1,
        };
        Self {
            input_count,
            temporaries: place_count - outputs.len(),
            is_all_used: !outputs.is_empty() && is_used.iter().all(|&used| used),
            task: (2 * TASK / instructions.iter().map(cost).sum::<usize>().max(2)).max(COSTLY_TASK),
            instructions,
            results,
            outputs,
        }
    }

    /// Whether the results are just the computed outputs, as [`Self::run_flat`] gives them.
    pub(super) fn gives_results_in_order(&self) -> bool {
        !self.results.is_empty()
            && self.results.len() == self.outputs.len()
            && self.results.is_sorted()
    }

    pub(super) fn temporaries(&self) -> usize {
        self.temporaries
    }

    /// Runs on inputs that are scalars or as long as the places: the outputs, then the temporaries.
    pub(super) fn run_flat(&self, inputs: &[&[f32]], places: &mut [&mut [f32]]) {
        run_program(Isa::current(), &self.instructions, inputs, places);
    }

    /// The shape of all the outputs, if they have just one.
    fn common_shape(&self, inputs: &[Tensor]) -> Result<Option<Shape>> {
        let mut common = None;
        for output in &self.outputs {
            let mut shape = Shape::new();
            for source in output.sources.iter().map(|&source| inputs[source].shape()) {
                if !source.is_empty() && !source.iter().eq(&shape) {
                    shape = broadcast_shapes(&shape, source)?;
                }
            }
            if common.as_ref().is_some_and(|common| *common != shape) {
                return Ok(None);
            }
            common = Some(shape);
        }
        Ok(common.filter(|_| self.is_all_used))
    }

    fn run_op_by_op(&self, call: &mut Call, outputs: &mut Vec<Tensor>) -> Result<()> {
        let mut values = call.inputs.to_vec();
        for instruction in &self.instructions {
            let [left, right] = instruction.operands.map(|operand| values[operand].clone());
            values.push(match instruction.function {
                Function::Unary(function) => map_f32(left, function, call.pool)?,
                Function::Binary(function) => apply(function, left, right, call.pool)?,
            });
        }
        outputs.extend(self.results.iter().map(|&value| values[value].clone()));
        Ok(())
    }
}

/// Where a pass finds an input.
enum Source<'a> {
    Input(&'a [f32], Walk),
    /// In the output that overwrites it.
    Place(usize),
}

/// One run of a program whose outputs have one shape.
struct Pass<'a> {
    program: &'a Program,
    sources: &'a [Source<'a>],
    block: usize,
    width: Option<usize>,
}

impl Pass<'_> {
    fn place_of(&self, value: usize) -> Result<usize, (&[f32], &Walk)> {
        match self.sources.get(value) {
            Some(Source::Input(values, walk)) => Err((values, walk)),
            Some(Source::Place(place)) => Ok(*place),
            None => Ok(self.program.instructions[value - self.sources.len()].place),
        }
    }

    fn run_block(&self, start: usize, places: &mut [&mut [f32]], spares: &mut [Spare<f32>; 2]) {
        let (isa, len, [first, second]) = (Isa::current(), places[0].len(), spares);
        for &Instruction { function, operands: [left, right], place } in &self.program.instructions
        {
            let target = std::mem::take(&mut places[place]);
            let (left, right) = (self.place_of(left), self.place_of(right));
            match function {
                Function::Unary(function) => {
                    let source = match left {
                        Ok(source) => (source != place).then(|| &*places[source]),
                        Err((values, walk)) => Some(walk.block(values, start, len, first)),
                    };
                    function.apply(isa, source, target);
                }
                Function::Binary(function) => {
                    let is_flat = |source: Result<_, (_, &Walk)>| {
                        source.err().is_none_or(|(_, walk)| walk.is_flat())
                    };
                    let width = self.width.filter(|_| !is_flat(left) || !is_flat(right));
                    let span @ (_, _, width) = (start, len, width.unwrap_or(len));
                    let operands = [(left, &mut *first), (right, &mut *second)];
                    let operands = operands.map(|(source, spare)| match source {
                        Ok(source) if source == place => Operand::Target,
                        Ok(source) => Operand::Rows(places[source], width),
                        Err((values, walk)) => walk.operand(values, span, spare),
                    });
                    function.apply(isa, operands, target, width);
                }
            }
            places[place] = target;
        }
    }

    /// Fills equally long parts of the outputs, which begin at `start`.
    fn run_part(&self, start: usize, outputs: &mut [&mut [f32]]) -> Result<()> {
        let total = outputs[0].len();
        let block = self.block.min(total);
        let mut scratch = Tensor::scratch(DType::F32, &[self.program.temporaries * block])?;
        let mut spares = Default::default();
        for done in (0..total).step_by(block) {
            let len = block.min(total - done);
            let temporaries = scratch.values_mut().chunks_mut(block).map(|place| &mut place[..len]);
            let mut places: SmallVec<[_; 16]> = outputs
                .iter_mut()
                .map(|out| &mut out[done..done + len])
                .chain(temporaries)
                .collect();
            self.run_block(start + done, &mut places, &mut spares);
        }
        Ok(())
    }

    fn run(&self, outputs: &mut [Tensor], pool: Pool) -> Result<()> {
        let (len, task) = (outputs[0].len(), self.program.task.next_multiple_of(self.block));
        let mut whole: Few<&mut [f32]> = outputs.iter_mut().map(Tensor::values_mut).collect();
        if len < 2 * task || pool.threads() == 1 {
            return if len == 0 { Ok(()) } else { self.run_part(0, &mut whole) };
        }
        let mut chunks: Few<_> = whole.into_iter().map(|out| out.chunks_mut(task)).collect();
        let next_parts = || chunks.iter_mut().map(Iterator::next).collect::<Option<Few<_>>>();
        let mut tasks: Vec<_> =
            std::iter::from_fn(next_parts).map(|parts| (parts, Ok(()))).collect();
        pool.for_chunks(&mut tasks, 1, |index, tasks| {
            tasks[0].1 = self.run_part(index * task, &mut tasks[0].0);
        });
        tasks.into_iter().try_for_each(|(_, outcome)| outcome)
    }
}

impl Kernel for Program {
    fn run(&self, call: &mut Call, outputs: &mut Vec<Tensor>) -> Result<()> {
        let Some(shape) = self.common_shape(call.inputs)? else {
            return self.run_op_by_op(call, outputs);
        };
        let mut homes = Few::from_elem(None, self.input_count);
        let mut computed = SmallVec::<[Tensor; 2]>::new();
        for (place, output) in self.outputs.iter().enumerate() {
            let is_free = |&&input: &&usize| {
                let x = &call.inputs[input];
                homes[input].is_none() && x.shape().iter().eq(&shape) && x.is_unique()
            };
            computed.push(match output.spent.iter().find(is_free) {
                Some(&input) => {
                    homes[input] = Some(place);
                    call.take(input)
                }
                None => Tensor::scratch(DType::F32, &shape)?,
            });
        }
        let sources = call.inputs.iter().zip(homes).map(|(x, home)| match home {
            Some(place) => Source::Place(place),
            None => Source::Input(x.values(), Walk::new(x.shape(), &shape)),
        });
        let sources: Few<_> = sources.collect();
        let walks = sources.iter().filter_map(|source| match source {
            Source::Input(_, walk) => Some(walk),
            Source::Place(_) => None,
        });
        let (block, width) = blocking(walks, BLOCK);
        Pass { program: self, sources: &sources, block, width }.run(&mut computed, call.pool)?;
        outputs.extend(self.results.iter().map(|&value| match call.inputs.get(value) {
            Some(input) => input.clone(),
            None => computed[self.instructions[value - self.input_count].place].clone(),
        }));
        Ok(())
    }
}
