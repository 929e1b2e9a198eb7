//! FarmHash's 64-bit fingerprint. The `farmhash` crate is wrong for lengths of 128, 192 and so on.

const K0: u64 = 0xc3a5_c85c_97cb_3127;
const K1: u64 = 0xb492_b66f_be98_f273;
const K2: u64 = 0x9ae1_6a3b_2f90_404f;
const SEED: u64 = 81;

/// The little-endian number in `N` bytes.
fn read<const N: usize>(text: &[u8], offset: usize) -> u64 {
    let mut bytes = [0; 8];
    bytes[..N].copy_from_slice(&text[offset..][..N]);
    u64::from_le_bytes(bytes)
}

fn sum<const N: usize>(terms: [u64; N]) -> u64 {
    terms.into_iter().fold(0, u64::wrapping_add)
}

pub(super) fn fold(value: u64) -> u64 {
    value ^ value >> 47
}

fn pair(first: u64, second: u64, factor: u64) -> u64 {
    let mixed = fold((first ^ second).wrapping_mul(factor));
    fold((second ^ mixed).wrapping_mul(factor)).wrapping_mul(factor)
}

/// Mixes four words, of which the second is offset by `salt`.
fn quad([a, b, c, d]: [u64; 4], salt: u64, factor: u64) -> (u64, u64) {
    let first = sum([sum([a, b]).rotate_right(43), c.rotate_right(30), d]);
    (first, pair(first, sum([a, sum([b, salt]).rotate_right(18), c]), factor))
}

/// The state of the hash of more than 64 bytes.
#[derive(Default)]
struct State {
    x: u64,
    y: u64,
    z: u64,
    v: [u64; 2],
    w: [u64; 2],
}

impl State {
    fn absorb(&mut self, block: &[u8], factor: u64, weight: u64) {
        let word = |index: usize| read::<8>(block, 8 * index);
        let half = |first: usize, a: u64, b: u64| {
            let start = sum([a, word(first)]);
            let end = sum([start, word(first + 1), word(first + 2)]);
            let turned = sum([b, start, word(first + 3)]).rotate_right(21);
            [sum([end, word(first + 3)]), sum([turned, end.rotate_right(44), start])]
        };
        let Self { x, y, z, v, w } = *self;
        let x = sum([x, y, v[0], word(1)]).rotate_right(37).wrapping_mul(factor);
        let x = x ^ w[1].wrapping_mul(weight);
        let y = sum([y, v[1], word(6)]).rotate_right(42).wrapping_mul(factor);
        let y = sum([y, v[0].wrapping_mul(weight), word(5)]);
        let z = sum([z, w[0]]).rotate_right(33).wrapping_mul(factor);
        let v = half(0, v[1].wrapping_mul(factor), sum([x, w[0]]));
        *self = Self { x: z, y, z: x, v, w: half(4, sum([z, w[1]]), sum([y, word(2)])) };
    }
}

fn long(text: &[u8]) -> u64 {
    let x = sum([SEED.wrapping_mul(K2), read::<8>(text, 0)]);
    let y = sum([SEED.wrapping_mul(K1), 113]);
    let z = fold(sum([y.wrapping_mul(K2), 113])).wrapping_mul(K2);
    let (mut state, last) = (State { x, y, z, ..State::default() }, text.len() - 1);
    text[..last].chunks_exact(64).for_each(|block| state.absorb(block, K1, 1));

    let factor = K1 + ((state.z & 0xff) << 1);
    state.w[0] = sum([state.w[0], last as u64 % 64]);
    state.v[0] = sum([state.v[0], state.w[0]]);
    state.w[0] = sum([state.w[0], state.v[0]]);
    state.absorb(&text[last - 63..], factor, 9);
    let State { x, y, z, v, w } = state;
    let first = sum([pair(v[0], w[0], factor), fold(y).wrapping_mul(K0), z]);
    pair(first, sum([pair(v[1], w[1], factor), x]), factor)
}

pub(super) fn fingerprint(text: &[u8]) -> u64 {
    let (len, size) = (text.len(), text.len() as u64);
    let (factor, word) = (K2 + 2 * size, |offset| read::<8>(text, offset));
    let ends = |scale: u64| {
        let (c, d) = (word(len - 8).wrapping_mul(factor), word(len - 16).wrapping_mul(K2));
        quad([word(0).wrapping_mul(scale), word(8), c, d], K2, factor)
    };
    match len {
        0 => K2,
        1..4 => {
            let front = u64::from(text[0]) + (u64::from(text[len / 2]) << 8);
            let back = size + (u64::from(text[len - 1]) << 2);
            fold(front.wrapping_mul(K2) ^ back.wrapping_mul(K0)).wrapping_mul(K2)
        }
        4..8 => pair(size + (read::<4>(text, 0) << 3), read::<4>(text, len - 4), factor),
        8..=16 => {
            let (a, b) = (sum([word(0), K2]), word(len - 8));
            let first = sum([b.rotate_right(37).wrapping_mul(factor), a]);
            pair(first, sum([a.rotate_right(25), b]).wrapping_mul(factor), factor)
        }
        17..=32 => ends(K1).1,
        33..=64 => {
            let (y, z) = ends(K2);
            let [c, d] = [(y, 32), (z, 24)]
                .map(|(seed, back)| sum([seed, word(len - back)]).wrapping_mul(factor));
            quad([word(16).wrapping_mul(factor), word(24), c, d], word(0).wrapping_mul(K2), factor)
                .1
        }
        _ => long(text),
    }
}
