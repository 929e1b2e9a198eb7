//! What a product or convolution does to its sums before it stores them.

use crate::Activation;

/// The result is `activation(sum + bias + addend)`.
#[derive(Clone, Copy, Default)]
pub struct Epilogue<'a> {
    /// One value for each column or output channel.
    pub bias: Option<&'a [f32]>,
    pub addend: Addend<'a>,
    pub activation: Activation,
}

#[derive(Clone, Copy, Default)]
pub enum Addend<'a> {
    #[default]
    None,
    /// What the output holds on entry.
    Output,
    /// Values laid out like the output.
    Values(&'a [f32]),
}

impl Epilogue<'_> {
    /// Where the bias starts, or null.
    pub(crate) fn bias_start(&self, columns: usize) -> *const f32 {
        self.bias.map_or(std::ptr::null(), |bias| bias[..columns].as_ptr())
    }

    /// Where the addend starts, or null.
    pub(crate) fn addend_start(&self, output: *mut f32, len: usize) -> *const f32 {
        match self.addend {
            Addend::None => std::ptr::null(),
            Addend::Output => output,
            Addend::Values(values) => values[..len].as_ptr(),
        }
    }

    /// The activation as bounds, which cost nothing in registers, and what is left for a pass of
    /// its own.
    pub(crate) fn split_activation(&self) -> (Option<[f32; 2]>, Activation) {
        match self.activation {
            Activation::Relu => (Some([0.0, f32::INFINITY]), Activation::None),
            Activation::Relu6 => (Some([0.0, 6.0]), Activation::None),
            other => (None, other),
        }
    }
}

/// The epilogue of one block, as addresses that a kernel offsets. A null one is absent.
#[derive(Clone, Copy)]
pub(crate) struct Finish {
    pub output: *mut f32,
    pub bias: *const f32,
    pub addend: *const f32,
    pub bounds: Option<[f32; 2]>,
}

// SAFETY: these are only addresses; the kernels that write through them keep their tasks apart.
unsafe impl Sync for Finish {}

impl Finish {
    pub fn new(epilogue: &Epilogue, columns: usize, output: &mut [f32]) -> Self {
        let (len, output) = (output.len(), output.as_mut_ptr());
        let (bias, addend) = (epilogue.bias_start(columns), epilogue.addend_start(output, len));
        Self { output, bias, addend, bounds: epilogue.split_activation().0 }
    }

    /// Stores the sums as they are.
    pub fn plain(output: *mut f32) -> Self {
        Self { output, bias: std::ptr::null(), addend: std::ptr::null(), bounds: None }
    }

    /// The same epilogue, `offset` values into the output and then `column` columns along.
    #[inline(always)]
    pub fn at(self, offset: usize, column: usize) -> Self {
        Self {
            output: self.output.wrapping_add(offset + column),
            bias: advance(self.bias, column),
            addend: advance(self.addend, offset + column),
            bounds: self.bounds,
        }
    }

    /// Finishes and stores one sum.
    ///
    /// # Safety
    /// The addresses that are not null are valid for one value.
    #[inline(always)]
    pub unsafe fn store(self, mut sum: f32) {
        // SAFETY: the caller vouches for the addresses.
        unsafe {
            sum += self.bias.as_ref().unwrap_or(&0.0);
            sum += self.addend.as_ref().unwrap_or(&0.0);
            self.output.write(self.bounds.map_or(sum, |[low, high]| sum.clamp(low, high)));
        }
    }
}

#[inline(always)]
fn advance(start: *const f32, count: usize) -> *const f32 {
    if start.is_null() { start } else { start.wrapping_add(count) }
}
