"""Gradients, and modules."""

from tinytf._gradients.custom import custom_gradient
from tinytf._gradients.registry import (
    NoGradient,
    NoGradient as NotDifferentiable,
    NoGradient as no_gradient,
    RegisterGradient,
)
from tinytf._gradients.symbolic import AggregationMethod, UnconnectedGradients, gradients, hessians
from tinytf._gradients.tape import GradientTape
from tinytf._layers.module import Module

__all__ = [
    "AggregationMethod",
    "GradientTape",
    "Module",
    "NoGradient",
    "NotDifferentiable",
    "RegisterGradient",
    "UnconnectedGradients",
    "custom_gradient",
    "gradients",
    "hessians",
    "no_gradient",
]
