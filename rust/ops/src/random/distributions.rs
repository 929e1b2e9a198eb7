//! Turns a generator's words into samples. Each group of samples has its own place in the stream,
//! so the result does not depend on the number of threads.

use std::f64::consts::TAU;

use num_traits::AsPrimitive;
use tinytf_compute::Pool;

use super::philox::Philox;
use crate::prelude::*;

/// How many samples make one task.
const TASK_LEN: usize = 1 << 14;
/// How many words a truncated sample has to itself.
const WORDS_PER_TRUNCATED: usize = 256;
/// Keeps the logarithm of a uniform sample finite.
const SMALLEST_UNIFORM: f64 = 1e-7;
const TRUNCATION: f64 = 2.0;

#[derive(Clone, Copy)]
pub(super) enum Distribution {
    Uniform,
    Normal,
    Truncated,
    /// Integers from the op's last two inputs, the least and one past the greatest.
    Bounded,
    /// Any integer of the dtype.
    Bits,
}

/// Fills groups of `N` samples with `group(index)`.
fn generate<T: Scalar + Copy, const N: usize>(
    shape: &[usize],
    pool: Pool,
    group: impl Fn(u64) -> [T; N] + Sync,
) -> Result<Tensor> {
    let mut output = Tensor::scratch(T::DTYPE, shape)?;
    pool.for_chunks(output.values_mut::<T>(), TASK_LEN, |task, chunk| {
        let first = (task * TASK_LEN / N) as u64;
        let (whole, rest) = chunk.as_chunks_mut::<N>();
        whole.iter_mut().zip(first..).for_each(|(samples, index)| *samples = group(index));
        if !rest.is_empty() {
            rest.copy_from_slice(&group(first + whole.len() as u64)[..rest.len()]);
        }
    });
    Ok(output)
}

/// Random bits as the fraction of a number in [1, 2), less 1.
#[inline]
pub(super) fn unit_f32(word: u32) -> f32 {
    f32::from_bits(1f32.to_bits() | word & 0x7f_ffff) - 1.0
}

#[inline]
pub(super) fn unit_f64(high: u32, low: u32) -> f64 {
    f64::from_bits(1f64.to_bits() | u64::from(high & 0xf_ffff) << 32 | u64::from(low)) - 1.0
}

/// Two normal samples by the Box-Muller transform.
#[inline]
fn normal_f32(first: u32, second: u32) -> [f32; 2] {
    let radius = (-2.0 * unit_f32(first).max(SMALLEST_UNIFORM as f32).ln()).sqrt();
    let (sin, cos) = ((TAU * f64::from(unit_f32(second))) as f32).sin_cos();
    [sin * radius, cos * radius]
}

#[inline]
pub(super) fn normal_f64([a, b, c, d]: [u32; 4]) -> [f64; 2] {
    let radius = (-2.0 * unit_f64(a, b).max(SMALLEST_UNIFORM).ln()).sqrt();
    let (sin, cos) = (TAU * unit_f64(c, d)).sin_cos();
    [sin * radius, cos * radius]
}

/// The first `N` samples from `pair` that lie within the truncation.
fn truncated<T: Copy + Default + Into<f64>, const N: usize>(
    mut pair: impl FnMut() -> [T; 2],
) -> [T; N] {
    let mut kept =
        std::iter::repeat_with(&mut pair).flatten().filter(|&x| x.into().abs() < TRUNCATION);
    std::array::from_fn(|_| kept.next().unwrap_or_default())
}

fn floats(
    distribution: Distribution,
    generator: Philox,
    (dtype, shape): (DType, &[usize]),
    pool: Pool,
) -> Result<Tensor> {
    let block = |index| generator.skipped(index).block();
    let stream = |index: u64, len: usize| {
        generator.skipped(index * (len * WORDS_PER_TRUNCATED / 4) as u64).words()
    };
    let singles = match (distribution, dtype) {
        (Distribution::Uniform, DType::F64) => {
            return generate(shape, pool, |index| {
                let [a, b, c, d] = block(index);
                [unit_f64(a, b), unit_f64(c, d)]
            });
        }
        (Distribution::Normal, DType::F64) => {
            return generate(shape, pool, |index| normal_f64(block(index)));
        }
        (_, DType::F64) => {
            return generate::<f64, 2>(shape, pool, |index| {
                let mut words = stream(index, 2);
                truncated(|| normal_f64([(); 4].map(|()| words.draw())))
            });
        }
        (Distribution::Uniform, _) => {
            // A narrow float takes the lowest bits of a word, as many as its fraction has.
            let shift = match dtype {
                DType::F16 => f32::MANTISSA_DIGITS - f16::MANTISSA_DIGITS,
                DType::BF16 => f32::MANTISSA_DIGITS - bf16::MANTISSA_DIGITS,
                _ => 0,
            };
            generate(shape, pool, |index| block(index).map(|word| unit_f32(word << shift)))?
        }
        (Distribution::Normal, _) => generate(shape, pool, |index| {
            let [a, b, c, d] = block(index);
            let ([w, x], [y, z]) = (normal_f32(a, b), normal_f32(c, d));
            [w, x, y, z]
        })?,
        _ => generate::<f32, 4>(shape, pool, |index| {
            let mut words = stream(index, 4);
            truncated(|| normal_f32(words.draw(), words.draw()))
        })?,
    };
    if dtype == DType::F32 {
        return Ok(singles);
    }
    let singles = singles.values::<f32>();
    dispatch!(dtype, [f16, bf16], T => Tensor::from_fn::<T>(shape, |at| singles[at].as_()))
}

/// Integers from `least` on, of which there are `range`, or any if that is `None`.
fn integers(
    bounds: Option<(u64, u64)>,
    generator: Philox,
    (dtype, shape): (DType, &[usize]),
    pool: Pool,
) -> Result<Tensor> {
    let block = |index| generator.skipped(index).block();
    let bound = |bits: u64| bounds.map_or(bits, |(least, range)| least.wrapping_add(bits % range));
    let unsigned = match dtype.width() {
        4 => generate(shape, pool, |index| block(index).map(|word| bound(word.into()) as u32)),
        _ => generate(shape, pool, |index| {
            let [a, b, c, d] = block(index).map(u64::from);
            [bound(a | b << 32), bound(c | d << 32)]
        }),
    };
    Ok(unsigned?.reinterpret(dtype))
}

impl Distribution {
    /// `generator` is called only once the inputs have passed their checks.
    pub(super) fn sample(
        self,
        call: &Call,
        dtype: DType,
        generator: impl FnOnce(usize) -> Result<Philox>,
    ) -> Result<Tensor> {
        call.inputs[0].dims::<1>("shape")?;
        let shape = call.inputs[0].to_shape()?;
        let (count, wanted) = (element_count(&shape)?, (dtype, &shape[..]));
        match (self, &*call.inputs) {
            (Self::Bounded, [.., least, limit]) => {
                ensure!(least.rank() + limit.rank() == 0, "minval and maxval must be scalars");
                let read = |bound: &Tensor| match dtype {
                    DType::U64 => bound.item::<u64>().map(i128::from),
                    _ => bound.to_int().map(i128::from),
                };
                let (least, limit) = (read(least)?, read(limit)?);
                ensure!(
                    count == 0 || least < limit,
                    "Need minval < maxval, got {least} >= {limit}"
                );
                integers(
                    Some((least as u64, (limit - least) as u64)),
                    generator(count)?,
                    wanted,
                    call.pool,
                )
            }
            (Self::Bits, _) => integers(None, generator(count)?, wanted, call.pool),
            _ => floats(self, generator(count)?, wanted, call.pool),
        }
    }
}
