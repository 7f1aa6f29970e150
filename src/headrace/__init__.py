"""Headrace runs YAML pipelines."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from headrace import bloblang
    from headrace.api import Result, resume, run
    from headrace.diagnostics import Diagnostic, HeadraceError, Refused

__all__ = ["Diagnostic", "HeadraceError", "Refused", "Result", "bloblang", "resume", "run"]


def __getattr__(name: str) -> object:
    """Imports are most of the time that a short run takes, so each name is imported when it is first used."""
    if name == "bloblang":
        return import_module("headrace.bloblang")
    if name in __all__:
        return getattr(
            import_module("headrace.api" if name in ("Result", "resume", "run") else "headrace.diagnostics"), name
        )
    raise AttributeError(f"module 'headrace' has no attribute {name!r}")
