"""Turning the text of a file into a value, and back. Each function raises ValueError, with the line if there is one."""
