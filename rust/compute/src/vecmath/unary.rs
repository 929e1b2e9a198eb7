//! Functions of one value, over slices.

use super::Activation;
use super::functions::{abs, erf, erfc, exp, expm1, floor, log, log1p, neg, round, softplus};
use crate::Isa;
use crate::simd::{Simd, SimdJob};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unary {
    Activation(Activation),
    Neg,
    Abs,
    Square,
    Sqrt,
    Rsqrt,
    Reciprocal,
    Exp,
    Expm1,
    Log,
    Log1p,
    /// Halves go to the even neighbour.
    Round,
    Floor,
    Ceil,
    Erf,
    Erfc,
    Selu,
    Softplus,
    Softsign,
}

impl Unary {
    pub const SELU_SCALE: f64 = 1.050_700_987_355_480_5;
    /// The scale times alpha.
    pub const SELU_FLOOR: f64 = 1.758_099_340_847_376_8;

    /// Fills `target` from `source`, which has the same length, or else from itself.
    #[inline]
    pub fn apply(self, isa: Isa, source: Option<&[f32]>, target: &mut [f32]) {
        assert!(source.is_none_or(|source| source.len() == target.len()));
        isa.run(Map { function: self, source, target });
    }

    /// Whether it costs much more than moving the value.
    pub fn is_costly(self) -> bool {
        use Activation::{HardSigmoid, HardSwish, LeakyRelu, None, Relu, Relu6};
        !matches!(
            self,
            Self::Neg
                | Self::Abs
                | Self::Square
                | Self::Round
                | Self::Floor
                | Self::Ceil
                | Self::Activation(None | Relu | Relu6 | LeakyRelu(_) | HardSigmoid | HardSwish)
        )
    }
}

/// The source is as long as the target.
pub(super) struct Map<'a> {
    pub function: Unary,
    pub source: Option<&'a [f32]>,
    pub target: &'a mut [f32],
}

impl SimdJob for Map<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, s: S) {
        let (len, target) = (self.target.len(), self.target.as_mut_ptr());
        let source = self.source.map_or(target.cast_const(), <[f32]>::as_ptr);
        let (zero, one) = (s.splat(0.0), s.splat(1.0));
        macro_rules! each {
            ($x:ident => $value:expr) => {{
                let mut done = 0;
                // SAFETY: both pointers have `len` values, and no access goes past that.
                unsafe {
                    while done + S::LANES <= len {
                        let $x = s.read(source.add(done));
                        s.write(target.add(done), $value);
                        done += S::LANES;
                    }
                    if done < len {
                        let $x = s.read_first(source.add(done), len - done);
                        s.write_first(target.add(done), len - done, $value);
                    }
                }
            }};
        }
        // Naming the variant gives each activation a loop of its own.
        macro_rules! activations {
            ($activation:ident: $($name:ident $(($slope:ident))?),*) => {
                match $activation {
                    $(Activation::$name $(($slope))? => {
                        each!(x => Activation::$name $(($slope))?.apply(s, x))
                    })*
                }
            };
        }
        match self.function {
            Unary::Activation(activation) => activations!(
                activation: None, Relu, Relu6, LeakyRelu(slope), Elu, Sigmoid, Tanh, Swish,
                HardSwish, HardSigmoid, Gelu, GeluTanh
            ),
            Unary::Neg => each!(x => neg(s, x)),
            Unary::Abs => each!(x => abs(s, x)),
            Unary::Square => each!(x => s.mul(x, x)),
            Unary::Sqrt => each!(x => s.sqrt(x)),
            Unary::Rsqrt => each!(x => s.div(one, s.sqrt(x))),
            Unary::Reciprocal => each!(x => s.div(one, x)),
            Unary::Exp => each!(x => exp(s, x)),
            Unary::Log => each!(x => log(s, x)),
            Unary::Expm1 => each!(x => expm1(s, x)),
            Unary::Log1p => each!(x => log1p(s, x)),
            Unary::Round => each!(x => round(s, x)),
            Unary::Floor => each!(x => floor(s, x)),
            Unary::Ceil => each!(x => neg(s, floor(s, neg(s, x)))),
            Unary::Erf => each!(x => erf(s, x)),
            Unary::Erfc => each!(x => erfc(s, x)),
            Unary::Selu => each!(x => {
                let negative = s.mul(expm1(s, x), s.splat(Unary::SELU_FLOOR as f32));
                s.if_less(x, zero, negative, s.mul(x, s.splat(Unary::SELU_SCALE as f32)))
            }),
            Unary::Softplus => each!(x => softplus(s, x)),
            Unary::Softsign => each!(x => s.div(x, s.add(abs(s, x), one))),
        }
    }
}
