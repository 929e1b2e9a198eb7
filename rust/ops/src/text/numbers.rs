//! Numbers to text as C's `printf` writes them, and back.

use std::str::FromStr;

use num_traits::AsPrimitive;
use tinytf_compute::Pool;

use super::elements::{map_strings_on, quoted, trim, write_strings};
use crate::prelude::*;

/// The most that `width` and `precision` may be.
const MAX_DIGITS: usize = 1 << 14;

pub(super) const OPS: &[Op] = &[
    Op::new(
        "AsString(input: T) -> output: string; T: {number, bool, variant, string};
         precision: int = -1; scientific: bool = false; shortest: bool = false; width: int = -1;
         fill: string = ''",
        shapes::unchanged,
        as_string,
    ),
    Op::new(
        "StringToNumber(string_tensor: string) -> output: out_type;
         out_type: {float32, float64, int32, int64, uint32, uint64} = float32",
        shapes::unchanged,
        |setup| {
            let dtype = setup.output_dtype(0);
            kernel(move |call| parse_all(call.pool, &call.inputs[0], dtype))
        },
    ),
];

#[inline]
pub(super) fn parse<T: Scalar + FromStr>(text: &[u8]) -> Result<T> {
    let hexadecimal = |text: &str| match text.split_once(['x', 'X']) {
        Some((start @ ("0" | "-0" | "+0"), digits)) if T::DTYPE.is_float() => {
            format!("{start}{}", u128::from_str_radix(digits, 16).ok()?).parse().ok()
        }
        _ => None,
    };
    let digits = str::from_utf8(trim(text)).ok();
    let number = digits.and_then(|text| text.parse().ok().or_else(|| hexadecimal(text)));
    number.ok_or_else(|| invalid!("could not convert the string {} to {}", quoted(text), T::DTYPE))
}

/// Reads each string as `dtype`, which may be string itself.
pub(super) fn parse_all(pool: Pool, texts: &Tensor, dtype: DType) -> Result<Tensor> {
    if dtype == DType::String {
        return Ok(texts.clone());
    }
    dispatch!(dtype, [f32, f64, i32, i64, u32, u64], T => {
        map_strings_on(pool, texts, |text| parse::<T>(text))
    })
}

/// The digits and exponent of `%e`.
fn scientific_parts(value: f64, precision: usize) -> (String, i32) {
    let text = format!("{value:.precision$e}");
    let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    (digits.to_owned(), exponent.parse().unwrap_or(0))
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Notation {
    #[default]
    Fixed,
    Scientific,
    Shortest,
}

/// A `printf` conversion with at most one flag.
#[derive(Clone, Copy, Default)]
struct Conversion {
    flag: u8,
    width: usize,
    precision: usize,
    notation: Notation,
}

/// As `%.*g` writes it.
pub(super) fn general(value: f64, precision: usize) -> String {
    let (style, mut text) = (Conversion::default(), Vec::new());
    Conversion { precision, notation: Notation::Shortest, ..style }.float(value, &mut text);
    String::from_utf8_lossy(&text).into_owned()
}

impl Conversion {
    fn pad(self, sign: &str, body: &[u8], zeros_allowed: bool, text: &mut Vec<u8>) {
        let spare = self.width.saturating_sub(sign.len() + body.len());
        let [before, zeros, after] = match self.flag {
            b'-' => [0, 0, spare],
            b'0' if zeros_allowed => [0, spare, 0],
            _ => [spare, 0, 0],
        };
        text.resize(text.len() + before, b' ');
        text.extend(sign.bytes());
        text.resize(text.len() + zeros, b'0');
        text.extend_from_slice(body);
        text.resize(text.len() + after, b' ');
    }

    fn sign(self, is_negative: bool) -> &'static str {
        match self.flag {
            _ if is_negative => "-",
            b'+' => "+",
            b' ' => " ",
            _ => "",
        }
    }

    fn integer(self, value: i128, is_unsigned: bool, text: &mut Vec<u8>) {
        let sign = if is_unsigned { "" } else { self.sign(value < 0) };
        self.pad(
            sign,
            itoa::Buffer::new().format(value.unsigned_abs() as u64).as_bytes(),
            true,
            text,
        );
    }

    fn magnitude(self, value: f64) -> String {
        let precision = self.precision;
        let (mut digits, exponent) = match self.notation {
            Notation::Fixed => (format!("{value:.precision$}"), None),
            Notation::Scientific => {
                let (digits, exponent) = scientific_parts(value, precision);
                (digits, Some(exponent))
            }
            Notation::Shortest => match scientific_parts(value, precision.max(1) - 1) {
                (_, exponent) if (-4..precision.max(1) as i32).contains(&exponent) => {
                    let decimals = (precision.max(1) as i32 - 1 - exponent) as usize;
                    (format!("{value:.decimals$}"), None)
                }
                (digits, exponent) => (digits, Some(exponent)),
            },
        };
        match (self.flag == b'#', digits.contains('.')) {
            (true, false) => digits.push('.'),
            (false, true) if self.notation == Notation::Shortest => {
                digits.truncate(digits.trim_end_matches('0').trim_end_matches('.').len());
            }
            _ => {}
        }
        digits + &exponent.map(|exponent| format!("e{exponent:+03}")).unwrap_or_default()
    }

    fn float(self, value: f64, text: &mut Vec<u8>) {
        let (sign, size) = (self.sign(value.is_sign_negative()), value.abs());
        // A float32 times a small power of ten is exact, so rounding that gives the digits.
        let is_plain = self.notation == Notation::Fixed && (1..=9).contains(&self.precision);
        if is_plain && size < 1e6 && f64::from(size as f32) == size {
            let unit = 10u64.pow(self.precision as u32);
            let mut rest = (size * unit as f64).round_ties_even() as u64;
            let (mut body, mut start) = ([b'.'; 20], 20);
            while rest > 0 || 20 - start < self.precision + 2 {
                start -= 1;
                if 19 - start != self.precision {
                    (body[start], rest) = (b'0' + (rest % 10) as u8, rest / 10);
                }
            }
            return self.pad(sign, &body[start..], true, text);
        }
        let body =
            if size.is_finite() { self.magnitude(size) } else { size.to_string().to_lowercase() };
        self.pad(sign, body.as_bytes(), value.is_finite(), text);
    }

    fn complex(self, re: f64, im: f64, text: &mut Vec<u8>) {
        for (before, part) in [(b'(', re), (b',', im)] {
            text.push(before);
            self.float(part, text);
        }
        text.push(b')');
    }
}

