//! Resizing through a choice of filters, which widen to smooth an image that shrinks.

use std::f32::consts::PI;

use super::convert::to_f32;
use super::resample::{self, Taps};
use super::resize::{resized_shape, size_of_output};
use crate::prelude::*;

pub(super) const OPS: &[Op] = &[
    Op::new(
        "ScaleAndTranslate(images: T, size: int32, scale: float32, translation: float32)
         -> resized_images: float32; T: {int8, uint8, int16, uint16, int32, int64, floating};
         kernel_type: string = 'lanczos3'; antialias: bool = true",
        resized_shape,
        scale,
    ),
    Op::new(
        "ScaleAndTranslateGrad(grads: T, original_image: T, scale: float32, translation: float32)
         -> output: T; T: {float32}; kernel_type: string = 'lanczos3'; antialias: bool = true",
        |infer| infer.output(infer.shape(1).clone()),
        gradient,
    ),
];

fn lanczos(x: f32, radius: f32) -> f32 {
    match x {
        _ if x > radius => 0.0,
        ..=1e-3 => 1.0,
        _ => radius * (PI * x).sin() * (PI * x / radius).sin() / (PI * PI * x * x),
    }
}

/// Mitchell and Netravali's family of cubics (1988).
fn cubic(x: f32, b: f32, c: f32) -> f32 {
    let terms = match x {
        ..1.0 => [12.0 - 9.0 * b - 6.0 * c, 12.0 * b + 6.0 * c - 18.0, 0.0, 6.0 - 2.0 * b],
        ..2.0 => [-b - 6.0 * c, 6.0 * b + 30.0 * c, -12.0 * b - 48.0 * c, 8.0 * b + 24.0 * c],
        _ => return 0.0,
    };
    terms.iter().fold(0.0, |sum, term| sum * x + term / 6.0)
}

#[derive(Clone, Copy)]
struct Filter {
    radius: f32,
    /// The weight at a distance, which is not negative.
    weight: fn(f32) -> f32,
    antialias: bool,
}

impl Filter {
    fn new(attrs: &Attrs) -> Result<Self> {
        let (radius, weight): (_, fn(f32) -> f32) =
            match &*attrs.text("kernel_type")?.to_lowercase() {
                "lanczos1" => (1.0, |x| lanczos(x, 1.0)),
                "lanczos3" => (3.0, |x| lanczos(x, 3.0)),
                "lanczos5" => (5.0, |x| lanczos(x, 5.0)),
                "gaussian" => (1.5, |x| if x < 1.5 { (-2.0 * x * x).exp() } else { 0.0 }),
                "box" => (1.0, |x| if x == 0.5 { 0.5 } else { f32::from(x < 0.5) }),
                "triangle" => (1.0, |x| (1.0 - x).max(0.0)),
                "keyscubic" => (2.0, |x| cubic(x, 0.0, 0.5)),
                "mitchellcubic" => (2.0, |x| cubic(x, 1.0 / 3.0, 1.0 / 3.0)),
                other => {
                    return Err(invalid!(
                        "kernel_type '{other}' is not lanczos1, lanczos3, lanczos5, gaussian, box, \
                     triangle, keyscubic or mitchellcubic"
                    ));
                }
            };
        Ok(Self { radius, weight, antialias: attrs.bool("antialias")? })
    }

    fn taps(self, [from, to]: [usize; 2], scale: f32, shift: f32) -> Result<Taps> {
        ensure!(scale > 0.0 && shift.is_finite(), "cannot scale by {scale} and shift by {shift}");
        let stride = scale.recip();
        let stretch = if self.antialias { stride.max(1.0) } else { 1.0 };
        let reach = self.radius * stretch;
        let each = ((2.0 * reach) as usize).saturating_add(2).min(from) + 2;
        budget::check(to.saturating_mul(each).saturating_mul(size_of::<(usize, f32)>()))?;
        let taps = |index: usize| {
            let centre = (index as f32 + 0.5) * stride - stride * shift;
            if !(0.0..=from as f32).contains(&centre) {
                return Vec::new();
            }
            let ends = [(centre - reach - 0.5).ceil(), (centre + reach - 0.5).floor()];
            let [first, last] = ends.map(|end| (end as usize).min(from - 1));
            let distance = |source: usize| ((source as f32 + 0.5 - centre) * stretch.recip()).abs();
            let mut taps: Vec<_> =
                (first..=last).map(|at| (at, (self.weight)(distance(at)))).collect();
            let total: f32 = taps.iter().map(|tap| tap.1).sum();
            let factor =
                if total.abs() >= 1000.0 * f32::MIN_POSITIVE { total.recip() } else { 0.0 };
            taps.iter_mut().for_each(|tap| tap.1 *= factor);
            taps
        };
        Ok((0..to).map(taps).collect())
    }

    /// The taps of the rows and of the columns. Inputs 2 and 3 are the scale and the translation.
    fn both(self, inputs: &[Tensor], from: [usize; 2], to: [usize; 2]) -> Result<[Taps; 2]> {
        ensure!(!from.contains(&0), "an image must not be empty, but has the size {from:?}");
        let are_pairs = inputs[2].shape() == [2] && inputs[3].shape() == [2];
        ensure!(are_pairs, "scale and translation must each be two numbers");
        let taps = |axis: usize| {
            self.taps([from[axis], to[axis]], inputs[2].values()[axis], inputs[3].values()[axis])
        };
        Ok([taps(0)?, taps(1)?])
    }
}

fn scale(setup: &Setup) -> KernelResult {
    let filter = Filter::new(setup.attrs)?;
    kernel(move |call| {
        let [batch, height, width, channels] = call.inputs[0].dims("images")?;
        let size = size_of_output(&call.inputs[1])?;
        ensure!(channels > 0, "images must have at least one channel");
        let mut output = Tensor::zeros(DType::F32, &[batch, size[0], size[1], channels])?;
        if !output.is_empty() {
            let taps = filter.both(call.inputs, [height, width], size)?;
            resample::filter(call.pool, &to_f32(&call.inputs[0])?, taps, &mut output);
        }
        Ok(output)
    })
}

fn gradient(setup: &Setup) -> KernelResult {
    let filter = Filter::new(setup.attrs)?;
    kernel(move |call| {
        let (grads, original) = (&call.inputs[0], &call.inputs[1]);
        let [batch, rows, columns, channels] = grads.dims("grads")?;
        let [images, height, width, depth] = original.dims("original_image")?;
        ensure!(
            (images, depth) == (batch, channels),
            "grads of shape {:?} do not fit an original_image of shape {:?}",
            grads.shape(),
            original.shape()
        );
        let mut output = Tensor::zeros(DType::F32, &[batch, height, width, channels])?;
        if !output.is_empty() && !grads.is_empty() {
            let [down, across] = filter.both(call.inputs, [height, width], [rows, columns])?;
            let taps = [resample::transposed(&down, height), resample::transposed(&across, width)];
            resample::filter(call.pool, grads, taps, &mut output);
        }
        Ok(output)
    })
}
