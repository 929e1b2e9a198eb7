//! Threads that go through a sequence of short steps together, each on its own block.
//!
//! Starting a pool job for each step would cost as much as the step. Here only the results and one
//! counter for each block pass between cores.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};

use crate::{Pool, SharedSlice};

/// Each on its own pair of cache lines, since `claimed` is polled while `finished` is written.
#[derive(Default)]
#[repr(align(128))]
struct Counter(AtomicUsize);

#[derive(Default)]
struct Progress {
    /// The block's thread claims all that are left when it arrives. Until then, the others claim
    /// its steps one by one.
    claimed: Counter,
    finished: Counter,
}

/// Tells the other threads to stop waiting if this one panics.
struct Alarm<'a>(&'a AtomicBool);

impl Drop for Alarm<'_> {
    fn drop(&mut self) {
        self.0.fetch_or(std::thread::panicking(), Relaxed);
    }
}

/// The state that a step starts from, parts of which other threads may still be writing.
pub struct Previous<'a> {
    pub step: usize,
    history: &'a SharedSlice<'a, f32>,
    block_len: usize,
    progress: &'a [Progress],
    has_failed: &'a AtomicBool,
}

impl Previous<'_> {
    fn start_of(&self, block: usize) -> usize {
        (self.step * self.progress.len() + block) * self.block_len
    }

    /// A block's part, once it is written.
    #[inline]
    pub fn part(&self, block: usize) -> &[f32] {
        let mut spins = 0u32;
        while self.progress[block].finished.0.load(Acquire) < self.step {
            assert!(!self.has_failed.load(Relaxed), "another thread of a scan failed");
            spins = spins.saturating_add(1);
            if spins < 1 << 10 { std::hint::spin_loop() } else { std::thread::yield_now() }
        }
        let start = self.history.start().wrapping_add(self.start_of(block));
        // SAFETY: the part is in the history, and finished, so it is only read from now on.
        unsafe { std::slice::from_raw_parts(start, self.block_len) }
    }
}

impl Pool {
    /// `history` is a first state and room for one more for each step; a state is `blocks` parts of
    /// `block_len` values. `advance(room, block, previous, part)` fills one part from the previous
    /// state. Each thread has one of `rooms`, of which there is one for each block.
    pub fn in_lockstep<R: Send>(
        self,
        history: &mut [f32],
        block_len: usize,
        rooms: &mut [R],
        advance: impl Fn(&mut R, usize, &Previous, &mut [f32]) + Sync,
    ) {
        let (blocks, state_len) = (rooms.len(), rooms.len() * block_len);
        let steps = history.len().checked_div(state_len).unwrap_or(0).saturating_sub(1);
        let progress: &[Progress] = &Vec::from_iter((0..blocks).map(|_| Progress::default()));
        let (history, has_failed) = (&SharedSlice::new(history), &AtomicBool::new(false));
        self.for_chunks(rooms, 1, |own, room| {
            let _alarm = Alarm(has_failed);
            let first_own = progress[own].claimed.0.swap(steps, Relaxed);
            for step in 0..steps {
                let previous = Previous { step, history, block_len, progress, has_failed };
                for block in (own..blocks).chain(0..own) {
                    let Progress { claimed, finished } = &progress[block];
                    let claim = |next| (next == step).then_some(step + 1);
                    let is_mine = match block == own {
                        true => step >= first_own,
                        false => claimed.0.fetch_update(Relaxed, Relaxed, claim).is_ok(),
                    };
                    if is_mine {
                        // A block's steps finish in order, even as it changes hands.
                        previous.part(block);
                        let start = previous.start_of(block) + state_len;
                        // SAFETY: the claim makes this part its own until it is finished.
                        let part = unsafe { history.slice(start..start + block_len) };
                        advance(&mut room[0], block, &previous, part);
                        finished.0.store(step + 1, Release);
                    }
                }
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_step_sees_all_of_the_last_with_any_number_of_threads() {
        for threads in [1, 2, 3, 8] {
            let mut history = vec![0.0; 3 * 501];
            Pool::new(threads).in_lockstep(
                &mut history,
                1,
                &mut [(); 3],
                |(), block, last, part| {
                    part[0] = last.part((block + 1) % 3)[0] + 1.0;
                },
            );
            assert_eq!(history[1500..], [500.0; 3]);
        }
    }
}
