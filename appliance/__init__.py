"""Commonplace: one shared memory for a team of AI agents."""

__version__ = "0.1.0"
