//! The one vector in which cuDNN keeps a network's parameters: for each layer and direction the
//! input's matrices and the state's, and after all those their biases in the same order.

use std::ops::Range;

use tinytf_compute::Activation;

use crate::array::arguments::to_size;
use crate::array::concat;
use crate::prelude::*;

macro_rules! with_cell_attrs {
    ($head:literal) => {
        concat!(
            $head,
            "; T: {bfloat16, float16, float32};
             rnn_mode: {'rnn_relu', 'rnn_tanh', 'lstm', 'gru'} = 'lstm';
             input_mode: {'linear_input'} = 'linear_input';
             direction: {'unidirectional', 'bidirectional'} = 'unidirectional';
             dropout: float = 0; seed: int = 0; seed2: int = 0"
        )
    };
}
pub(super) use with_cell_attrs;

pub(crate) const OPS: &[Op] = &[
    Op::new(
        with_cell_attrs!(
            "CudnnRNNParamsSize(num_layers: int32, num_units: int32, input_size: int32)
             -> params_size: S; S: index; num_proj: int = 0"
        ),
        |infer| infer.output(PartialShape::known(&[1])),
        |setup| {
            let dtype = setup.output_dtype(0);
            with_layout(setup, move |layout, _| {
                Ok(vec![Tensor::from_ints(dtype, &[1], &[layout.len() as i64])?])
            })
        },
    ),
    Op::new(
        with_cell_attrs!(
            "CudnnRNNCanonicalToParams(num_layers: int32, num_units: int32, input_size: int32,
             weights: num_params * T, biases: num_params * T) -> params: T"
        ),
        |infer| infer.output(PartialShape::of_rank(1)),
        |setup| with_layout(setup, pack),
    ),
    Op::new(
        with_cell_attrs!(
            "CudnnRNNCanonicalToParamsV2(num_layers: int32, num_units: int32, input_size: int32,
             weights: num_params_weights * T, biases: num_params_biases * T) -> params: T;
             num_proj: int = 0"
        ),
        |infer| infer.output(PartialShape::of_rank(1)),
        |setup| with_layout(setup, pack),
    ),
    Op::new(
        with_cell_attrs!(
            "CudnnRNNParamsToCanonical(num_layers: int32, num_units: int32, input_size: int32,
             params: T) -> weights: num_params * T, biases: num_params * T"
        ),
        canonical_shape,
        unpack,
    ),
    Op::new(
        with_cell_attrs!(
            "CudnnRNNParamsToCanonicalV2(num_layers: int32, num_units: int32, input_size: int32,
             params: T) -> weights: num_params_weights * T, biases: num_params_biases * T;
             num_proj: int = 0"
        ),
        canonical_shape,
        unpack,
    ),
];

#[derive(Clone, Copy)]
pub(super) struct Cell {
    /// An LSTM's are input, forget, candidate and output; a GRU's reset, update and candidate.
    pub gates: usize,
    /// That of a cell with no gates but one.
    pub activation: Activation,
    pub directions: usize,
}

impl Cell {
    pub fn new(attrs: &Attrs) -> Result<Self> {
        if attrs.int("num_proj").is_ok_and(|size| size != 0) {
            return Err(status!(Unimplemented, "a cuDNN layer with a projection is not supported"));
        }
        let (gates, activation) = match attrs.text("rnn_mode")? {
            "lstm" => (4, Activation::Tanh),
            "gru" => (3, Activation::Tanh),
            "rnn_tanh" => (1, Activation::Tanh),
            _ => (1, Activation::Relu),
        };
        let directions = if attrs.text("direction")? == "bidirectional" { 2 } else { 1 };
        Ok(Self { gates, activation, directions })
    }

    pub fn is_lstm(self) -> bool {
        self.gates == 4
    }
}

#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub cell: Cell,
    pub layers: usize,
    pub units: usize,
    features: usize,
}

