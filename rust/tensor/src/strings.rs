//! Making many short strings. They share blocks of memory, which spares each an allocation.

use bytes::Bytes;

/// A block is closed at this length. A string that outlives the others keeps no more alive.
const BLOCK: usize = 4096;

/// Every byte, for the strings that are one.
static SINGLE: [u8; 256] = {
    let (mut bytes, mut index) = ([0; 256], 0);
    while index < 256 {
        bytes[index] = index as u8;
        index += 1;
    }
    bytes
};

/// `part`, which lies in `whole`, as a string of its own.
#[inline]
pub fn substring(whole: &Bytes, part: &[u8]) -> Bytes {
    match *part {
        [byte] => Bytes::from_static(&SINGLE[byte as usize..][..1]),
        _ => whole.slice_ref(part),
    }
}

/// Sets each string to what `write(position, text)` appends to `text`.
pub fn fill_strings<E>(
    strings: &mut [Bytes],
    mut write: impl FnMut(usize, &mut Vec<u8>) -> Result<(), E>,
) -> Result<(), E> {
    let (mut text, mut lengths) = (Vec::new(), Vec::new());
    for position in 0..strings.len() {
        let start = text.len();
        write(position, &mut text)?;
        if text.len() - start >= BLOCK / 4 || strings.len() == 1 {
            let own = if start == 0 { std::mem::take(&mut text) } else { text.split_off(start) };
            strings[position] = own.into();
        } else {
            lengths.push((position, text.len() - start));
        }
        if text.len() >= BLOCK || position + 1 == strings.len() {
            let mut block = Bytes::copy_from_slice(&text);
            for (position, len) in lengths.drain(..) {
                strings[position] = block.split_to(len);
            }
            text.clear();
        }
    }
    Ok(())
}
