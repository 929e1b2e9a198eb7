# Written by scripts/write_stubs.py.
from typing import Any as _Any

def __getattr__(name: str) -> _Any: ...

from google.protobuf import message as _message

class _Message(_message.Message):
    def __init__(self, **fields: _Any) -> None: ...

_value: _Any

ABORTED: _Any
ALREADY_EXISTS: _Any
class AllocationDescription(_Message):
    requested_bytes = allocated_bytes = allocator_name = allocation_id = has_single_reference = ptr = _value
class AllocationRecord(_Message):
    alloc_micros = alloc_bytes = _value
class AllocatorMemoryUsed(_Message):
    allocator_name = total_bytes = peak_bytes = live_bytes = allocator_bytes_in_use = allocation_records = _value
class AssetFileDef(_Message):
    tensor_info = filename = _value
class AttrValue(_Message):
    list = s = i = f = b = type = shape = tensor = placeholder = func = _value
    class ListValue(_Message):
        s = i = f = b = type = shape = tensor = func = _value
class AutoParallelOptions(_Message):
    enable = num_replicas = _value
class BoundedTensorSpecProto(_Message):
    name = shape = dtype = minimum = maximum = _value
class BundleEntryProto(_Message):
    dtype = shape = shard_id = offset = size = crc32c = slices = _value
class BundleHeaderProto(_Message):
    num_shards = endianness = version = Endianness = LITTLE = BIG = _value
class BytesList(_Message):
    value = _value
CANCELLED: _Any
class CapturedTensor(_Message):
    name = concrete_function = _value
class CheckpointState(_Message):
    model_checkpoint_path = all_model_checkpoint_paths = all_model_checkpoint_timestamps = last_preserved_timestamp = _value
class ClusterDef(_Message):
    job = _value
Code: _Any
class CollectionDef(_Message):
    node_list = bytes_list = int64_list = float_list = any_list = _value
    class NodeList(_Message):
        value = _value
    class BytesList(_Message):
        value = _value
    class Int64List(_Message):
        value = _value
    class FloatList(_Message):
        value = _value
    class AnyList(_Message):
        value = _value
class ConfigProto(_Message):
    device_count = intra_op_parallelism_threads = placement_period = device_filters = inter_op_parallelism_threads = gpu_options = allow_soft_placement = log_device_placement = use_per_session_threads = graph_options = operation_timeout_in_ms = session_inter_op_thread_pool = rpc_options = cluster_def = isolate_session_state = experimental = share_cluster_devices_in_session = pluggable_device_options = _value
    class Experimental(_Message):
        collective_group_leader = executor_type = recv_buf_max_chunk = use_numa_affinity = collective_deterministic_sequential_execution = collective_nccl = share_session_state_in_clusterspec_propagation = disable_thread_spinning = share_cluster_devices_in_session = session_metadata = optimize_for_static_graph = enable_mlir_bridge = disable_output_partition_graphs = xla_fusion_autotuner_thresh = enable_mlir_graph_optimization = mlir_bridge_rollout = use_tfrt = disable_functional_ops_lowering = xla_prefer_single_graph_cluster = coordination_config = disable_optimize_for_static_graph = disable_eager_executor_streaming_enqueue = enable_multi_host = backend_server_port = target_tpu = target_gpu = stream_merge_threshold = tfrt_use_ifrt = finalize_function_library_runtime = finalize_resource_manager = tf2xla_dump_dir = online_cost_analysis = MlirBridgeRollout = MLIR_BRIDGE_ROLLOUT_UNSPECIFIED = MLIR_BRIDGE_ROLLOUT_ENABLED = MLIR_BRIDGE_ROLLOUT_DISABLED = _value
class CoordinatedJob(_Message):
    name = num_tasks = _value
class CoordinationServiceConfig(_Message):
    service_type = service_leader = enable_health_check = cluster_register_timeout_in_ms = heartbeat_timeout_in_ms = shutdown_barrier_timeout_in_ms = agent_destruction_without_shutdown = recoverable_jobs = coordinated_job_list = allow_new_incarnation_to_reconnect = force_disable = poll_for_error_from_service_at_startup = cluster_register_with_barrier = _value
