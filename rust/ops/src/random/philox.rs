//! The counter-based generator Philox-4x32-10, of Salmon and others (2011).

const MULTIPLIERS: [u64; 2] = [0xD251_1F53, 0xCD9E_8D57];
const KEY_STEPS: [u32; 2] = [0x9E37_79B9, 0xBB67_AE85];
const ROUNDS: usize = 10;

/// Each value of the counter gives one block of four words.
#[derive(Clone, Copy)]
pub struct Philox {
    pub key: u64,
    pub counter: u128,
}

impl Philox {
    /// This generator, `blocks` further on.
    #[inline]
    pub fn skipped(self, blocks: u64) -> Self {
        Self { counter: self.counter.wrapping_add(blocks.into()), ..self }
    }

    #[inline]
    pub fn block(self) -> [u32; 4] {
        let mut words = [0, 32, 64, 96].map(|shift| (self.counter >> shift) as u32);
        let mut key = [self.key as u32, (self.key >> 32) as u32];
        for _ in 0..ROUNDS {
            let (low, high) = (MULTIPLIERS[0] * words[0] as u64, MULTIPLIERS[1] * words[2] as u64);
            words = [
                (high >> 32) as u32 ^ words[1] ^ key[0],
                high as u32,
                (low >> 32) as u32 ^ words[3] ^ key[1],
                low as u32,
            ];
            key = [key[0].wrapping_add(KEY_STEPS[0]), key[1].wrapping_add(KEY_STEPS[1])];
        }
        words
    }

    pub(super) fn words(self) -> Words {
        Words { generator: self, block: [0; 4], used: 4 }
    }
}

/// A generator's words, one at a time.
pub(super) struct Words {
    generator: Philox,
    block: [u32; 4],
    used: usize,
}

impl Words {
    #[inline]
    pub(super) fn draw(&mut self) -> u32 {
        if self.used == self.block.len() {
            (self.block, self.used) = (self.generator.block(), 0);
            self.generator = self.generator.skipped(1);
        }
        self.used += 1;
        self.block[self.used - 1]
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn zeros_give_the_published_block() {
        let block = super::Philox { key: 0, counter: 0 }.block();
        assert_eq!(block, [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8]);
    }
}
