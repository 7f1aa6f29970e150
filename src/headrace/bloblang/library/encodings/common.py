"""What the methods of this package share."""

from collections.abc import Mapping

from headrace.bloblang.errors import MappingError
from headrace.bloblang.values import Value


def chosen[T](options: Mapping[str, T], name: str, what: str) -> T:
    """The name may have come from a record, so the error lists the options and does not repeat it."""
    if name not in options:
        raise MappingError(f"expected one of the {what} {', '.join(options)}")
    return options[name]


def add_repeatable(fields: dict[str, Value], name: str, value: Value) -> None:
    """Add to an object under construction. A name that comes again gathers its values, none an array, in one."""
    if name not in fields:
        fields[name] = value
    elif type(fields[name]) is list:
        fields[name].append(value)
    else:
        fields[name] = [fields[name], value]
