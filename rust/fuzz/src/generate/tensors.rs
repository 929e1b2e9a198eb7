//! Shapes and tensors that mostly agree with one another.

use tinytf_tensor::{ByteString, DType, PartialShape, Result, Shape, Tensor, element_count};
use tinytf_tensor::{bf16, c64, c128, dispatch, f16};

use super::hints::{Fill, Form, HINTS};
use crate::Random;
use crate::choices::Choices;

/// Sizes on both sides of the SIMD widths and tile sizes.
const SIZES: &[usize] = &[2, 1, 3, 4, 0, 1, 5, 6, 7, 8, 9, 16, 17, 33, 65];
const HUGE_SIZES: &[usize] = &[1 << 24, (1 << 31) - 1, 1 << 31, 1 << 40, 1 << 61, (1 << 63) - 1];
const MAX_ELEMENTS: usize = 4096;

#[rustfmt::skip]
pub const INTS: &[i64] = &[
    0, 1, 2, 3, 4, 5, 6, 7, 8, -1, -2, -3, -4, -5, 0, 1, 2, 3, -1, 16, 31, 33, 63, 64, 100, 255, 256,
    1000, 4096, 65535, 1 << 20, (1 << 24) - 1, 1 << 30, (1 << 31) - 2, (1 << 31) - 1, 1 << 31,
    -(1 << 31), 1 - (1 << 31), 1 << 32, 1 << 40, 1 << 62, i64::MAX - 1, i64::MAX, i64::MIN,
    i64::MIN + 1,
];

#[rustfmt::skip]
pub const FLOATS: &[f64] = &[
    0.0, -0.0, 0.5, 1.0, -1.0, 2.5, -7.5, 1e-3, 1e-30, 1e-44, 1e4, 1e9, -1e9, 1e18, -1e18, 3e38,
    -3e38, 1e300, f64::INFINITY, f64::NEG_INFINITY, f64::NAN,
];

#[rustfmt::skip]
const WORDS: &[&[u8]] = &[
    b"a", b"b", b"c", b"", b" ", b",", b"1", b"-2.5e3", b"99999999999999999999", b"1,2", b"\"a\"\"\",",
    b"a b  c", b"\xff\xfe", b"h\xc3\xa9\xf0\x9f\x98\x80", b"\xf0\x9f", b"(a*)(b|$)", b"\\1\\9", b"%s %s",
    b"YWJj", b"0", b"utf-8", b"UTF-16-BE", b"ij,jk->ik", b"...i,i...->...", b"ii->i", b"ab->baa",
    b"ROW_SPLITS", b"VALUE_ROWIDS", b"FIRST_DIM_SIZE", b"Add", b"Mul", b"Tanh", b"BiasAdd", b"Relu",
    b"relu", b"IGNORE", b"INTEGER_FAST", b"2 2 0,1:-", b"\x0a\x08\x0a\x01a\x15\0\0\0\0",
];

/// What the parts of one case have in common.
#[derive(Clone)]
pub struct Theme {
    pub sizes: Shape,
    pub dtype: DType,
    /// The length of lists of inputs, outputs and attributes.
    pub count: usize,
    /// Bytes straight from the fuzzer, for strings.
    pub text: ByteString,
}

/// Changes a size or the rank, or makes the shape empty and huge.
fn spoil_shape(shape: &mut Shape, choices: &mut Choices) {
    let (resized, size) = (choices.unusual(), choices.pick(SIZES));
    let (hollowed, huge) = (choices.unusual(), choices.pick(HUGE_SIZES));
    match choices.unusual() {
        Some(..32) => drop(shape.pop()),
        Some(32..64) => shape.insert(0, 1),
        Some(64..80) => shape.push(size),
        Some(80..84) => shape.insert_many(0, [1; 250]),
        _ => {}
    }
    let rank = shape.len();
    if let Some(axis) = resized.filter(|_| rank > 0) {
        shape[axis % rank] = size;
    }
    if let Some(axes) = hollowed.filter(|_| rank > 0) {
        shape[axes / 8 % rank] = huge;
        shape[axes % rank] = 0;
    }
}

impl Theme {
    pub fn new(rank: usize, text: &[u8], choices: &mut Choices) -> Self {
        let choices = &mut choices.share(16);
        let count = choices.pick_unusual(&[0, 2, 3]).unwrap_or(1);
        let rank = choices.pick_unusual(&[0, 1, 2, 3, 4, 5, 6]).unwrap_or(rank);
        let all = choices.pick_unusual(SIZES).unwrap_or(2);
        let sizes = [(); 6].map(|()| choices.pick_unusual(SIZES).unwrap_or(all));
        let mut sizes = Shape::from_slice(&sizes[..rank]);
        spoil_shape(&mut sizes, choices);
        let dtype = choices.pick_unusual(&DType::ALL[1..]).unwrap_or(DType::F32);
        Self { sizes, dtype, count, text: ByteString::copy_from_slice(text) }
    }

