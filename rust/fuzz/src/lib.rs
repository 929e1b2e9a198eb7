//! Fuzz targets. An error is a fine outcome; a panic, a hang or a huge allocation is a finding.

mod allocator;
mod choices;
mod generate;
mod search;
mod targets;

use std::ops::Range;
use std::path::Path;

use generate::damage;
pub use search::{Random, Search};
pub use targets::ops::{fuzzed_ops, op_search};
use targets::{checkpoint, graph, ops, records, tensor_proto};
use tinytf_tensor::{Result, budget};

/// The bytes of tensors that one input may make. Honest large results are refused by it.
const MEMORY_LIMIT: usize = 1 << 20;

pub struct Target {
    run: fn(&[u8]) -> Result<()>,
    /// Valid inputs to start from.
    pub seeds: fn() -> Vec<Vec<u8>>,
    /// The bytes that decide the most, which get a third of all changes. Those before it stay.
    focus: Range<usize>,
    /// How many bytes of the focus decide together.
    group: usize,
}

pub const CHECKPOINT: Target = Target::new(checkpoint::run, checkpoint::seeds);
pub const GRAPH: Target =
    Target { focus: 1..1 + damage::LEN, group: 8, ..Target::new(graph::run, graph::seeds) };
pub const OPS: Target = Target { focus: ops::THEME, group: 2, ..Target::new(ops::run, ops::seeds) };
pub const RECORDS: Target = Target { run: records::run, seeds: records::seeds, ..OPS };
pub const TENSOR_PROTO: Target = Target::new(tensor_proto::run, tensor_proto::seeds);

impl Target {
    const fn new(run: fn(&[u8]) -> Result<()>, seeds: fn() -> Vec<Vec<u8>>) -> Self {
        Self { run, seeds, focus: 0..0, group: 1 }
    }

    pub fn run(&self, input: &[u8]) -> Result<()> {
        budget::with_limit(Some(MEMORY_LIMIT), || (self.run)(input))
    }

    /// Changes a few bytes and moves none, so that every choice keeps its meaning.
    pub fn mutate(&self, input: &mut [u8], random: &mut Random) {
        let Self { focus, group, .. } = self;
        for _ in 0..=random.below(3) {
            let (offset, len) = match !focus.is_empty() && random.below(3) == 0 {
                true => (random.below(focus.len() / group) * group, *group),
                false => (random.below(input.len()), 1 + random.below(2)),
            };
            for byte in input.iter_mut().skip(focus.start + offset).take(len) {
                *byte = random.below(256) as u8;
            }
        }
    }

    /// Adds the seeds to a libFuzzer corpus.
    pub fn write_seeds(&self, folder: &Path) {
        for (number, seed) in (self.seeds)().iter().enumerate() {
            std::fs::write(folder.join(format!("seed-{number}")), seed).expect("a corpus folder");
        }
    }
}

/// A libFuzzer binary, which first writes its seeds to the folder `TINYTF_SEEDS`, if that is set.
#[macro_export]
macro_rules! libfuzzer_main {
    ($target:ident) => {
        libfuzzer_sys::fuzz_target!(
            init: if let Some(folder) = std::env::var_os("TINYTF_SEEDS") {
                $crate::$target.write_seeds(folder.as_ref());
            },
            |input: &[u8]| {
                let _ = $crate::$target.run(input);
            }
        );
        libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], len: usize, max_len: usize, seed: u32| {
            if seed.is_multiple_of(2) || len == 0 {
                return libfuzzer_sys::fuzzer_mutate(data, len, max_len);
            }
            let len = len.min(max_len);
            $crate::$target.mutate(&mut data[..len], &mut $crate::Random(seed.into()));
            len
        });
    };
}
