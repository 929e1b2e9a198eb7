"""Local files, under both TensorFlow 1's names and those of `io.gfile`."""

from tinytf._names import export as _export

_NAMES = """
_files.gfile_object: FastGFile=GFile GFile Open=GFile
_files.local: Copy=copy DeleteRecursively=rmtree Exists=exists Glob=glob IsDirectory=isdir
    ListDirectory=listdir MakeDirs=makedirs MkDir=mkdir Remove=remove Rename=rename Stat=stat
    Walk=walk copy exists glob isdir join listdir makedirs mkdir remove rename rmtree stat walk
"""
_export(globals(), _NAMES)
