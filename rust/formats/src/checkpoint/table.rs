//! The sorted table that holds a checkpoint's index, in LevelDB's layout: blocks of entries whose
//! keys share prefixes, a block that lists those blocks, and a footer.

use std::collections::BTreeMap;

use bytes::{Buf, Bytes};
use prost::encoding::{decode_varint, encode_varint};
use tinytf_tensor::{Result, Status, status};

use crate::checksum::masked_crc;

const MAGIC: [u8; 8] = 0xdb47_7524_8b80_fb57_u64.to_le_bytes();
const FOOTER_LEN: usize = 48;
/// A block is followed by its compression and its checksum.
const TRAILER_LEN: usize = 5;
const UNCOMPRESSED: u8 = 0;
const SNAPPY: u8 = 1;
const BLOCK_LEN: usize = 256 << 10;
/// Real blocks grow less than this many times, by decompression or by spelling out their keys.
const MAX_EXPANSION: usize = 32;

pub type Entries = BTreeMap<Vec<u8>, Bytes>;

fn corrupt(problem: &str) -> Status {
    status!(DataLoss, "the index is corrupt: {problem}")
}

fn take_size(bytes: &mut Bytes) -> Result<usize> {
    let size = decode_varint(bytes).ok().and_then(|size| usize::try_from(size).ok());
    size.ok_or_else(|| corrupt("a size is cut off"))
}

fn take_bytes(bytes: &mut Bytes, len: usize) -> Result<Bytes> {
    match len <= bytes.len() {
        true => Ok(bytes.split_to(len)),
        false => Err(corrupt("a block or entry runs past its end")),
    }
}

/// The block that `handle` starts with. It must not begin before `position`, which moves past it.
fn read_block(file: &Bytes, handle: &mut Bytes, position: &mut usize) -> Result<Bytes> {
    let (offset, len) = (take_size(handle)?, take_size(handle)?);
    if offset < *position {
        return Err(corrupt("blocks overlap"));
    }
    let mut rest = file.slice(offset.min(file.len())..);
    let (block, mut trailer) = (take_bytes(&mut rest, len)?, take_bytes(&mut rest, TRAILER_LEN)?);
    *position = offset + len;
    let compression = trailer.get_u8();
    if trailer.get_u32_le() != masked_crc(&file[offset..=offset + len]) {
        return Err(corrupt("a block's checksum does not match"));
    }
    let is_plausible = || snap::raw::decompress_len(&block).is_ok_and(|n| n <= MAX_EXPANSION * len);
    match compression {
        UNCOMPRESSED => Ok(block),
        SNAPPY if is_plausible() => snap::raw::Decoder::new()
            .decompress_vec(&block)
            .map(Bytes::from)
            .map_err(|error| corrupt(&error.to_string())),
        _ => Err(corrupt("a block cannot be decompressed")),
    }
}

fn block_entries(mut block: Bytes) -> Result<Vec<(Vec<u8>, Bytes)>> {
    // The block ends with the offsets of unshared keys and their count, which only seeking needs.
    let restarts = block.last_chunk().map_or(0, |count| u32::from_le_bytes(*count) as usize);
    let len = block.len().checked_sub(restarts.saturating_add(1).saturating_mul(4));
    block.truncate(len.ok_or_else(|| corrupt("a block is too short"))?);
    let (mut entries, mut key, mut allowance) =
        (Vec::new(), Vec::new(), MAX_EXPANSION * block.len());
    while !block.is_empty() {
        let shared = take_size(&mut block)?;
        let (unshared, value_len) = (take_size(&mut block)?, take_size(&mut block)?);
        if shared > key.len().min(allowance) {
            return Err(corrupt("a key shares too much with the one before"));
        }
        allowance -= shared;
        key.truncate(shared);
        key.extend_from_slice(&take_bytes(&mut block, unshared)?);
        entries.push((key.clone(), take_bytes(&mut block, value_len)?));
    }
    Ok(entries)
}

pub fn is_table(file: &[u8]) -> bool {
    file.len() >= FOOTER_LEN && file.ends_with(&MAGIC)
}

pub fn decode(file: &Bytes) -> Result<Entries> {
    if !is_table(file) {
        return Err(status!(DataLoss, "the file is cut off, or is no checkpoint's index"));
    }
    let mut footer = file.slice(file.len() - FOOTER_LEN..);
    let _unused_meta_block = (take_size(&mut footer)?, take_size(&mut footer)?);
    let (mut entries, mut position) = (Entries::new(), 0);
    for (_, mut handle) in block_entries(read_block(file, &mut footer, &mut 0)?)? {
        entries.extend(block_entries(read_block(file, &mut handle, &mut position)?)?);
    }
    Ok(entries)
}

/// Keys are stored whole, so every entry is a place to seek to.
#[derive(Default)]
struct Block {
    bytes: Vec<u8>,
    offsets: Vec<u32>,
}

impl Block {
    fn push(&mut self, key: &[u8], value: &[u8]) {
        self.offsets.push(self.bytes.len() as u32);
        for size in [0, key.len(), value.len()] {
            encode_varint(size as u64, &mut self.bytes);
        }
        self.bytes.extend([key, value].concat());
    }

    /// Appends the block to `file`, and returns its handle.
    fn finish(mut self, file: &mut Vec<u8>) -> Vec<u8> {
        if self.offsets.is_empty() {
            self.offsets.push(0);
        }
        let (start, mut handle) = (file.len(), Vec::new());
        file.extend(self.bytes);
        file.extend(self.offsets.iter().flat_map(|offset| offset.to_le_bytes()));
        file.extend((self.offsets.len() as u32).to_le_bytes());
        encode_varint(start as u64, &mut handle);
        encode_varint((file.len() - start) as u64, &mut handle);
        file.push(UNCOMPRESSED);
        file.extend(masked_crc(&file[start..]).to_le_bytes());
        handle
    }
}

pub fn encode(entries: &Entries) -> Vec<u8> {
    let (mut file, mut block, mut blocks) = (Vec::new(), Block::default(), Block::default());
    for (position, (key, value)) in entries.iter().enumerate() {
        block.push(key, value);
        if block.bytes.len() >= BLOCK_LEN || position + 1 == entries.len() {
            blocks.push(key, &std::mem::take(&mut block).finish(&mut file));
        }
    }
    let mut footer = [Block::default().finish(&mut file), blocks.finish(&mut file)].concat();
    footer.resize(FOOTER_LEN - MAGIC.len(), 0);
    [&file[..], &footer, &MAGIC].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn numbered(count: usize) -> Entries {
        (0..count).map(|n| (format!("key{n}").into_bytes(), vec![n as u8; 100].into())).collect()
    }

    #[test]
    fn many_blocks_round_trip() {
        let entries = numbered(6000);
        assert_eq!(decode(&encode(&entries).into()).unwrap(), entries);
    }

    #[test]
    fn a_damaged_byte_never_changes_the_entries() {
        let entries = numbered(3);
        let file = encode(&entries);
        for position in 0..file.len() {
            let mut damaged = file.clone();
            damaged[position] ^= 0x41;
            assert!(decode(&damaged.into()).map_or(true, |decoded| decoded == entries));
        }
    }

    #[test]
    fn a_snappy_block_is_decompressed() {
        let mut file = snap::raw::Encoder::new().compress_vec(&[7; 90]).unwrap();
        let mut handle = Bytes::from(vec![0, file.len() as u8]);
        file.push(SNAPPY);
        file.extend(masked_crc(&file).to_le_bytes());
        assert_eq!(read_block(&file.into(), &mut handle, &mut 0).unwrap(), [7; 90][..]);
    }
}
