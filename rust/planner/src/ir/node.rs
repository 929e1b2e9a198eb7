//! A node of the IR.

use std::any::Any;
use std::sync::Arc;

use tinytf_graph::{Attrs, Edge, Fact, NodeId};
use tinytf_ops::{Effect, Entry, Fused, KernelResult, Setup, kernel, lookup};
use tinytf_tensor::{DType, Result, Status, Tensor, ensure};

use super::{FrameId, ROOT_FRAME};

/// A position in the device registry.
pub type DeviceId = u16;

#[derive(Clone, Debug)]
pub enum Op {
    Table(&'static Entry),
    Fused(Arc<dyn Fused>),
    /// What cannot run, which matters only if a run comes to it.
    Failing(Arc<Status>),
}

#[derive(Clone, Debug)]
pub struct Node {
    pub name: Arc<str>,
    pub op: Op,
    pub attrs: Arc<Attrs>,
    pub inputs: Vec<Edge>,
    pub control: Vec<NodeId>,
    pub outputs: Vec<Fact>,
    /// The loop that the node runs in; for an `Enter`, the loop that it enters.
    pub frame: FrameId,
    pub device: DeviceId,
}

impl Node {
    fn with_op(op: Op, inputs: Vec<Edge>) -> Self {
        let (name, attrs, control, outputs) = Default::default();
        Self { name, op, attrs, inputs, control, outputs, frame: ROOT_FRAME, device: 0 }
    }

    /// A node that has yet to get its name, its place and its outputs.
    pub fn new(op: &str, inputs: Vec<Edge>) -> Self {
        let entry = lookup(op).unwrap_or_else(|| panic!("the planner needs {op}"));
        Self::with_op(Op::Table(entry), inputs)
    }

    pub fn fused(op: impl Fused, inputs: Vec<Edge>) -> Self {
        Self::with_op(Op::Fused(Arc::new(op)), inputs)
    }

    pub fn constant(name: impl Into<Arc<str>>, value: Tensor) -> Self {
        let outputs = vec![Fact::constant(value)];
        Self { name: name.into(), outputs, ..Self::new("Const", Vec::new()) }
    }

    pub fn with_attrs(self, attrs: Attrs) -> Self {
        Self { attrs: Arc::new(attrs), ..self }
    }

    /// With the name, frame and device of `other`.
    pub fn beside(self, other: &Self) -> Self {
        Self { name: other.name.clone(), frame: other.frame, device: other.device, ..self }
    }

    /// Whether the two run in one frame and on one device, as parts of a fused node must.
    pub fn is_beside(&self, other: &Self) -> bool {
        (self.frame, self.device) == (other.frame, other.device)
    }

    pub fn entry(&self) -> Option<&'static Entry> {
        if let Op::Table(entry) = self.op { Some(entry) } else { None }
    }

    pub fn as_fused<T: Fused>(&self) -> Option<&T> {
        let Op::Fused(fused) = &self.op else { return None };
        (&**fused as &dyn Any).downcast_ref()
    }

    pub fn op_name(&self) -> &'static str {
        match &self.op {
            Op::Table(entry) => entry.name,
            Op::Fused(fused) => fused.name(),
            Op::Failing(_) => "Unsupported",
        }
    }

    pub fn effect(&self) -> Effect {
        match self.op {
            Op::Table(entry) => entry.effect(),
            Op::Fused(_) => Effect::Pure,
            Op::Failing(_) => Effect::Stateful,
        }
    }

    /// The op's name, without the `Ref` of a control-flow op's reference variant.
    pub fn kind(&self) -> &'static str {
        let name = self.op_name();
        name.strip_prefix("Ref").unwrap_or(name)
    }

    pub fn is(&self, kind: &str) -> bool {
        self.kind() == kind
    }

    pub fn is_switch(&self) -> bool {
        matches!(self.kind(), "Switch" | "_SwitchN")
    }

    /// Whether its op declares this input as a reference. Those come before any list.
    pub fn needs_reference(&self, input: usize) -> bool {
        let argument = self.entry().and_then(|entry| entry.signature().inputs.get(input));
        argument.is_some_and(|argument| argument.is_ref) || self.op_name() == "RefMerge"
    }

    /// Whether the node takes this input as a reference rather than reading it.
    pub fn takes_reference(&self, input: usize) -> bool {
        match self.kind() {
            "Identity" | "Switch" => input == 0 && self.outputs[0].is_ref,
            _ => self.needs_reference(input),
        }
    }

    pub fn build(&self, setup: &Setup) -> KernelResult {
        match &self.op {
            Op::Table(entry) => entry.build(setup),
            Op::Fused(fused) => fused.build(setup),
            Op::Failing(error) => {
                let error = Status::clone(error);
                kernel(move |_| Err::<Vec<Tensor>, _>(error.clone()))
            }
        }
    }

    /// Its complete attributes, and its outputs as inferred from `inputs`. What the graph knew
    /// cannot be trusted, since any tensor may be fed.
    pub(super) fn describe(&self, inputs: &[&Fact]) -> Result<(Arc<Attrs>, Vec<Fact>)> {
        let mut attrs = self.attrs.clone();
        let entry = match &self.op {
            Op::Table(entry) => entry,
            Op::Failing(_) => return Ok((attrs, self.outputs.clone())),
            Op::Fused(fused) => {
                ensure!(
                    inputs.iter().all(|fact| fact.dtype == DType::F32),
                    "an input is not float32"
                );
                let shapes = fused.shapes(inputs)?.into_iter();
                return Ok((attrs, shapes.map(|shape| Fact::new(DType::F32, shape)).collect()));
            }
        };
        let signature = entry.signature();
        // Most are complete, and so stay shared with the graph.
        let outputs = match signature.is_complete(&attrs) {
            true => signature.verify(&attrs, inputs)?,
            false => signature.check(Arc::make_mut(&mut attrs), inputs)?,
        };
        // A mismatch may lie on a branch that never runs, so it is left for the kernel to report.
        let is_typed = inputs.iter().all(|fact| fact.dtype != DType::Unknown);
        let inferred = is_typed.then(|| entry.infer_shapes(&attrs, inputs, outputs.clone()));
        let mut outputs = inferred.and_then(Result::ok).unwrap_or(outputs);
        if matches!(entry.name, "Identity" | "Switch") {
            outputs.iter_mut().for_each(|output| output.is_ref = inputs[0].is_ref);
        }
        Ok((attrs, outputs))
    }
}
