"""TensorFlow's graph runtime in a wheel of a few megabytes: `import tinytf as tf`."""

from tinytf._names import export as _export
from tinytf._pickles import find_moved_modules as _find_moved_modules

_NAMES = """
modules: app audio autograph bitwise compat config data debugging distributions dtypes eager errors
    flags gfile graph_util image initializers io keras layers linalg lite logging lookup losses
    manip math metrics nest nn protos python_io quantization queue ragged random raw_ops saved_model
    serving sets signal sparse spectral strings summary sysconfig tensor_shape test train version
_alias: alias_as_tensorflow
_client.conversions: register_session_run_conversion_functions
_client.session: InteractiveSession Session
_core.composite: IndexedSlices IndexedSlicesValue SparseTensor SparseTensorValue
_core.conversion: constant convert_to_tensor register_tensor_conversion_function
_core.defaults: get_default_session
_core.graph: Graph
_core.graph_keys: GraphKeys
_core.importer: import_graph_def
_core.operation: Operation
_core.scopes: add_to_collection add_to_collections colocate_with container control_dependencies
    device enable_eager_execution enable_v2_behavior executing_eagerly
    executing_eagerly_outside_functions get_collection get_collection_ref get_default_graph
    init_scope name_scope reset_default_graph
_core.static_value: get_static_value
_core.tensor: Tensor
_flow.conditionals: case cond switch_case
_flow.functional: foldl foldr map_fn scan
_flow.loops: while_loop
_flow.py_func: py_func
_flow.tensor_array: TensorArray
_function.python_calls: numpy_function py_function
_function.traced: function
_function.wrapping: wrap_function
_gradients.custom: custom_gradient
_gradients.registry: NoGradient NotDifferentiable=NoGradient RegisterGradient no_gradient=NoGradient
_gradients.symbolic: AggregationMethod UnconnectedGradients gradients hessians
_gradients.tape: GradientTape
_image.geometry: extract_image_patches
_layers.module: Module
_models.model: Model load
_modes: disable_control_flow_v2 disable_eager_execution disable_resource_variables
    disable_tensor_equality disable_v2_behavior disable_v2_tensorshape enable_control_flow_v2
    enable_resource_variables enable_tensor_equality enable_v2_tensorshape
    resource_variables_enabled
_native: VERSION __version__=VERSION
_ops.checks: add_check_numerics_ops assert_equal assert_greater assert_greater_equal assert_integer
    assert_less assert_less_equal assert_near assert_negative assert_non_negative
    assert_non_positive assert_none_equal assert_positive assert_rank assert_rank_at_least
    assert_rank_in assert_same_float_dtype assert_scalar assert_type is_non_decreasing
    is_numeric_tensor is_strictly_increasing verify_tensor_all_finite=assert_all_finite
_ops.clipping: clip_by_average_norm clip_by_global_norm clip_by_norm clip_by_value global_norm
_ops.control_flow: Assert group no_op tuple
_ops.creation: eye fill lin_space=linspace linspace meshgrid one_hot ones ones_like range
    sequence_mask zeros zeros_like
_ops.decompositions: matrix_solve_ls=lstsq qr self_adjoint_eig=eigh self_adjoint_eigvals=eigvalsh
    svd
_ops.elementwise: abs accumulate_n acos acosh add add_n angle asin asinh atan atan2 atanh bitcast
    cast ceil complex conj cos cosh digamma div div_no_nan divide equal erf erfc exp expm1 floor
    floor_div floordiv floormod greater greater_equal imag is_finite is_inf is_nan less less_equal
    lgamma log log1p log_sigmoid logical_and logical_not logical_or logical_xor maximum minimum
    mod=floormod multiply negative not_equal polygamma pow real realdiv reciprocal rint round rsqrt
    saturate_cast scalar_mul sigmoid sign sin sinh sqrt square squared_difference subtract tan tanh
    to_bfloat16 to_complex128 to_complex64 to_double to_float to_int32 to_int64 truediv truncatediv
    truncatemod zeta
_ops.joining: batch_to_space batch_to_space_nd concat depth_to_space dynamic_partition
    dynamic_stitch invert_permutation pad parallel_stack repeat required_space_to_batch_paddings
    reverse reverse_sequence reverse_v2=reverse roll space_to_batch space_to_batch_nd space_to_depth
    split stack tile unstack
_ops.matrices: cholesky cholesky_solve cross diag=tensor_diag diag_part=tensor_diag_part
    matrix_band_part=band_part matrix_determinant=det matrix_diag=diag matrix_diag_part=diag_part
    matrix_inverse=inv matrix_set_diag=set_diag matrix_solve=solve
    matrix_triangular_solve=triangular_solve norm trace
_ops.ordering: argsort searchsorted setdiff1d sort unique unique_with_counts
_ops.packing: convert_to_tensor_or_indexed_slices convert_to_tensor_or_sparse_tensor
_ops.parsing: FixedLenFeature FixedLenSequenceFeature SparseFeature VarLenFeature decode_base64
    decode_compressed decode_csv decode_raw encode_base64 matching_files parse_example
    parse_single_example parse_single_sequence_example parse_tensor read_file serialize_tensor
    write_file
_ops.placeholders: placeholder placeholder_with_default sparse_placeholder
_ops.printing: Print print
_ops.products: einsum matmul tensordot
_ops.quantize: dequantize fake_quant_with_min_max_args fake_quant_with_min_max_vars
    fake_quant_with_min_max_vars_per_channel quantize
_ops.random_ops: get_seed multinomial random_crop random_gamma=gamma random_normal=normal
    random_poisson=poisson random_shuffle=shuffle random_uniform=uniform set_random_seed
    truncated_normal
_ops.reductions: arg_max arg_min argmax argmin count_nonzero cumprod cumsum lbeta reduce_all
    reduce_any reduce_logsumexp reduce_max reduce_mean reduce_min reduce_prod reduce_sum
_ops.segments: bincount confusion_matrix histogram_fixed_width histogram_fixed_width_bins
    segment_max segment_mean segment_min segment_prod segment_sum sparse_segment_mean
    sparse_segment_sqrt_n sparse_segment_sum unsorted_segment_max unsorted_segment_mean
    unsorted_segment_min unsorted_segment_prod unsorted_segment_sqrt_n unsorted_segment_sum
_ops.sets: edit_distance
_ops.shapes: broadcast_dynamic_shape broadcast_static_shape broadcast_to check_numerics ensure_shape
    expand_dims identity identity_n is_symbolic_tensor is_tensor matrix_transpose rank reshape shape
    shape_n size squeeze stop_gradient transpose
_ops.signal_ops: fft fft2d fft3d ifft ifft2d ifft3d
_ops.slicing: batch_gather boolean_mask gather gather_nd newaxis scatter_nd slice strided_slice
    tensor_scatter_add=tensor_scatter_nd_add tensor_scatter_nd_add tensor_scatter_nd_max
    tensor_scatter_nd_min tensor_scatter_nd_sub tensor_scatter_nd_update
    tensor_scatter_sub=tensor_scatter_nd_sub tensor_scatter_update=tensor_scatter_nd_update
    unravel_index where where_v2
_ops.sparse_features: sparse_merge=merge
_ops.sparse_ops: sparse_add=add sparse_concat=concat sparse_fill_empty_rows=fill_empty_rows
    sparse_mask=mask sparse_maximum=maximum sparse_minimum=minimum sparse_reduce_max=reduce_max
    sparse_reduce_max_sparse=reduce_max_sparse sparse_reduce_sum=reduce_sum
    sparse_reduce_sum_sparse=reduce_sum_sparse sparse_reorder=reorder sparse_reset_shape=reset_shape
    sparse_reshape=reshape sparse_retain=retain sparse_slice=slice sparse_softmax=softmax
    sparse_split=split sparse_tensor_dense_matmul=sparse_dense_matmul
    sparse_tensor_to_dense=to_dense sparse_to_dense sparse_to_indicator=to_indicator
    sparse_transpose=transpose
_ops.string_ops: as_string reduce_join regex_replace string_join=join string_split
    string_strip=strip string_to_hash_bucket=to_hash_bucket
    string_to_hash_bucket_fast=to_hash_bucket_fast
    string_to_hash_bucket_strong=to_hash_bucket_strong string_to_number=to_number substr
_queues.producers: count_up_to
_queues.queues: FIFOQueue PaddingFIFOQueue PriorityQueue QueueBase RandomShuffleQueue
_queues.readers: FixedLengthRecordReader IdentityReader ReaderBase TFRecordReader TextLineReader
    WholeFileReader
_ragged.spec: RaggedTensorSpec
_ragged.tensor: RaggedTensor
_state.initializers: constant_initializer=Constant glorot_normal_initializer=GlorotNormal
    glorot_uniform_initializer=GlorotUniform ones_initializer=Ones orthogonal_initializer=Orthogonal
    random_normal_initializer=RandomNormal random_uniform_initializer=RandomUniform
    truncated_normal_initializer=TruncatedNormal uniform_unit_scaling_initializer=UniformUnitScaling
    variance_scaling_initializer=VarianceScaling zeros_initializer=Zeros
_state.state_ops: assign assign_add assign_sub scatter_add scatter_div scatter_max scatter_min
    scatter_mul scatter_nd_add scatter_nd_sub scatter_nd_update scatter_sub scatter_update
_state.templates: make_template
_state.variable_collections: all_variables=global_variables assert_variables_initialized
    global_variables global_variables_initializer initialize_all_tables=tables_initializer
    initialize_all_variables=global_variables_initializer
    initialize_local_variables=local_variables_initializer
    initialize_variables=variables_initializer is_variable_initialized local_variables
    local_variables_initializer model_variables moving_average_variables
    report_uninitialized_variables tables_initializer trainable_variables variables_initializer
_state.variable_scope: AUTO_REUSE VariableScope get_local_variable get_variable get_variable_scope
    no_regularizer variable_scope
_state.variables: Variable VariableAggregation VariableSynchronization
_values.device_spec: DeviceSpec
_values.specs: SparseTensorSpec TensorSpec TypeSpec
_values.tensor_util: make_ndarray make_tensor_proto
dtypes: DType QUANTIZED_DTYPES as_dtype bfloat16 bool complex128 complex64 double float16 float32
    float64 half int16 int32 int64 int8 qint16 qint32 qint8 quint16 quint8 resource string uint16
    uint32 uint64 uint8 variant
errors: OpError
logging: get_logger
protos: AttrValue ConfigProto Event GPUOptions GraphDef GraphOptions HistogramProto MetaGraphDef
    NameAttrList NodeDef OptimizerOptions RunMetadata RunOptions SessionLog Summary SummaryMetadata
    TensorInfo
tensor_shape: Dimension TensorShape dimension_at_index dimension_value
"""
_export(globals(), _NAMES)
_find_moved_modules()
