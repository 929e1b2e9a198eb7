//! Ops that are a few others in a row. One recipe gives the shapes, the kernel, and the nodes that
//! the planner puts in the op's place, where they fuse like any others.

use std::ops::Range;

use tinytf_graph::{Attrs, Fact, OpSchema};
use tinytf_tensor::{DType, Result, Tensor, invalid};

use super::{Call, Entry, Kernel, KernelResult, Schema, Setup, lookup};
use crate::math::cast;

/// A tensor's number: the op's inputs come first, and then the outputs of each step.
pub type Value = usize;
/// Adds the steps. The outputs of the last are the op's.
pub type Author = fn(&mut Recipe) -> Result<Value>;

pub struct Step {
    pub entry: &'static Entry,
    pub attrs: Attrs,
    pub inputs: Vec<Value>,
    pub outputs: Range<Value>,
}

pub struct Recipe<'a> {
    pub attrs: &'a Attrs,
    pub input_count: usize,
    pub steps: Vec<Step>,
    facts: Vec<Fact>,
}

impl<'a> Recipe<'a> {
    pub(super) fn new(author: Author, attrs: &'a Attrs, inputs: &[&Fact]) -> Result<Self> {
        let facts = inputs.iter().map(|&fact| Fact { is_ref: false, ..fact.clone() }).collect();
        let mut recipe = Self { attrs, input_count: inputs.len(), steps: Vec::new(), facts };
        author(&mut recipe)?;
        Ok(recipe)
    }

    pub fn fact(&self, value: Value) -> &Fact {
        &self.facts[value]
    }

    /// Adds a step, and gives its first output. An attribute that `attrs` lacks is that of the same
    /// name of the whole op, unless it is a dtype or a count, which follow from the inputs.
    pub fn op_with(&mut self, op: &str, inputs: &[Value], mut attrs: Attrs) -> Result<Value> {
        let entry = lookup(op).ok_or_else(|| invalid!("there is no op {op}"))?;
        for spec in &entry.signature().attrs {
            if let (None, Some(value)) = (attrs.get(spec.name), self.attrs.get(spec.name))
                && spec.kind != super::AttrKind::Type
                && spec.name != "N"
            {
                attrs.set(spec.name, value.clone());
            }
        }
        let facts: Vec<_> = inputs.iter().map(|&value| &self.facts[value]).collect();
        let (made, first) = (Schema.infer(op, &mut attrs, &facts)?, self.facts.len());
        self.facts.extend(made.into_iter().flatten());
        let outputs = first..self.facts.len();
        self.steps.push(Step { entry, attrs, inputs: inputs.to_vec(), outputs });
        Ok(first)
    }

    pub fn op(&mut self, op: &str, inputs: &[Value]) -> Result<Value> {
        self.op_with(op, inputs, Attrs::default())
    }

    pub fn constant(&mut self, value: Tensor) -> Result<Value> {
        let attrs = Attrs::default().with("dtype", value.dtype()).with("value", value);
        self.op_with("Const", &[], attrs)
    }

    /// A scalar of the dtype of `like`.
    pub fn number(&mut self, number: f64, like: Value) -> Result<Value> {
        self.constant(cast(Tensor::scalar(number), self.facts[like].dtype)?)
    }

    pub fn cast(&mut self, value: Value, dtype: DType) -> Result<Value> {
        self.op_with("Cast", &[value], Attrs::default().with("DstT", dtype))
    }

    pub(super) fn results(&self) -> &[Fact] {
        self.steps.last().map_or(&[], |last| &self.facts[last.outputs.clone()])
    }

    pub(super) fn build(&self, setup: &Setup) -> KernelResult {
        let build = |Step { entry, attrs, inputs: values, outputs }: &Step| {
            let inputs = &values.iter().map(|&value| &self.facts[value]).collect::<Vec<_>>();
            let outputs = &self.facts[outputs.clone()];
            Ok((entry.build(&Setup { attrs, inputs, outputs, ..*setup })?, values.clone()))
        };
        let steps = self.steps.iter().map(build).collect::<Result<_>>()?;
        Ok(Box::new(Sequence { steps, result_count: self.results().len() }))
    }
}

struct Sequence {
    steps: Vec<(Box<dyn Kernel>, Vec<Value>)>,
    result_count: usize,
}

impl Kernel for Sequence {
    fn run(&self, call: &mut Call, outputs: &mut Vec<Tensor>) -> Result<()> {
        let mut values: Vec<_> = call.inputs.iter_mut().map(std::mem::take).collect();
        for (kernel, sources) in &self.steps {
            let inputs = &mut sources.iter().map(|&at| values[at].clone()).collect::<Vec<_>>();
            kernel.run(&mut Call { inputs, pool: call.pool }, &mut values)?;
        }
        outputs.extend(values.drain(values.len() - self.result_count..));
        Ok(())
    }
}
