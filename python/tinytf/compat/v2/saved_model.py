"""Loading saved objects."""

from tinytf._names import export as _export

_NAMES = """
like: saved_model
without: Builder LEGACY_INIT_OP_KEY MAIN_OP_KEY build_signature_def build_tensor_info builder
    classification_signature_def constants get_tensor_from_tensor_info is_valid_signature load
    load_v2 loader maybe_saved_model_directory predict_signature_def regression_signature_def
    signature_constants signature_def_utils simple_save tag_constants utils
left_out: save
_function.loading: LoadOptions load
_function.restored: Asset
"""
_export(globals(), _NAMES)
