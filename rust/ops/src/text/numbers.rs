//! Numbers to text as C's `printf` writes them, and back.

use std::str::FromStr;

use num_traits::AsPrimitive;

use super::elements::{TextMade, map_strings, quoted, trim, try_from_fn};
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
            kernel(move |call| parse_all(&call.inputs[0], dtype))
        },
    ),
];

fn parse<T: Scalar + FromStr>(text: &[u8]) -> Result<T> {
    let parse = |text: &str| {
        let is_float = T::DTYPE.is_float();
        match text.split_once(['x', 'X']) {
            Some((start @ ("0" | "-0" | "+0"), digits)) if is_float => {
                format!("{start}{}", u128::from_str_radix(digits, 16).ok()?).parse().ok()
            }
            _ => text.parse().ok(),
        }
    };
    let number = str::from_utf8(trim(text)).ok().and_then(parse);
    number.ok_or_else(|| invalid!("could not convert the string {} to {}", quoted(text), T::DTYPE))
}

/// Reads each string as `dtype`, which may be string itself.
pub(super) fn parse_all(texts: &Tensor, dtype: DType) -> Result<Tensor> {
    if dtype == DType::String {
        return Ok(texts.clone());
    }
    dispatch!(dtype, [f32, f64, i32, i64, u32, u64], T => map_strings(texts, |text| parse::<T>(text)))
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
    Conversion { precision, notation: Notation::Shortest, ..Conversion::default() }.float(value)
}

impl Conversion {
    fn pad(self, sign: &str, body: &[u8], zeros_allowed: bool) -> Vec<u8> {
        let spare = self.width.saturating_sub(sign.len() + body.len());
        match self.flag {
            b'-' => [sign.as_bytes(), body, &b" ".repeat(spare)].concat(),
            b'0' if zeros_allowed => [sign.as_bytes(), &b"0".repeat(spare), body].concat(),
            _ => [&b" ".repeat(spare), sign.as_bytes(), body].concat(),
        }
    }

    fn sign(self, is_negative: bool) -> &'static str {
        match self.flag {
            _ if is_negative => "-",
            b'+' => "+",
            b' ' => " ",
            _ => "",
        }
    }

    fn integer(self, value: i128, is_unsigned: bool) -> Vec<u8> {
        let sign = if is_unsigned { "" } else { self.sign(value < 0) };
        self.pad(sign, value.unsigned_abs().to_string().as_bytes(), true)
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

    fn float(self, value: f64) -> String {
        let body = match value.abs() {
            size if size.is_finite() => self.magnitude(size),
            size => size.to_string().to_lowercase(),
        };
        let text =
            self.pad(self.sign(value.is_sign_negative()), body.as_bytes(), value.is_finite());
        String::from_utf8_lossy(&text).into_owned()
    }

    fn complex(self, re: f64, im: f64) -> Vec<u8> {
        format!("({},{})", self.float(re), self.float(im)).into()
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
    fn each<T: Scalar>(input: &Tensor, show: impl Fn(&T) -> Vec<u8>) -> Result<Tensor> {
        let (values, mut made) = (input.values(), TextMade::default());
        try_from_fn(input.shape(), |i| {
            let text = show(&values[i]);
            made.add(text.len()).map(|()| Bytes::from(text))
        })
    }
    let dtype = setup.input_dtype(0);
    let style = conversion(setup.attrs, dtype)?;
    kernel(move |call| {
        let input = &call.inputs[0];
        match dtype {
            DType::String => each(input, |text: &Bytes| style.pad("", text, false)),
            DType::Bool => each(input, |value: &bool| value.to_string().into()),
            DType::C64 => {
                each(input, |value: &c64| style.complex(value.re.into(), value.im.into()))
            }
            DType::C128 => each(input, |value: &c128| style.complex(value.re, value.im)),
            _ if dtype.is_float() => {
                dispatch!(dtype, float, T => each(input, |value: &T| style.float(value.as_()).into()))
            }
            _ => dispatch!(dtype, integer, T => {
                each(input, |&value: &T| style.integer(value.into(), dtype.is_unsigned()))
            }),
        }
    })
}
