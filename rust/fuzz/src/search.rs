//! A small, repeatable fuzzer that needs no instrumentation: it keeps an input if its outcome is new.

use rustc_hash::FxHashSet;
use tinytf_tensor::Result;

use crate::Target;

/// SplitMix64.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, count: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        (mixed ^ mixed >> 31) as usize % count.max(1)
    }
}

/// How many successful inputs are kept.
const MAX_SUCCESSES: usize = 64;

pub struct Search {
    target: &'static Target,
    random: Random,
    seeds: Vec<Vec<u8>>,
    refused: Vec<Vec<u8>>,
    errors: FxHashSet<String>,
    pub successes: Vec<Vec<u8>>,
}

impl Search {
    pub fn new(target: &'static Target, mut seeds: Vec<Vec<u8>>, random: Random) -> Self {
        seeds.reverse();
        let (refused, errors, successes) = Default::default();
        Self { target, random, seeds, refused, errors, successes }
    }

    /// The next seed, or else a kept input with a few bytes changed.
    pub fn next_input(&mut self) -> Vec<u8> {
        if let Some(seed) = self.seeds.pop() {
            return seed;
        }
        let random = &mut self.random;
        let from_success =
            self.refused.is_empty() || !self.successes.is_empty() && random.below(4) > 0;
        let pool = if from_success { &self.successes } else { &self.refused };
        let mut input = pool[random.below(pool.len())].clone();
        self.target.mutate(&mut input, random);
        input
    }

    pub fn record(&mut self, input: Vec<u8>, outcome: &Result<()>) {
        match outcome {
            Ok(()) if self.successes.len() < MAX_SUCCESSES => self.successes.push(input),
            // The first stay, because they are the closest to valid in every other way.
            Ok(()) => self.successes[8 + self.random.below(MAX_SUCCESSES - 8)] = input,
            Err(error) => {
                let words = error.message().chars().filter(char::is_ascii_alphabetic);
                if self.errors.insert(words.take(40).collect()) {
                    self.refused.push(input);
                }
            }
        }
    }

    pub fn run(mut self, rounds: usize) -> Self {
        for _ in 0..rounds {
            let input = self.next_input();
            let outcome = std::panic::catch_unwind(|| self.target.run(&input));
            let outcome = outcome.unwrap_or_else(|_| panic!("the input was {input:?}"));
            self.record(input, &outcome);
        }
        self
    }

    pub fn error_count(&self) -> usize {
        self.errors.len()
    }
}
