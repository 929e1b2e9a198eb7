"""Gradients."""

from tinytf._gradients.custom import custom_gradient
from tinytf._gradients.registry import (
    NoGradient,
    NoGradient as NotDifferentiable,
    NoGradient as no_gradient,
    RegisterGradient,
)
from tinytf._gradients.symbolic import AggregationMethod, UnconnectedGradients, gradients, hessians
from tinytf._gradients.tape import GradientTape

__all__ = [
    "AggregationMethod",
    "GradientTape",
    "NoGradient",
    "NotDifferentiable",
    "RegisterGradient",
    "UnconnectedGradients",
    "custom_gradient",
    "gradients",
    "hessians",
    "no_gradient",
]
