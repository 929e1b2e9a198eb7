# Written by scripts/write_stubs.py.
from tinytf._files.gfile_object import GFile as FastGFile, GFile, GFile as Open
from tinytf._files.local import copy, exists, glob, isdir, join, listdir, makedirs, mkdir, remove, rename, rmtree, stat, walk
from tinytf._files.version_1 import Copy, DeleteRecursively, Exists, Glob, IsDirectory, ListDirectory, MakeDirs, MkDir, Remove, Rename, Stat, Walk
__all__ = ['FastGFile', 'GFile', 'Open', 'copy', 'exists', 'glob', 'isdir', 'join', 'listdir', 'makedirs', 'mkdir', 'remove', 'rename', 'rmtree', 'stat', 'walk', 'Copy', 'DeleteRecursively', 'Exists', 'Glob', 'IsDirectory', 'ListDirectory', 'MakeDirs', 'MkDir', 'Remove', 'Rename', 'Stat', 'Walk']
