//! The fallback: four lanes of plain arithmetic, which the compiler maps to the baseline's vectors.

use super::Simd;

type Lanes = [f32; 4];

#[derive(Clone, Copy)]
pub(super) struct Portable;

macro_rules! lane_by_lane {
    ($($name:ident($($argument:ident),*) = $value:expr;)*) => {$(
        #[inline(always)]
        fn $name(self, $($argument: Lanes),*) -> Lanes {
            std::array::from_fn(|lane| {
                $(let $argument = $argument[lane];)*
                $value
            })
        }
    )*};
}

impl Simd for Portable {
    type Vector = Lanes;
    const LANES: usize = 4;
    const REGISTERS: usize = 16;
    const FUSES: bool = false;

    lane_by_lane! {
        add(a, b) = a + b;
        sub(a, b) = a - b;
        mul(a, b) = a * b;
        div(a, b) = a / b;
        mul_add(a, b, c) = a * b + c;
        max(a, b) = if a > b { a } else { b };
        min(a, b) = if a < b { a } else { b };
        sqrt(a) = a.sqrt();
        if_less(a, b, then, otherwise) = if a < b { then } else { otherwise };
        and_bits(a, b) = f32::from_bits(a.to_bits() & b.to_bits());
        xor_bits(a, b) = f32::from_bits(a.to_bits() ^ b.to_bits());
        add_bits(a, b) = f32::from_bits(a.to_bits().wrapping_add(b.to_bits()));
        to_exponent(a) = f32::from_bits(a.to_bits() << 23);
        exponent_field(a) = (a.to_bits() as i32 >> 23) as f32;
    }

    #[inline(always)]
    fn splat(self, value: f32) -> Lanes {
        [value; 4]
    }

    #[inline(always)]
    unsafe fn read(self, source: *const f32) -> Lanes {
        // SAFETY: the caller vouches for the memory.
        unsafe { source.cast::<Lanes>().read() }
    }

    #[inline(always)]
    unsafe fn write(self, target: *mut f32, vector: Lanes) {
        // SAFETY: the caller vouches for the memory.
        unsafe { target.cast::<Lanes>().write(vector) }
    }
}
