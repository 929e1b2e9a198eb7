//! Ops that fill a shape with independent samples.

use super::distributions::Distribution;
use super::source::{BLOCKS_PER_SAMPLE, Source, expect_seed};
use crate::array::arguments::{expect_scalars, shape_input};
use crate::prelude::*;

macro_rules! stateful {
    ($name:literal, $distribution:ident) => {
        Op::new(
            concat!(
                $name,
                "(shape: T) -> output: dtype; seed: int = 0; seed2: int = 0; dtype: floating;
                 T: index"
            ),
            given_shape,
            |setup| sample(setup, Distribution::$distribution, Source::stream(setup)?),
        )
        .stateful()
    };
}

macro_rules! seeded {
    ($name:literal, $distribution:ident, $bounds:literal, $attrs:literal) => {
        Op::new(
            concat!($name, "(shape: T, seed: Tseed", $bounds, ") -> output: dtype; ", $attrs),
            |infer| expect_seed(infer, 1).and_then(|()| given_shape(infer)),
            |setup| sample(setup, Distribution::$distribution, Source::Seed(1)),
        )
    };
    ($name:literal, $distribution:ident) => {
        seeded!(
            $name,
            $distribution,
            "",
            "dtype: floating = float32; T: index = int32; Tseed: index = int64"
        )
    };
}

macro_rules! keyed {
    ($name:literal, $distribution:ident, $bounds:literal, $dtype:literal) => {
        Op::new(
            concat!(
                $name,
                "(shape: Tshape, key: uint64, counter: uint64, alg: int32",
                $bounds,
                ") -> output: dtype; Tshape: index = int32; dtype: ",
                $dtype
            ),
            given_shape,
            |setup| sample(setup, Distribution::$distribution, Source::KeyCounter),
        )
    };
    ($name:literal, $distribution:ident) => {
        keyed!($name, $distribution, "", "floating = float32")
    };
}

pub(crate) const OPS: &[Op] = &[
    stateful!("RandomUniform", Uniform),
    stateful!("RandomStandardNormal", Normal),
    stateful!("TruncatedNormal", Truncated),
    Op::new(
        "RandomUniformInt(shape: T, minval: Tout, maxval: Tout) -> output: Tout; seed: int = 0;
         seed2: int = 0; Tout: index; T: index",
        |infer| expect_scalars(infer, &[1, 2]).and_then(|()| given_shape(infer)),
        |setup| sample(setup, Distribution::Bounded, Source::stream(setup)?),
    )
    .stateful(),
    seeded!("StatelessRandomUniform", Uniform),
    seeded!("StatelessRandomNormal", Normal),
    seeded!("StatelessTruncatedNormal", Truncated),
    seeded!(
        "StatelessRandomUniformInt",
        Bounded,
        ", minval: dtype, maxval: dtype",
        "dtype: index; T: index; Tseed: index = int64"
    ),
    seeded!(
        "StatelessRandomUniformFullInt",
        Bits,
        "",
        "dtype: {index, uint32, uint64} = uint64; T: index = int32;
         Tseed: {index, uint32, uint64} = int64"
    ),
    keyed!("StatelessRandomUniformV2", Uniform),
    keyed!("StatelessRandomNormalV2", Normal),
    keyed!("StatelessTruncatedNormalV2", Truncated),
    keyed!(
        "StatelessRandomUniformIntV2",
        Bounded,
        ", minval: dtype, maxval: dtype",
        "{index, uint32, uint64}"
    ),
    keyed!("StatelessRandomUniformFullIntV2", Bits, "", "{index, uint32, uint64} = uint64"),
];

fn given_shape(infer: &mut Infer) -> Result<()> {
    infer.output(shape_input(infer, 0)?)
}

fn sample(setup: &Setup, distribution: Distribution, source: Source) -> KernelResult {
    let dtype = setup.output_dtype(0);
    kernel(move |call| {
        let reserve =
            |count| source.reserve(call.inputs, BLOCKS_PER_SAMPLE.wrapping_mul(count as u64));
        distribution.sample(call, dtype, reserve)
    })
}
