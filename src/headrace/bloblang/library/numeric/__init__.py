"""Numbers: converting to them, and computing with them."""

from headrace.bloblang.library.numeric import conversions, maths

__all__ = ["conversions", "maths"]
