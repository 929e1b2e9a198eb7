"""Names that the SavedModel format fixes, for both its readers and its writers."""

ASSETS_KEY = "saved_model_assets"
MAIN_OP_KEY = "saved_model_main_op"
DEFAULT_SIGNATURE = "serving_default"
SPARSE_PARTS = ("indices", "values", "dense_shape")
