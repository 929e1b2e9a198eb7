# Written by scripts/write_stubs.py.
from tinytf._saving.checkpoint_manager import CheckpointManager
from tinytf._saving.checkpoint_reader import list_variables, load_checkpoint, load_variable
from tinytf._saving.checkpoint_state import get_checkpoint_state, latest_checkpoint
from tinytf._saving.object_checkpoint import CheckpointV2 as Checkpoint
from tinytf.protos import BytesList, Example, Feature, FeatureList, FeatureLists, Features, FloatList, Int64List, SequenceExample
from tinytf.train._coordinator import Coordinator
from tinytf.train._moving_average import ExponentialMovingAverage
__all__ = ['CheckpointManager', 'list_variables', 'load_checkpoint', 'load_variable', 'get_checkpoint_state', 'latest_checkpoint', 'Checkpoint', 'BytesList', 'Example', 'Feature', 'FeatureList', 'FeatureLists', 'Features', 'FloatList', 'Int64List', 'SequenceExample', 'Coordinator', 'ExponentialMovingAverage']
