//! Timings of the kernels of a run.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tinytf_ops::{Call, Kernel};
use tinytf_planner::{DeviceId, plan::Step};
use tinytf_tensor::{Result, Shape, Tensor};

/// Recording stops here, so that a long loop cannot exhaust memory.
const MAX_RECORDS: usize = 1 << 20;

/// One execution of a kernel.
#[derive(Clone, Debug)]
pub struct StepRecord {
    pub name: Arc<str>,
    pub op: &'static str,
    pub device: DeviceId,
    /// Since the first kernel began.
    pub start: Duration,
    pub duration: Duration,
    pub flops: u64,
    /// The shape of the first output.
    pub shape: Shape,
}

#[derive(Debug, Default)]
pub struct Profile {
    origin: Option<Instant>,
    pub records: Vec<StepRecord>,
}

impl Profile {
    #[cold]
    pub(crate) fn measure(
        &mut self,
        step: &Step,
        kernel: &dyn Kernel,
        call: &mut Call,
        outputs: &mut Vec<Tensor>,
    ) -> Result<()> {
        let shapes: Vec<_> =
            call.inputs.iter().map(|input| Shape::from_slice(input.shape())).collect();
        let began = Instant::now();
        kernel.run(call, outputs)?;
        let duration = began.elapsed();
        if self.records.len() < MAX_RECORDS {
            self.records.push(StepRecord {
                name: step.name.clone(),
                op: step.op,
                device: step.device,
                start: began - *self.origin.get_or_insert(began),
                duration,
                flops: kernel
                    .flops(&shapes.iter().map(|shape| &shape[..]).collect::<Vec<_>>(), outputs),
                shape: outputs.first().map(|output| output.shape().into()).unwrap_or_default(),
            });
        }
        Ok(())
    }
}
