//! Functions of two values, over rows whose operands may be broadcast.

use super::functions::{maximum, minimum};
use crate::Isa;
use crate::simd::{MAX_LANES, Simd, SimdJob};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    Div,
    Maximum,
    Minimum,
    SquaredDifference,
    /// Of the bits.
    Xor,
    /// The left value where the right one is positive, and elsewhere no bits.
    Keep,
}

/// Where a function's argument comes from, for a target that is cut into rows.
#[derive(Clone, Copy, Debug)]
pub enum Operand<'a, T = f32> {
    /// The target's own values.
    Target,
    /// A row of values for each row, this far apart. With 0, all rows are the same.
    Rows(&'a [T], usize),
    /// One value for each row, this far apart.
    Splats(&'a [T], usize),
}

impl Operand<'_> {
    #[inline(always)]
    fn cursor(self, target: *const f32, rows: usize, width: usize) -> Cursor {
        let (values, step, is_splat) = match self {
            Self::Target => return Cursor { start: target, step: width, is_splat: false },
            Self::Rows(values, step) => (values, step, false),
            Self::Splats(values, step) => (values, step, true),
        };
        let last = (rows - 1).saturating_mul(step);
        assert!(last.saturating_add(if is_splat { 1 } else { width }) <= values.len());
        Cursor { start: values.as_ptr(), step, is_splat }
    }
}

#[derive(Clone, Copy)]
struct Cursor {
    start: *const f32,
    step: usize,
    is_splat: bool,
}

impl Cursor {
    /// Where a row's first vector is, and how far each next one is for each element done.
    ///
    /// # Safety
    /// The row is one of those that the cursor was made for.
    #[inline(always)]
    unsafe fn row<S: Simd>(
        self,
        s: S,
        row: usize,
        spare: &mut [f32; MAX_LANES],
    ) -> (*const f32, usize) {
        let start = self.start.wrapping_add(row * self.step);
        if self.is_splat {
            // SAFETY: `Operand::cursor` checked that the row exists.
            s.store(spare, s.splat(unsafe { *start }));
            (spare.as_ptr(), 0)
        } else {
            (start, 1)
        }
    }
}

impl Binary {
    /// Fills `target`, which is whole rows of `width` values.
    #[inline]
    pub fn apply(self, isa: Isa, operands: [Operand; 2], target: &mut [f32], width: usize) {
        if !target.is_empty() {
            isa.run(Zip { function: self, operands, target, width });
        }
    }
}

pub(super) struct Zip<'a> {
    pub function: Binary,
    pub operands: [Operand<'a>; 2],
    pub target: &'a mut [f32],
    pub width: usize,
}

impl SimdJob for Zip<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, s: S) {
        let (len, width, target) = (self.target.len(), self.width, self.target.as_mut_ptr());
        let rows = if width == len { 1 } else { len / width };
        assert!(rows * width == len);
        let left = self.operands[0].cursor(target, rows, width);
        let right = self.operands[1].cursor(target, rows, width);
        let [mut left_spare, mut right_spare] = [[0.0; MAX_LANES]; 2];
        macro_rules! each {
            ($a:ident, $b:ident => $value:expr) => {
                for row in 0..rows {
                    // SAFETY: each pointer has `width` values, or a vector that it stays on.
                    unsafe {
                        let (mut a, a_step) = left.row(s, row, &mut left_spare);
                        let (mut b, b_step) = right.row(s, row, &mut right_spare);
                        let (mut out, mut rest) = (target.add(row * width), width);
                        while rest >= S::LANES {
                            let ($a, $b) = (s.read(a), s.read(b));
                            s.write(out, $value);
                            (a, b) = (a.add(a_step * S::LANES), b.add(b_step * S::LANES));
                            (out, rest) = (out.add(S::LANES), rest - S::LANES);
                        }
                        if rest > 0 {
                            let ($a, $b) = (s.read_first(a, rest), s.read_first(b, rest));
                            s.write_first(out, rest, $value);
                        }
                    }
                }
            };
        }
        match self.function {
            Binary::Add => each!(a, b => s.add(a, b)),
            Binary::Sub => each!(a, b => s.sub(a, b)),
            Binary::Mul => each!(a, b => s.mul(a, b)),
            Binary::Div => each!(a, b => s.div(a, b)),
            Binary::Maximum => each!(a, b => maximum(s, a, b)),
            Binary::Minimum => each!(a, b => minimum(s, a, b)),
            Binary::SquaredDifference => each!(a, b => s.mul(s.sub(a, b), s.sub(a, b))),
            Binary::Xor => each!(a, b => s.xor_bits(a, b)),
            Binary::Keep => each!(a, b => s.if_less(s.splat(0.0), b, a, s.splat(0.0))),
        }
    }
}
