"""Methods on strings. Most also take bytes, and then give bytes."""

from headrace.bloblang.library.text import case, editing, escaping, filepaths, formatting

__all__ = ["case", "editing", "escaping", "filepaths", "formatting"]
