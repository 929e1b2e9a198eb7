"""Summaries, and the event files that TensorBoard reads."""

from tinytf._names import export as _export

_NAMES = """
_v2.summaries: SummaryWriter create_file_writer create_noop_writer flush histogram image record_if
    scalar should_record_summaries text
"""
_export(globals(), _NAMES)
