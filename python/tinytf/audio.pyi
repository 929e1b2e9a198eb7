# Written by scripts/write_stubs.py.
from tinytf._ops.signal_ops import decode_wav, encode_wav
__all__ = ['decode_wav', 'encode_wav']
