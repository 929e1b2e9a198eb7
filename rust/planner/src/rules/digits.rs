//! When arithmetic with constants may be regrouped without losing digits.

use tinytf_tensor::Tensor;

/// A larger offset is taken to cancel a large value, whose remainder regrouping would round away.
const MAX_OFFSET: f32 = 256.0;
/// A factor within this of 1 moves only weights that were at the edge of float32's range already.
const MODEST_FACTOR: f32 = 1024.0;
/// Below this, a weight that is one unit in the last place of its channel's largest is flushed.
const LEAST_PEAK: f32 = f32::MIN_POSITIVE / f32::EPSILON;

pub fn is_modest_offset(offset: f32) -> bool {
    offset.abs() <= MAX_OFFSET
}

/// Whether each channel of `weights` stays in float32's range when multiplied by its factor.
pub fn survives_scaling(weights: &Tensor, scale: &[f32]) -> bool {
    let is_modest = |factor: f32| {
        factor == 0.0 || (1.0 / MODEST_FACTOR..=MODEST_FACTOR).contains(&factor.abs())
    };
    if scale.iter().all(|&factor| is_modest(factor)) {
        return true;
    }
    let mut peaks = vec![0f32; scale.len()];
    for row in weights.values::<f32>().chunks(scale.len()) {
        peaks.iter_mut().zip(row).for_each(|(peak, weight)| *peak = peak.max(weight.abs()));
    }
    peaks.iter().zip(scale).all(|(&peak, &factor)| {
        is_modest(factor) || peak == 0.0 || (LEAST_PEAK..=f32::MAX).contains(&(peak * factor.abs()))
    })
}
