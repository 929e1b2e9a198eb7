"""`get_file`, on files of this machine."""

import hashlib
import shutil
from pathlib import Path

import pytest

from tinytf.keras.utils import get_file


def test_a_file_is_fetched_once_and_checked(tmp_path):
    (source := tmp_path / "a b.txt").write_bytes(b"words")
    given = {"origin": source.as_uri(), "cache_dir": tmp_path / "cache"}
    with pytest.raises(ValueError, match="hash"):
        get_file("kept", file_hash="0" * 64, **given)
    assert not [*(tmp_path / "cache" / "datasets").iterdir()]
    path = get_file("kept", file_hash=hashlib.sha256(b"words").hexdigest(), **given)
    source.unlink()
    assert get_file("kept", **given) == path and Path(path).read_bytes() == b"words"


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_an_archive_is_unpacked(tmp_path, kind):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "x").write_text("inside")
    archive = Path(shutil.make_archive(tmp_path / "set", kind, tmp_path / "in"))
    folder = get_file(origin=archive.as_uri(), extract=True, cache_dir=tmp_path)
    assert Path(folder, "x").read_text() == "inside"
