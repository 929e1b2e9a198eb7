//! Einsum: reads the equation and labels the axes for a contraction.

use smallvec::SmallVec;
use tinytf_compute::Pool;
use tinytf_compute::gemm::{Packed, Strided};

use super::Packer;
use super::contraction::{Label, Labels, Operand, Values, contract, distinct};
use super::widen::{constant_weights, widened};
use crate::prelude::*;

pub(crate) const OPS: &[Op] =
    &[Op::new("Einsum(inputs: N * T) -> output: T; equation: string", shape, build)];

/// Stands for an ellipsis. The axes that one covers are labelled from here up, last axis first.
const ELLIPSIS: Label = 256;

struct Equation {
    inputs: Vec<Labels>,
    output: Labels,
}

/// An equation applied to operands of known ranks.
struct Labelling {
    inputs: SmallVec<[Labels; 2]>,
    output: Labels,
    sizes: SmallVec<[(Label, Dim); 8]>,
}

impl Equation {
    fn parse(attrs: &Attrs, operands: usize) -> Result<Self> {
        let text = attrs.text("equation")?;
        let term = |term: &str| {
            let (before, after) =
                term.split_once("...").map_or((term, None), |(a, b)| (a, Some(b)));
            let mut labels: Labels = before.bytes().map(Label::from).collect();
            labels.extend(after.map(|_| ELLIPSIS));
            labels.extend(after.unwrap_or_default().bytes().map(Label::from));
            ensure!(!labels.contains(&b'.'.into()), "'{text}' has a period outside an ellipsis");
            Ok(labels)
        };
        let sides = text.split_once("->").filter(|(_, output)| !output.contains("->"));
        let (inputs, output) = sides.ok_or_else(|| invalid!("'{text}' must have one '->'"))?;
        let inputs = inputs.split(',').map(term).collect::<Result<Vec<_>>>()?;
        ensure!(inputs.len() <= 2, "'{text}' must have one or two inputs");
        ensure!(inputs.len() == operands, "'{text}' does not describe {operands} inputs");
        let output = term(output)?;
        let is_known =
            |label: &Label| *label == ELLIPSIS || inputs.iter().flatten().any(|l| l == label);
        ensure!(
            output.iter().all(is_known),
            "the output of '{text}' has a label that no input has"
        );
        Ok(Self { inputs, output })
    }

    fn label(&self, shapes: &[&[Dim]]) -> Result<Labelling> {
        let expand = |term: &Labels, covered: usize| {
            let mut labels = term.clone();
            if let Some(position) = term.iter().position(|&label| label == ELLIPSIS) {
                labels.remove(position);
                labels.insert_many(position, (ELLIPSIS..ELLIPSIS + covered as Label).rev());
            }
            labels
        };
        let (mut inputs, mut most_covered) = (SmallVec::new(), 0);
        let mut sizes = SmallVec::<[(Label, Dim); 8]>::new();
        for (input, (term, dims)) in self.inputs.iter().zip(shapes).enumerate() {
            let named = term.iter().filter(|&&label| label != ELLIPSIS).count();
            let covered = dims.len().saturating_sub(named);
            let labels = expand(term, covered);
            let rank = dims.len();
            ensure!(labels.len() == rank, "input {input} has rank {rank}, but {named} labels");
            for (&label, &dim) in labels.iter().zip(*dims) {
                match sizes.iter_mut().find(|(known, _)| *known == label) {
                    None => sizes.push((label, dim)),
                    Some(_) if label >= ELLIPSIS && dim == Some(1) => {}
                    Some((_, size @ Some(1))) if label >= ELLIPSIS => *size = dim,
                    Some((_, size)) => *size = merge_dims(*size, dim)?,
                }
            }
            most_covered = most_covered.max(covered);
            inputs.push(labels);
        }
        ensure!(
            most_covered == 0 || self.output.contains(&ELLIPSIS),
            "the output needs an ellipsis, since an input's covers {most_covered} axes"
        );
        Ok(Labelling { inputs, output: expand(&self.output, most_covered), sizes })
    }
}

impl Labelling {
    fn output_dims(&self) -> impl Iterator<Item = Dim> {
        let size = |label| self.sizes.iter().find(|(known, _)| known == label)?.1;
        self.output.iter().map(size)
    }
}

fn shape(infer: &mut Infer) -> Result<()> {
    let equation = Equation::parse(infer.attrs, infer.inputs.len())?;
    let mut shapes = Vec::new();
    for (input, term) in equation.inputs.iter().enumerate() {
        match infer.shape(input).dims() {
            Some(dims) => shapes.push(dims.to_vec()),
            None if !term.contains(&ELLIPSIS) => shapes.push(vec![None; term.len()]),
            None if equation.output.contains(&ELLIPSIS) => return Ok(()),
            None => shapes.push(vec![None; term.len() - 1]),
        }
    }
    let labelling = equation.label(&shapes.iter().map(Vec::as_slice).collect::<Vec<_>>())?;
    infer.output(PartialShape::new(labelling.output_dims()))
}

struct Einsum {
    equation: Equation,
    /// A constant second operand that is one matrix, and its shape in the order of its term.
    weights: Option<(Shared<Packed>, Shape)>,
}

