"""What arguments may be, for type checkers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, SupportsIndex

import numpy as np

from tinytf.dtypes import DType
from tinytf.tensor_shape import TensorShape

DTypeLike = DType | np.dtype | type | str | int
ShapeLike = TensorShape | Sequence[SupportsIndex | None] | None
Sizes = list[int | None] | None
# Tensors, their names or composites, with any value that converts.
Feeds = Mapping[Any, object] | None
