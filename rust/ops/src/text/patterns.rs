//! Regular expressions in RE2's dialect.

use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex, PoisonError};

use regex::bytes::{Regex, RegexBuilder};

use super::elements::{TextMade, each_string, map_strings, quoted, scalar};
use crate::prelude::*;

pub(super) const OPS: &[Op] = &[
    Op::new(
        "StaticRegexFullMatch(input: string) -> output: bool; pattern: string",
        shapes::unchanged,
        |setup| {
            let regex = compile(setup.attrs.bytes("pattern")?, true)?;
            each_string(move |text| Ok(regex.is_match(text)))
        },
    ),
    Op::new(
        "RegexFullMatch(input: string, pattern: string) -> output: bool",
        matched_shape,
        full_match,
    ),
    Op::new(
        "StaticRegexReplace(input: string) -> output: string; pattern: string; rewrite: string;
         replace_global: bool = true",
        shapes::unchanged,
        |setup| {
            let regex = Arc::new(compile(setup.attrs.bytes("pattern")?, false)?);
            let is_global = setup.attrs.bool("replace_global")?;
            let replacer = Replacer::new(regex, setup.attrs.bytes("rewrite")?, is_global)?;
            kernel(move |call| replacer.apply_to_each(&call.inputs[0]))
        },
    ),
    Op::new(
        "RegexReplace(input: string, pattern: string, rewrite: string) -> output: string;
         replace_global: bool = true",
        matched_shape,
        replace,
    ),
];

fn matched_shape(infer: &mut Infer) -> Result<()> {
    infer.inputs[1..].iter().try_for_each(|fact| fact.shape.with_rank::<0>().map(drop))?;
    shapes::unchanged(infer)
}

/// Code points that RE2 lets a pattern name, though no text holds them.
const SURROGATES: RangeInclusive<u32> = 0xd800..=0xdfff;
const NOTHING: &str = r"[^\x{0}-\x{10ffff}]";
/// The most bytes of a compiled pattern. A counted class of all letters takes a few dozen million.
const MAX_COMPILED: usize = 1 << 26;

/// Rewrites a pattern where the `regex` crate would read it differently from RE2.
struct Translator<'a> {
    rest: &'a str,
    output: String,
    in_class: bool,
}

impl<'a> Translator<'a> {
    fn next(&mut self) -> Option<char> {
        let next = self.rest.chars().next()?;
        self.rest = &self.rest[next.len_utf8()..];
        Some(next)
    }

    fn skip(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    /// What comes before `end`, or all that is left. Both are consumed.
    fn until(&mut self, end: &str) -> &'a str {
        let before;
        (before, self.rest) = self.rest.split_once(end).unwrap_or((self.rest, ""));
        before
    }

    fn literal(&mut self, character: char) {
        self.output += &regex::escape(character.encode_utf8(&mut [0; 4]));
    }

    /// Follows a backslash. Returns whether the escape is one character rather than a set.
    fn escape(&mut self) -> bool {
        let letter = self.next();
        let set = match letter {
            Some('d') => "[0-9]",
            Some('D') => "[^0-9]",
            Some('w') => "[0-9A-Za-z_]",
            Some('W') => "[^0-9A-Za-z_]",
            Some('s') => r"[\t\n\f\r ]",
            Some('S') => r"[^\t\n\f\r ]",
            Some('b') => r"(?-u:\b)",
            Some('B') => r"(?-u:\B)",
            Some('C') => "(?s-u:.)",
            Some('Q') => &regex::escape(self.until(r"\E")),
            Some(letter @ ('p' | 'P')) => {
                let is_braced = self.skip("{");
                let is_negated = (letter == 'P') != (is_braced && self.skip("^"));
                let name = if is_braced {
                    self.until("}").to_owned()
                } else {
                    self.next().into_iter().collect()
                };
                let set = match &*name {
                    "Cs" => NOTHING.to_owned(),
                    // RE2 leaves out the code points that are not assigned.
                    "C" => r"\p{Cc}\p{Cf}\p{Co}".to_owned(),
                    _ => format!(r"\p{{{name}}}"),
                };
                &format!("[{}{set}]", if is_negated { "^" } else { "" })
            }
            Some('x') => {
                let digits = match self.skip("{") {
                    true => self.until("}").to_owned(),
                    false => [self.next(), self.next()].into_iter().flatten().collect(),
                };
                if u32::from_str_radix(&digits, 16).is_ok_and(|code| SURROGATES.contains(&code)) {
                    return self.surrogate();
                }
                self.output += &format!(r"\x{{{digits}}}");
                return true;
            }
            Some(first @ '0'..='7')
                if first == '0' || self.rest.starts_with(|c: char| c.is_digit(8)) =>
            {
                let more = self.rest.chars().take(2).map_while(|c| c.to_digit(8));
                let (code, len) = more
                    .fold((first as u32 - 48, 0), |(code, len), digit| (code * 8 + digit, len + 1));
                self.rest = &self.rest[len..];
                self.output += &format!(r"\x{{{code:x}}}");
                return true;
            }
            Some(mark) if mark.is_ascii() && !mark.is_ascii_alphanumeric() => {
                self.literal(mark);
                return true;
            }
            _ => {
                self.output.extend(['\\'].into_iter().chain(letter));
                return true;
            }
        };
        self.output += set;
        false
    }

