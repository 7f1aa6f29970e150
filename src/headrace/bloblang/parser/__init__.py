"""Text to syntax tree."""

from headrace.bloblang.parser.statements import parse_interpolation, parse_program

__all__ = ["parse_interpolation", "parse_program"]
