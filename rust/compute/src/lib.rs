//! Number crunching on slices: the thread pool, SIMD dispatch, GEMM, convolution and vector math.

pub mod attention;
pub mod conv;
mod denormals;
mod epilogue;
mod floats;
pub mod gemm;
mod isa;
mod lockstep;
mod pool;
mod pooling;
mod precision;
mod registers;
pub mod simd;
mod transpose;
pub mod vecmath;
mod window;

pub use denormals::FlushDenormals;
pub use epilogue::{Addend, Epilogue};
pub use floats::OutOfMemory;
pub use isa::Isa;
pub use lockstep::Previous;
pub use pool::{Pool, SharedSlice};
pub use pooling::Pooling;
pub use precision::Precision;
pub use transpose::transpose_words;
pub use vecmath::Activation;
pub use window::{Slide, Window};
