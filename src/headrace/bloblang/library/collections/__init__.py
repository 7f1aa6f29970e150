"""Arrays and objects, and the methods that take a value of any type."""

from headrace.bloblang.library.collections import arrays, general, objects, ordering, schema, searching

__all__ = ["arrays", "general", "objects", "ordering", "schema", "searching"]
