"""Recurrent cells."""

from tinytf._names import export as _export

_NAMES = """
_layers.rnn_cells: BasicLSTMCell BasicRNNCell GRUCell LSTMCell LSTMStateTuple MultiRNNCell RNNCell
_layers.rnn_wrappers: DeviceWrapper DropoutWrapper ResidualWrapper
"""
_export(globals(), _NAMES)
