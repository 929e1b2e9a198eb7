"""Initializers of variables, and the operations that run them."""

from tinytf._names import export as _export

_NAMES = """
_state.initializers: constant=Constant glorot_normal=GlorotNormal glorot_uniform=GlorotUniform
    he_normal he_uniform identity=Identity lecun_normal lecun_uniform ones=Ones
    orthogonal=Orthogonal random_normal=RandomNormal random_uniform=RandomUniform
    truncated_normal=TruncatedNormal uniform_unit_scaling=UniformUnitScaling
    variance_scaling=VarianceScaling zeros=Zeros
_state.variable_collections: global_variables=global_variables_initializer
    local_variables=local_variables_initializer tables_initializer variables=variables_initializer
"""
_export(globals(), _NAMES)
