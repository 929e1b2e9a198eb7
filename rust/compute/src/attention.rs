//! `softmax(scale * queries * transpose(keys) + mask) * values`, a few queries at a time, so that
//! the scores never leave the cache.

use std::sync::OnceLock;

use crate::floats::{OutOfMemory, Scratch};
use crate::gemm::{Axis, Packed, Product, Reading, Right, Strided, multiply};
use crate::vecmath::rows::Transform;
use crate::{Epilogue, Isa, Pool, Precision};

/// About how many scores are held at once.
const SCORES: usize = 1 << 16;
/// The fewest queries that repay rounding the keys and the values.
const ROUNDED_QUERIES: usize = 256;
/// The shortest side of the keys or the values that repays it.
const ROUNDED_SIDE: usize = 48;

/// One head's matrices. The keys have one column for each key; the others have rows.
pub struct Head<'a> {
    pub queries: Strided<'a>,
    pub keys: Strided<'a>,
    pub values: Strided<'a>,
    pub mask: Option<Strided<'a>>,
}

/// No size is 0.
#[derive(Clone, Copy)]
pub struct Attention {
    pub heads: usize,
    pub queries: usize,
    pub keys: usize,
    /// Of a query and a key.
    pub depth: usize,
    /// Of a value.
    pub width: usize,
    pub scale: f32,
}

impl Attention {
    /// Fills `output`, which is `[head, query, width]`.
    pub fn run<'a>(
        self,
        (isa, precision): (Isa, Precision),
        pool: Pool,
        head: impl Fn(usize) -> Head<'a> + Sync,
        output: &mut [f32],
    ) -> Result<(), OutOfMemory> {
        let block = (SCORES / self.keys).clamp(24, 240).next_multiple_of(6).min(self.queries);
        // A few heads are shared out by whole blocks, which keeps the sums as they are.
        let (blocks, threads) = (self.queries.div_ceil(block), pool.threads());
        let parts = if self.heads.is_multiple_of(threads) || self.heads >= 8 * threads {
            1
        } else {
            threads
        };
        let rows = blocks.div_ceil(parts) * block;
        let heads = output.chunks_mut(self.queries * self.width).enumerate();
        let mut tasks: Vec<_> = heads
            .flat_map(|(head, output)| {
                output.chunks_mut(rows * self.width).enumerate().map(move |part| (head, part))
            })
            .collect();
        // Rounding each share to a byte costs as much as its short product would save.
        let is_rounded = precision != Precision::Float32 && self.queries >= ROUNDED_QUERIES;
        let precision =
            isa.precision_for(if is_rounded { Precision::Bfloat16 } else { Precision::Float32 });
        let work = (self.heads * self.queries.max(4))
            .saturating_mul(self.keys * (self.depth + self.width));
        let (failure, per_chunk) = (OnceLock::new(), ((tasks.len() << 16) / work).max(1));
        pool.only_if(work >= 1 << 18).for_chunks(&mut tasks, per_chunk, |_, tasks| {
            for (index, (part, output)) in tasks {
                let done =
                    self.run_part((isa, precision), head(*index), [*part * rows, block], output);
                done.unwrap_or_else(|error| _ = failure.set(error));
            }
        });
        failure.into_inner().map_or(Ok(()), Err)
    }

    fn run_part(
        self,
        (isa, precision): (Isa, Precision),
        Head { queries, keys, values, mask }: Head,
        [first, block]: [usize; 2],
        output: &mut [f32],
    ) -> Result<(), OutOfMemory> {
        let pack = |matrix, shape: [usize; 2]| {
            let is_large = shape[0].min(shape[1]) >= ROUNDED_SIDE;
            let arithmetic = (isa, if is_large { precision } else { Precision::Float32 });
            let pack = || Packed::rounded(arithmetic, Pool::INLINE, matrix, shape, Reading::Rows);
            (block < self.queries).then(pack).transpose()
        };
        let packed = [pack(keys, [self.depth, self.keys])?, pack(values, [self.keys, self.width])?];
        let [keys, values] = [(keys, &packed[0]), (values, &packed[1])]
            .map(|(matrix, packed)| packed.as_ref().map_or(Right::Strided(matrix), Right::Packed));
        let (mut scores, bare) = (Scratch::new(block * self.keys)?, &Epilogue::default());
        for (first, output) in (first..).step_by(block).zip(output.chunks_mut(block * self.width)) {
            let count = output.len() / self.width;
            let (rows, scores) = (
                [Axis::of_rows(count, queries.row_step, self.keys)],
                &mut scores[..count * self.keys],
            );
            let product = Product {
                step: queries.column_step,
                ..Product::of_rows(&rows, self.depth, self.keys)
            };
            let own = &queries.values[first * queries.row_step..];
            multiply(isa, Pool::INLINE, &product, own, keys, bare, scores);
            isa.vectorised(
                #[inline(always)]
                || {
                    for (query, row) in (first..).zip(scores.chunks_mut(self.keys)) {
                        let (added, step) = mask.map_or((&[0.0][..], 0), |mask| {
                            (&mask.values[query * mask.row_step..], mask.column_step)
                        });
                        match step {
                            0 => row.iter_mut().for_each(|x| *x = *x * self.scale + added[0]),
                            _ => row
                                .iter_mut()
                                .zip(added)
                                .for_each(|(x, add)| *x = *x * self.scale + add),
                        }
                    }
                },
            );
            Transform::Softmax.apply(isa, None, scores, self.keys);
            let rows = [Axis::of_rows(count, self.keys, self.width)];
            let product = Product::of_rows(&rows, self.keys, self.width);
            multiply(isa, Pool::INLINE, &product, scores, values, bare, output);
        }
        Ok(())
    }
}
