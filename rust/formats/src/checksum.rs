//! The checksum of checkpoints and records.

/// Scrambles a CRC-32C, so that data that holds checksums can be checksummed again.
pub fn mask(crc: u32) -> u32 {
    crc.rotate_right(15).wrapping_add(0xa282_ead8)
}

pub fn masked_crc(bytes: &[u8]) -> u32 {
    mask(crc32c::crc32c(bytes))
}
