# Written by scripts/write_stubs.py.
from tinytf._ops.signal_ops import fft, fft2d, fft3d, frame, hamming_window, hann_window, ifft, ifft2d, ifft3d, inverse_stft, irfft, irfft2d, irfft3d, linear_to_mel_weight_matrix, mfccs_from_log_mel_spectrograms, overlap_and_add, rfft, rfft2d, rfft3d, stft
__all__ = ['fft', 'fft2d', 'fft3d', 'frame', 'hamming_window', 'hann_window', 'ifft', 'ifft2d', 'ifft3d', 'inverse_stft', 'irfft', 'irfft2d', 'irfft3d', 'linear_to_mel_weight_matrix', 'mfccs_from_log_mel_spectrograms', 'overlap_and_add', 'rfft', 'rfft2d', 'rfft3d', 'stft']