class CostGraphDef(_Message):
    node = cost = _value
    class Node(_Message):
        name = device = id = input_info = output_info = temporary_memory_size = is_final = control_input = compute_cost = host_temp_memory_size = device_temp_memory_size = persistent_memory_size = compute_time = memory_time = device_persistent_memory_size = inaccurate = _value
        class InputInfo(_Message):
            preceding_node = preceding_port = _value
        class OutputInfo(_Message):
            size = alias_input_port = shape = dtype = _value
    class AggregatedCost(_Message):
        cost = dimension = _value
DATA_CLASS_BLOB_SEQUENCE: _Any
DATA_CLASS_SCALAR: _Any
DATA_CLASS_TENSOR: _Any
DATA_CLASS_UNKNOWN: _Any
DATA_LOSS: _Any
DEADLINE_EXCEEDED: _Any
DT_BFLOAT16: _Any
DT_BFLOAT16_REF: _Any
DT_BOOL: _Any
DT_BOOL_REF: _Any
DT_COMPLEX128: _Any
DT_COMPLEX128_REF: _Any
DT_COMPLEX64: _Any
DT_COMPLEX64_REF: _Any
DT_DOUBLE: _Any
DT_DOUBLE_REF: _Any
DT_FLOAT: _Any
DT_FLOAT4_E2M1FN: _Any
DT_FLOAT4_E2M1FN_REF: _Any
DT_FLOAT8_E4M3B11FNUZ: _Any
DT_FLOAT8_E4M3B11FNUZ_REF: _Any
DT_FLOAT8_E4M3FN: _Any
DT_FLOAT8_E4M3FNUZ: _Any
DT_FLOAT8_E4M3FNUZ_REF: _Any
DT_FLOAT8_E4M3FN_REF: _Any
DT_FLOAT8_E5M2: _Any
DT_FLOAT8_E5M2FNUZ: _Any
DT_FLOAT8_E5M2FNUZ_REF: _Any
DT_FLOAT8_E5M2_REF: _Any
DT_FLOAT_REF: _Any
DT_HALF: _Any
DT_HALF_REF: _Any
DT_INT16: _Any
DT_INT16_REF: _Any
DT_INT2: _Any
DT_INT2_REF: _Any
DT_INT32: _Any
DT_INT32_REF: _Any
DT_INT4: _Any
DT_INT4_REF: _Any
DT_INT64: _Any
DT_INT64_REF: _Any
DT_INT8: _Any
DT_INT8_REF: _Any
DT_INVALID: _Any
DT_QINT16: _Any
DT_QINT16_REF: _Any
DT_QINT32: _Any
DT_QINT32_REF: _Any
DT_QINT8: _Any
DT_QINT8_REF: _Any
DT_QUINT16: _Any
DT_QUINT16_REF: _Any
DT_QUINT8: _Any
DT_QUINT8_REF: _Any
DT_RESOURCE: _Any
DT_RESOURCE_REF: _Any
DT_STRING: _Any
DT_STRING_REF: _Any
DT_UINT16: _Any
DT_UINT16_REF: _Any
DT_UINT2: _Any
DT_UINT2_REF: _Any
DT_UINT32: _Any
DT_UINT32_REF: _Any
DT_UINT4: _Any
DT_UINT4_REF: _Any
DT_UINT64: _Any
DT_UINT64_REF: _Any
DT_UINT8: _Any
DT_UINT8_REF: _Any
DT_VARIANT: _Any
DT_VARIANT_REF: _Any
DataClass: _Any
DataType: _Any
class DebugOptions(_Message):
    debug_tensor_watch_opts = global_step = reset_disk_byte_usage = _value
class DebugTensorWatch(_Message):
    node_name = output_slot = debug_ops = debug_urls = tolerate_debug_op_creation_failures = _value
class DeviceStepStats(_Message):
    device = node_stats = thread_names = _value
class DictValue(_Message):
    fields = _value
class Event(_Message):
    wall_time = step = file_version = graph_def = summary = log_message = session_log = tagged_run_metadata = meta_graph_def = source_metadata = _value
