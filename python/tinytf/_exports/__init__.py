"""The top-level names, by area. `tinytf` imports an area when one of its names is first used."""
