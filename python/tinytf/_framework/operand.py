"""Python's operators, for everything that stands for a tensor."""


class Operand:
    """The base of tensors and variables."""

    __slots__ = ()
    # Makes `array + tensor` call the tensor's operator instead of looping over the array.
    __array_priority__ = 100
