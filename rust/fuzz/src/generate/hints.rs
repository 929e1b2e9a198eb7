//! What an op's input usually looks like, by its name.

/// A tensor's elements.
#[derive(Clone, Copy, PartialEq)]
pub enum Fill {
    Same(i64),
    /// 0, 1, 2, ...
    Count,
    /// The number of each element's row.
    Row,
    /// The case's sizes.
    Sizes,
    Noise,
}

/// A shape, spelled with a letter for each axis, and its elements. `*` is all of the case's sizes
/// and `+` all but the first. `n` is the first size, `m` one more, and `c` the last, of which `D` is
/// twice and `Q` four times. `r` is the rank, and `k` the length of the case's lists.
pub type Form = (&'static str, Fill);

use Fill::{Count, Noise, Row, Same, Sizes};

/// Part of an op's name, the names of inputs, and their form. The first match counts.
pub const HINTS: &[(&str, &str, Form)] = &[
    ("GlobalNorm", "m v beta gamma", ("c", Noise)),
    ("CTC", "sequence_length", ("n", Same(1))),
    ("CTC", "labels_indices", ("12", Same(0))),
    ("CTC", "labels_values", ("1", Same(0))),
    ("", "set_indices set1_indices set2_indices hypothesis_indices truth_indices", ("nr", Row)),
    ("", "set_values set1_values set2_values hypothesis_values truth_values", ("n", Count)),
    ("", "set_shape set1_shape set2_shape hypothesis_shape truth_shape", ("r", Sizes)),
    ("", "crop_window", ("4", Same(1))),
    ("EncodeJpeg", "image images", ("nn3", Noise)),
    ("Projective", "transforms", ("18", Noise)),
    ("Projective", "output_shape", ("2", Same(3))),
    ("Translate", "size scale translation", ("2", Same(1))),
    ("Distorted", "image_size", ("3", Same(9))),
    ("Distorted", "bounding_boxes", ("114", Same(0))),
    ("Inplace", "i", ("n", Count)),
    ("Matrix", "l2_regularizer", ("", Same(1))),
    ("MatrixSetDiag", "diagonal", ("n", Noise)),
    ("", "min_x min_y min_a min_b min_input min_filter min_bias min_features", ("", Same(0))),
    ("", "x_min t_min m_min v_min beta_min gamma_min input_mins", ("", Same(0))),
    ("", "max_x max_y max_a max_b max_input max_filter max_bias max_features", ("", Same(1))),
    ("", "x_max t_max m_max v_max beta_max gamma_max input_maxes max_value", ("", Same(1))),
    ("", "requested_output_min min_object_covered fill_value", ("", Same(0))),
    ("", "requested_output_max quality num_layers num_units input_size", ("", Same(1))),
    ("Sparse", "data grad var accum accum_update ms mg mom linear features", ("*", Noise)),
    ("Bincount", "weights", ("0", Noise)),
    ("SparseSegment", "indices", ("n", Count)),
    ("SparseApply", "indices", ("n", Count)),
    ("Sparse", "indices a_indices b_indices sum_indices sp_indices input_indices", ("nr", Row)),
    ("Sparse", "sparse_indices", ("nr", Row)),
    ("Sparse", "values a_values b_values sp_values input_values sparse_values", ("n", Count)),
    ("Sparse", "backprop_val_grad reverse_index_map grad_values labels", ("n", Count)),
    ("Ragged", "values rt_dense_values starts limits", ("n", Count)),
    ("", "data_splits input_splits splits rt_nested_splits params_nested_splits", ("m", Count)),
    ("", "row_partition_tensors", ("m", Count)),
    ("Nd", "indices", ("nr", Row)),
    ("TensorScatter", "indices", ("nr", Row)),
    ("Nd", "updates", ("n", Noise)),
    ("TensorScatter", "updates", ("n", Noise)),
    ("Tensor", "element_shape", ("", Same(-1))),
    ("TensorArrayWrite", "value", ("+", Noise)),
    ("Tensor", "lengths leading_dims", ("n", Same(1))),
    ("Tensor", "size num_elements max_num_elements", ("", Sizes)),
    ("", "item", ("+", Noise)),
    ("Table", "keys values", ("n", Count)),
    ("", "empty_key", ("", Same(-1))),
    ("", "deleted_key", ("", Same(-2))),
    ("Resize", "size", ("2", Same(3))),
    ("", "crop_size", ("2", Same(3))),
    ("Slice", "size", ("r", Same(1))),
    ("Combined", "boxes", ("nn14", Noise)),
    ("Combined", "scores", ("nnc", Noise)),
    ("", "boxes", ("n4", Noise)),
    ("Image", "tensor", ("nnn3", Noise)),
    ("Adjust", "images", ("nn3", Noise)),
    ("HSV", "images", ("nn3", Noise)),
    ("Cross", "a b", ("n3", Noise)),
    ("Conv3D", "filter", ("111cc", Noise)),
    ("Conv3D", "filter_sizes", ("r", Sizes)),
    ("Dilation", "filter", ("22c", Noise)),
    ("Depthwise", "filter", ("22c1", Noise)),
    ("DepthwiseConv2dNativeBackpropFilter", "out_backprop", ("nnnQ", Noise)),
    ("", "filter", ("22cc", Noise)),
    ("BatchToSpace", "input", ("Qnnc", Noise)),
    ("BlockLSTM", "cs_prev h_prev", ("nc", Noise)),
    ("LSTM", "w", ("DQ", Noise)),
    ("LSTM", "b", ("Q", Noise)),
    ("", "w_ru", ("DD", Noise)),
    ("", "w_c", ("Dc", Noise)),
    ("", "b_ru", ("D", Noise)),
    ("PerChannel", "min max", ("c", Noise)),
    ("", "bias scale offset mean variance wci wcf wco b_c", ("c", Noise)),
    ("", "reserve_space_1 reserve_space_2 reserve_space_3", ("c", Noise)),
    ("", "indices segment_ids partitions box_ind targets scores seq_lengths", ("n", Count)),
    ("", "size_splits", ("n", Same(1))),
    ("", "shape dims dense_shape a_shape b_shape sp_shape input_shape new_shape", ("r", Sizes)),
    ("", "shapes output_shape input_sizes filter_sizes orig_input_shape s0 s1 end", ("r", Sizes)),
    ("", "begin", ("r", Same(0))),
    ("SparseSlice", "start", ("r", Same(0))),
    ("", "strides ksize multiples", ("r", Same(1))),
    ("", "perm", ("r", Count)),
    ("ND", "paddings crops", ("12", Same(0))),
    ("Batch", "paddings crops", ("22", Same(0))),
    ("", "paddings", ("r2", Same(1))),
    ("", "block_shape", ("1", Same(2))),
    ("FFT2D", "fft_length", ("2", Same(2))),
    ("FFT3D", "fft_length", ("3", Same(2))),
    ("", "fft_length", ("1", Same(2))),
    ("", "seed counter value_range salt", ("2", Count)),
    ("", "key", ("1", Same(7))),
    ("", "names debug_name", ("0", Noise)),
    ("ExampleV2", "sparse_keys dense_keys ragged_keys", ("k", Count)),
    ("ExampleV2", "context_sparse_keys context_dense_keys context_ragged_keys", ("k", Count)),
    ("ExampleV2", "feature_list_sparse_keys feature_list_dense_keys", ("k", Count)),
    (
        "ExampleV2",
        "feature_list_ragged_keys feature_list_dense_missing_assumed_empty",
        ("k", Count),
    ),
    ("", "sparse_keys dense_keys context_sparse_keys context_dense_keys", ("", Count)),
    ("", "feature_list_sparse_keys feature_list_dense_keys", ("", Count)),
    ("", "dense_defaults context_dense_defaults record_defaults", ("1", Noise)),
    ("", "tensor_names shape_and_slices", ("k", Same(-1))),
    ("Reverse", "axis", ("1", Same(0))),
    ("Unique", "axis", ("1", Same(0))),
    ("Diag", "k", ("", Same(0))),
    ("", "axis dim dimension concat_dim split_dim reduction_indices reduction_axes", ("", Same(0))),
    (
        "",
        "index min min_range input_min minval start pos shard flow_in branch_index",
        ("", Same(0)),
    ),
    ("", "iou_threshold score_threshold output_index", ("", Same(0))),
    ("", "num_rows num_cols", ("", Same(-1))),
    ("", "size num_segments output_dim0 dense_output_dim0 depth seq_len_max", ("", Sizes)),
    ("", "limit num nbins max_size num_bits fixed_length maxval num_buckets", ("", Same(4))),
    ("", "sample_rate", ("", Same(16000))),
    ("ApplyGradient", "delta", ("*", Noise)),
    ("Select", "condition", ("*", Noise)),
    ("", "lr rho epsilon beta1 beta2 beta1_power beta2_power momentum l1 l2", ("", Same(1))),
    ("", "alpha delta deltas stop k n len shift max max_range input_max alg", ("", Same(1))),
    ("", "lr_power thresh", ("", Same(0))),
    ("", "max_output_size max_output_size_per_class max_total_size soft_nms_sigma", ("", Same(2))),
    ("", "num_lower num_upper num_samples num_shards contrast_factor strong_hash", ("", Same(1))),
    ("", "pred cond condition on_value off_value default_value padding_value", ("", Same(1))),
    ("", "constant_values clip_value_min clip_value_max", ("", Same(1))),
    ("", "tag filename basename prefix pattern rewrite sep delimiter", ("", Count)),
    ("ParseExample", "serialized", ("1", Same(-1))),
    ("ParseSequence", "serialized", ("1", Same(-1))),
    ("", "serialized contents", ("", Same(-1))),
    ("", "shape_to_prepend", ("1", Same(1))),
    ("_Fused", "args", ("c", Noise)),
    ("Fill", "value", ("", Noise)),
];

pub fn form(op: &str, input: &str) -> Form {
    let fits = |(part, names, _): &&(&str, &str, Form)| {
        names.contains(input) && op.contains(part) && names.split(' ').any(|name| name == input)
    };
    HINTS.iter().find(fits).map_or(("*", Noise), |hint| hint.2)
}

/// The rank of the tensors that an op usually takes.
pub fn rank(op: &str) -> usize {
    const RANKS: [(&str, usize); 5] = [
        ("Conv3D Pool3D", 5),
        (
            "Conv Pool Dilation Resize Patches BatchNorm LRN Space Projective Translate InstanceNorm",
            4,
        ),
        ("BlockLSTM FFT3D Mfcc EncodePng Contrast CTC Cudnn", 3),
        ("Unique ListDiff Permutation Bincount Split NGrams Unicode Dynamic", 1),
        ("", 2),
    ];
    let fits = |(parts, _): &&(&str, usize)| parts.split(' ').any(|part| op.contains(part));
    RANKS.iter().find(fits).expect("the last fits all").1
}
