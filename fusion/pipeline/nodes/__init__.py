"""The node kinds. Importing this package registers them."""

from fusion.pipeline.nodes import building, landing, planning, racing, reviewing

__all__ = ["building", "landing", "planning", "racing", "reviewing"]
