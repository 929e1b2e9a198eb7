import struct

import numpy as np
import pytest

from oracle import run_op, sample


def ints(values):
    return np.array(values, "int32")


def wav(bits=16, extra=b"", cut=0):
    samples = sample(6, 2, dtype="int16", low=-32768, high=32767).tobytes()
    layout = struct.pack("<IHHIIHH", 16, 1, 2, 96000, 96000 * bits // 4, bits // 4, bits)
    body = b"WAVEfmt " + layout + extra + b"data" + struct.pack("<I", len(samples)) + samples
    return np.array(b"RIFF" + struct.pack("<I", len(body)) + body[: len(body) - cut], object)


AUDIO = sample(100, 2)
POWERS = sample(2, 3, 257, low=0, high=50)
REAL = sample(2, 3, 4, 7)
COMPLEX = sample(2, 3, 4, 5, dtype="complex64")

CASES = [
    *[("DecodeWav", dict(contents=contents)) for contents in [
        wav(), wav(extra=b"LIST\2\0\0\0ab"), wav(bits=8), wav(cut=3), np.array(b"RIFF", object),
    ]],
    *[("DecodeWav", dict(contents=wav(), desired_channels=channels, desired_samples=samples))
      for channels, samples in [(1, 4), (3, 9), (-2, 1)]],
    *[("AudioSpectrogram",
       dict(input=AUDIO, window_size=size, stride=step, magnitude_squared=square))
      for size, step, square in [(30, 7, False), (16, 40, True), (101, 1, False), (1, 1, False)]],
    ("Mfcc", dict(spectrogram=POWERS, sample_rate=ints(16000))),
    ("Mfcc", dict(spectrogram=POWERS * 0, sample_rate=ints(8000), dct_coefficient_count=1)),
    ("Mfcc", dict(spectrogram=POWERS[..., :33], sample_rate=ints(8000), lower_frequency_limit=0.0)),
    ("Mfcc", dict(spectrogram=POWERS, sample_rate=ints(22050), upper_frequency_limit=7000.0,
                  filterbank_channel_count=10, dct_coefficient_count=10)),
    ("Mfcc", dict(spectrogram=POWERS, sample_rate=ints(16000), dct_coefficient_count=41)),
    *[(op, dict(input=values)) for op in ["FFT", "IFFT", "FFT2D", "IFFT2D", "FFT3D", "IFFT3D"]
      for values in [COMPLEX, sample(6, 97, dtype="complex128"), COMPLEX[:, :0]]],
    *[(op, dict(input=values, fft_length=ints(lengths)))
      for op, values, choices in [
          ("RFFT", REAL, [[7], [4], [1], [8], [2, 2]]), ("RFFT", REAL[:0], [[6]]),
          ("RFFT", sample(300, 16), [[16]]), ("RFFT2D", REAL, [[4, 7], [3, 6]]),
          ("RFFT3D", REAL, [[2, 3, 5]]), ("IRFFT", COMPLEX, [[8], [9], [3], [10]]),
          ("IRFFT2D", COMPLEX, [[4, 8], [3, 5]]), ("IRFFT3D", COMPLEX, [[3, 2, 6]]),
      ] for lengths in choices],
    ("RFFT", dict(input=REAL.astype("float64"), fft_length=ints([6]), Tcomplex="complex128")),
    ("RFFT", dict(input=REAL.astype("float64"), fft_length=ints([6]))),
    ("IRFFT", dict(input=COMPLEX.astype("complex128"), fft_length=ints([6]), Treal="float64")),
]  # fmt: skip


@pytest.mark.parametrize(("op", "arguments"), CASES)
def test_op(like_tensorflow, op, arguments):
    like_tensorflow(lambda tf: run_op(tf, op, **arguments))
