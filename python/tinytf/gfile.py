"""Local files, under both TensorFlow 1's names and those of `io.gfile`."""

from tinytf._names import export as _export

_NAMES = """
_files.gfile_object: FastGFile=GFile GFile Open=GFile
_files.local: copy exists glob isdir join listdir makedirs mkdir remove rename rmtree stat walk
_files.version_1: Copy DeleteRecursively Exists Glob IsDirectory ListDirectory MakeDirs MkDir Remove
    Rename Stat Walk
"""
_export(globals(), _NAMES)
