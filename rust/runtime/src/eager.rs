//! Running one op at once, on the kernels that plans use.

use std::fmt::Write;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;
use tinytf_compute::{FlushDenormals, Pool};
use tinytf_graph::{Attr, Attrs, Fact};
use tinytf_ops::{Call, Entry, Environment, Host, Kernel, Permissions, Setup, lookup};
use tinytf_tensor::{DType, Result, Tensor, status};

use crate::device::{Device, DeviceRegistry};

/// How many kernels are kept for each op, newest first.
const KERNELS_PER_OP: usize = 32;

struct CachedKernel {
    attrs: Attrs,
    input_count: usize,
    kernel: Arc<dyn Kernel>,
}

/// The devices and kernels that eager operations share.
pub struct EagerContext {
    pub devices: DeviceRegistry,
    host: Option<Arc<dyn Host>>,
    kernels: Mutex<FxHashMap<&'static str, Vec<CachedKernel>>>,
}

impl EagerContext {
    pub fn new(host: Option<Arc<dyn Host>>) -> Self {
        Self { devices: DeviceRegistry::default(), host, kernels: Mutex::default() }
    }

    fn kernels(&self) -> MutexGuard<'_, FxHashMap<&'static str, Vec<CachedKernel>>> {
        self.kernels.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Restarts the sequences of seeded random ops, which live in their kernels.
    pub fn forget_kernels(&self) {
        self.kernels().clear();
    }

    fn kernel(
        &self,
        op: &'static Entry,
        attrs: Attrs,
        inputs: &[&Fact],
        outputs: &[Fact],
    ) -> Result<Arc<dyn Kernel>> {
        let fits =
            |cached: &&CachedKernel| cached.attrs == attrs && cached.input_count == inputs.len();
        if let Some(cached) = self.kernels().get(op.name).and_then(|all| all.iter().find(fits)) {
            return Ok(cached.kernel.clone());
        }
        // With resources of its own, a variable or table lives just as long as its handle.
        let environment = &Environment {
            permissions: Permissions::all(),
            host: self.host.clone(),
            ..Environment::default()
        };
        let name = attrs.text("shared_name").unwrap_or(op.name);
        let kernel = Arc::from(op.build(&Setup {
            name,
            attrs: &attrs,
            inputs,
            outputs,
            environment,
            pool: Pool::INLINE,
        })?);
        if !inputs.is_empty() && outputs.iter().all(|output| output.dtype != DType::Resource) {
            let mut kernels = self.kernels();
            let all = kernels.entry(op.name).or_default();
            all.truncate(KERNELS_PER_OP - 1);
            all.insert(
                0,
                CachedKernel { attrs, input_count: inputs.len(), kernel: Arc::clone(&kernel) },
            );
        }
        Ok(kernel)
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
    pub fn execute(self, context: &EagerContext, pool: Pool) -> Result<Vec<Tensor>> {
        let Self { op, mut inputs, mut attrs, .. } = self;
        let run = || {
            let facts: Vec<_> = inputs.iter().map(|input| Fact::of_dtype(input.dtype())).collect();
            let facts: Vec<_> = facts.iter().collect();
            let outputs = op.signature().check(&mut attrs, &facts)?;
            // The shape function is also what checks some attributes.
            let outputs = op.infer_shapes(&attrs, &facts, outputs)?;
            let kernel = context.kernel(op, attrs, &facts, &outputs)?;
            let (_flushing, mut results) = (FlushDenormals::begin(), Vec::new());
            kernel.run(&mut Call { inputs: &mut inputs, pool }, &mut results)?;
            Ok(results)
        };
        run().map_err(|error: tinytf_tensor::Status| error.context(op.name))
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
