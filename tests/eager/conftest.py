import pytest

import tinytf as tf


@pytest.fixture(autouse=True)
def fresh_graph():
    """Eager execution, in place of the graph that other tests get."""
    tf.reset_default_graph()
    tf.enable_eager_execution()
    yield
    tf.disable_eager_execution()
