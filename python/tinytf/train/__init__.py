"""Training and saving."""

from tinytf._names import export as _export

_NAMES = """
modules: queue_runner
_queues.batching: batch batch_join maybe_batch maybe_batch_join maybe_shuffle_batch
    maybe_shuffle_batch_join shuffle_batch shuffle_batch_join
_queues.producers: input_producer limit_epochs match_filenames_once range_input_producer
    slice_input_producer string_input_producer
_queues.runners: QueueRunner add_queue_runner start_queue_runners
_saving.checkpoint_manager: CheckpointManager
_saving.checkpoint_reader: NewCheckpointReader list_variables load_checkpoint load_variable
_saving.checkpoint_state: checkpoint_exists generate_checkpoint_state_proto get_checkpoint_state
    latest_checkpoint remove_checkpoint update_checkpoint_state
_saving.message_files: write_graph
_saving.meta_graph: export_meta_graph
_saving.object_checkpoint: Checkpoint
_saving.saver: Saver import_meta_graph
_saving.warm_start: init_from_checkpoint
protos: BytesList Example Feature FeatureList FeatureLists Features FloatList Int64List SaverDef
    SequenceExample
summary._writer: summary_iterator
train._coordinator: Coordinator
train._global_step: assert_global_step create_global_step get_global_step get_or_create_global_step
    global_step
train._hooks: SecondOrStepTimer SessionRunArgs SessionRunContext SessionRunHook SessionRunValues
train._looper: LooperThread
train._monitored_session: MonitoredSession MonitoredTrainingSession SingularMonitoredSession
train._moving_average: ExponentialMovingAverage
train._optimizer: Optimizer
train._optimizers: AdadeltaOptimizer AdagradOptimizer AdamOptimizer FtrlOptimizer
    GradientDescentOptimizer MomentumOptimizer RMSPropOptimizer
train._run_hooks: FeedFnHook FinalOpsHook LoggingTensorHook NanLossDuringTrainingError NanTensorHook
    StopAtStepHook
train._saving_hooks: CheckpointSaverHook CheckpointSaverListener StepCounterHook SummarySaverHook
train._scaffold: ChiefSessionCreator Scaffold SessionCreator
train._schedules: cosine_decay cosine_decay_restarts exponential_decay inverse_time_decay
    natural_exp_decay piecewise_constant piecewise_constant_decay=piecewise_constant
    polynomial_decay
train._session_manager: SessionManager
train._supervisor: Supervisor
"""
_export(globals(), _NAMES)
