//! Recognising the files that users hand over in place of a model or checkpoint.

use std::path::Path;

use tinytf_tensor::{Result, status};

/// The first bytes of a kind of file, and what to say of it.
const SIGNATURES: &[(&[u8], &str)] = &[
    (b"version https://git-lfs", "is a Git LFS pointer, not the file itself: run `git lfs pull`"),
    (b"/annex/objects/", "is a git-annex pointer, not the file itself: run `git annex get`"),
    (b"\x89HDF", "is a Keras HDF5 file: open it with tinytf.load or keras.models.load_model"),
    (b"PK\x03\x04", "is a zip archive: unpack it, or open a .keras file with tinytf.load"),
    (b"\x1f\x8b", "is a gzip archive: unpack it first"),
    (b"\xff\xfe", "is UTF-16 text: save it as UTF-8"),
    (b"\xfe\xff", "is UTF-16 text: save it as UTF-8"),
];

/// What a file that starts with `head` is, if that is known and of no use to tinytf.
fn describe(head: &[u8]) -> Option<&'static str> {
    let text = head.strip_prefix(b"\xef\xbb\xbf").unwrap_or(head).trim_ascii_start();
    let is_tag =
        |tag: &[u8]| text.get(..tag.len()).is_some_and(|start| start.eq_ignore_ascii_case(tag));
    if head.is_empty() {
        Some("is empty: the download or copy may have been cut off")
    } else if is_tag(b"<!doctype html") || is_tag(b"<html") || is_tag(b"<?xml") {
        Some("is a web page, not the file that it links to: download the raw file")
    } else if text.starts_with(b"{") && text.windows(12).any(|word| word == b"\"class_name\"") {
        Some("is a Keras architecture without weights: use keras.models.model_from_json")
    } else if head.get(4..8) == Some(b"TFL3") {
        Some(
            "is a TensorFlow Lite model, which needs lite.Interpreter: or use the original SavedModel",
        )
    } else {
        SIGNATURES.iter().find(|(magic, _)| head.starts_with(magic)).map(|(_, meaning)| *meaning)
    }
}

/// Fails if the file at `path`, which starts with `head`, is of a known wrong kind.
pub fn refuse(path: &Path, head: &[u8]) -> Result<()> {
    describe(head).map_or(Ok(()), |meaning| Err(status!(DataLoss, "{} {meaning}", path.display())))
}
