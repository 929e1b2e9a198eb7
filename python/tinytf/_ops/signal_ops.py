"""Fourier transforms, and the frames and windows that audio features need."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from tinytf import dtypes
from tinytf._core import raw_ops
from tinytf._core.conversion import constant, convert_to_tensor
from tinytf._core.scopes import name_scope
from tinytf._core.static_value import get_static_value
from tinytf._core.tensor import Tensor
from tinytf._ops import array_ops, math_ops
from tinytf._ops.arguments import Name, check_kind, positive_axis, thin
from tinytf._ops.shapes import required
from tinytf._values.operand import Operand

fft = thin("FFT", "input", "The Fourier transform of the last axis.")
fft2d = thin("FFT2D", "input", "The Fourier transform of the last two axes.")
fft3d = thin("FFT3D", "input", "The Fourier transform of the last three axes.")
ifft = thin("IFFT", "input", "Undoes `fft`.")
ifft2d = thin("IFFT2D", "input", "Undoes `fft2d`.")
ifft3d = thin("IFFT3D", "input", "Undoes `fft3d`.")
decode_wav = thin(
    "DecodeWav",
    "contents",
    "The samples in [-1, 1] and the sample rate of a 16-bit WAV file.",
    desired_channels=-1,
    desired_samples=-1,
)


def _padded_to(tensor: Tensor, sizes: list[Any]) -> Tensor:
    """`tensor` with zeros after its last axes, up to at least `sizes`."""
    current = array_ops.sizes_or_tensors(tensor)
    extra = [size - now for size, now in zip(sizes, current[-len(sizes) :], strict=True)]
    extra = [max(n, 0) if isinstance(n, int) else math_ops.maximum(n, 0) for n in extra]
    if all(isinstance(n, int) and n == 0 for n in extra):
        return tensor
    return array_ops.pad(tensor, [[0, 0]] * (len(current) - len(sizes)) + [[0, n] for n in extra])


def _real_transform(op_type: str, count: int) -> Callable[..., Tensor]:
    is_inverse = op_type.startswith("I")

    def function(input_tensor: Any, fft_length: Any = None, name: Name = None) -> Tensor:
        with name_scope(name, op_type.lower(), [input_tensor, fft_length]) as scope:
            hint = dtypes.complex64 if is_inverse else dtypes.float32
            x = convert_to_tensor(input_tensor, dtype_hint=hint)
            x.shape.with_rank_at_least(count)
            if fft_length is None:
                fft_length = array_ops.shape(x)[-count:]
                if is_inverse:
                    last = math_ops.maximum(2 * (fft_length[-1:] - 1), 0)
                    fft_length = array_ops.concat([fft_length[:-1], last], 0)
            elif x.shape.rank is not None:
                fft_length = convert_to_tensor(fft_length, dtypes.int32)
                known = fft_length._partial_ints() or [None] * count
                sizes = [fft_length[at] if n is None else n for at, n in enumerate(known)]
                x = _padded_to(x, [*sizes[:-1], sizes[-1] // 2 + 1] if is_inverse else sizes)
            is_double = x.dtype.real_dtype.base_dtype is dtypes.float64
            result = {"Treal": x.dtype.real_dtype} if is_inverse else {}
            result["Tcomplex"] = dtypes.complex128 if is_double else dtypes.complex64
            return getattr(raw_ops, op_type)(input=x, fft_length=fft_length, name=scope, **result)

    function.__doc__ = (
        f"Undoes `{op_type[1:].lower()}`."
        if is_inverse
        else f"The distinct half of the Fourier transform of real values' last {count} axes."
    )
    return function


rfft, irfft = _real_transform("RFFT", 1), _real_transform("IRFFT", 1)
rfft2d, irfft2d = _real_transform("RFFT2D", 2), _real_transform("IRFFT2D", 2)
rfft3d, irfft3d = _real_transform("RFFT3D", 3), _real_transform("IRFFT3D", 3)


def _cosine_window(default_name: str, level: float) -> Callable[..., Tensor]:
    def function(
        window_length: Any, periodic: bool = True, dtype: Any = dtypes.float32, name: Name = None
    ) -> Tensor:
        with name_scope(name, default_name, [window_length]):
            length = convert_to_tensor(window_length, dtypes.int32)
            # A window of odd length is symmetric either way.
            period = length - 1 + (1 - length % 2) * int(periodic)
            steps = math_ops.cast(array_ops.range(length), dtype)
            angles = 2 * math.pi * steps / math_ops.cast(math_ops.maximum(period, 1), dtype)
            window = level - (1 - level) * math_ops.cos(angles)
            return array_ops.where(length > 1, window, array_ops.ones_like(window))

    function.__doc__ = f"The window `{level} - {1 - level:.2} * cos(angle)` over one turn."
    return function


hann_window = _cosine_window("hann_window", 0.5)
hamming_window = _cosine_window("hamming_window", 0.54)


def _positive(size: Any, name: str) -> Any:
    known = get_static_value(size)
    if known is None:
        return required(size, size > 0, f"{name} must be positive, not", size)
    if known <= 0:
        raise ValueError(f"{name} must be positive, not {known}")
    return size


def frame(
    signal: Any,
    frame_length: Any,
    frame_step: Any,
    pad_end: bool = False,
    pad_value: Any = 0,
    axis: int = -1,
    name: Name = None,
) -> Tensor:
    """`signal` with `axis` cut into [frames, frame_length], a frame every `frame_step`."""
    with name_scope(name, "frame", [signal, frame_length, frame_step]):
        signal = convert_to_tensor(signal, name="signal")
        sizes = array_ops.sizes_or_tensors(signal)
        axis, frame_step = positive_axis(axis, len(sizes)), _positive(frame_step, "frame_step")

        def at_least_zero(n: Any) -> Any:
            return math_ops.maximum(n, 0) if isinstance(n, Operand) else max(n, 0)

        if pad_end:
            count = -(-sizes[axis] // frame_step)
            missing = at_least_zero(frame_length + frame_step * (count - 1) - sizes[axis])
            borders = [[0, missing if at == axis else 0] for at in range(len(sizes))]
            signal = array_ops.pad(signal, borders, constant_values=pad_value)
        else:
            count = at_least_zero(1 + (sizes[axis] - frame_length) // frame_step)
        starts = array_ops.expand_dims(array_ops.range(count) * frame_step, 1)
        frames = array_ops.gather(signal, starts + array_ops.range(frame_length), axis=axis)
        sizes[axis : axis + 1] = count, frame_length
        frames.set_shape([None if isinstance(size, Operand) else size for size in sizes])
        return frames


def _fft_length(given: Any, frame_length: Any) -> Any:
    _positive(frame_length, "frame_length")
    if given is not None:
        return given
    known = get_static_value(frame_length)
    if known is None:
        raise ValueError("Give an fft_length, because frame_length is not a constant")
    return 1 << (int(known) - 1).bit_length()


def stft(
    signals: Any,
    frame_length: Any,
    frame_step: Any,
    fft_length: Any = None,
    window_fn: Any = hann_window,
    pad_end: bool = False,
    name: Name = None,
) -> Tensor:
    """The `rfft` of each windowed frame; by default of the next power of two in length."""
    with name_scope(name, "stft", [signals, frame_length, frame_step]):
        frames = frame(signals, frame_length, frame_step, pad_end)
        if window_fn is not None:
            frames *= window_fn(frame_length, dtype=frames.dtype)
        return rfft(frames, [_fft_length(fft_length, frame_length)])


def linear_to_mel_weight_matrix(
    num_mel_bins: int = 20,
    num_spectrogram_bins: Any = 129,
    sample_rate: float = 8000,
    lower_edge_hertz: float = 125.0,
    upper_edge_hertz: float = 3800.0,
    dtype: Any = dtypes.float32,
    name: Name = None,
) -> Tensor:
    """The [spectrogram bins, mel bins] matrix of triangular filters on the mel scale."""
    if num_mel_bins < 1 or not 0 <= lower_edge_hertz < upper_edge_hertz <= sample_rate / 2:
        raise ValueError("Mel bins need a positive number, and 0 <= lower < upper <= rate / 2")
    with name_scope(name, "linear_to_mel_weight_matrix", [num_spectrogram_bins]) as scope:
        span = 1127.0 * np.log1p(np.array([lower_edge_hertz, upper_edge_hertz]) / 700.0)
        edges = np.linspace(span[0], span[1], num_mel_bins + 2)
        hertz = array_ops.linspace(
            constant(0, dtypes.float64), np.float64(sample_rate / 2), num_spectrogram_bins
        )
        mels = array_ops.expand_dims(1127.0 * math_ops.log1p(hertz / 700.0), 1)
        slopes = math_ops.minimum(mels - edges[:-2], edges[2:] - mels) / (edges[1] - edges[0])
        return math_ops.cast(math_ops.maximum(slopes, 0), dtype, scope)


def mfccs_from_log_mel_spectrograms(log_mel_spectrograms: Any, name: Name = None) -> Tensor:
    """The cepstral coefficients: a scaled cosine transform of the last axis."""
    with name_scope(name, "mfccs_from_log_mel_spectrograms", [log_mel_spectrograms]):
        x = convert_to_tensor(log_mel_spectrograms)
        check_kind(x, "floating", "log_mel_spectrograms")
        count = array_ops.sizes_or_tensors(x)[-1]
        steps, size = math_ops.to_double(array_ops.range(count)), math_ops.to_double(count)
        angles = array_ops.expand_dims(steps + 0.5, 1) * steps * math.pi / size
        basis = math_ops.cos(angles) * math_ops.sqrt(2 / size)
        return math_ops.tensordot(x, math_ops.cast(basis, x.dtype), 1)


def overlap_and_add(signal: Any, frame_step: Any, name: Name = None) -> Tensor:
    """Undoes `frame` for the last two axes, summing where frames overlap."""
    with name_scope(name, "overlap_and_add", [signal, frame_step]):
        signal = convert_to_tensor(signal, name="signal")
        frame_step = _positive(frame_step, "frame_step")
        *batch, count, length = array_ops.sizes_or_tensors(signal)
        places = array_ops.expand_dims(array_ops.range(count) * frame_step, 1) + array_ops.range(
            length
        )
        outer = list(range(len(batch)))
        frames_first = array_ops.transpose(signal, [len(batch), len(batch) + 1, *outer])
        sums = math_ops.unsorted_segment_sum(
            frames_first, places, (count - 1) * frame_step + length
        )
        return array_ops.transpose(sums, [*(axis + 1 for axis in outer), 0])


def inverse_stft(
    stfts: Any,
    frame_length: Any,
    frame_step: Any,
    fft_length: Any = None,
    window_fn: Any = hann_window,
    name: Name = None,
) -> Tensor:
    """The `irfft` of each frame, windowed, and joined by `overlap_and_add`."""
    with name_scope(name, "inverse_stft", [stfts]):
        frames = irfft(stfts, [_fft_length(fft_length, frame_length)])
        frames = _padded_to(frames, [frame_length])[..., :frame_length]
        if window_fn is not None:
            frames *= window_fn(frame_length, dtype=frames.dtype)
        return overlap_and_add(frames, frame_step)