class Example(_Message):
    features = _value
FAILED_PRECONDITION: _Any
class Feature(_Message):
    bytes_list = float_list = int64_list = _value
class FeatureList(_Message):
    feature = _value
class FeatureLists(_Message):
    feature_list = _value
class Features(_Message):
    feature = _value
class FloatList(_Message):
    value = _value
class FullTypeDef(_Message):
    type_id = args = s = i = _value
FullTypeId: _Any
class FunctionDef(_Message):
    signature = node_def = ret = attr = control_ret = arg_attr = resource_arg_unique_id = _value
    class ArgAttrs(_Message):
        attr = _value
class FunctionDefLibrary(_Message):
    function = gradient = registered_gradients = _value
class FunctionSpec(_Message):
    fullargspec = is_method = input_signature = jit_compile = JitCompile = DEFAULT = ON = OFF = _value
class GPUOptions(_Message):
    per_process_gpu_memory_fraction = allocator_type = deferred_deletion_bytes = allow_growth = visible_device_list = polling_active_delay_usecs = polling_inactive_delay_msecs = force_gpu_compatible = experimental = _value
    class Experimental(_Message):
        virtual_devices = use_unified_memory = num_dev_to_dev_copy_streams = collective_ring_order = timestamped_allocator = kernel_tracker_max_interval = kernel_tracker_max_bytes = kernel_tracker_max_pending = internal_fragmentation_fraction = use_cuda_malloc_async = disallow_retry_on_allocation_failure = gpu_host_mem_limit_in_mb = gpu_host_mem_disallow_growth = num_virtual_devices_per_gpu = gpu_system_memory_size_in_mb = populate_pjrt_gpu_client_creation_info = node_id = stream_merge_options = _value
        class VirtualDevices(_Message):
            memory_limit_mb = priority = device_ordinal = _value
        class StreamMergeOptions(_Message):
            merge_host_to_device_stream = merge_device_to_host_stream = merge_device_to_device_stream = _value
class GradientDef(_Message):
    function_name = gradient_func = _value
class GraphDebugInfo(_Message):
    files = traces = frames_by_id = name_to_trace_id = traces_by_id = _value
    class FileLineCol(_Message):
        file_index = line = col = func = code = _value
    class StackTrace(_Message):
        file_line_cols = frame_id = _value
class GraphDef(_Message):
    node = library = version = versions = debug_info = _value
class GraphOptions(_Message):
    enable_recv_scheduling = optimizer_options = build_cost_model = infer_shapes = place_pruned_graph = enable_bfloat16_sendrecv = timeline_step = build_cost_model_after = rewrite_options = _value
class HistogramProto(_Message):
    min = max = num = sum = sum_squares = bucket_limit = bucket = _value
INTERNAL: _Any
INVALID_ARGUMENT: _Any
class Int64List(_Message):
    value = _value
class JobDef(_Message):
    name = tasks = _value
class KerasObject(_Message):
    node_id = node_path = identifier = metadata = _value
class ListValue(_Message):
    values = _value
class LogMessage(_Message):
    level = message = Level = UNKNOWN = DEBUGGING = INFO = WARN = ERROR = FATAL = _value
class MemoryStats(_Message):
    temp_memory_size = device_temp_memory_size = persistent_memory_size = device_persistent_memory_size = persistent_tensor_alloc_ids = device_persistent_tensor_alloc_ids = _value
class MetaGraphDef(_Message):
    meta_info_def = graph_def = saver_def = collection_def = signature_def = asset_file_def = object_graph_def = _value
    class MetaInfoDef(_Message):
        meta_graph_version = stripped_op_list = any_info = tags = tensorflow_version = tensorflow_git_version = stripped_default_attrs = function_aliases = _value
NOT_FOUND: _Any
class NameAttrList(_Message):
    name = attr = _value
class NamedTupleValue(_Message):
    name = values = _value
class NodeDef(_Message):
    name = op = input = device = attr = experimental_debug_info = experimental_type = _value
    class ExperimentalDebugInfo(_Message):
        original_node_names = original_func_names = _value
