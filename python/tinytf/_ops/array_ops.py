"""The array wrappers under one name, for the library's own use."""

from tinytf._ops.creation import *
from tinytf._ops.joining import *
from tinytf._ops.shapes import *
from tinytf._ops.slicing import *
