//! Writing a checkpoint of one shard.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use crc32c::crc32c_append;
use prost::encoding::encode_varint;
use tinytf_tensor::{ByteString, DType, PartialShape, Result, Tensor, ensure, status};

use super::commit::commit;
use super::index::Index;
use super::{Region, shard_path};
use crate::checksum::{mask, masked_crc};
use crate::files::{AtPath, folder_of};
use crate::proto::BundleEntryProto;
use crate::staged::Staged;
use crate::tensor_proto::encode_shape;

/// Nothing changes at the prefix before [`Writer::finish`].
pub struct Writer {
    prefix: PathBuf,
    // Declared before `shard`, so that it is closed before that is removed.
    output: BufWriter<File>,
    shard: Staged,
    len: usize,
    index: Index,
}

/// The checksum of strings' lengths, each in four bytes if it fits.
pub(super) fn lengths_crc(lengths: impl Iterator<Item = usize>) -> u32 {
    lengths.fold(0, |crc, len| match u32::try_from(len) {
        Ok(short) => crc32c_append(crc, &short.to_le_bytes()),
        Err(_) => crc32c_append(crc, &(len as u64).to_le_bytes()),
    })
}

fn describe(dtype: DType, shape: &[usize]) -> BundleEntryProto {
    let shape = Some(encode_shape(&PartialShape::known(shape)));
    BundleEntryProto { dtype: dtype.number(), shape, ..BundleEntryProto::default() }
}

impl Writer {
    pub fn create(prefix: &Path) -> Result<Self> {
        fs::create_dir_all(folder_of(prefix)).at(folder_of(prefix))?;
        let shard = Staged::beside(&shard_path(prefix, 0, 1));
        let output = BufWriter::new(File::create(shard.path()).at(prefix)?);
        let index = Index { shard_count: 1, ..Index::default() };
        Ok(Self { prefix: prefix.to_owned(), output, shard, len: 0, index })
    }

    /// Adds the tensor `name`, or one region of it.
    pub fn add(&mut self, name: &[u8], tensor: &Tensor, region: Option<&Region>) -> Result<()> {
        let label = String::from_utf8_lossy(name);
        ensure!(name.first().is_some_and(|&byte| byte != 0), "{label:?} cannot be a key");
        let mut key = name.to_vec();
        if let Some(region) = region {
            let (expected, shape) = (region.shape(), tensor.shape());
            ensure!(*expected == *shape, "the slice of '{label}' is {expected:?}, not {shape:?}");
            if !region.is_whole() {
                let whole = describe(tensor.dtype(), &region.full_shape);
                let slices = vec![region.to_proto()];
                self.index.insert(key, BundleEntryProto { slices, ..whole })?;
                key = region.key(name);
            }
        }
        let offset = self.len;
        let crc32c =
            self.write_elements(tensor).map_err(|e| e.context(format!("saving '{label}'")))?;
        let (offset, size) = (offset as i64, (self.len - offset) as i64);
        let entry = describe(tensor.dtype(), tensor.shape());
        self.index.insert(key, BundleEntryProto { offset, size, crc32c, ..entry })
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.len += bytes.len();
        self.output.write_all(bytes).at(&self.prefix)
    }

    /// Returns their checksum.
    fn write_elements(&mut self, tensor: &Tensor) -> Result<u32> {
        let dtype = tensor.dtype();
        if dtype.is_plain() {
            return self.write(tensor.bytes()).map(|()| masked_crc(tensor.bytes()));
        } else if dtype != DType::String {
            return Err(status!(Unimplemented, "a {dtype} tensor cannot be saved"));
        }
        let (strings, mut lengths) = (tensor.values::<ByteString>(), Vec::new());
        strings.iter().for_each(|string| encode_varint(string.len() as u64, &mut lengths));
        self.write(&lengths)?;
        let mut crc = lengths_crc(strings.iter().map(|text| text.len()));
        let stored_crc = mask(crc).to_le_bytes();
        for part in [&stored_crc[..]].into_iter().chain(strings.iter().map(|string| &string[..])) {
            crc = crc32c_append(crc, part);
            self.write(part)?;
        }
        Ok(mask(crc))
    }

    /// Replaces whatever checkpoint is at the prefix, atomically.
    pub fn finish(self) -> Result<()> {
        let Self { prefix, output, shard, index, .. } = self;
        let file = output.into_inner().map_err(|error| error.into_error());
        file.and_then(|file| file.sync_all()).at(&prefix)?;
        commit(&prefix, &index, vec![shard])
    }
}
