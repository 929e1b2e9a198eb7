//! The scale, bias, residual and activation that fused ops apply to a product or convolution.

use tinytf_compute::{Activation, Addend, Epilogue, Isa, Pool};

use super::Linear;
use crate::array::window::Window;
use crate::prelude::*;

const BIAS: usize = Linear::BIAS;
const RESIDUAL: usize = Linear::RESIDUAL;

/// What joins the sums. The default is nothing.
#[derive(Default)]
pub(super) struct Fusion {
    pub scale: Option<Tensor>,
    pub has_bias: bool,
    pub has_residual: bool,
    pub activation: Activation,
}

impl Fusion {
    /// Of an op that TensorFlow's optimizer made.
    pub fn from_fused_ops(setup: &Setup) -> Result<Self> {
        let ops = setup.attrs.texts("fused_ops")?;
        let refusal = || status!(Unimplemented, "the fusion {ops:?} is not supported");
        let (has_residual, rest) = match &ops[..] {
            ["BiasAdd", "Add", rest @ ..] => (true, rest),
            ["BiasAdd", rest @ ..] => (false, rest),
            _ => return Err(refusal()),
        };
        let activation = match rest {
            [] => Activation::None,
            ["Relu"] => Activation::Relu,
            ["Relu6"] => Activation::Relu6,
            ["Elu"] => Activation::Elu,
            ["LeakyRelu"] => Activation::LeakyRelu(setup.attrs.float("leakyrelu_alpha")?),
            ["Sigmoid"] => Activation::Sigmoid,
            ["Tanh"] => Activation::Tanh,
            ["GeluExact"] => Activation::Gelu,
            ["GeluApproximate"] => Activation::GeluTanh,
            _ => return Err(refusal()),
        };
        let (wanted, given) = (1 + usize::from(has_residual), setup.inputs.len() - BIAS);
        ensure!(given == wanted, "the fusion {ops:?} takes {wanted} extra inputs, not {given}");
        Ok(Self { scale: None, has_bias: true, has_residual, activation })
    }

    /// The epilogue without any residual.
    pub fn epilogue<'a>(&self, bias: &'a [f32]) -> Epilogue<'a> {
        Epilogue { bias: Some(bias), addend: Addend::None, activation: self.activation }
    }

    /// A float32 result, whose sums of `shape` are written by `compute(inputs, epilogue, output)`.
    #[inline]
    pub fn run(
        &self,
        call: &mut Call,
        shape: &[usize],
        compute: impl FnOnce(&[Tensor], &Epilogue, &mut [f32]) -> Result<()>,
    ) -> Result<Tensor> {
        let mut epilogue = Epilogue { activation: self.activation, ..Epilogue::default() };
        let mut broadcasts = false;
        let mut output = if !self.has_residual {
            Tensor::scratch(DType::F32, shape)?
        } else if call.inputs[RESIDUAL].shape() != shape {
            (broadcasts, epilogue.activation) = (true, Activation::None);
            Tensor::scratch(DType::F32, shape)?
        } else if call.inputs[RESIDUAL].is_unique() {
            epilogue.addend = Addend::Output;
            call.take(RESIDUAL)
        } else {
            epilogue.addend = Addend::Values(call.inputs[RESIDUAL].values());
            Tensor::scratch(DType::F32, shape)?
        };
        if self.has_bias {
            let bias = &call.inputs[BIAS];
            ensure!(
                bias.shape() == &shape[shape.len() - 1..],
                "a bias of shape {:?} does not suit a result of shape {shape:?}",
                bias.shape()
            );
            epilogue.bias = Some(bias.values());
        }
        compute(call.inputs, &epilogue, output.values_mut())?;
        if broadcasts {
            output = add_broadcast(&output, &call.inputs[RESIDUAL], call.pool)?;
            self.activation.apply_slice(Isa::current(), output.values_mut());
        }
        Ok(output)
    }
}

fn add_broadcast(left: &Tensor, right: &Tensor, pool: Pool) -> Result<Tensor> {
    let shape = broadcast_shapes(left.shape(), right.shape())?;
    let expand = |tensor: &Tensor| {
        let mut sizes = Shape::from_elem(1, shape.len() - tensor.rank());
        sizes.extend_from_slice(tensor.shape());
        let steps = strides(&sizes);
        let axes = (0..shape.len()).map(|axis| match sizes[axis] {
            1 => (shape[axis], 0),
            size => (size, steps[axis] as isize),
        });
        Window::new(0, axes).read(tensor, &shape, pool)
    };
    let (mut sum, right) = (expand(left)?.into_unique()?, expand(right)?);
    sum.values_mut::<f32>().iter_mut().zip(right.values::<f32>()).for_each(|(sum, x)| *sum += x);
    Ok(sum)
}
