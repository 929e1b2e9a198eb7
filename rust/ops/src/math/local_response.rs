//! Local response normalisation across channels, and its gradient.

use tinytf_compute::Isa;
use tinytf_compute::vecmath::Unary;

use super::COSTLY_TASK;
use super::arithmetic::ensure_same_shape;
use super::number::wide;
use crate::prelude::*;

pub(super) const OPS: &[Op] = &[
    Op::new(
        "LRN(input: T) -> output: T; depth_radius: int = 5; bias: float = 1.0; alpha: float = 1.0;
         beta: float = 0.5; T: {float16, bfloat16, float32} = float32",
        images_shape,
        forward,
    ),
    Op::new(
        "LRNGrad(input_grads: T, input_image: T, output_image: T) -> output: T;
         depth_radius: int = 5; bias: float = 1.0; alpha: float = 1.0; beta: float = 0.5;
         T: {float16, bfloat16, float32} = float32",
        images_shape,
        backward,
    ),
];

fn images_shape(infer: &mut Infer) -> Result<()> {
    shapes::all_equal(infer)?;
    infer.output(PartialShape::new(infer.outputs[0].shape.with_rank::<4>()?))
}

/// `y = x * norm ^ -beta`, where `norm = bias + alpha * (the sum of squares within radius)`.
struct Response {
    radius: usize,
    bias: f32,
    alpha: f32,
    beta: f32,
}

impl Response {
    fn new(attrs: &Attrs) -> Result<Self> {
        let (bias, alpha) = (attrs.float("bias")?, attrs.float("alpha")?);
        Ok(Self { radius: attrs.size("depth_radius")?, bias, alpha, beta: attrs.float("beta")? })
    }

    fn window_sums(&self, values: &[f32], channels: usize, sums: &mut [f32]) {
        let add = |(sum, value): (&mut f32, &f32)| *sum += value;
        sums.copy_from_slice(values);
        for (sums, values) in sums.chunks_mut(channels).zip(values.chunks(channels)) {
            for distance in 1..=self.radius.min(channels) {
                sums[distance..].iter_mut().zip(values).for_each(add);
                sums.iter_mut().zip(&values[distance..]).for_each(add);
            }
        }
    }

    fn norms(&self, x: &[f32], channels: usize, norms: &mut [f32]) {
        self.window_sums(&x.iter().map(|x| x * x).collect::<Vec<_>>(), channels, norms);
        norms.iter_mut().for_each(|sum| *sum = self.bias + self.alpha * *sum);
    }

    /// Raises each norm to the power of `-beta`.
    fn to_factors(&self, norms: &mut [f32]) {
        if self.beta == 0.0 {
            return norms.fill(1.0);
        } else if self.bias < 0.0 || self.alpha < 0.0 {
            return norms.iter_mut().for_each(|norm| *norm = norm.powf(-self.beta));
        }
        Unary::Log.apply(Isa::current(), None, norms);
        norms.iter_mut().for_each(|logarithm| *logarithm *= -self.beta);
        Unary::Exp.apply(Isa::current(), None, norms);
    }
}

/// Calls `fill(start, channels, out)` for runs of whole pixels of a result like the first input.
fn by_pixels(call: &Call, fill: impl Fn(usize, usize, &mut [f32]) + Sync) -> Result<Tensor> {
    let shape @ [.., channels] = call.inputs[0].dims::<4>("the input")?;
    let mut result = Tensor::scratch(DType::F32, &shape)?;
    let chunk = COSTLY_TASK.next_multiple_of(channels.max(1));
    call.pool.for_chunks(result.values_mut(), chunk, |at, out| fill(at * chunk, channels, out));
    Ok(result)
}

fn forward(setup: &Setup) -> KernelResult {
    let response = Response::new(setup.attrs)?;
    wide(setup, move |call| {
        let x = call.inputs[0].values::<f32>();
        by_pixels(call, |start, channels, out| {
            let x = &x[start..][..out.len()];
            response.norms(x, channels, out);
            response.to_factors(out);
            out.iter_mut().zip(x).for_each(|(factor, x)| *factor *= x);
        })
    })
}

fn backward(setup: &Setup) -> KernelResult {
    let response = Response::new(setup.attrs)?;
    wide(setup, move |call| {
        call.inputs[1..].iter().try_for_each(|x| ensure_same_shape(&call.inputs[0], x))?;
        let inputs = [0, 1, 2].map(|input| call.inputs[input].values::<f32>());
        by_pixels(call, |start, channels, out| {
            let [dy, x, y] = inputs.map(|values| &values[start..][..out.len()]);
            let mut norms = vec![0.0; out.len()];
            response.norms(x, channels, &mut norms);
            let shares: Vec<_> = (0..out.len()).map(|at| dy[at] * y[at] / norms[at]).collect();
            response.window_sums(&shares, channels, out);
            response.to_factors(&mut norms);
            let slope = 2.0 * response.alpha * response.beta;
            for (at, out) in out.iter_mut().enumerate() {
                *out = dy[at] * norms[at] - slope * x[at] * *out;
            }
        })
    })
}