class NodeExecStats(_Message):
    node_name = all_start_micros = op_start_rel_micros = op_end_rel_micros = all_end_rel_micros = memory = output = timeline_label = scheduled_micros = thread_id = referenced_tensor = memory_stats = all_start_nanos = op_start_rel_nanos = op_end_rel_nanos = all_end_rel_nanos = scheduled_nanos = _value
class NodeOutput(_Message):
    slot = tensor_description = _value
class NoneValue(_Message):
    ...
OK: _Any
OUT_OF_RANGE: _Any
class OpDef(_Message):
    name = input_arg = output_arg = attr = summary = description = deprecation = is_aggregate = is_stateful = is_commutative = allows_uninitialized_input = control_output = is_distributed_communication = _value
    class ArgDef(_Message):
        name = description = type = type_attr = number_attr = type_list_attr = handle_data = is_ref = experimental_full_type = _value
    class AttrDef(_Message):
        name = type = default_value = description = has_minimum = minimum = allowed_values = _value
class OpDeprecation(_Message):
    version = explanation = _value
class OpList(_Message):
    op = _value
class OptimizerOptions(_Message):
    do_common_subexpression_elimination = do_constant_folding = opt_level = do_function_inlining = global_jit_level = max_folded_constant_in_bytes = cpu_global_jit = Level = L1 = L0 = GlobalJitLevel = DEFAULT = OFF = ON_1 = ON_2 = _value
PERMISSION_DENIED: _Any
class PairValue(_Message):
    key = value = _value
class QueueRunnerDef(_Message):
    queue_name = enqueue_op_name = close_op_name = cancel_op_name = queue_closed_exception_types = _value
RESOURCE_EXHAUSTED: _Any
class RPCOptions(_Message):
    use_rpc_for_inprocess_master = compression_algorithm = compression_level = cache_rpc_response = disable_session_connection_sharing = num_channels_per_target = _value
class RegisteredGradient(_Message):
    gradient_func = registered_op_type = _value
class RegisteredSaver(_Message):
    name = object_name = _value
class ResourceHandleProto(_Message):
    device = container = name = hash_code = maybe_type_name = dtypes_and_shapes = _value
    class DtypeAndShape(_Message):
        dtype = shape = _value
class RewriterConfig(_Message):
    layout_optimizer = disable_model_pruning = constant_folding = memory_optimization = auto_parallel = memory_optimizer_target_node_name_scope = arithmetic_optimization = dependency_optimization = loop_optimization = function_optimization = debug_stripper = meta_optimizer_iterations = shape_optimization = remapping = scoped_allocator_optimization = scoped_allocator_opts = min_graph_nodes = pin_to_host_optimization = disable_meta_optimizer = meta_optimizer_timeout_ms = fail_on_optimizer_errors = implementation_selector = auto_mixed_precision = common_subgraph_elimination = auto_mixed_precision_mkl = experimental_disable_compressed_tensor_optimization = experimental_disable_folding_quantization_emulation = use_plugin_optimizers = auto_mixed_precision_cpu = experimental_conditional_code_motion = auto_mixed_precision_onednn_bfloat16 = disable_tfg_optimizer = cpu_layout_conversion = optimizers = custom_optimizers = inter_optimizer_verifier_config = post_optimization_verifier_config = Toggle = DEFAULT = ON = OFF = AGGRESSIVE = EXPERIMENTAL_MLIR = EXPERIMENTAL_BOTH = CpuLayout = NO_CONVERSION_ON_CPU = NCHW_TO_NHWC = NHWC_TO_NCHW = NumIterationsType = DEFAULT_NUM_ITERS = ONE = TWO = MemOptType = DEFAULT_MEM_OPT = NO_MEM_OPT = MANUAL = SWAPPING_HEURISTICS = RECOMPUTATION_HEURISTICS = SCHEDULING_HEURISTICS = HEURISTICS = _value
    class CustomGraphOptimizer(_Message):
        name = parameter_map = _value
class RunMetadata(_Message):
    step_stats = cost_graph = partition_graphs = function_graphs = session_metadata = _value
    class FunctionGraphs(_Message):
        partition_graphs = pre_optimization_graph = post_optimization_graph = _value
