//! A checkpoint's index as messages.

use std::collections::BTreeMap;
use std::path::Path;

use prost::Message;
use tinytf_tensor::{Code, Result, Status, status};

use super::{Guard, index_path, table};
use crate::proto::bundle_header_proto::Endianness;
use crate::proto::{BundleEntryProto, BundleHeaderProto, VersionDef};
use crate::{files, foreign};

const FORMAT_VERSION: i32 = 1;

#[derive(Clone, Debug, Default)]
pub struct Index {
    pub shard_count: i32,
    pub entries: BTreeMap<Vec<u8>, BundleEntryProto>,
}

/// Says what is at a prefix that has no index.
fn explain_absence(prefix: &Path, guard: Guard) -> Status {
    let name = prefix.display().to_string();
    let stem = [".index", ".meta", ".data-"].iter().find_map(|suffix| name.rfind(suffix));
    let exists = |path: &Path| guard(path).is_ok_and(|path| path.is_file());
    if let Some(stem) = stem.map(|end| &name[..end]).filter(|s| exists(&index_path(s.as_ref()))) {
        return status!(NotFound, "{name} is one file of a checkpoint: pass its prefix, {stem}");
    }
    let first_shards = (1..=64).map(|n| files::with_suffix(prefix, &format!("-00000-of-{n:05}")));
    let Some(file) = std::iter::once(prefix.to_owned()).chain(first_shards).find(|p| exists(p))
    else {
        return status!(NotFound, "there is no checkpoint at {name}: {name}.index is missing");
    };
    match files::read(&file).and_then(|bytes| foreign::refuse(&file, &bytes).map(|()| bytes)) {
        Ok(bytes) if table::is_table(&bytes) => status!(
            Unimplemented,
            "{} is a V1 checkpoint, from before TensorFlow 0.12, and tinytf reads only V2: \
             restore it and save it again with TensorFlow",
            file.display()
        ),
        Ok(_) => status!(DataLoss, "{name} is not a checkpoint, and {name}.index is missing"),
        Err(error) => error,
    }
}

impl Index {
    pub fn read(prefix: &Path, guard: Guard) -> Result<Self> {
        let path = index_path(prefix);
        let file = match files::read(&guard(&path)?) {
            Err(error) if error.code() == Code::NotFound => Err(explain_absence(prefix, guard)),
            other => other,
        }?;
        if !table::is_table(&file) {
            foreign::refuse(&path, &file)?;
        }
        table::decode(&file).and_then(Self::decode).map_err(|error| error.context(path.display()))
    }

    fn decode(mut table: table::Entries) -> Result<Self> {
        let corrupt = |error| status!(DataLoss, "the index is corrupt: {error}");
        let header = table.remove(&b""[..]);
        let header = header.ok_or_else(|| status!(DataLoss, "the index has no header"))?;
        let header = BundleHeaderProto::decode(header).map_err(corrupt)?;
        if header.endianness() != Endianness::Little {
            return Err(status!(Unimplemented, "the checkpoint is big-endian"));
        }
        if header.version.is_some_and(|version| version.min_consumer > FORMAT_VERSION) {
            return Err(status!(Unimplemented, "the checkpoint's format is newer than tinytf"));
        }
        let entry = |(key, value)| Ok((key, BundleEntryProto::decode(value).map_err(corrupt)?));
        let entries = table.into_iter().map(entry).collect::<Result<_>>()?;
        Ok(Self { shard_count: header.num_shards, entries })
    }

    /// The index file, for shards whose names end in `shard_count`.
    pub fn encode(&self, shard_count: i32) -> Vec<u8> {
        let header = BundleHeaderProto {
            num_shards: shard_count,
            endianness: Endianness::Little.into(),
            version: Some(VersionDef { producer: FORMAT_VERSION, ..VersionDef::default() }),
        };
        let entries = self.entries.iter().map(|(key, entry)| (key.clone(), entry.encode_to_vec()));
        let entries = entries.chain([(Vec::new(), header.encode_to_vec())]);
        table::encode(&entries.map(|(key, value)| (key, value.into())).collect())
    }

    /// Adds an entry. Only a partitioned tensor may come twice, with further slices.
    pub fn insert(&mut self, key: Vec<u8>, entry: BundleEntryProto) -> Result<()> {
        let name = String::from_utf8_lossy(&key).escape_debug().to_string();
        let Some(known) = self.entries.get_mut(&key) else {
            self.entries.insert(key, entry);
            return Ok(());
        };
        let are_parts = !known.slices.is_empty() && !entry.slices.is_empty();
        tinytf_tensor::ensure!(are_parts, "the key '{name}' would be saved twice");
        tinytf_tensor::ensure!(
            (known.dtype, &known.shape) == (entry.dtype, &entry.shape),
            "the slices of '{name}' disagree on its dtype or shape"
        );
        known.slices.extend(entry.slices);
        Ok(())
    }
}
