"""Input pipelines."""

from tinytf._names import export as _export

_NAMES = """
like: data
without: get_output_classes get_output_shapes get_output_types make_initializable_iterator
    make_one_shot_iterator nest
data._iterator: Iterator=EagerIterator
"""
_export(globals(), _NAMES)
