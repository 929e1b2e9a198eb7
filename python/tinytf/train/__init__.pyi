# Written by scripts/write_stubs.py.
from tinytf.train import queue_runner
from tinytf._queues.batching import batch, batch_join, maybe_batch, maybe_batch_join, maybe_shuffle_batch, maybe_shuffle_batch_join, shuffle_batch, shuffle_batch_join
from tinytf._queues.producers import input_producer, limit_epochs, match_filenames_once, range_input_producer, slice_input_producer, string_input_producer
from tinytf._queues.runners import QueueRunner, add_queue_runner, start_queue_runners
from tinytf._saving.checkpoint_manager import CheckpointManager
from tinytf._saving.checkpoint_reader import NewCheckpointReader, list_variables, load_checkpoint, load_variable
from tinytf._saving.checkpoint_state import checkpoint_exists, generate_checkpoint_state_proto, get_checkpoint_state, latest_checkpoint, remove_checkpoint, update_checkpoint_state
from tinytf._saving.message_files import write_graph
from tinytf._saving.meta_graph import export_meta_graph
from tinytf._saving.object_checkpoint import Checkpoint
from tinytf._saving.saver import Saver, import_meta_graph
from tinytf._saving.warm_start import init_from_checkpoint
from tinytf.protos import BytesList, Example, Feature, FeatureList, FeatureLists, Features, FloatList, Int64List, SaverDef, SequenceExample
from tinytf.summary._writer import summary_iterator
from tinytf.train._coordinator import Coordinator
from tinytf.train._global_step import assert_global_step, create_global_step, get_global_step, get_or_create_global_step, global_step
from tinytf.train._hooks import SecondOrStepTimer, SessionRunArgs, SessionRunContext, SessionRunHook, SessionRunValues
from tinytf.train._looper import LooperThread
from tinytf.train._monitored_session import MonitoredSession, MonitoredTrainingSession, SingularMonitoredSession
from tinytf.train._moving_average import ExponentialMovingAverage
from tinytf.train._optimizer import Optimizer
from tinytf.train._optimizers import AdadeltaOptimizer, AdagradOptimizer, AdamOptimizer, FtrlOptimizer, GradientDescentOptimizer, MomentumOptimizer, RMSPropOptimizer
from tinytf.train._run_hooks import FeedFnHook, FinalOpsHook, LoggingTensorHook, NanLossDuringTrainingError, NanTensorHook, StopAtStepHook
from tinytf.train._saving_hooks import CheckpointSaverHook, CheckpointSaverListener, StepCounterHook, SummarySaverHook
from tinytf.train._scaffold import ChiefSessionCreator, Scaffold, SessionCreator
from tinytf.train._schedules import cosine_decay, cosine_decay_restarts, exponential_decay, inverse_time_decay, natural_exp_decay, piecewise_constant, piecewise_constant as piecewise_constant_decay, polynomial_decay
from tinytf.train._session_manager import SessionManager
from tinytf.train._supervisor import Supervisor
__all__ = ['queue_runner', 'batch', 'batch_join', 'maybe_batch', 'maybe_batch_join', 'maybe_shuffle_batch', 'maybe_shuffle_batch_join', 'shuffle_batch', 'shuffle_batch_join', 'input_producer', 'limit_epochs', 'match_filenames_once', 'range_input_producer', 'slice_input_producer', 'string_input_producer', 'QueueRunner', 'add_queue_runner', 'start_queue_runners', 'CheckpointManager', 'NewCheckpointReader', 'list_variables', 'load_checkpoint', 'load_variable', 'checkpoint_exists', 'generate_checkpoint_state_proto', 'get_checkpoint_state', 'latest_checkpoint', 'remove_checkpoint', 'update_checkpoint_state', 'write_graph', 'export_meta_graph', 'Checkpoint', 'Saver', 'import_meta_graph', 'init_from_checkpoint', 'BytesList', 'Example', 'Feature', 'FeatureList', 'FeatureLists', 'Features', 'FloatList', 'Int64List', 'SaverDef', 'SequenceExample', 'summary_iterator', 'Coordinator', 'assert_global_step', 'create_global_step', 'get_global_step', 'get_or_create_global_step', 'global_step', 'SecondOrStepTimer', 'SessionRunArgs', 'SessionRunContext', 'SessionRunHook', 'SessionRunValues', 'LooperThread', 'MonitoredSession', 'MonitoredTrainingSession', 'SingularMonitoredSession', 'ExponentialMovingAverage', 'Optimizer', 'AdadeltaOptimizer', 'AdagradOptimizer', 'AdamOptimizer', 'FtrlOptimizer', 'GradientDescentOptimizer', 'MomentumOptimizer', 'RMSPropOptimizer', 'FeedFnHook', 'FinalOpsHook', 'LoggingTensorHook', 'NanLossDuringTrainingError', 'NanTensorHook', 'StopAtStepHook', 'CheckpointSaverHook', 'CheckpointSaverListener', 'StepCounterHook', 'SummarySaverHook', 'ChiefSessionCreator', 'Scaffold', 'SessionCreator', 'cosine_decay', 'cosine_decay_restarts', 'exponential_decay', 'inverse_time_decay', 'natural_exp_decay', 'piecewise_constant', 'piecewise_constant_decay', 'polynomial_decay', 'SessionManager', 'Supervisor']
