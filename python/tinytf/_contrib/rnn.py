"""`contrib.rnn`: the cells, and the functions that unroll them."""

from tinytf._layers.rnn import (
    static_bidirectional_rnn as static_bidirectional_rnn,
    static_rnn as static_rnn,
)
from tinytf.nn.rnn_cell import *
