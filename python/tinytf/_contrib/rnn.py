"""`contrib.rnn`: the cells, and the functions that unroll them."""

from tinytf._names import export as _export

_NAMES = """
_layers.rnn: static_bidirectional_rnn static_rnn
_layers.rnn_cells: BasicLSTMCell BasicRNNCell GRUCell LSTMCell LSTMStateTuple MultiRNNCell RNNCell
_layers.rnn_wrappers: DeviceWrapper DropoutWrapper ResidualWrapper
"""
_export(globals(), _NAMES)
