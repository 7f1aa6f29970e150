"""Making arrays, and making one value of an array. `append` and `fold` are in `compiler.folds`."""

from headrace.bloblang.errors import MappingError
from headrace.bloblang.registry import function, method
from headrace.bloblang.values import Numeric, Value, as_float, as_string, check_length, check_size, wrong_type


def _check_range(start: int, stop: int, step: int) -> None:
    if not step:
        raise MappingError("expected a step other than zero")
    if start >= stop if step > 0 else start < stop:
        raise MappingError("expected `stop` to lie beyond `start` in the direction of `step`")


@function(precheck=_check_range)
def range_(start: int, stop: int, step: int = 1) -> list[Value]:
    """Integers from `start`, as many as there are whole steps before `stop`."""
    _check_range(start, stop, step)
    count = (stop - start) // step
    check_length(count)
    return list(range(start, start + count * step, step))


@function
def bytes_(length: int) -> bytes:
    """That many zero bytes."""
    if length < 0:
        raise MappingError("expected a length of zero or more")
    check_size(length)
    return bytes(length)


@method
def concat(items: list[Value], *others: list[Value]) -> list[Value]:
    """The array followed by the elements of each argument."""
    return flatten([items, *others])


@method
def flatten(items: list[Value]) -> list[Value]:
    """The array with each array in it replaced by its elements, one level deep."""
    flat = []
    for item in items:
        if type(item) is list:
            flat += item
            check_length(len(flat))
        else:
            flat.append(item)
    return flat


@method
def enumerated(items: list[Value]) -> list[Value]:
    """Each element as an object with its `index` and `value`."""
    return [{"index": index, "value": item} for index, item in enumerate(items)]


def _check_lengths(*arrays: list[Value]) -> None:
    if len(set(map(len, arrays))) > 1:
        raise MappingError("expected arrays of the same length")


@method(precheck=_check_lengths)
def zip_(items: list[Value], *others: list[Value]) -> list[Value]:
    """An array of the first elements of all the arrays, then one of the second elements, and so on."""
    if not others:
        raise MappingError("expected an array to zip with")
    _check_lengths(items, *others)
    return list(map(list, zip(items, *others, strict=True)))


@method
def join(items: list[Value], delimiter: str = "") -> str:
    """The strings of an array as one, with the delimiter between them."""
    try:
        check_size(sum(map(len, items)) + len(delimiter) * len(items))
        return delimiter.join(items)
    except TypeError:
        return join([_text(item) for item in items], delimiter)


def _text(item: Value) -> str:
    if type(item) in (str, bytes):
        return as_string(item)
    raise wrong_type("only strings in the array", item)


@method
def sum_(numbers: list[Value] | Numeric) -> Numeric:
    """The total of an array of numbers, as a float. A lone number is its own total."""
    if type(numbers) is not list:
        return numbers
    # Python's own sum compensates for rounding, and so ends in other digits.
    total = 0.0
    try:
        for number in numbers:
            total += number if type(number) is int or type(number) is float else as_float(number)
    except OverflowError:
        raise MappingError("the number is too large to compute with") from None
    return total


@method
def min_(numbers: list[Value]) -> float:
    """The smallest of an array of numbers, as a float."""
    return min(_floats(numbers))


@method
def max_(numbers: list[Value]) -> float:
    """The largest of an array of numbers, as a float."""
    return max(_floats(numbers))


def _floats(numbers: list[Value]) -> list[float]:
    if not numbers:
        raise MappingError("the array is empty")
    return [as_float(number) for number in numbers]