class RunOptions(_Message):
    trace_level = timeout_in_ms = inter_op_thread_pool = output_partition_graphs = debug_options = report_tensor_allocations_upon_oom = experimental = TraceLevel = NO_TRACE = SOFTWARE_TRACE = HARDWARE_TRACE = FULL_TRACE = _value
    class Experimental(_Message):
        collective_graph_key = use_run_handler_pool = run_handler_pool_options = _value
        class RunHandlerPoolOptions(_Message):
            priority = _value
class SaveSliceInfoDef(_Message):
    full_name = full_shape = var_offset = var_shape = _value
class SaveableObject(_Message):
    save_function = restore_function = _value
class SavedAsset(_Message):
    asset_file_def_index = _value
class SavedBareConcreteFunction(_Message):
    concrete_function_name = argument_keywords = allowed_positional_arguments = function_spec = _value
class SavedConcreteFunction(_Message):
    bound_inputs = canonicalized_input_signature = output_signature = _value
class SavedConstant(_Message):
    operation = _value
class SavedFunction(_Message):
    concrete_functions = function_spec = _value
class SavedMetadata(_Message):
    nodes = _value
class SavedModel(_Message):
    saved_model_schema_version = meta_graphs = _value
class SavedObject(_Message):
    children = slot_variables = user_object = asset = function = variable = bare_concrete_function = constant = resource = captured_tensor = saveable_objects = registered_name = serialized_user_proto = dependencies = registered_saver = _value
class SavedObjectGraph(_Message):
    nodes = concrete_functions = _value
class SavedResource(_Message):
    device = _value
class SavedUserObject(_Message):
    identifier = version = metadata = _value
class SavedVariable(_Message):
    dtype = shape = trainable = synchronization = aggregation = name = device = experimental_distributed_variable_components = _value
class SaverDef(_Message):
    filename_tensor_name = save_tensor_name = restore_op_name = max_to_keep = sharded = keep_checkpoint_every_n_hours = version = CheckpointFormatVersion = LEGACY = V1 = V2 = _value
class ScopedAllocatorOptions(_Message):
    enable_op = _value
class SequenceExample(_Message):
    context = feature_lists = _value
class SessionLog(_Message):
    status = checkpoint_path = msg = SessionStatus = STATUS_UNSPECIFIED = START = STOP = CHECKPOINT = _value
class SessionMetadata(_Message):
    name = version = _value
class SignatureDef(_Message):
    inputs = outputs = method_name = defaults = _value
class SourceMetadata(_Message):
    writer = _value
class StepStats(_Message):
    dev_stats = _value
class StructuredValue(_Message):
    none_value = float64_value = int64_value = string_value = bool_value = tensor_shape_value = tensor_dtype_value = tensor_spec_value = type_spec_value = bounded_tensor_spec_value = list_value = tuple_value = dict_value = named_tuple_value = tensor_value = numpy_value = _value
class Summary(_Message):
    value = _value
    class Image(_Message):
        height = width = colorspace = encoded_image_string = _value
    class Audio(_Message):
        sample_rate = num_channels = length_frames = encoded_audio_string = content_type = _value
    class Value(_Message):
        tag = simple_value = obsolete_old_style_histogram = image = histo = audio = tensor = node_name = metadata = _value
class SummaryMetadata(_Message):
    plugin_data = display_name = summary_description = data_class = _value
    class PluginData(_Message):
        plugin_name = content = _value
