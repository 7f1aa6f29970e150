"""Lobster workflows, classic and typed."""

from headrace.formats.lobster.workflow import load, load_pipeline

__all__ = ["load", "load_pipeline"]
