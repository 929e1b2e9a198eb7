# Written by scripts/write_stubs.py.
from tinytf.lite import experimental
from tinytf._lite import Interpreter
from typing import Any as _Any
TFLiteConverter: _Any
__all__ = ['experimental', 'TFLiteConverter', 'Interpreter']