TFT_ANY: _Any
TFT_ARRAY: _Any
TFT_BFLOAT16: _Any
TFT_BOOL: _Any
TFT_CALLABLE: _Any
TFT_COMPLEX128: _Any
TFT_COMPLEX64: _Any
TFT_DATASET: _Any
TFT_DOUBLE: _Any
TFT_ENCODED: _Any
TFT_FLOAT: _Any
TFT_FOR_EACH: _Any
TFT_HALF: _Any
TFT_INT16: _Any
TFT_INT32: _Any
TFT_INT64: _Any
TFT_INT8: _Any
TFT_ITERATOR: _Any
TFT_LEGACY_VARIANT: _Any
TFT_LITERAL: _Any
TFT_MUTEX_LOCK: _Any
TFT_NAMED: _Any
TFT_OPTIONAL: _Any
TFT_PRODUCT: _Any
TFT_RAGGED: _Any
TFT_SHAPE_TENSOR: _Any
TFT_STRING: _Any
TFT_TENSOR: _Any
TFT_UINT16: _Any
TFT_UINT32: _Any
TFT_UINT64: _Any
TFT_UINT8: _Any
TFT_UNSET: _Any
TFT_VAR: _Any
class TaggedRunMetadata(_Message):
    tag = run_metadata = _value
class TensorDescription(_Message):
    dtype = shape = allocation_description = _value
class TensorInfo(_Message):
    name = coo_sparse = composite_tensor = dtype = tensor_shape = _value
    class CooSparse(_Message):
        values_tensor_name = indices_tensor_name = dense_shape_tensor_name = _value
    class CompositeTensor(_Message):
        type_spec = components = _value
class TensorProto(_Message):
    dtype = tensor_shape = version_number = tensor_content = float_val = double_val = int_val = string_val = scomplex_val = int64_val = bool_val = dcomplex_val = half_val = resource_handle_val = variant_val = uint32_val = uint64_val = float8_val = _value
class TensorShapeProto(_Message):
    dim = unknown_rank = _value
    class Dim(_Message):
        size = name = _value
class TensorSliceProto(_Message):
    extent = _value
    class Extent(_Message):
        start = length = _value
class TensorSpecProto(_Message):
    name = shape = dtype = _value
class ThreadPoolOptionProto(_Message):
    num_threads = global_name = _value
class TrackableObjectGraph(_Message):
    nodes = _value
    class TrackableObject(_Message):
        children = attributes = slot_variables = registered_saver = has_checkpoint_values = _value
        class ObjectReference(_Message):
            node_id = local_name = _value
        class SerializedTensor(_Message):
            name = full_name = checkpoint_key = _value
        class SlotVariableReference(_Message):
            original_variable_node_id = slot_name = slot_variable_node_id = _value
class TupleValue(_Message):
    values = _value
class TypeSpecProto(_Message):
    type_spec_class = type_state = type_spec_class_name = num_flat_components = TypeSpecClass = UNKNOWN = SPARSE_TENSOR_SPEC = INDEXED_SLICES_SPEC = RAGGED_TENSOR_SPEC = TENSOR_ARRAY_SPEC = DATA_DATASET_SPEC = DATA_ITERATOR_SPEC = OPTIONAL_SPEC = PER_REPLICA_SPEC = VARIABLE_SPEC = ROW_PARTITION_SPEC = REGISTERED_TYPE_SPEC = EXTENSION_TYPE_SPEC = _value
UNAUTHENTICATED: _Any
UNAVAILABLE: _Any
UNIMPLEMENTED: _Any
UNKNOWN: _Any
VARIABLE_AGGREGATION_MEAN: _Any
VARIABLE_AGGREGATION_NONE: _Any
VARIABLE_AGGREGATION_ONLY_FIRST_REPLICA: _Any
VARIABLE_AGGREGATION_SUM: _Any
VARIABLE_SYNCHRONIZATION_AUTO: _Any
VARIABLE_SYNCHRONIZATION_NONE: _Any
VARIABLE_SYNCHRONIZATION_ON_READ: _Any
VARIABLE_SYNCHRONIZATION_ON_WRITE: _Any
VariableAggregation: _Any
class VariableDef(_Message):
    variable_name = initializer_name = snapshot_name = save_slice_info_def = is_resource = initial_value_name = trainable = synchronization = aggregation = _value
VariableSynchronization: _Any
class VariantTensorDataProto(_Message):
    type_name = metadata = tensors = _value
class VerifierConfig(_Message):
    verification_timeout_in_ms = structure_verifier = Toggle = DEFAULT = ON = OFF = _value
class VersionDef(_Message):
    producer = min_consumer = bad_consumers = _value
