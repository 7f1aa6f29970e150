"""Regular expressions with RE2's syntax, meaning and linear time.

A pattern is parsed once (`parser`) and written out again (`rendering`) for whichever engine runs it, so neither
engine's dialect shows through. Python's `re` is the quicker on short texts, and runs wherever `backtracking` can
bound its work. RE2 (`linear`) runs the rest. `Pattern` hides the choice.
"""

from headrace.bloblang.library.regex import methods
from headrace.bloblang.library.regex.pattern import Pattern

__all__ = ["Pattern", "methods"]