fn conversion(attrs: &Attrs, dtype: DType) -> Result<Conversion> {
    let optional = |name| attrs.int(name).map(|value| usize::try_from(value).ok());
    let (width, precision) = (optional("width")?, optional("precision")?);
    ensure!(
        width.max(precision) <= Some(MAX_DIGITS),
        "width and precision must be at most {MAX_DIGITS}"
    );
    let notation = match (attrs.bool("scientific")?, attrs.bool("shortest")?) {
        (true, true) => return Err(invalid!("scientific and shortest cannot both be true")),
        (true, false) => Notation::Scientific,
        (false, true) => Notation::Shortest,
        (false, false) => Notation::Fixed,
    };
    ensure!(
        dtype.is_float()
            || dtype.is_complex()
            || (notation == Notation::Fixed && precision.is_none()),
        "precision, scientific and shortest do not apply to {dtype}"
    );
    let flag = match attrs.bytes("fill")?[..] {
        [] => 0,
        [flag @ (b' ' | b'+' | b'-' | b'0' | b'#')] => flag,
        ref fill => return Err(invalid!("fill must be one of ' +-0#', not {}", quoted(fill))),
    };
    Ok(Conversion { flag, width: width.unwrap_or(0), precision: precision.unwrap_or(6), notation })
}

fn as_string(setup: &Setup) -> KernelResult {
    fn each<T: Scalar>(call: &Call, show: impl Fn(&T, &mut Vec<u8>) + Sync) -> Result<Tensor> {
        let values = call.inputs[0].values();
        write_strings(call.pool, call.inputs[0].shape(), |at, text, made| {
            let before = text.len();
            show(&values[at], text);
            made.add(text.len() - before)
        })
    }
    let dtype = setup.input_dtype(0);
    let style = conversion(setup.attrs, dtype)?;
    kernel(move |call| match dtype {
        DType::String => each(call, |value: &ByteString, text| style.pad("", value, false, text)),
        DType::Bool => each(call, |value: &bool, text| text.extend(value.to_string().bytes())),
        DType::C64 => each(call, |z: &c64, text| style.complex(z.re.into(), z.im.into(), text)),
        DType::C128 => each(call, |z: &c128, text| style.complex(z.re, z.im, text)),
        _ if dtype.is_float() => {
            dispatch!(dtype, float, T => each(call, |value: &T, text| style.float(value.as_(), text)))
        }
        _ => dispatch!(dtype, integer, T => {
            each(call, |&value: &T, text| style.integer(value.into(), dtype.is_unsigned(), text))
        }),
    })
}
