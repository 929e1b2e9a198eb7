"""Images, sequences, files and the objects that files name."""

from tinytf._names import export as _export

_NAMES = """
modules: conv_utils=keras.utils data_utils=keras.utils generic_utils=keras.utils
    image_utils=keras.utils layer_utils=keras.utils legacy=keras.utils np_utils=keras.utils
    vis_utils=keras.utils
left_out: Progbar image_dataset_from_directory model_to_dot multi_gpu_model plot_model
    text_dataset_from_directory timeseries_dataset_from_array
like: keras.saving
without: load_model load_weights save_model
_keras.backend_state: clear_session disable_interactive_logging=accepted
    enable_interactive_logging=accepted set_random_seed
_keras.batches: PyDataset=Sequence Sequence
_keras.network: get_source_inputs
_keras.symbolic: is_keras_tensor
_keras.ops.backend: standardize_dtype
_keras.preprocessing.downloads: get_file
_keras.preprocessing.pictures: array_to_img img_to_array load_img save_img
_keras.preprocessing.samples: normalize pad_sequences to_categorical
"""
_export(globals(), _NAMES)
