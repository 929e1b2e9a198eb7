//! Where an op's generator comes from: a node's own stream, a seed, or a key and counter.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::philox::Philox;
use crate::array::arguments::ints;
use crate::prelude::*;

pub(crate) const OPS: &[Op] = &[
    Op::new(
        "StatelessRandomGetKeyCounter(seed: Tseed) -> key: uint64, counter: uint64;
         Tseed: index = int64",
        key_counter_shape,
        |_| kernel(key_counter),
    ),
    Op::new(
        "StatelessRandomGetKeyCounterAlg(seed: Tseed) -> key: uint64, counter: uint64, alg: int32;
         Tseed: index = int64",
        key_counter_shape,
        |_| {
            kernel(|call| {
                key_counter(call).map(|[key, counter]| [key, counter, Tensor::scalar(PHILOX)])
            })
        },
    ),
    Op::new("StatelessRandomGetAlg() -> alg: int32", shapes::scalar, |_| {
        kernel(|_| Ok(Tensor::scalar(PHILOX)))
    }),
];

/// Values of the `alg` input.
const PHILOX: i32 = 1;
const THREEFRY: i32 = 2;
const AUTOMATIC: i32 = 3;
/// The key under which a stateless op's seed is scrambled.
const SEED_KEY: u64 = 0x0246_1e29_3ec8_f720;
/// A stream moves on by this many blocks for each sample, however many the sample needed.
pub(super) const BLOCKS_PER_SAMPLE: u64 = 256;

/// Mixed into the key of every unseeded stream.
static SALT: AtomicU64 = AtomicU64::new(0);

fn entropy() -> Result<u64> {
    getrandom::u64().map_err(|error| status!(Unavailable, "no entropy: {error}"))
}

/// Sends the unseeded streams another way, so that a forked child does not repeat its parent.
pub fn diverge() {
    SALT.store(entropy().unwrap_or_else(|_| std::process::id().into()), Ordering::Relaxed);
}

/// The numbers of one node in one session.
pub(super) struct Stream {
    start: Philox,
    is_seeded: bool,
    blocks_used: AtomicU64,
}

pub(super) enum Source {
    Stream(Arc<Stream>),
    /// The input at this position holds two integers.
    Seed(usize),
    /// Inputs 1 to 3 are a key, a counter and an algorithm.
    KeyCounter,
}

impl Source {
    /// The stream of a node with the attributes `seed` and `seed2`. Two zeros ask for entropy.
    pub(super) fn stream(setup: &Setup) -> Result<Self> {
        let mut seeds = [setup.attrs.int("seed")? as u64, setup.attrs.int("seed2")? as u64];
        let name = format!("{}:{seeds:?}", setup.name);
        let is_seeded = seeds != [0, 0];
        if !is_seeded {
            seeds = [entropy()?, entropy()?];
        }
        let start = Philox { key: seeds[0], counter: u128::from(seeds[1]) << 64 };
        let make = || Stream { start, is_seeded, blocks_used: AtomicU64::new(0) };
        Ok(Self::Stream(setup.environment.resources.get_or_create(&name, make)))
    }

    /// A generator whose next `blocks` no other call gets from a stream.
    pub(super) fn reserve(&self, inputs: &[Tensor], blocks: u64) -> Result<Philox> {
        match self {
            Self::Stream(stream) => {
                let salt = if stream.is_seeded { 0 } else { SALT.load(Ordering::Relaxed) };
                let start = Philox { key: stream.start.key ^ salt, ..stream.start };
                Ok(start.skipped(stream.blocks_used.fetch_add(blocks, Ordering::Relaxed)))
            }
            Self::Seed(input) => scrambled(&inputs[*input]),
            Self::KeyCounter => {
                let (key, counter, algorithm) = (&inputs[1], &inputs[2], inputs[3].item::<i32>()?);
                if algorithm == THREEFRY {
                    return Err(status!(
                        Unimplemented,
                        "ThreeFry is not supported: use alg='philox'"
                    ));
                }
                ensure!(
                    [PHILOX, AUTOMATIC].contains(&algorithm),
                    "alg must be {PHILOX} (Philox) or {AUTOMATIC} (automatic), not {algorithm}"
                );
                ensure!(key.shape() == [1], "key must have shape [1], not {:?}", key.shape());
                ensure!(
                    counter.rank() == 1 && counter.len() >= 2,
                    "counter must be a vector of at least 2 numbers, not of shape {:?}",
                    counter.shape()
                );
                Ok(Philox {
                    key: key.item()?,
                    counter: join(counter.values()[0], counter.values()[1]),
                })
            }
        }
    }
}

fn join(low: u64, high: u64) -> u128 {
    u128::from(low) | u128::from(high) << 64
}

/// Spreads a seed's bits, so that near seeds give unrelated numbers.
fn scrambled(seed: &Tensor) -> Result<Philox> {
    ensure!(seed.shape() == [2], "seed must have shape [2], not {:?}", seed.shape());
    let seed = ints(seed)?;
    let counter = join(seed[0] as u64, seed[1] as u64);
    let [a, b, c, d] = Philox { key: SEED_KEY, counter }.block().map(u64::from);
    Ok(Philox { key: a | b << 32, counter: join(0, c | d << 32) })
}

pub(super) fn expect_seed(infer: &Infer, input: usize) -> Result<()> {
    infer.shape(input).merge(&PartialShape::known(&[2])).map(drop)
}

fn key_counter_shape(infer: &mut Infer) -> Result<()> {
    expect_seed(infer, 0)?;
    infer.outputs([&[1][..], &[2], &[]].map(PartialShape::known))
}

fn key_counter(call: &mut Call) -> Result<[Tensor; 2]> {
    let Philox { key, counter } = scrambled(&call.inputs[0])?;
    Ok([Tensor::vector(&[key])?, Tensor::vector(&[counter as u64, (counter >> 64) as u64])?])
}
