from .gates import gated

__all__ = ["gated"]
