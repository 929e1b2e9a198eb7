"""Initial values of weights."""

from tinytf._names import export as _export

_NAMES = """
_keras.utils.initializers: Constant GlorotNormal GlorotUniform HeNormal HeUniform Identity
    LecunNormal LecunUniform Ones Orthogonal RandomNormal RandomUniform TruncatedNormal
    VarianceScaling Zeros constant=Constant deserialize get glorot_normal=GlorotNormal
    glorot_uniform=GlorotUniform he_normal=HeNormal he_uniform=HeUniform identity=Identity
    lecun_normal=LecunNormal lecun_uniform=LecunUniform normal=RandomNormal ones=Ones
    orthogonal=Orthogonal random_normal=RandomNormal random_uniform=RandomUniform serialize
    truncated_normal=TruncatedNormal uniform=RandomUniform variance_scaling=VarianceScaling
    zeros=Zeros
_state.initializers: Initializer
"""
_export(globals(), _NAMES)
