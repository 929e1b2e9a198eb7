//! Hashing strings into buckets. Stored models depend on these exact functions.

use std::hash::Hasher;

use super::elements::each_string;
use super::fingerprint::{fingerprint, fold};
use crate::prelude::*;

const MURMUR_MULTIPLIER: u64 = 0xc6a4_a793_5bd1_e995;
const MURMUR_SEED: u64 = 0xde_cafc_affe;

pub(super) const OPS: &[Op] = &[
    Op::new(
        "StringToHashBucketFast(input: string) -> output: int64; num_buckets: int",
        buckets_shape,
        |setup| to_buckets(setup, fingerprint),
    ),
    Op::new(
        "StringToHashBucket(string_tensor: string) -> output: int64; num_buckets: int",
        buckets_shape,
        |setup| to_buckets(setup, murmur),
    ),
    Op::new(
        "StringToHashBucketStrong(input: string) -> output: int64; num_buckets: int; key: list(int)",
        buckets_shape,
        |setup| {
            let key = sip_key(&setup.attrs.ints("key")?)?;
            to_buckets(setup, move |text| sip(key, text))
        },
    ),
];

fn absorb(state: u64, word: u64) -> u64 {
    let mixed = fold(word.wrapping_mul(MURMUR_MULTIPLIER)).wrapping_mul(MURMUR_MULTIPLIER);
    (state ^ mixed).wrapping_mul(MURMUR_MULTIPLIER)
}

fn finish(state: u64) -> u64 {
    fold(fold(state).wrapping_mul(MURMUR_MULTIPLIER))
}

/// MurmurHash64A.
pub(super) fn murmur(text: &[u8]) -> u64 {
    let (words, tail) = text.as_chunks();
    let start = MURMUR_SEED ^ (text.len() as u64).wrapping_mul(MURMUR_MULTIPLIER);
    let state = words.iter().fold(start, |state, &word| absorb(state, u64::from_le_bytes(word)));
    let last = tail.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
    finish(if tail.is_empty() { state } else { (state ^ last).wrapping_mul(MURMUR_MULTIPLIER) })
}

/// The hash of two hashes in order.
pub(super) fn concatenate(first: u64, second: u64) -> u64 {
    finish(absorb(first ^ MURMUR_MULTIPLIER, second))
}

pub(super) fn sip_key(key: &[i64]) -> Result<[u64; 2]> {
    let key: [i64; 2] =
        key.try_into().map_err(|_| invalid!("a key must be 2 numbers, not {key:?}"))?;
    Ok(key.map(|half| half as u64))
}

/// SipHash-2-4, which only the deprecated hasher promises to be.
#[allow(deprecated)]
pub(super) fn sip([low, high]: [u64; 2], text: &[u8]) -> u64 {
    let mut hasher = std::hash::SipHasher::new_with_keys(low, high);
    hasher.write(text);
    hasher.finish()
}

fn buckets_shape(infer: &mut Infer) -> Result<()> {
    ensure!(infer.attrs.size("num_buckets")? > 0, "num_buckets must be at least 1");
    shapes::unchanged(infer)
}

fn to_buckets(setup: &Setup, hash: impl Fn(&[u8]) -> u64 + Send + Sync + 'static) -> KernelResult {
    let buckets = setup.attrs.size("num_buckets")? as u64;
    ensure!(buckets > 0, "num_buckets must be at least 1");
    each_string(move |text| Ok((hash(text) % buckets) as i64))
}
