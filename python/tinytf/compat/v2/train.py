"""Checkpoints and examples."""

from tinytf._names import export as _export

_NAMES = """
_saving.checkpoint_manager: CheckpointManager
_saving.checkpoint_reader: list_variables load_checkpoint load_variable
_saving.checkpoint_state: get_checkpoint_state latest_checkpoint
_saving.object_checkpoint: Checkpoint=CheckpointV2
protos: BytesList Example Feature FeatureList FeatureLists Features FloatList Int64List
    SequenceExample
train._coordinator: Coordinator
train._moving_average: ExponentialMovingAverage
"""
_export(globals(), _NAMES)
