//! Threads that go through a sequence of short steps together, each on its own block.
//!
//! Starting a pool job for each step would cost as much as the step. Here only the results and one
//! counter for each block pass between cores.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};

use crate::{Pool, SharedSlice};

/// Each on its own cache line, since `finished` is polled while `claimed` is written.
#[derive(Default)]
#[repr(align(64))]
struct Counter(AtomicUsize);

#[derive(Default)]
struct Progress {
    claimed: Counter,
    finished: Counter,
    /// Whether a thread has taken the block on. Until then, the others do its steps too.
    is_owned: AtomicBool,
}

/// Tells the other threads to stop waiting if this one panics.
struct Alarm<'a>(&'a AtomicBool);

impl Drop for Alarm<'_> {
    fn drop(&mut self) {
        self.0.fetch_or(std::thread::panicking(), Relaxed);
    }
}

impl Pool {
    /// `history` is a first state and room for one more for each step; a state is `blocks` parts of
    /// `block_len` values. `advance(room, step, block, previous, part)` fills one part from the
    /// whole previous state. Each thread has one of `rooms`, of which there is one for each block.
    pub fn in_lockstep<R: Send>(
        self,
        history: &mut [f32],
        block_len: usize,
        rooms: &mut [R],
        advance: impl Fn(&mut R, usize, usize, &[f32], &mut [f32]) + Sync,
    ) {
        let (blocks, state_len) = (rooms.len(), rooms.len() * block_len);
        let steps = history.len().checked_div(state_len).unwrap_or(0).saturating_sub(1);
        let progress: Vec<Progress> = (0..blocks).map(|_| Progress::default()).collect();
        let (history, has_failed) = (SharedSlice::new(history), AtomicBool::new(false));
        self.for_chunks(rooms, 1, |own, room| {
            let _alarm = Alarm(&has_failed);
            progress[own].is_owned.store(true, Relaxed);
            for step in 0..steps {
                for block in (own..blocks).chain(0..own) {
                    let Progress { claimed, finished, is_owned } = &progress[block];
                    if (block == own || !is_owned.load(Relaxed))
                        && claimed.0.compare_exchange(step, step + 1, Relaxed, Relaxed).is_ok()
                    {
                        let start = (step + 1) * state_len + block * block_len;
                        // SAFETY: this thread saw every part of the previous state finished, so it
                        // is only read from now on; and the claim makes this part its own.
                        let (previous, part) = unsafe {
                            let previous = history.start().add(step * state_len);
                            (
                                std::slice::from_raw_parts(previous, state_len),
                                history.slice(start..start + block_len),
                            )
                        };
                        advance(&mut room[0], step, block, previous, part);
                        finished.0.store(step + 1, Release);
                    }
                }
                let mut spins = 0u32;
                while progress.iter().any(|block| block.finished.0.load(Acquire) <= step) {
                    if has_failed.load(Relaxed) {
                        return;
                    }
                    spins = spins.saturating_add(1);
                    if spins < 1 << 10 { std::hint::spin_loop() } else { std::thread::yield_now() }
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
                |(), _, block, last, part| {
                    part[0] = last[(block + 1) % 3] + 1.0;
                },
            );
            assert_eq!(history[1500..], [500.0; 3]);
        }
    }
}
