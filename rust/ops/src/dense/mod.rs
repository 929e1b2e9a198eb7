//! Matrix products, convolution and pooling.

mod attention;
mod contraction;
mod conv;
mod conv_chain;
mod conv_gradients;
mod cudnn;
mod cudnn_layout;
mod dilation;
mod einsum;
mod fusion;
mod linear;
mod matmul;
mod packing;
mod pool_gradients;
mod pooling;
mod recurrent;
mod sliding;
mod widen;

pub use attention::Attention;
pub use conv_chain::ConvChain;
pub use linear::Linear;
pub(crate) use linear::scaled;
pub(crate) use packing::Packer;
use tinytf_compute::OutOfMemory;
use tinytf_tensor::{Status, status};

use crate::Op;

pub(crate) const FAMILIES: &[&[Op]] = &[
    matmul::OPS,
    einsum::OPS,
    conv::OPS,
    conv_gradients::OPS,
    pooling::OPS,
    pool_gradients::OPS,
    dilation::OPS,
    recurrent::OPS,
    cudnn::OPS,
    cudnn_layout::OPS,
];

pub(crate) fn exhausted(OutOfMemory(len): OutOfMemory) -> Status {
    status!(ResourceExhausted, "out of memory for {len} floats of working space")
}
