"""The math wrappers under one name, for the library's own use."""

from tinytf._ops.elementwise import *
from tinytf._ops.products import *
from tinytf._ops.reductions import *
from tinytf._ops.segments import *
