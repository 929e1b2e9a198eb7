# Written by scripts/write_stubs.py.
from tinytf._layers.rnn import static_bidirectional_rnn, static_rnn
from tinytf._layers.rnn_cells import BasicLSTMCell, BasicRNNCell, GRUCell, LSTMCell, LSTMStateTuple, MultiRNNCell, RNNCell
from tinytf._layers.rnn_wrappers import DeviceWrapper, DropoutWrapper, ResidualWrapper
__all__ = ['static_bidirectional_rnn', 'static_rnn', 'BasicLSTMCell', 'BasicRNNCell', 'GRUCell', 'LSTMCell', 'LSTMStateTuple', 'MultiRNNCell', 'RNNCell', 'DeviceWrapper', 'DropoutWrapper', 'ResidualWrapper']
