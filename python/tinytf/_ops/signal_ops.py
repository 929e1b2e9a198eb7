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
encode_wav = thin("EncodeWav", "audio sample_rate", "A 16-bit WAV file of samples in [-1, 1].")


def _padded_to(tensor: Tensor, sizes: list[Any]) -> Tensor:
    """`tensor` with zeros after its last axes, up to at least `sizes`."""
    if tensor.shape.rank is None:
        extra = math_ops.maximum(array_ops.stack(sizes) - array_ops.shape(tensor)[-len(sizes) :], 0)
        before = [[array_ops.rank(tensor) - len(sizes), 0], [1, 0]]
        return array_ops.pad(tensor, array_ops.pad(extra[:, None], before))
    current = array_ops.sizes_or_tensors(tensor)
    gaps = [size - now for size, now in zip(sizes, current[-len(sizes) :], strict=True)]
    gaps = [max(n, 0) if isinstance(n, int) else math_ops.maximum(n, 0) for n in gaps]
    if all(isinstance(n, int) and n == 0 for n in gaps):
        return tensor
    return array_ops.pad(tensor, [[0, 0]] * (len(current) - len(sizes)) + [[0, n] for n in gaps])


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
            else:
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
        if signal.shape.rank is None:
            shape = array_ops.shape(signal)
            axis = axis % array_ops.rank(signal)
            before, after = shape[:axis], shape[axis + 1 :]
            three = [math_ops.reduce_prod(before), shape[axis], math_ops.reduce_prod(after)]
            options = frame_length, frame_step, pad_end, pad_value
            frames = frame(array_ops.reshape(signal, three), *options, axis=1)
            parts = before, array_ops.shape(frames)[1:3], after
            return array_ops.reshape(frames, array_ops.concat(parts, 0))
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
    sample_rate: Any = 8000,
    lower_edge_hertz: float = 125.0,
    upper_edge_hertz: float = 3800.0,
    dtype: Any = dtypes.float32,
    name: Name = None,
) -> Tensor:
    """The [spectrogram bins, mel bins] matrix of triangular filters on the mel scale."""
    is_rate_known = not isinstance(sample_rate, Operand)
    highest = sample_rate / 2 if is_rate_known else math.inf
    if num_mel_bins < 1 or not 0 <= lower_edge_hertz < upper_edge_hertz <= highest:
        raise ValueError("Mel bins need a positive number, and 0 <= lower < upper <= rate / 2")
    with name_scope(name, "linear_to_mel_weight_matrix", [num_spectrogram_bins]) as scope:
        span = 1127.0 * np.log1p(np.array([lower_edge_hertz, upper_edge_hertz]) / 700.0)
        edges = np.linspace(span[0], span[1], num_mel_bins + 2)
        nyquist = np.float64(highest) if is_rate_known else math_ops.to_double(sample_rate) / 2
        hertz = array_ops.linspace(constant(0, dtypes.float64), nyquist, num_spectrogram_bins)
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


def inverse_stft_window_fn(
    frame_step: Any, forward_window_fn: Any = hann_window, name: Name = None
) -> Callable[..., Tensor]:
    """The window with which `inverse_stft` undoes an `stft` of that window and step."""

    def window(frame_length: Any, dtype: Any) -> Tensor:
        forward = forward_window_fn(frame_length, dtype=dtype)
        phases = array_ops.range(frame_length) % frame_step
        overlap = math_ops.unsorted_segment_sum(forward * forward, phases, frame_step)
        return forward / array_ops.gather(overlap, phases)

    return window


def _shifter(sign: int, doc: str) -> Callable[..., Tensor]:
    def function(x: Any, axes: Any = None, name: Name = None) -> Tensor:
        x = convert_to_tensor(x)
        axes = array_ops.range(array_ops.rank(x)) if axes is None else array_ops.reshape(axes, [-1])
        axes %= array_ops.rank(x)
        return array_ops.roll(
            x, sign * (array_ops.gather(array_ops.shape(x), axes) // 2), axes, name
        )

    function.__doc__ = doc
    return function


fftshift = _shifter(1, "A spectrum with its zero frequency moved to the middle.")
ifftshift = _shifter(-1, "Undoes `fftshift`.")


def dct(
    input: Any,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: Any = None,
    name: Name = None,
) -> Tensor:
    """The cosine transform of type 1 to 4 along the last axis, first cut or padded to `n`."""
    if axis != -1 or type not in (1, 2, 3, 4) or norm not in (None, "ortho")[: 1 + (type != 1)]:
        raise ValueError(
            "dct takes axis=-1, a type from 1 to 4, and norm='ortho' unless the type is 1"
        )
    with name_scope(name, "dct", [input]):
        x = convert_to_tensor(input)
        x = x if n is None else _padded_to(x, [n])[..., :n]
        count = array_ops.sizes_or_tensors(x)[-1]
        size, steps = math_ops.cast(count, x.dtype), math_ops.cast(array_ops.range(count), x.dtype)
        if type == 1:
            return math_ops.real(rfft(array_ops.concat([x, x[..., -2:0:-1]], -1)))
        first = array_ops.one_hot(0, count, dtype=x.dtype)
        if type == 3:
            x *= 1 - first * (1 - math.sqrt(0.5) if norm else 0.5)
        # The input is at steps plus `a`, and the output at steps plus `b`.
        a, b = {2: (0.5, 0.0), 3: (0.0, 0.5), 4: (0.5, 0.5)}[type]

        def turned(angles: Tensor) -> Tensor:
            angles *= -math.pi / size
            return math_ops.complex(math_ops.cos(angles), math_ops.sin(angles))

        spread = math_ops.complex(x, array_ops.zeros_like(x)) * turned(steps * b)
        spectrum = fft(_padded_to(spread, [2 * count]))[..., :count]
        y = 2 * math_ops.real(spectrum * turned((steps + b) * a))
        if norm and type == 2:
            y *= 1 - first * (1 - math.sqrt(0.5))
        return y * math_ops.rsqrt(2 * size) if norm else y


def idct(
    input: Any,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: Any = None,
    name: Name = None,
) -> Tensor:
    """Undoes `dct`, up to a factor unless `norm` is ortho."""
    return dct(input, {2: 3, 3: 2}.get(type, type), n, axis, norm, name)


def kaiser_window(
    window_length: Any, beta: Any = 12.0, dtype: Any = dtypes.float32, name: Name = None
) -> Tensor:
    """A window whose side lobes fall as `beta` rises."""
    with name_scope(name, "kaiser_window", [window_length]):
        half = (math_ops.to_double(window_length) - 1) / 2
        places = math_ops.div_no_nan(
            math_ops.to_double(array_ops.range(window_length)) - half, half
        )
        beta = math_ops.to_double(beta)
        x = beta * math_ops.sqrt(1 - places * places)
        ratio = raw_ops.BesselI0e(x=x) / raw_ops.BesselI0e(x=beta)
        return math_ops.cast(math_ops.exp(x - beta) * ratio, dtype)
