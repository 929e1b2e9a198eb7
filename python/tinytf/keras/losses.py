"""Losses, for `compile`. Only the mean squared and absolute errors compute."""

from tinytf._names import export as _export

_NAMES = """
_keras.training: BinaryCrossentropy BinaryFocalCrossentropy CTC CategoricalCrossentropy
    CategoricalFocalCrossentropy CategoricalGeneralizedCrossEntropy CategoricalHinge Circle
    CosineSimilarity Dice Hinge Huber KLD KLDivergence LogCosh Loss MAE=mean_absolute_error MAPE
    MSE=mean_squared_error MSLE MeanAbsoluteError MeanAbsolutePercentageError MeanSquaredError
    MeanSquaredLogarithmicError Poisson Reduction SparseCategoricalCrossentropy
    SparseCategoricalFocalCrossentropy SquaredHinge Tversky binary_crossentropy
    binary_focal_crossentropy categorical_crossentropy categorical_focal_crossentropy
    categorical_generalized_cross_entropy categorical_hinge circle cosine_similarity ctc
    deserialize=get dice get hinge huber kl_divergence kld kullback_leibler_divergence log_cosh
    logcosh mae=mean_absolute_error mape mean_absolute_error mean_absolute_percentage_error
    mean_squared_error mean_squared_logarithmic_error mse=mean_squared_error msle poisson
    serialize=get sparse_categorical_crossentropy sparse_categorical_focal_crossentropy
    squared_hinge tversky
"""
_export(globals(), _NAMES)
