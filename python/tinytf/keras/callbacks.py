"""Callbacks, which can be made but are never called."""

from tinytf._names import export as _export

_NAMES = """
_keras.training: BackupAndRestore BaseLogger CSVLogger Callback CallbackList EarlyStopping History
    LambdaCallback LearningRateScheduler ModelCheckpoint OrbaxCheckpoint ProgbarLogger
    ReduceLROnPlateau RemoteMonitor SidecarEvaluatorModelExport SwapEMAWeights TensorBoard
    TerminateOnNaN
"""
_export(globals(), _NAMES)
