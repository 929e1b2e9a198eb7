//! Packing constant matrices, in the model's precision where that pays.

use tinytf_compute::gemm::{Packed, Reading, Strided};
use tinytf_compute::{Isa, Pool, Precision};

use super::exhausted;
use crate::prelude::*;

/// Packs a matrix or its parts. All get one precision, however the threads divide the matrix.
#[derive(Clone, Copy)]
pub struct Packer {
    precision: Precision,
    pool: Pool,
    /// What the whole matrix takes.
    pub bytes: usize,
}

impl Packer {
    pub fn new(setup: &Setup, shape: [usize; 2]) -> Self {
        let precision = setup.environment.precision.for_matrix(shape);
        Self { precision, pool: setup.pool, bytes: Packed::bytes_in(precision, shape) }
    }

    pub fn pack(self, matrix: Strided, shape: [usize; 2]) -> Result<Packed> {
        Packed::rounded((Isa::current(), self.precision), self.pool, matrix, shape, Reading::Rows)
            .map_err(exhausted)
    }
}