fn build(setup: &Setup) -> KernelResult {
    let mut equation = Equation::parse(setup.attrs, setup.inputs.len())?;
    let mut weights = None;
    if let [left, right] = &equation.inputs[..]
        && let Some(constant) = &constant_weights(setup, 1)?
        && right.len() == constant.rank()
        && !right.contains(&ELLIPSIS)
        && distinct(right.iter().copied()).len() == right.len()
    {
        let output = &equation.output;
        let is_summed = |label: &Label| left.contains(label) && !output.contains(label);
        let summed: Labels = right.iter().copied().filter(is_summed).collect();
        let (rows, columns) =
            output.split_at(output.len().saturating_sub(right.len() - summed.len()));
        let order = distinct(summed.iter().chain(columns).copied());
        let is_column =
            |label| right.contains(label) && !left.contains(label) && !rows.contains(label);
        let operand = Operand::new(constant, right);
        let width: usize = columns.iter().map(|&label| operand.size(label)).product();
        if order.len() == right.len() && columns.iter().all(is_column) && width > 1 {
            let sizes = [constant.len() / width, width];
            let packer = Packer::new(setup, sizes);
            let pack = || {
                let arranged = operand.arranged(&order, setup.pool)?;
                let matrix = Strided::row_major(arranged.values(), width);
                packer.pack(matrix, sizes)
            };
            let (layout, bytes) = ((right, &order, width), packer.bytes);
            let packed = setup.environment.weights.share([constant], layout, bytes, pack)?;
            weights = Some((packed, order.iter().map(|&label| operand.size(label)).collect()));
            equation.inputs[1] = order;
        }
    }
    widened(setup, 0..setup.inputs.len(), Einsum { equation, weights })
}

impl Einsum {
    fn label<'a>(&'a self, shapes: impl Iterator<Item = &'a [usize]>) -> Result<Labelling> {
        let dims = shapes.enumerate().map(|(input, shape)| match &self.weights {
            Some((_, shape)) if input == 1 => PartialShape::known(shape),
            _ => PartialShape::known(shape),
        });
        let dims: SmallVec<[_; 2]> = dims.collect();
        self.equation
            .label(&dims.iter().filter_map(PartialShape::dims).collect::<SmallVec<[_; 2]>>())
    }

    fn compute(&self, inputs: &[Tensor], pool: Pool) -> Result<Tensor> {
        let labelling = self.label(inputs.iter().map(Tensor::shape))?;
        let (dtype, output) = (inputs[0].dtype(), &labelling.output);
        if inputs.iter().any(Tensor::is_empty) {
            return Tensor::zeros(dtype, &labelling.output_dims().flatten().collect::<Shape>());
        }
        let left = Operand::new(&inputs[0], &labelling.inputs[0]);
        let right = match (&self.weights, labelling.inputs.get(1)) {
            (_, None) => return reduce(left, output, dtype, pool),
            (Some((packed, shape)), Some(labels)) => {
                Operand { values: Values::Packed(packed), shape, labels }
            }
            (None, Some(labels)) => Operand::new(&inputs[1], labels),
        };
        // A label that only one operand has is summed first, or the work would multiply.
        let reduced = |own: Operand, other: Operand| -> Result<Option<(Tensor, Labels)>> {
            let is_needed = |label: &Label| output.contains(label) || other.labels.contains(label);
            if own.labels.iter().all(is_needed) {
                return Ok(None);
            }
            let labels = distinct(own.labels.iter().copied().filter(is_needed));
            Ok(Some((reduce(own, &labels, dtype, pool)?, labels)))
        };
        let sums = [reduced(left, right)?, reduced(right, left)?];
        let operand = |index: usize, given| {
            sums[index].as_ref().map_or(given, |(sum, labels)| Operand::new(sum, labels))
        };
        contract([operand(0, left), operand(1, right)], output, dtype, pool)
    }
}

/// The einsum of one operand.
fn reduce(operand: Operand, labels: &[Label], dtype: DType, pool: Pool) -> Result<Tensor> {
    let own = distinct(operand.labels.iter().copied());
    if own.len() == labels.len() && own.iter().all(|label| labels.contains(label)) {
        return operand.arranged(labels, pool);
    }
    let one = dispatch!(dtype, [f32, f64, i32, i64, c64, c128], T => Ok(Tensor::scalar::<T>(num_traits::one())))?;
    contract([Operand::new(&one, &[]), operand], labels, dtype, pool)
}

impl Kernel for Einsum {
    fn run(&self, call: &mut Call, outputs: &mut Vec<Tensor>) -> Result<()> {
        outputs.push(self.compute(call.inputs, call.pool)?);
        Ok(())
    }

    fn has_absorbed(&self, input: usize) -> bool {
        input == 1 && self.weights.is_some()
    }

    fn flops(&self, inputs: &[&[usize]], _: &[Tensor]) -> u64 {
        let Ok(labelling) = self.label(inputs.iter().copied()) else { return 0 };
        let sizes = labelling.sizes.iter().filter_map(|(_, size)| *size);
        sizes.fold(inputs.len() as u64, |flops, size| flops.saturating_mul(size as u64))
    }
}
