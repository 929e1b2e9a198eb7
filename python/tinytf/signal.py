"""Fourier transforms, windows and frames."""

from tinytf._names import export as _export

_NAMES = """
_ops.signal_ops: dct fftshift idct ifftshift inverse_stft_window_fn kaiser_window
    fft fft2d fft3d frame hamming_window hann_window ifft ifft2d ifft3d inverse_stft
    irfft irfft2d irfft3d linear_to_mel_weight_matrix mfccs_from_log_mel_spectrograms
    overlap_and_add rfft rfft2d rfft3d stft
"""
_export(globals(), _NAMES)