    pub fn shape(&self, letters: &str, choices: &mut Choices) -> Shape {
        let (sizes, mut shape) = (&self.sizes, Shape::new());
        let (first, last) = (*sizes.first().unwrap_or(&1), *sizes.last().unwrap_or(&1));
        for letter in letters.bytes() {
            match letter {
                b'*' => shape.extend_from_slice(sizes),
                b'+' => shape.extend(sizes.iter().copied().skip(1)),
                b'n' => shape.push(first),
                b'm' => shape.push(first + 1),
                b'c' => shape.push(last),
                b'D' => shape.push(last.saturating_mul(2)),
                b'Q' => shape.push(last.saturating_mul(4)),
                b'r' => shape.push(sizes.len()),
                b'k' => shape.push(self.count),
                digit => shape.push((digit - b'0').into()),
            }
        }
        spoil_shape(&mut shape, choices);
        shape
    }

    /// A negative number stands for the text.
    pub fn word(&self, number: i64) -> ByteString {
        let listed = |number: usize| ByteString::from(WORDS[number % WORDS.len()]);
        usize::try_from(number).map_or_else(|_| self.text.clone(), listed)
    }

    pub fn tensor(&self, dtype: DType, usual: Form, choices: &mut Choices) -> Result<Tensor> {
        let mut other = || choices.pick_unusual(HINTS).map_or(usual, |hint| hint.2);
        let (letters, fill) = (other().0, other().1);
        let mut shape = self.shape(letters, choices);
        while !element_count(&shape).is_ok_and(|count| count <= MAX_ELEMENTS) {
            shape.truncate(tinytf_tensor::MAX_RANK);
            let largest = shape.iter_mut().max().expect("a scalar is small");
            *largest = (*largest / 2).min(8);
        }
        let (len, mut random) = (element_count(&shape)?, Random(choices.byte() as u64));
        let usual = |position: usize| match fill {
            Fill::Same(value) => value,
            Fill::Count => position as i64,
            Fill::Row => (position / shape.last().unwrap_or(&1)) as i64,
            Fill::Sizes => self.sizes.get(position).map_or(1, |&size| size as i64),
            Fill::Noise => random.below(5) as i64 - i64::from(!dtype.is_integer()),
        };
        let mut values: Vec<_> = (0..len).map(usual).map(|int| (int, int as f64)).collect();
        for _ in 0..2 {
            let (position, edge) = (choices.unusual(), choices.byte());
            let int =
                if dtype == DType::String { edge as i64 - 32 } else { INTS[edge % INTS.len()] };
            let edge = (int, FLOATS[edge % FLOATS.len()]);
            match position.filter(|_| len > 0) {
                Some(..32) => values.fill(edge),
                Some(position) => values[position % len] = edge,
                None => {}
            }
        }
        self.convert(dtype, &shape, &values)
    }

    /// Each element is given as an integer and as a float.
    #[allow(clippy::unnecessary_cast, clippy::useless_conversion)]
    fn convert(&self, dtype: DType, shape: &[usize], values: &[(i64, f64)]) -> Result<Tensor> {
        let (int, float) = (|at: usize| values[at].0, |at: usize| values[at].1);
        match dtype {
            DType::String => Tensor::from_fn(shape, |at| self.word(int(at))),
            DType::Bool => Tensor::from_fn(shape, |at| int(at) & 1 == 1),
            DType::F32 => Tensor::from_fn(shape, |at| float(at) as f32),
            DType::F64 => Tensor::from_fn(shape, float),
            DType::F16 => Tensor::from_fn(shape, |at| f16::from_f64(float(at))),
            DType::BF16 => Tensor::from_fn(shape, |at| bf16::from_f64(float(at))),
            DType::C64 => Tensor::from_fn(shape, |at| c64::new(float(at) as f32, 1.0)),
            DType::C128 => Tensor::from_fn(shape, |at| c128::new(float(at), 0.0)),
            _ => dispatch!(dtype, integer, T => {
                let nearest = |int: i64| if int < 0 && T::MIN != 0 { T::MIN } else { T::MAX };
                let saturated = |at| T::try_from(int(at)).unwrap_or(nearest(int(at)));
                Ok(Tensor::from_fn(shape, saturated)?.reinterpret(dtype))
            }),
        }
    }
}

/// What a graph might say of a tensor of this shape. The last kind is a lie, for shape functions.
pub fn declared_shape(shape: &[usize], kind: usize, mask: usize) -> PartialShape {
    let hide = |other| {
        let dim = |(axis, &size)| if mask >> (axis % 5) & 1 == 0 { other } else { Some(size) };
        PartialShape::new(shape.iter().enumerate().map(dim))
    };
    match kind % 8 {
        0 | 1 => PartialShape::unknown(),
        2..5 => PartialShape::known(shape),
        5 | 6 => hide(None),
        _ => hide(Some(HUGE_SIZES[mask % HUGE_SIZES.len()])),
    }
}
