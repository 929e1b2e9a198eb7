//! Reading a checkpoint's tensors.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use bytes::{Buf, Bytes};
use crc32c::crc32c_append;
use prost::encoding::decode_varint;
use tinytf_tensor::{
    ByteString, DType, Result, Shape, Status, Tensor, element_count, ensure, status,
};

use super::index::Index;
use super::writer::lengths_crc;
use super::{Guard, Region, shard_path};
use crate::checksum::{mask, masked_crc};
use crate::files::{self, AtPath};
use crate::proto::BundleEntryProto;
use crate::{foreign, tensor_proto};

pub struct Reader<'a> {
    prefix: PathBuf,
    index: Index,
    guard: Guard<'a>,
}

fn shape_of(entry: &BundleEntryProto) -> Result<Shape> {
    let shape = tensor_proto::decode_shape(&entry.shape.clone().unwrap_or_default())?.to_shape();
    let shape = shape.ok_or_else(|| status!(DataLoss, "the stored shape is not fully known"))?;
    element_count(&shape).map(|_| shape)
}

/// Strings are their lengths, a checksum of those, then their bytes. `None` if they are corrupt.
fn decode_strings(mut stored: Bytes, count: usize, checksum: u32) -> Option<Vec<Bytes>> {
    let lengths = (0..count).map(|_| usize::try_from(decode_varint(&mut stored).ok()?).ok());
    let lengths = lengths.collect::<Option<Vec<_>>>()?;
    let crc = lengths_crc(lengths.iter().copied());
    if mask(crc32c_append(crc, &stored)) != checksum || stored.try_get_u32_le().ok()? != mask(crc) {
        return None;
    }
    lengths.into_iter().map(|len| (len <= stored.len()).then(|| stored.split_to(len))).collect()
}

/// The error for a shard that does not hold what the index says.
fn damaged(path: &Path, file: &mut File, problem: &str) -> Status {
    let mut head = Vec::new();
    let _ = file.rewind().and_then(|()| file.take(64).read_to_end(&mut head));
    let described = || status!(DataLoss, "{} {problem}: download or copy it again", path.display());
    foreign::refuse(path, &head).err().unwrap_or_else(described)
}

impl<'a> Reader<'a> {
    pub fn open(prefix: &Path, guard: Guard<'a>) -> Result<Self> {
        Ok(Self { prefix: prefix.to_owned(), index: Index::read(prefix, guard)?, guard })
    }

    /// Each tensor's name, dtype number and shape, by name.
    pub fn tensors(&self) -> impl Iterator<Item = Result<(&[u8], i32, Shape)>> {
        let named = self.index.entries.iter().filter(|(key, _)| key[0] != 0);
        named.map(|(key, entry)| Ok((key.as_slice(), entry.dtype, shape_of(entry)?)))
    }

    /// The tensor `name`, or one region of it.
    pub fn read(&self, name: &[u8], region: Option<&Region>) -> Result<Tensor> {
        let label = String::from_utf8_lossy(name);
        let entry = self.index.entries.get(name).ok_or_else(|| {
            status!(NotFound, "Key {label} not found in checkpoint {}", self.prefix.display())
        })?;
        let tensor = match region {
            None if entry.slices.is_empty() => self.read_entry(entry),
            _ => self.assemble(name, entry, region),
        };
        tensor.map_err(|error| error.context(format_args!("reading '{label}'")))
    }

    /// The stored pieces that overlap `wanted`.
    fn pieces(
        &'a self,
        name: &[u8],
        entry: &'a BundleEntryProto,
        wanted: &Region,
    ) -> Result<Vec<(Region, &'a BundleEntryProto)>> {
        if entry.slices.is_empty() {
            return Ok(vec![(Region::whole(&wanted.full_shape), entry)]);
        }
        let (mut pieces, mut keys) = (Vec::new(), std::collections::BTreeSet::new());
        for slice in &entry.slices {
            let region = Region::from_proto(&wanted.full_shape, slice)?;
            let key = region.key(name);
            let piece = self.index.entries.get(&key).filter(|piece| {
                piece.dtype == entry.dtype && shape_of(piece).is_ok_and(|s| s == region.shape())
            });
            let piece = piece.ok_or_else(|| status!(DataLoss, "a listed slice is not stored"))?;
            if region.intersect(wanted).len() > 0 && keys.insert(key) {
                pieces.push((region, piece));
            }
        }
        Ok(pieces)
    }

    fn assemble(
        &self,
        name: &[u8],
        entry: &BundleEntryProto,
        wanted: Option<&Region>,
    ) -> Result<Tensor> {
        let stored_shape = shape_of(entry)?;
        let wanted = wanted.cloned().unwrap_or_else(|| Region::whole(&stored_shape));
        let full_shape = &wanted.full_shape;
        ensure!(*full_shape == stored_shape, "it has shape {stored_shape:?}, not {full_shape:?}");
        let pieces = self.pieces(name, entry, &wanted)?;
        let overlaps = pieces.iter().map(|(region, _)| region.intersect(&wanted).len());
        ensure!(
            overlaps.fold(0, usize::saturating_add) == wanted.len(),
            "the checkpoint's slices do not cover it exactly once"
        );
        let mut tensor = Tensor::zeros(DType::from_number(entry.dtype)?, &wanted.shape())?;
        for (region, piece) in pieces {
            region
                .intersect(&wanted)
                .copy((&self.read_entry(piece)?, &region), (&mut tensor, &wanted));
        }
        Ok(tensor)
    }

    fn read_entry(&self, entry: &BundleEntryProto) -> Result<Tensor> {
        let (dtype, shape) = (DType::from_number(entry.dtype)?, shape_of(entry)?);
        if !dtype.is_plain() && dtype != DType::String {
            return Err(status!(Unimplemented, "a stored {dtype} tensor is not supported"));
        }
        let path = shard_path(&self.prefix, entry.shard_id, self.index.shard_count);
        let (mut file, file_len) = files::open(&(self.guard)(&path)?)?;
        let (offset, size, count) =
            (entry.offset as u64, entry.size as u64, element_count(&shape)?);
        if offset.saturating_add(size) > file_len {
            return Err(damaged(&path, &mut file, &format!("is cut off after {file_len} bytes")));
        }
        if dtype.is_plain() && (count as u64).checked_mul(dtype.width() as u64) != Some(size) {
            return Err(status!(DataLoss, "{size} bytes do not make {dtype} of shape {shape:?}"));
        }
        file.seek(SeekFrom::Start(offset)).at(&path)?;
        let tensor = if matches!(dtype, DType::String | DType::Bool) {
            let mut stored = Vec::new();
            (&mut file).take(size).read_to_end(&mut stored).at(&path)?;
            match dtype {
                DType::Bool => (masked_crc(&stored) == entry.crc32c)
                    .then(|| Tensor::from_bytes(dtype, &shape, &stored)),
                _ => decode_strings(stored.into(), count, entry.crc32c).map(|strings| {
                    Tensor::from_fn(&shape, |at| ByteString::from(strings[at].clone()))
                }),
            }
        } else {
            let mut tensor = Tensor::scratch(dtype, &shape)?;
            file.read_exact(tensor.bytes_mut()).at(&path)?;
            (masked_crc(tensor.bytes()) == entry.crc32c).then_some(Ok(tensor))
        };
        tensor.unwrap_or_else(|| Err(damaged(&path, &mut file, "is corrupt: a checksum differs")))
    }
}
