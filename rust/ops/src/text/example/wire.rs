//! Finding the features in serialized records. Those that nobody asks for are only skipped.

use prost::encoding::decode_varint;
use rustc_hash::FxHashMap;

/// The bytes are no protocol buffer.
pub(super) struct Malformed;

pub(super) enum Field<'a> {
    Number(u64),
    Fixed32([u8; 4]),
    Delimited(&'a [u8]),
    Other,
}

#[inline(always)]
pub(super) fn varint(bytes: &mut &[u8]) -> Result<u64, Malformed> {
    let (value, rest) = match **bytes {
        [low @ ..0x80, ref rest @ ..] => (low.into(), rest),
        [low, high @ ..0x80, ref rest @ ..] => (u64::from(low & 0x7f) | u64::from(high) << 7, rest),
        _ => return decode_varint(bytes).map_err(|_| Malformed),
    };
    *bytes = rest;
    Ok(value)
}

/// Shows `visit` the number and the value of each field of a message.
#[inline(always)]
pub(super) fn for_each_field<'a>(
    mut message: &'a [u8],
    mut visit: impl FnMut(u64, Field<'a>) -> Result<(), Malformed>,
) -> Result<(), Malformed> {
    while !message.is_empty() {
        let key = varint(&mut message)?;
        let len = match key & 7 {
            _ if key < 8 => return Err(Malformed),
            0 => {
                visit(key >> 3, Field::Number(varint(&mut message)?))?;
                continue;
            }
            1 => 8,
            2 => usize::try_from(varint(&mut message)?).map_err(|_| Malformed)?,
            5 => 4,
            _ => return Err(Malformed),
        };
        let field = match (key & 7, message.split_off(..len).ok_or(Malformed)?) {
            (2, bytes) => Field::Delimited(bytes),
            (_, bytes) => bytes.try_into().map_or(Field::Other, Field::Fixed32),
        };
        visit(key >> 3, field)?;
    }
    Ok(())
}

/// Shows `visit` the bytes of each field of a message that has this number.
#[inline(always)]
pub(super) fn for_each_part<'a>(
    message: &'a [u8],
    number: u64,
    mut visit: impl FnMut(&'a [u8]) -> Result<(), Malformed>,
) -> Result<(), Malformed> {
    for_each_field(message, |own, field| match field {
        Field::Delimited(bytes) if own == number => visit(bytes),
        _ if own == number => Err(Malformed),
        _ => Ok(()),
    })
}

/// The keys that are asked for, each with its place among the distinct ones.
pub(super) struct Wanted<'a>(FxHashMap<&'a [u8], usize>);

impl<'a> Wanted<'a> {
    pub fn new(keys: impl Iterator<Item = &'a String>) -> Self {
        let mut places =
            FxHashMap::with_capacity_and_hasher(keys.size_hint().0, Default::default());
        for key in keys {
            let next = places.len();
            places.entry(key.as_bytes()).or_insert(next);
        }
        Self(places)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn place(&self, key: &str) -> usize {
        self.0[key.as_bytes()]
    }

    /// Notes the last value of each wanted key in the maps that are field `number` of `record`.
    pub fn find<'b>(
        &self,
        record: &'b [u8],
        number: u64,
        found: &mut [Option<&'b [u8]>],
    ) -> Result<(), Malformed> {
        for_each_part(record, number, |map| {
            for_each_part(map, 1, |entry| {
                let (mut key, mut value) = (&[][..], &[][..]);
                for_each_field(entry, |number, field| {
                    match (number, field) {
                        (1, Field::Delimited(bytes)) => key = bytes,
                        (2, Field::Delimited(bytes)) => value = bytes,
                        (1 | 2, _) => return Err(Malformed),
                        _ => {}
                    }
                    Ok(())
                })?;
                if let Some(&place) = self.0.get(key) {
                    found[place] = Some(value);
                }
                Ok(())
            })
        })
    }
}
