"""The older names of the Fourier transforms."""

from tinytf._names import export as _export

_NAMES = """
_ops.signal_ops: dct fft fft2d fft3d idct ifft ifft2d ifft3d irfft irfft2d irfft3d rfft rfft2d
    rfft3d
"""
_export(globals(), _NAMES)
