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

/// The file that a path or a `file://` URL names. Any other URL is refused.
pub fn local_path(name: &[u8]) -> Result<PathBuf> {
    let in_scheme = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+-.".contains(byte);
    let (scheme, rest) = name.split_at(name.iter().take_while(in_scheme).count());
    // `pathlib` leaves a URL one slash. One letter is a drive.
    let is_url = scheme.len() > 1
        && scheme[0].is_ascii_alphabetic()
        && (rest.starts_with(b"://")
            || rest.starts_with(b":/") && !path_from_bytes(&name[..=scheme.len()]).is_dir());
    if !is_url {
        return Ok(path_from_bytes(name));
    }
    let shown = String::from_utf8_lossy(name);
    if !scheme.eq_ignore_ascii_case(b"file") {
        return Err(status!(
            Unimplemented,
            "{shown}: only local paths work, so download the file first, or upload it afterwards"
        ));
    }
    let after_host = [&b"://localhost"[..], b"://", b":"].map(|start| rest.strip_prefix(start));
    match after_host.into_iter().flatten().next() {
        Some(path @ [b'/', b'A'..=b'Z' | b'a'..=b'z', b':', ..]) if cfg!(windows) => {
            Ok(path_from_bytes(&path[1..]))
        }
        Some(path @ [b'/', ..]) => Ok(path_from_bytes(path)),
        _ => Err(status!(InvalidArgument, "{shown} names a host: write file:///FOLDER/NAME")),
    }
}

pub fn path_to_bytes(path: &Path) -> Bytes {
    Bytes::copy_from_slice(path.as_os_str().as_encoded_bytes())
}
