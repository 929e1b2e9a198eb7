import _tinytf_alias

_tinytf_alias.replace(__name__)
