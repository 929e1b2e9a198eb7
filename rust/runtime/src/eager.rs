//! Running one op at once, as a function of that one node.

use std::fmt::Write;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;
use tinytf_compute::Precision;
use tinytf_graph::{Attr, Attrs, Edge, Graph, Node};
use tinytf_ops::{Entry, Environment, Host, Permissions, Schema, lookup};
use tinytf_tensor::{DType, PartialShape, Result, Tensor, status};

use crate::device::{Device, DeviceRegistry};
use crate::{Function, Request, RunControl, Settings, SharedGraph, Workspace, WorkspaceOptions};

/// How many functions are kept for each op, most recently used first.
const FUNCTIONS_PER_OP: usize = 32;

type Cache = FxHashMap<&'static str, Vec<(Attrs, Arc<Function>)>>;

/// The devices and functions that eager operations share.
pub struct EagerContext {
    pub devices: DeviceRegistry,
    host: Option<Arc<dyn Host>>,
    functions: Mutex<Cache>,
}

impl EagerContext {
    pub fn new(host: Option<Arc<dyn Host>>) -> Self {
        Self { devices: DeviceRegistry::default(), host, functions: Mutex::default() }
    }

    fn functions(&self) -> MutexGuard<'_, Cache> {
        self.functions.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Restarts the sequences of seeded random ops, which live in their functions' workspaces.
    pub fn forget_functions(&self) {
        self.functions().clear();
    }

    /// With resources of its own, a variable or table lives just as long as its handle.
    pub fn workspace(
        &self,
        host: Option<Arc<dyn Host>>,
        passes: Settings,
        precision: Precision,
    ) -> Arc<Workspace> {
        let environment = Environment {
            precision,
            permissions: Permissions::all(),
            host,
            ..Environment::default()
        };
        let (devices, (threads, allowance)) = (self.devices.clone(), Default::default());
        Workspace::new(WorkspaceOptions { environment, devices, threads, passes, allowance })
    }

    fn cached(&self, op: &Entry, attrs: &Attrs, inputs: &[Tensor]) -> Option<Arc<Function>> {
        let mut functions = self.functions();
        let all = functions.get_mut(op.name)?;
        let position = all.iter().position(|(known, function)| {
            let dtypes = function.parameters().map(|parameter| parameter.dtype);
            dtypes.eq(inputs.iter().map(Tensor::dtype)) && known == attrs
        })?;
        all[..=position].rotate_right(1);
        Some(all[0].1.clone())
    }

    #[cold]
    fn make(&self, op: &'static Entry, attrs: Attrs, inputs: &[Tensor]) -> Result<Arc<Function>> {
        if !op.has_kernel() {
            return Err(status!(Unimplemented, "{} runs only in a graph", op.name));
        }
        let mut body = Graph::default();
        let mut add = |name: &str, op: &str, inputs, attrs| {
            let (name, op, attrs) = (name.into(), op.into(), Arc::new(attrs));
            body.add(Node { name, op, inputs, attrs, ..Node::default() }, &Schema)
        };
        let parameter = |(index, input): (usize, &Tensor)| {
            let attrs = Attrs::default()
                .with("dtype", input.dtype())
                .with("shape", PartialShape::unknown());
            Ok(Edge::new(add(&format!("[{index}]"), "Placeholder", Vec::new(), attrs)?, 0))
        };
        let feeds: Vec<_> = inputs.iter().enumerate().map(parameter).collect::<Result<_>>()?;
        let name =
            attrs.text("shared_name").ok().filter(|name| !name.is_empty()).unwrap_or(op.name);
        let id = add(name, op.name, feeds.clone(), attrs.clone())?;
        let outputs = &body.nodes()[id].outputs;
        let is_reusable =
            !inputs.is_empty() && outputs.iter().all(|it| it.dtype != DType::Resource);
        let fetches = (0..outputs.len()).map(|port| Edge::new(id, port)).collect();
        let request = Request { feeds, fetches, targets: vec![id] };
        let workspace = self.workspace(self.host.clone(), Settings::off(), Precision::Float32);
        let function = Function::new(&workspace, SharedGraph::new(body), request, Vec::new())?;
        if is_reusable {
            let mut functions = self.functions();
            let all = functions.entry(op.name).or_default();
            all.truncate(FUNCTIONS_PER_OP - 1);
            all.insert(0, (attrs, function.clone()));
        }
        Ok(function)
    }
}

/// An op with its device, inputs and attributes. An input is a tensor, which counts its holders:
/// a clone shares it, and the only holder may have its buffer reused.
#[derive(Clone)]
pub struct EagerOperation {
    pub op: &'static Entry,
    pub device: Option<Device>,
    pub inputs: Vec<Tensor>,
    pub attrs: Attrs,
}

impl EagerOperation {
    pub fn new(op: &str) -> Result<Self> {
        let op = lookup(op).ok_or_else(|| status!(NotFound, "tinytf has no op named '{op}'"))?;
        Ok(Self { op, device: None, inputs: Vec::new(), attrs: Attrs::default() })
    }

    /// An empty name clears the device, and so does one that is refused.
    pub fn set_device(&mut self, devices: &DeviceRegistry, name: &str) -> Result<()> {
        self.device = None;
        if !name.is_empty() {
            self.device = Some(devices.find(name)?.clone());
        }
        Ok(())
    }

    /// Infers the type attributes from the inputs, and runs the op.
    pub fn execute(self, context: &EagerContext, threads: usize) -> Result<Vec<Tensor>> {
        let name = self.op.name;
        self.try_execute(context, threads)
            .unwrap_or_else(|error| Err(error.without_node().context(name)))
    }

    /// The outer error says that the op does not take these inputs and attributes, and has not run.
    pub fn try_execute(
        self,
        context: &EagerContext,
        threads: usize,
    ) -> Result<Result<Vec<Tensor>>> {
        let Self { op, mut inputs, attrs, .. } = self;
        let cached = context.cached(op, &attrs, &inputs);
        let function = cached.map_or_else(|| context.make(op, attrs, &inputs), Ok)?;
        let control = RunControl { threads: Some(threads), ..RunControl::default() };
        Ok(function
            .call(&mut inputs, control)
            .map_err(|error| error.without_node().context(op.name)))
    }

    pub fn debug_string(&self) -> String {
        let device = self.device.as_ref().map_or("[]".to_owned(), |device| device.name.to_string());
        let mut text = format!("Name: {}\nDevice: {device}\n", self.op.name);
        for input in &self.inputs {
            let _ = writeln!(text, "Input: {}", format!("{input:?}").escape_debug());
        }
        let describe = |(name, attr): (&str, &Attr)| format!("{name}={attr:?}");
        text + "Attrs: " + &self.attrs.iter().map(describe).collect::<Vec<_>>().join(", ") + "\n"
    }
}
