"""Whole models of transformers. That package is imported only when a case needs it."""

from .describe import describe_model
from .mistakes import describe_mistakes
from .runner import ModelInstance

__all__ = ["ModelInstance", "describe_mistakes", "describe_model"]
