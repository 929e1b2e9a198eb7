//! Number crunching on slices: the thread pool, SIMD dispatch, GEMM, convolution and vector math.

mod isa;
mod pool;
pub mod simd;
pub mod vecmath;

pub use isa::Isa;
pub use pool::{Pool, SharedSlice};
pub use vecmath::Activation;
