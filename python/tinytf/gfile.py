"""Local files, under both TensorFlow 1's names and those of `io.gfile`."""

from tinytf._files.local import (GFile, copy, exists, glob, isdir, listdir, makedirs, mkdir, remove, rename, rmtree, stat, walk)

Open = FastGFile = GFile
Copy, Rename, Remove, DeleteRecursively = copy, rename, remove, rmtree
Exists, IsDirectory, Stat = exists, isdir, stat
Glob, ListDirectory, Walk = glob, listdir, walk
MkDir, MakeDirs = mkdir, makedirs

__all__ = "Open FastGFile GFile Copy Rename Remove DeleteRecursively Exists IsDirectory Stat Glob ListDirectory Walk MkDir MakeDirs copy exists glob isdir listdir makedirs mkdir remove rename rmtree stat walk".split()
