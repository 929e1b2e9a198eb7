"""Local files, under both TensorFlow 1's names and those of `io.gfile`."""

from tinytf._files.gfile_object import GFile
from tinytf._files.local import (
    copy,
    exists,
    glob,
    isdir,
    join,
    listdir,
    makedirs,
    mkdir,
    remove,
    rename,
    rmtree,
    stat,
    walk,
)

Open = FastGFile = GFile
Copy, Rename, Remove, DeleteRecursively = copy, rename, remove, rmtree
Exists, IsDirectory, Stat = exists, isdir, stat
Glob, ListDirectory, Walk = glob, listdir, walk
MkDir, MakeDirs = mkdir, makedirs

__all__ = [
    "Copy",
    "DeleteRecursively",
    "Exists",
    "FastGFile",
    "GFile",
    "Glob",
    "IsDirectory",
    "ListDirectory",
    "MakeDirs",
    "MkDir",
    "Open",
    "Remove",
    "Rename",
    "Stat",
    "Walk",
    "copy",
    "exists",
    "glob",
    "isdir",
    "join",
    "listdir",
    "makedirs",
    "mkdir",
    "remove",
    "rename",
    "rmtree",
    "stat",
    "walk",
]