    /// Follows a surrogate, which is cut out of any range that it starts or ends.
    fn surrogate(&mut self) -> bool {
        let ends_range =
            self.in_class && self.output.ends_with('-') && !self.output.ends_with(r"\-");
        if ends_range {
            self.output += r"\x{d7ff}";
        } else if self.in_class && self.rest.starts_with('-') && !self.rest.starts_with("-]") {
            let end = self.rest.strip_prefix(r"-\x{").and_then(|rest| rest.split_once('}'));
            match end.filter(|end| {
                u32::from_str_radix(end.0, 16).is_ok_and(|code| SURROGATES.contains(&code))
            }) {
                Some((_, rest)) => self.rest = rest,
                None => {
                    self.output += r"\x{e000}";
                    return true;
                }
            }
        }
        self.output += NOTHING;
        false
    }

    /// Follows an opening bracket. RE2 has no nested classes or set operators.
    fn class(&mut self) {
        // The crate's own negation mistakes the gap that the surrogates leave for characters.
        let is_negated = self.skip("^");
        let (opening, closing) =
            if is_negated { (r"[\x{0}-\x{10ffff}--[", "]]") } else { ("[", "]") };
        self.output += opening;
        let (mut is_first, mut in_range, mut may_start_range) = (true, false, false);
        while let Some(character) = self.next() {
            let is_single = match character {
                ']' if !is_first => return self.output.push_str(closing),
                '-' if may_start_range && !self.rest.starts_with(']') => {
                    self.output.push('-');
                    (in_range, may_start_range) = (true, false);
                    continue;
                }
                '[' if self.rest.starts_with(':') && self.rest[1..].contains(":]") => {
                    let name = self.until(":]");
                    self.output += &format!("[{name}:]");
                    false
                }
                '\\' => self.escape(),
                _ => {
                    self.literal(character);
                    true
                }
            };
            (is_first, in_range, may_start_range) = (false, false, is_single && !in_range);
        }
    }

    /// Follows an opening brace, which is plain text unless it starts `{n}`, `{n,}` or `{n,m}`.
    fn starts_repetition(&self) -> bool {
        let after = self.rest.trim_start_matches(|c: char| c.is_ascii_digit());
        let end = after.strip_prefix(',').unwrap_or(after);
        after.len() < self.rest.len()
            && end.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with('}')
    }

    fn translate(mut self) -> String {
        while let Some(character) = self.next() {
            match character {
                '\\' => _ = self.escape(),
                '[' => {
                    self.in_class = true;
                    self.class();
                    self.in_class = false;
                }
                // Names mean nothing to a rewrite, and RE2 lets them repeat.
                '(' if self.skip("?P<") => {
                    self.until(">");
                    self.output.push('(');
                }
                '{' if !self.starts_repetition() => self.literal('{'),
                _ => self.output.push(character),
            }
        }
        self.output
    }
}

fn compile(pattern: &[u8], matches_whole: bool) -> Result<Regex> {
    let bad = |reason: &str| invalid!("Invalid pattern {}: {reason}", quoted(pattern));
    let rest = str::from_utf8(pattern).map_err(|_| bad("it is not UTF-8"))?;
    let build = |source: &str| {
        // The crate's message draws the translated pattern above the reason.
        let reason =
            |error: regex::Error| bad(error.to_string().lines().last().unwrap_or_default());
        RegexBuilder::new(source).size_limit(MAX_COMPILED).build().map_err(reason)
    };
    let source = Translator { rest, output: String::new(), in_class: false }.translate();
    let regex = build(&source)?;
    if matches_whole { build(&format!(r"\A(?:{source})\z")) } else { Ok(regex) }
}

