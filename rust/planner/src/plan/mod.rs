//! A plan: steps in a fixed order over numbered slots. An empty slot is a dead value.

mod compile;
mod edge_map;
mod interruption;
mod schedule;

use std::sync::Arc;

pub(crate) use compile::compile;
pub use interruption::Interruption;
use tinytf_ops::variables::Variable;
use tinytf_ops::{Kernel, Shared};
use tinytf_tensor::{DType, Result, Tensor};

use crate::DeviceId;

pub type Slot = usize;

/// Where a step gets an input.
#[derive(Debug)]
pub enum Source {
    /// The last use of a slot.
    Move(Slot),
    Copy(Slot),
    /// The current value of the variable that a slot refers to.
    Read(Slot),
    Constant(Tensor),
}

pub enum Action {
    Kernel(Box<dyn Kernel>),
    /// Passes its one input on.
    Forward,
    /// Like `Forward`; a live input makes the loop go round again.
    NextIteration,
    /// Passes its first input to the output that its second selects.
    Switch,
    /// Passes on the input that is live.
    Merge,
    Loop(Vec<Step>),
}

pub struct Step {
    pub action: Action,
    pub inputs: Box<[Source]>,
    /// Slots that must be live for the step to run.
    pub guards: Box<[Slot]>,
    /// Where each output goes, if anything uses it.
    pub outputs: Box<[Option<Slot>]>,
    /// The slot that tells other steps' guards that this one ran.
    pub signal: Option<Slot>,
    /// Slots to empty afterwards, whose last use was not a move.
    pub frees: Box<[Slot]>,
    pub interruption: Interruption,
    /// Whether it calls Python, which may take any time.
    pub calls_host: bool,
    pub name: Arc<str>,
    pub op: &'static str,
    pub device: DeviceId,
}

/// Immutable, so that threads share it.
pub struct Plan {
    pub steps: Vec<Step>,
    pub slot_count: usize,
    /// The slot of each feed that is used.
    pub feeds: Vec<Option<Slot>>,
    pub fetches: Vec<(Source, Arc<str>)>,
    pub folded: Vec<Folded>,
    /// Keeps its large constants in the store, for other plans to share.
    pub constants: Vec<Shared<Tensor>>,
}

/// A variable that a plan took for a constant.
#[derive(Clone)]
pub struct Folded {
    pub(crate) handle: Tensor,
    pub(crate) version: u64,
}

impl Folded {
    fn variable(&self) -> &Variable {
        self.handle.object().expect("the handle is a variable's")
    }

    #[inline]
    pub fn is_current(&self) -> bool {
        self.variable().version() == self.version
    }

    /// Notes the variable's version, and tells whether it is a new one.
    #[inline]
    pub fn refresh(&mut self) -> bool {
        let version = self.variable().version();
        std::mem::replace(&mut self.version, version) != version
    }
}

/// The output of a switch that a selector chooses. An index out of range chooses the last.
#[inline]
pub fn selected_port(selector: &Tensor, ports: usize) -> Result<usize> {
    let last = ports - 1;
    match selector.dtype() {
        DType::Bool => selector.item::<bool>().map(usize::from),
        _ => selector.to_int().map(|index| usize::try_from(index).map_or(last, |i| i.min(last))),
    }
}
