//! Opening files, with errors that name them.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use bytes::Bytes;
use tinytf_tensor::{Result, Status, status};

pub trait AtPath<T> {
    /// Turns an I/O error into a status that names `path`.
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> AtPath<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|error| Status::from_io(&error, path))
    }
}

/// A regular file and its length. Anything else, such as a pipe, could block for ever.
pub fn open(path: &Path) -> Result<(File, u64)> {
    let metadata = fs::metadata(path).at(path)?;
    if !metadata.is_file() {
        return Err(status!(FailedPrecondition, "{} is not a regular file", path.display()));
    }
    Ok((File::open(path).at(path)?, metadata.len()))
}

/// All of a regular file.
pub fn read(path: &Path) -> Result<Bytes> {
    let mut content = Vec::new();
    open(path)?.0.read_to_end(&mut content).at(path)?;
    Ok(content.into())
}

/// `path` with `suffix` added to its last part.
pub fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// The folder that holds `path`.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The path that a string tensor's element spells.
pub fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    #[cfg(unix)]
    return <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into();
    #[cfg(not(unix))]
    return String::from_utf8_lossy(bytes).into_owned().into();
}

pub fn path_to_bytes(path: &Path) -> Bytes {
    Bytes::copy_from_slice(path.as_os_str().as_encoded_bytes())
}
