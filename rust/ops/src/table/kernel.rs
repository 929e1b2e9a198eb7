//! Kernels, and what they are given when built and when run.

use tinytf_compute::Pool;
use tinytf_graph::{Attrs, Fact};
use tinytf_tensor::{DType, Result, Tensor};

use super::Environment;

/// What a kernel builder sees. It reads attributes and picks the dtype here, once.
pub struct Setup<'a> {
    /// The node's name, which is unique in its session.
    pub name: &'a str,
    pub attrs: &'a Attrs,
    pub inputs: &'a [&'a Fact],
    pub outputs: &'a [Fact],
    pub environment: &'a Environment,
    /// The threads that may be used to prepare constants.
    pub pool: Pool,
}

impl Setup<'_> {
    pub fn input_dtype(&self, input: usize) -> DType {
        self.inputs[input].dtype
    }

    pub fn output_dtype(&self, output: usize) -> DType {
        self.outputs[output].dtype
    }

    /// The value that an input has in every run, if there is one.
    pub fn constant(&self, input: usize) -> Option<&Tensor> {
        self.inputs[input].value.as_ref()
    }
}

/// One execution of a kernel.
pub struct Call<'a> {
    /// The kernel owns these. One that [`Tensor::is_unique`] may be overwritten and returned.
    pub inputs: &'a mut [Tensor],
    pub pool: Pool,
}

impl Call<'_> {
    /// Moves an input out.
    #[inline]
    pub fn take(&mut self, input: usize) -> Tensor {
        std::mem::take(&mut self.inputs[input])
    }
}

/// Immutable, so that threads share it.
pub trait Kernel: Send + Sync {
    /// Pushes exactly the outputs that the signature declares.
    fn run(&self, call: &mut Call, outputs: &mut Vec<Tensor>) -> Result<()>;

    /// Whether the builder kept all it needs of this constant input, such as packed weights. The
    /// plan then frees the constant and passes a dummy.
    fn has_absorbed(&self, _input: usize) -> bool {
        false
    }

    /// The floating-point operations of one run, for the profiler; 0 if not worth counting.
    fn flops(&self, _inputs: &[&[usize]], _outputs: &[Tensor]) -> u64 {
        0
    }
}

pub type KernelResult = Result<Box<dyn Kernel>>;

/// What a kernel's closure may return: nothing, a tensor, an array or a `Vec` of them.
pub trait IntoOutputs {
    fn push_to(self, outputs: &mut Vec<Tensor>);
}

impl IntoOutputs for () {
    fn push_to(self, _: &mut Vec<Tensor>) {}
}

impl IntoOutputs for Tensor {
    #[inline]
    fn push_to(self, outputs: &mut Vec<Tensor>) {
        outputs.push(self);
    }
}

impl<const N: usize> IntoOutputs for [Tensor; N] {
    fn push_to(self, outputs: &mut Vec<Tensor>) {
        outputs.extend(self);
    }
}

impl IntoOutputs for Vec<Tensor> {
    fn push_to(self, outputs: &mut Vec<Tensor>) {
        outputs.extend(self);
    }
}

struct Closure<F>(F);

impl<F, O> Kernel for Closure<F>
where
    F: Fn(&mut Call) -> Result<O> + Send + Sync,
    O: IntoOutputs,
{
    fn run(&self, call: &mut Call, outputs: &mut Vec<Tensor>) -> Result<()> {
        self.0(call).map(|result| result.push_to(outputs))
    }
}

/// A kernel from a function or closure.
pub fn kernel<O: IntoOutputs>(
    run: impl Fn(&mut Call) -> Result<O> + Send + Sync + 'static,
) -> KernelResult {
    Ok(Box::new(Closure(run)))
}
