# Written by scripts/write_stubs.py.
from tinytf._files.gfile_object import GFile as FastGFile, GFile, GFile as Open
from tinytf._files.local import copy as Copy, rmtree as DeleteRecursively, exists as Exists, glob as Glob, isdir as IsDirectory, listdir as ListDirectory, makedirs as MakeDirs, mkdir as MkDir, remove as Remove, rename as Rename, stat as Stat, walk as Walk, copy, exists, glob, isdir, join, listdir, makedirs, mkdir, remove, rename, rmtree, stat, walk
__all__ = ['FastGFile', 'GFile', 'Open', 'Copy', 'DeleteRecursively', 'Exists', 'Glob', 'IsDirectory', 'ListDirectory', 'MakeDirs', 'MkDir', 'Remove', 'Rename', 'Stat', 'Walk', 'copy', 'exists', 'glob', 'isdir', 'join', 'listdir', 'makedirs', 'mkdir', 'remove', 'rename', 'rmtree', 'stat', 'walk']
