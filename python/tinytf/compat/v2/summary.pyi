# Written by scripts/write_stubs.py.
from tinytf._v2.summaries import SummaryWriter, create_file_writer, create_noop_writer, flush, histogram, image, record_if, scalar, should_record_summaries, text
__all__ = ['SummaryWriter', 'create_file_writer', 'create_noop_writer', 'flush', 'histogram', 'image', 'record_if', 'scalar', 'should_record_summaries', 'text']
