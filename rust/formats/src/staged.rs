//! A file that appears under its name whole, or not at all.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::Write;
use std::path::{Path, PathBuf};

use tinytf_tensor::Result;

use crate::files::{AtPath, folder_of, with_suffix};

/// A temporary name beside a file's final one. Dropping it removes what is still there.
pub struct Staged(PathBuf);

impl Staged {
    pub fn beside(target: &Path) -> Self {
        // Containers that share a folder have equal process ids, and forks have equal hashers.
        let unique = RandomState::new().hash_one(std::process::id());
        Self(with_suffix(target, &format!(".tempstate{unique:016x}")))
    }

    /// `content`, safely on the disk beside `target`.
    pub fn holding(content: &[u8], target: &Path) -> Result<Self> {
        let staged = Self::beside(target);
        let mut file = File::create(&staged.0).at(target)?;
        file.write_all(content).and_then(|()| file.sync_all()).at(target)?;
        Ok(staged)
    }

    /// A second name for `source`, or a copy where the file system has no links.
    pub fn duplicate(source: &Path, target: &Path) -> Result<Self> {
        let staged = Self::beside(target);
        if fs::hard_link(source, &staged.0).is_err() {
            let mut copy = File::create(&staged.0).at(target)?;
            std::io::copy(&mut File::open(source).at(source)?, &mut copy).at(target)?;
            copy.sync_all().at(target)?;
        }
        Ok(staged)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn publish(self, target: &Path) -> Result<()> {
        fs::rename(&self.0, target).at(target)?;
        // Keeps renames in order through a power cut. Not every system can open a folder.
        let _ = File::open(folder_of(target)).and_then(|folder| folder.sync_all());
        Ok(())
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}
