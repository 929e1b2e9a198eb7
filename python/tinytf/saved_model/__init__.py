"""SavedModels in a `Session`. To run one without a session, see `tinytf.load`."""

from tinytf._names import export as _export

_NAMES = """
modules: builder constants loader signature_constants signature_def_utils tag_constants utils
_function.loading: LoadOptions load_v2=load
_function.restored: Asset
_saving.saved_model_builder: Builder=SavedModelBuilder simple_save
_saving.saved_model_loader: contains_saved_model=maybe_saved_model_directory load
    maybe_saved_model_directory
_saving.signature_defs: build_signature_def build_tensor_info classification_signature_def
    get_tensor_from_tensor_info is_valid_signature predict_signature_def regression_signature_def
saved_model.constants: ASSETS_DIRECTORY ASSETS_KEY DEBUG_DIRECTORY DEBUG_INFO_FILENAME_PB
    LEGACY_INIT_OP_KEY MAIN_OP_KEY SAVED_MODEL_FILENAME_PB SAVED_MODEL_FILENAME_PBTXT
    SAVED_MODEL_SCHEMA_VERSION VARIABLES_DIRECTORY VARIABLES_FILENAME
saved_model.signature_constants: CLASSIFY_INPUTS CLASSIFY_METHOD_NAME CLASSIFY_OUTPUT_CLASSES
    CLASSIFY_OUTPUT_SCORES DEFAULT_SERVING_SIGNATURE_DEF_KEY PREDICT_INPUTS PREDICT_METHOD_NAME
    PREDICT_OUTPUTS REGRESS_INPUTS REGRESS_METHOD_NAME REGRESS_OUTPUTS
saved_model.tag_constants: GPU SERVING TPU TRAINING
"""
_export(globals(), _NAMES)
