"""The functions and methods, by subject. Importing a module declares what is in it.

Every run imports all of these, so each imports its heavy libraries where they are used.
"""

from headrace.bloblang.library import collections, context, encodings, identifiers, numeric, regex, tables, text, time

__all__ = ["collections", "context", "encodings", "identifiers", "numeric", "regex", "tables", "text", "time"]
