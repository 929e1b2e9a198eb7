//! V2 checkpoints. `PREFIX.index` maps each tensor's name to a range of one of the
//! `PREFIX.data-00000-of-00002` shards; a partitioned tensor lists slices, which have own entries.

mod commit;
mod index;
mod reader;
mod region;
mod table;
mod writer;

use std::path::{Path, PathBuf};

pub use commit::merge;
pub use reader::Reader;
pub use region::Region;
pub(crate) use table::is_table;
use tinytf_tensor::Result;
pub use writer::Writer;

use crate::files::with_suffix;

/// Decides whether a file may be read, and gives the path to open.
pub type Guard<'a> = &'a (dyn Fn(&Path) -> Result<PathBuf> + Sync);

/// Lets every file be read.
pub const UNGUARDED: Guard<'static> = &|path| Ok(path.to_owned());

pub fn index_path(prefix: &Path) -> PathBuf {
    with_suffix(prefix, ".index")
}

fn shard_path(prefix: &Path, shard: i32, count: i32) -> PathBuf {
    with_suffix(prefix, &format!(".data-{shard:05}-of-{count:05}"))
}
