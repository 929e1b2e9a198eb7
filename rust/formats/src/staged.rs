//! A file that appears under its name whole, or not at all.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use tinytf_tensor::Result;

use crate::files::{AtPath, folder_of, with_suffix};

/// A temporary name beside a file's final one. Dropping it removes what is still there.
pub struct Staged(PathBuf);

impl Staged {
    pub fn beside(target: &Path) -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let (process, count) = (std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
        let staged = Self(with_suffix(target, &format!(".tempstate{process}-{count}")));
        // A killed process with this id may have left a link to a file that is still in use.
        let _ = fs::remove_file(&staged.0);
        staged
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