/// The pattern that a node compiled last, since it is nearly always the next one too.
#[derive(Default)]
struct Latest(Mutex<Option<(ByteString, Arc<Regex>)>>);

impl Latest {
    fn compile(&self, pattern: &Tensor, matches_whole: bool) -> Result<Arc<Regex>> {
        let pattern: ByteString = scalar(pattern, "pattern")?;
        let mut latest = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let regex = match latest.take() {
            Some((source, regex)) if source == pattern => regex,
            _ => Arc::new(compile(&pattern, matches_whole)?),
        };
        Ok(latest.insert((pattern, regex)).1.clone())
    }
}

enum Piece {
    Byte(u8),
    Group(usize),
}

struct Replacer {
    regex: Arc<Regex>,
    pieces: Vec<Piece>,
    has_groups: bool,
    is_global: bool,
}

impl Replacer {
    fn new(regex: Arc<Regex>, rewrite: &[u8], is_global: bool) -> Result<Self> {
        let (mut pieces, mut bytes) = (Vec::new(), rewrite.iter().copied());
        while let Some(byte) = bytes.next() {
            pieces.push(match (byte == b'\\').then(|| bytes.next()) {
                None | Some(Some(b'\\')) => Piece::Byte(byte),
                Some(Some(digit @ b'0'..=b'9'))
                    if usize::from(digit - b'0') < regex.captures_len() =>
                {
                    Piece::Group(usize::from(digit - b'0'))
                }
                _ => {
                    return Err(invalid!(
                        "in the rewrite {}, a backslash must come before another one, or before \
                         the number of a group of the pattern",
                        quoted(rewrite)
                    ));
                }
            });
        }
        let has_groups = pieces.iter().any(|piece| matches!(piece, Piece::Group(_)));
        Ok(Self { regex, pieces, has_groups, is_global })
    }

    fn apply_to_each(&self, texts: &Tensor) -> Result<Tensor> {
        let made = &mut TextMade::default();
        map_strings(texts, |text| self.apply(text, made))
    }

    fn apply(&self, text: &ByteString, made: &mut TextMade) -> Result<ByteString> {
        let splits_character = |at: usize| text.get(at).is_some_and(|byte| byte & 0xc0 == 0x80);
        let matches = self
            .regex
            .find_iter(text)
            .filter(|found| !(found.is_empty() && splits_character(found.start())));
        let (mut output, mut copied) = (Vec::new(), None);
        for found in matches.take(if self.is_global { usize::MAX } else { 1 }) {
            output.extend(&text[copied.replace(found.end()).unwrap_or(0)..found.start()]);
            let groups =
                self.has_groups.then(|| self.regex.captures_at(text, found.start())).flatten();
            for piece in &self.pieces {
                let part = match *piece {
                    Piece::Byte(ref byte) => std::slice::from_ref(byte),
                    Piece::Group(index) => {
                        let group = groups.as_ref().and_then(|groups| groups.get(index));
                        group.map_or(&[][..], |group| group.as_bytes())
                    }
                };
                made.add(part.len())?;
                output.extend(part);
            }
        }
        let Some(copied) = copied else { return Ok(text.clone()) };
        output.extend(&text[copied..]);
        Ok(output.into())
    }
}

fn full_match(_: &Setup) -> KernelResult {
    let latest = Latest::default();
    kernel(move |call| {
        let regex = latest.compile(&call.inputs[1], true)?;
        map_strings(&call.inputs[0], |text| Ok(regex.is_match(text)))
    })
}

fn replace(setup: &Setup) -> KernelResult {
    let (latest, is_global) = (Latest::default(), setup.attrs.bool("replace_global")?);
    kernel(move |call| {
        let rewrite: ByteString = scalar(&call.inputs[2], "rewrite")?;
        let replacer = Replacer::new(latest.compile(&call.inputs[1], false)?, &rewrite, is_global)?;
        replacer.apply_to_each(&call.inputs[0])
    })
}
