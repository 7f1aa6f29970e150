"""Timestamps and durations."""

from headrace.bloblang.library.time import methods
from headrace.bloblang.library.time.durations import parse_duration

__all__ = ["methods", "parse_duration"]
