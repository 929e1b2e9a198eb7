//! Putting a checkpoint in place, so that at every moment the old or the new one loads.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use tinytf_tensor::{Code, Result, ensure};

use super::index::Index;
use super::{Guard, UNGUARDED, index_path, shard_path};
use crate::files::{AtPath, folder_of};
use crate::staged::Staged;

/// Renames shards to names that end in `count`, then the index, which makes them current.
fn publish(prefix: &Path, index: &Index, shards: Vec<Staged>, count: i32) -> Result<()> {
    let target = index_path(prefix);
    let staged_index = Staged::holding(&index.encode(count), &target)?;
    for (number, shard) in (0..).zip(shards) {
        shard.publish(&shard_path(prefix, number, count))?;
    }
    staged_index.publish(&target)
}

/// Removes the shards that an index, whose header gave `count`, refers to.
fn remove_shards(prefix: &Path, index: &Index, count: i32) {
    let numbers = index.entries.values().map(|entry| entry.shard_id).chain([0]);
    for number in numbers.collect::<BTreeSet<_>>() {
        let _ = fs::remove_file(shard_path(prefix, number, count));
    }
}

/// Shards cannot be replaced under an index that is in use. So a checkpoint that needs the same
/// names first becomes current under a shard count one higher: readers open only the shards that
/// entries refer to.
pub(super) fn commit(prefix: &Path, index: &Index, shards: Vec<Staged>) -> Result<()> {
    // Saves take turns: threads everywhere, and processes where a folder can be locked.
    static TURN: Mutex<()> = Mutex::new(());
    let folder = fs::File::open(folder_of(prefix));
    let is_locked = folder.as_ref().is_ok_and(|folder| folder.lock().is_ok());
    let _turn = (!is_locked).then(|| TURN.lock());
    let count = index.shard_count;
    let previous = Index::read(prefix, UNGUARDED).ok();
    if previous.as_ref().is_some_and(|previous| previous.shard_count == count) {
        let copies = shards.iter().map(|shard| Staged::duplicate(shard.path(), prefix));
        publish(prefix, index, copies.collect::<Result<_>>()?, count + 1)?;
        publish(prefix, index, shards, count)?;
        (0..count).for_each(|number| drop(fs::remove_file(shard_path(prefix, number, count + 1))));
        return Ok(());
    }
    publish(prefix, index, shards, count)?;
    previous.inspect(|previous| remove_shards(prefix, previous, previous.shard_count));
    Ok(())
}

/// Joins the checkpoints at `sources` into one at `prefix`, and removes them.
pub fn merge(sources: &[PathBuf], prefix: &Path, skip_missing: bool, guard: Guard) -> Result<()> {
    fs::create_dir_all(folder_of(prefix)).at(folder_of(prefix))?;
    let (mut merged, mut shards, mut parts) = (Index::default(), Vec::new(), Vec::new());
    for source in sources {
        let part = match Index::read(source, guard) {
            Err(error) if skip_missing && error.code() == Code::NotFound => continue,
            other => other?,
        };
        let mut renumbered = BTreeMap::new();
        for (key, entry) in &part.entries {
            let mut entry = entry.clone();
            if entry.slices.is_empty() {
                let next = shards.len() as i32;
                if *renumbered.entry(entry.shard_id).or_insert(next) == next {
                    let path = guard(&shard_path(source, entry.shard_id, part.shard_count))?;
                    shards.push(Staged::duplicate(&path, prefix)?);
                }
                entry.shard_id = renumbered[&entry.shard_id];
            }
            merged.insert(key.clone(), entry)?;
        }
        parts.push((source, part));
    }
    ensure!(!parts.is_empty(), "none of the checkpoints to merge into {} exists", prefix.display());
    merged.shard_count = shards.len() as i32;
    commit(prefix, &merged, shards)?;
    let destination = index_path(prefix).canonicalize().ok();
    for (source, part) in parts {
        if index_path(source).canonicalize().ok() != destination {
            let _ = fs::remove_file(index_path(source));
            remove_shards(source, &part, part.shard_count);
        }
    }
    Ok(())
}