impl Layout {
    pub fn new(cell: Cell, sizes @ [layers, units, features]: [usize; 3]) -> Result<Self> {
        ensure!(
            !sizes.contains(&0),
            "the layers, units and input size must be positive, not {sizes:?}"
        );
        // No offset is larger.
        element_count(&[layers, units, units.max(features), 64])?;
        Ok(Self { cell, layers, units, features })
    }

    /// How many inputs a pass has. A pass is one direction of one layer.
    fn depth(&self, pass: usize) -> usize {
        if pass < self.cell.directions { self.features } else { self.cell.directions * self.units }
    }

    fn passes(&self) -> usize {
        self.layers * self.cell.directions
    }

    fn weights_before(&self, pass: usize) -> usize {
        let (first, later) = (pass.min(self.cell.directions), self.depth(usize::MAX));
        self.cell.gates
            * self.units
            * (first * self.features + (pass - first) * later + pass * self.units)
    }

    fn len(&self) -> usize {
        self.weights_before(self.passes()) + 2 * self.passes() * self.cell.gates * self.units
    }

    pub fn check(&self, params: &Tensor) -> Result<()> {
        let (wanted, given) = (self.len(), params.len());
        ensure!(given >= wanted, "this network has {wanted} parameters, not {given}");
        Ok(())
    }

    /// Where a pass has the weights and the biases of its input, and those of its state.
    pub fn spans(&self, pass: usize) -> [[Range<usize>; 2]; 2] {
        let (start, width) = (self.weights_before(pass), self.cell.gates * self.units);
        let (middle, bias) = (
            start + width * self.depth(pass),
            self.weights_before(self.passes()) + 2 * pass * width,
        );
        [
            [start..middle, bias..bias + width],
            [middle..middle + width * self.units, bias + width..bias + 2 * width],
        ]
    }

    /// The shape of each matrix and then of each bias, of which there must be `count` in all.
    fn parts(&self, count: usize) -> Result<Vec<Shape>> {
        let (gates, each) = (self.cell.gates, 2 * self.cell.gates * self.passes());
        ensure!(count == 2 * each, "this network has {each} matrices and as many biases");
        let depth = |at: usize| {
            if at % (2 * gates) < gates { self.depth(at / (2 * gates)) } else { self.units }
        };
        let matrices = (0..each).map(|at| Shape::from_slice(&[self.units, depth(at)]));
        Ok(matrices.chain(std::iter::repeat_n(Shape::from_slice(&[self.units]), each)).collect())
    }
}

/// The kernel of an op whose first three inputs are the sizes.
fn with_layout(
    setup: &Setup,
    run: impl Fn(Layout, &Call) -> Result<Vec<Tensor>> + Send + Sync + 'static,
) -> KernelResult {
    let cell = Cell::new(setup.attrs)?;
    kernel(move |call| {
        let size = |input: usize| to_size(call.inputs[input].to_int()?, "a size");
        run(Layout::new(cell, [size(0)?, size(1)?, size(2)?])?, call)
    })
}

fn pack(layout: Layout, call: &Call) -> Result<Vec<Tensor>> {
    let given = &call.inputs[3..];
    let flat = |(part, shape): (&Tensor, Shape)| part.clone().reshape(&[shape.iter().product()]);
    let parts = given.iter().zip(layout.parts(given.len())?).map(flat);
    Ok(vec![concat(&parts.collect::<Result<Vec<_>>>()?, 0, call.pool)?])
}

fn canonical_shape(infer: &mut Infer) -> Result<()> {
    let count = infer.outputs.len();
    infer.outputs((0..count).map(|at| PartialShape::of_rank(if 2 * at < count { 2 } else { 1 })))
}

fn unpack(setup: &Setup) -> KernelResult {
    let count = setup.outputs.len();
    with_layout(setup, move |layout, call| {
        let (params, mut start) = (&call.inputs[3], 0);
        layout.check(params)?;
        let cut = |shape: Shape| params.view(start, &shape).inspect(|part| start += part.len());
        layout.parts(count)?.into_iter().map(cut).collect()
    })
}
