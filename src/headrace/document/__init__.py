"""YAML and JSON files as trees that remember where everything was written."""

from headrace.document.binding import BadField, Binder, Reported
from headrace.document.loader import load_text, read_source
from headrace.document.nodes import Map, Node, Scalar, Seq

__all__ = ["BadField", "Binder", "Map", "Node", "Reported", "Scalar", "Seq", "load_text", "read_source"]
