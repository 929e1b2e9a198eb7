"""Files that a program fetches once, into Keras's cache."""

from __future__ import annotations

import hashlib
import os
import shutil
import tarfile
import tempfile
import urllib.parse
import urllib.request
import zipfile
from pathlib import Path

from tinytf._keras.utils import dialects

_SILENCE_SECONDS = 60


def _matches(path: Path, expected: str | None, algorithm: str) -> bool:
    if expected is None:
        return True
    guessed = "sha256" if len(expected) == 64 else "md5"
    digest = hashlib.new(guessed if algorithm == "auto" else algorithm)
    with path.open("rb") as file:
        while block := file.read(2**20):
            digest.update(block)
    return digest.hexdigest() == expected


def _download(origin: str, path: Path, expected: str | None, algorithm: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        partial = Path(folder, "partial")
        with urllib.request.urlopen(origin, timeout=_SILENCE_SECONDS) as reply:
            with partial.open("wb") as file:
                shutil.copyfileobj(reply, file)
            if getattr(reply, "length", None):
                raise OSError(f"The download of {origin} was cut off: try again")
        if not _matches(partial, expected, algorithm):
            raise ValueError(f"The file at {origin} does not have the hash {expected}")
        partial.replace(path)


def _unpack(path: Path, folder: Path, formats: str | list[str] | None) -> bool:
    formats = ["tar", "zip"] if formats == "auto" else formats or []
    if "tar" in formats and tarfile.is_tarfile(path):
        with tarfile.open(path) as archive:
            archive.extractall(folder, filter="data")
    elif "zip" in formats and zipfile.is_zipfile(path):
        shutil.unpack_archive(path, folder, "zip")
    else:
        return False
    return True


def get_file(
    fname: str | os.PathLike[str] | None = None,
    origin: str | None = None,
    untar: bool = False,
    md5_hash: str | None = None,
    file_hash: str | None = None,
    cache_subdir: str = "datasets",
    hash_algorithm: str = "auto",
    extract: bool = False,
    archive_format: str | list[str] | None = "auto",
    cache_dir: str | os.PathLike[str] | None = None,
    force_download: bool = False,
) -> str:
    """The path of a cached file, which is downloaded if it is missing or has another hash."""
    if origin is None:
        raise ValueError("get_file needs the file's URL as `origin`")
    home = Path(cache_dir or os.environ.get("KERAS_HOME") or "~/.keras").expanduser()
    name = fname or Path(urllib.parse.urlsplit(origin).path).name
    path = result = home / cache_subdir / name
    folder = path.parent
    if dialects.current() == 3 and (extract or untar):
        stem = Path(name).name.partition(".")[0]
        if "." in path.name:
            result = folder = path.with_name(f"{stem}_extracted")
        else:
            folder, path = path, path.with_name(f"{stem}_archive")
    elif untar:
        result = path.with_name(path.name.removesuffix(".tar.gz"))
        path = result.with_name(f"{result.name}.tar.gz")
    expected, algorithm = (file_hash, hash_algorithm) if file_hash else (md5_hash, "md5")
    if force_download or not path.exists() or not _matches(path, expected, algorithm):
        _download(origin, path, expected, algorithm)
    is_unpacked = (extract or untar) and _unpack(path, folder, "tar" if untar else archive_format)
    return str(result if is_unpacked else path)
