//! Convolution of images with their channels last, and its gradients.
//!
//! A filter is `[depth, height, width, inputs / groups, outputs]`. A depthwise convolution is the
//! case of one group for each input channel.

mod backward;
mod chain;
mod depthwise;
mod depthwise_gradients;
mod direct;
mod pad;
mod patches;
mod plain;
mod transforms;
mod uneven;
mod winograd;

pub use backward::{TransposedFilter, filter_gradient};
pub use chain::{Link, convolve_in_bands, suits_bands};
pub use patches::convolve_patches;
pub use plain::{Unknown, convolve_plain};

use crate::epilogue::Epilogue;
use crate::floats::OutOfMemory;
use crate::gemm::Packed;
use crate::window::{Slide, Window};
use crate::{Isa, Pool, Precision};

/// The sizes of a convolution. Both channel counts are positive multiples of `groups`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Convolution {
    pub window: Window,
    pub inputs: usize,
    pub outputs: usize,
    pub groups: usize,
}

impl Convolution {
    /// The input and output channels of one group.
    fn group_channels(&self) -> [usize; 2] {
        [self.inputs / self.groups, self.outputs / self.groups]
    }

    pub fn filter_len(&self) -> usize {
        self.window.taps() * self.inputs / self.groups * self.outputs
    }

    fn is_depthwise(&self) -> bool {
        self.groups == self.inputs && self.groups > 1
    }

    fn check(&self, input: &[f32], output: &[f32]) {
        assert!(input.len() == self.window.input_pixels() * self.inputs);
        assert!(output.len() == self.window.output_pixels() * self.outputs);
    }
}

/// A filter, prepared for the method that suits it.
pub struct Filter {
    isa: Isa,
    method: Method,
}

enum Method {
    /// One matrix for each group.
    Direct(Vec<Packed>),
    Depthwise(depthwise::Weights),
    Winograd(winograd::Weights),
}

/// The side of Winograd's tiles if they are fastest, and else the direct method's precision.
fn choose((isa, wanted): (Isa, Precision), conv: &Convolution) -> (Option<usize>, Precision) {
    let taps = conv.window.taps();
    let fills_words = taps == 1 || conv.inputs.is_multiple_of(wanted.per_word());
    let precision = match conv.groups == 1 && fills_words {
        true => wanted.for_matrix([taps * conv.inputs, conv.outputs]),
        false => Precision::Float32,
    };
    let side = winograd::best_side(conv, isa.gain(precision).unwrap_or(1.0));
    (side, if side.is_some() { Precision::Float32 } else { precision })
}

impl Filter {
    /// All that a prepared filter takes from `typical`, besides the filter's shape.
    pub fn layout(
        arithmetic: (Isa, Precision),
        typical: &Convolution,
    ) -> impl std::fmt::Debug + use<> {
        let is_flat = typical.window.slides[0] == Slide::UNIT;
        (typical.inputs, typical.outputs, typical.groups, is_flat, choose(arithmetic, typical))
    }

    /// About how many bytes [`Self::new`] takes.
    pub fn bytes_for(arithmetic: (Isa, Precision), typical: &Convolution) -> usize {
        let ([inputs, outputs], taps) = (typical.group_channels(), typical.window.taps());
        if typical.is_depthwise() && typical.window.slides[0] == Slide::UNIT {
            return Packed::bytes_for([taps + 1, typical.outputs]);
        }
        let (side, precision) = choose(arithmetic, typical);
        let transformed = side.map_or(0, |side| side * side);
        Packed::bytes_in(precision, [(taps + transformed) * inputs * typical.groups, outputs])
    }

    /// Prepares for convolutions like `typical`, in the given precision where that pays. The sizes
    /// of its images only guide the choice of method.
    pub fn new(
        (isa, wanted): (Isa, Precision),
        pool: Pool,
        typical: &Convolution,
        values: &[f32],
    ) -> Result<Self, OutOfMemory> {
        assert!(values.len() == typical.filter_len());
        let (side, precision) = choose((isa, wanted), typical);
        let method = if typical.is_depthwise() && typical.window.slides[0] == Slide::UNIT {
            Method::Depthwise(depthwise::Weights::new(typical, values)?)
        } else if let Some(side) = side
            && let Some(fallback) = uneven::Fallback::new(isa, pool, typical, values)?
        {
            Method::Winograd(winograd::Weights::new(isa, pool, typical, side, values, fallback)?)
        } else {
            Method::Direct(direct::pack((isa, precision), pool, typical, values)?)
        };
        Ok(Self { isa, method })
    }

    pub fn convolve(
        &self,
        pool: Pool,
        conv: &Convolution,
        input: &[f32],
        epilogue: &Epilogue,
        output: &mut [f32],
    ) -> Result<(), OutOfMemory> {
        conv.check(input, output);
        if output.is_empty() {
            return Ok(());
        }
        let isa = self.isa;
        match &self.method {
            Method::Winograd(weights) => weights.convolve(isa, pool, conv, input, epilogue, output),
            Method::Direct(groups) => {
                direct::convolve(isa, pool, conv, input, groups, epilogue, output)
            }
            Method::Depthwise(weights) => {
                weights.convolve(isa, pool, conv, input, epilogue, output)
            }
        }
    }
}
