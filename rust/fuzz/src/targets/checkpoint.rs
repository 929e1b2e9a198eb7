//! A checkpoint's index and shard.

use prost::encoding::{decode_varint, encode_varint};
use tinytf_formats::checkpoint::{Reader, Region, UNGUARDED, Writer, index_path};
use tinytf_formats::checksum::masked_crc;
use tinytf_tensor::{Result, Tensor};

use super::{scratch_path, write_scratch};
use crate::choices::{Choices, prefixed};
use crate::generate::samples;

const SHARD: &str = "c.data-00000-of-00001";
const FOOTER_LEN: usize = 48;
const TRAILER_LEN: usize = 5;
const MAGIC: [u8; 8] = 0xdb47_7524_8b80_fb57_u64.to_le_bytes();

/// Appends a block with a right checksum, and returns its handle.
fn seal(file: &mut Vec<u8>, block: &[u8], compression: u8) -> Vec<u8> {
    let (start, mut handle) = (file.len(), Vec::new());
    file.extend([block, &[compression]].concat());
    file.extend(masked_crc(&file[start..]).to_le_bytes());
    [start, block.len()].iter().for_each(|&size| encode_varint(size as u64, &mut handle));
    handle
}

/// An index around one block, which a fuzzer could not get past the checksum by itself. With
/// `is_listing`, the block is also the one that lists the blocks.
fn index_around(block: &[u8], compression: u8, is_listing: bool) -> Vec<u8> {
    let mut file = Vec::new();
    let mut handle = seal(&mut file, block, compression);
    if !is_listing {
        let listing = [&[0, 0, handle.len() as u8], &handle[..], &[0; 4]].concat();
        handle = seal(&mut file, &listing, 0);
    }
    let mut footer = [&[0, 0], &handle[..]].concat();
    footer.resize(FOOTER_LEN - MAGIC.len(), 0);
    [&file[..], &footer, &MAGIC].concat()
}

/// The input is a kind, a region's text, the shard, and the whole index or its one block.
pub fn run(input: &[u8]) -> Result<()> {
    let mut choices = Choices::new(input);
    let (kind, region) = (choices.below(4), Region::parse(choices.prefixed()));
    write_scratch(SHARD, choices.prefixed());
    let index = match kind {
        0 => choices.rest().to_vec(),
        _ => index_around(choices.rest(), u8::from(kind == 2), kind == 3),
    };
    write_scratch("c.index", &index);
    let (reader, mut outcome) = (Reader::open(&scratch_path("c"), UNGUARDED)?, Ok(()));
    for (name, _, shape) in reader.tensors().flatten() {
        if let Ok(region @ Some(_)) = &region {
            let _ = reader.read(name, region.as_ref());
        }
        let tensor = reader.read(name, None);
        outcome = outcome.and(tensor.map(|tensor| assert_eq!(tensor.shape(), &shape[..])));
    }
    outcome
}

/// The index and shard of a tensor that is saved both whole and in rows.
fn saved(tensor: &Tensor) -> Result<[Vec<u8>; 2]> {
    let prefix = scratch_path("c");
    let mut writer = Writer::create(&prefix)?;
    writer.add(b"whole", tensor, None)?;
    for row in 0..2 {
        let region = Region::parse(format!("2 2 {row},1:-").as_bytes())?;
        writer.add(b"rows", &tensor.view(2 * row, &[1, 2])?, region.as_ref())?;
    }
    writer.finish()?;
    Ok([index_path(&prefix), scratch_path(SHARD)].map(|path| std::fs::read(path).expect("written")))
}

pub fn seeds() -> Vec<Vec<u8>> {
    let seeds = |tensor: &Tensor| {
        let [index, shard] = saved(tensor).expect("a checkpoint");
        // The footer starts with the offset of what follows the only block of entries.
        let end = decode_varint(&mut &index[index.len() - FOOTER_LEN..]).expect("a footer");
        let block = &index[..end as usize - TRAILER_LEN];
        let mut snappy = Vec::new();
        encode_varint(block.len() as u64, &mut snappy);
        // One literal, whose length follows in two bytes.
        snappy.extend([&[61 << 2], &(block.len() as u16 - 1).to_le_bytes()[..], block].concat());
        let head = [prefixed(b"2 2 -:1,1"), prefixed(&shard)].concat();
        [(0, &index[..]), (1, block), (2, &snappy)]
            .map(|(kind, rest)| [&[kind], &head[..], rest].concat())
    };
    samples::tensors().iter().flat_map(seeds).collect()
}
