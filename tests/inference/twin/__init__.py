"""A slow, plain restatement of the engine. It reads a system's public data and runs none of its code."""

from .inference import Twin
from .shapes import membership

__all__ = ["Twin", "membership"]
