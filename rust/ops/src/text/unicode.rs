//! Between encoded strings and Unicode code points.

use super::elements::{each_string, quoted, row_ranges, row_splits};
use crate::prelude::*;

macro_rules! decoder {
    ($head:literal) => {
        Op::new(
            concat!(
                $head,
                "; input_encoding: string; errors: {'strict', 'replace', 'ignore'} = 'replace';
                 replacement_char: int = 65533; replace_control_characters: bool = false;
                 Tsplits: index = int64"
            ),
            decoded_shape,
            decode,
        )
    };
}

pub(super) const OPS: &[Op] = &[
    decoder!("UnicodeDecode(input: string) -> row_splits: Tsplits, char_values: int32"),
    decoder!(
        "UnicodeDecodeWithOffsets(input: string)
         -> row_splits: Tsplits, char_values: int32, char_to_byte_starts: int64"
    ),
    Op::new(
        "UnicodeEncode(input_values: int32, input_splits: Tsplits) -> output: string;
         errors: {'ignore', 'replace', 'strict'} = 'replace';
         output_encoding: {'UTF-8', 'UTF-16-BE', 'UTF-32-BE'}; replacement_char: int = 65533;
         Tsplits: index = int64",
        |infer| {
            let ([_], [splits]) = (infer.shape(0).with_rank()?, infer.shape(1).with_rank()?);
            infer.output(PartialShape::new([splits.and_then(|splits| splits.checked_sub(1))]))
        },
        encode,
    ),
    Op::new(
        "UnicodeTranscode(input: string) -> output: string; input_encoding: string;
         output_encoding: {'UTF-8', 'UTF-16-BE', 'UTF-32-BE'};
         errors: {'strict', 'replace', 'ignore'} = 'replace'; replacement_char: int = 65533;
         replace_control_characters: bool = false",
        shapes::unchanged,
        transcode,
    ),
];

#[derive(Clone, Copy)]
enum Encoding {
    Utf8,
    Utf16,
    Utf32,
}

impl Encoding {
    fn named(name: &str) -> Result<Self> {
        match name.replace(['-', '_'], "").to_ascii_uppercase().as_str() {
            "UTF8" => Ok(Self::Utf8),
            "UTF16BE" => Ok(Self::Utf16),
            "UTF32BE" => Ok(Self::Utf32),
            _ => Err(invalid!("the encoding must be UTF-8, UTF-16-BE or UTF-32-BE, not '{name}'")),
        }
    }

    /// The first character of a string that is not empty, if it is valid, and its length.
    fn first(self, text: &[u8]) -> (Option<char>, usize) {
        match self {
            Self::Utf8 => {
                let chunk =
                    text[..text.len().min(4)].utf8_chunks().next().expect("text is not empty");
                let first = chunk.valid().chars().next();
                (first, first.map_or(chunk.invalid().len(), char::len_utf8))
            }
            Self::Utf16 => {
                let units = text.as_chunks().0.iter().map(|&unit| u16::from_be_bytes(unit));
                let first = char::decode_utf16(units).next().and_then(Result::ok);
                (first, 2 * first.map_or(1, char::len_utf16))
            }
            Self::Utf32 => {
                (text.first_chunk().and_then(|&unit| char::from_u32(u32::from_be_bytes(unit))), 4)
            }
        }
    }

    fn push(self, character: char, output: &mut Vec<u8>) {
        match self {
            Self::Utf8 => output.extend(character.encode_utf8(&mut [0; 4]).bytes()),
            Self::Utf16 => {
                output.extend(
                    character.encode_utf16(&mut [0; 2]).iter().flat_map(|unit| unit.to_be_bytes()),
                );
            }
            Self::Utf32 => output.extend(u32::from(character).to_be_bytes()),
        }
    }
}

/// Whether a bad character is an error, and if not, what takes its place.
fn error_policy(attrs: &Attrs) -> Result<(bool, Option<char>)> {
    let (errors, code) = (attrs.text("errors")?, attrs.int("replacement_char")?);
    let replacement = u32::try_from(code).ok().and_then(char::from_u32);
    ensure!(replacement.is_some(), "replacement_char {code} is not a Unicode character");
    Ok((errors == "strict", replacement.filter(|_| errors != "ignore")))
}

fn decoded_shape(infer: &mut Infer) -> Result<()> {
    infer.output(PartialShape::of_rank(1))?;
    infer.outputs([PartialShape::new([infer.shape(0).element_count().map(|count| count + 1)])])
}

struct Reader {
    encoding: Encoding,
    is_strict: bool,
    replacement: Option<char>,
    replaces_controls: bool,
}

impl Reader {
    fn new(attrs: &Attrs) -> Result<Self> {
        let encoding = Encoding::named(attrs.text("input_encoding")?)?;
        let (is_strict, replacement) = error_policy(attrs)?;
        let replaces_controls = attrs.bool("replace_control_characters")?;
        Ok(Self { encoding, is_strict, replacement, replaces_controls })
    }

    /// Calls `found` with each character and its offset.
    fn read(&self, text: &[u8], mut found: impl FnMut(char, usize)) -> Result<()> {
        let mut offset = 0;
        while offset < text.len() {
            let (character, len) = self.encoding.first(&text[offset..]);
            ensure!(
                character.is_some() || !self.is_strict,
                "byte {offset} of {} is badly encoded",
                quoted(text)
            );
            let character =
                character.filter(|&character| character >= ' ' || !self.replaces_controls);
            if let Some(character) = character.or(self.replacement) {
                found(character, offset);
            }
            offset += len;
        }
        Ok(())
    }
}

fn transcode(setup: &Setup) -> KernelResult {
    let reader = Reader::new(setup.attrs)?;
    let encoding = Encoding::named(setup.attrs.text("output_encoding")?)?;
    each_string(move |text| {
        let mut output = Vec::new();
        reader.read(text, |character, _| encoding.push(character, &mut output))?;
        Ok(ByteString::from(output))
    })
}

fn decode(setup: &Setup) -> KernelResult {
    let reader = Reader::new(setup.attrs)?;
    let (dtype, has_offsets) = (setup.output_dtype(0), setup.outputs.len() == 3);
    kernel(move |call| {
        let (mut codes, mut offsets, mut lengths) = (Vec::new(), Vec::new(), Vec::new());
        for text in call.inputs[0].values::<ByteString>() {
            let before = codes.len();
            reader.read(text, |character, offset| {
                codes.push(character as i32);
                offsets.push(offset as i64);
            })?;
            lengths.push(codes.len() - before);
        }
        let mut outputs = vec![row_splits(dtype, &lengths)?, Tensor::vector(&codes)?];
        outputs.extend(has_offsets.then(|| Tensor::vector(&offsets)).transpose()?);
        Ok(outputs)
    })
}

fn encode(setup: &Setup) -> KernelResult {
    let encoding = Encoding::named(setup.attrs.text("output_encoding")?)?;
    let (is_strict, replacement) = error_policy(setup.attrs)?;
    kernel(move |call| {
        let [len] = call.inputs[0].dims("input_values")?;
        let mut texts = Vec::new();
        for row in row_ranges(&call.inputs[1], len)? {
            let mut text = Vec::new();
            for &code in &call.inputs[0].values::<i32>()[row] {
                let character = char::from_u32(code as u32);
                ensure!(character.is_some() || !is_strict, "{code} is not a Unicode character");
                if let Some(character) = character.or(replacement) {
                    encoding.push(character, &mut text);
                }
            }
            texts.push(ByteString::from(text));
        }
        Tensor::vector(&texts)
    })
}
