//! TFRecord framing: a length, its checksum, the data, and the data's checksum.

use tinytf_tensor::{Result, status};

use crate::checksum::masked_crc;

const LENGTH: usize = 8;
const CHECKSUM: usize = 4;
const HEADER: usize = LENGTH + CHECKSUM;

pub fn frame(data: &[u8]) -> Vec<u8> {
    let length = (data.len() as u64).to_le_bytes();
    [&length[..], &masked_crc(&length).to_le_bytes(), data, &masked_crc(data).to_le_bytes()]
        .concat()
}

/// Splits a checksum off the end of `bytes`, and checks it.
fn verified(bytes: &[u8]) -> Result<&[u8]> {
    let (data, checksum) = bytes.split_at(bytes.len() - CHECKSUM);
    if masked_crc(data).to_le_bytes() != checksum {
        return Err(status!(DataLoss, "a checksum is wrong"));
    }
    Ok(data)
}

/// The first record of `bytes` and what follows it; `None` if it is not all there.
pub fn split_first(bytes: &[u8]) -> Result<Option<(&[u8], &[u8])>> {
    let Some((header, body)) = bytes.split_at_checked(HEADER) else { return Ok(None) };
    let length = u64::from_le_bytes(verified(header)?.try_into().expect("a header holds a length"));
    let end = usize::try_from(length).unwrap_or(usize::MAX).saturating_add(CHECKSUM);
    body.split_at_checked(end).map(|(record, rest)| Ok((verified(record)?, rest))).transpose()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_flipped_bit_is_caught_and_any_prefix_is_incomplete() {
        let framed = frame(b"data");
        assert_eq!(split_first(&framed), Ok(Some((&b"data"[..], &b""[..]))));
        for position in 0..framed.len() {
            assert_eq!(split_first(&framed[..position]), Ok(None));
            let mut damaged = framed.clone();
            damaged[position] ^= 1;
            assert!(split_first(&damaged).is_err());
        }
    }
}
