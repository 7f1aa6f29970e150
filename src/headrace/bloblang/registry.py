"""Declaring functions and methods.

A declaration is an annotated Python function. Its name and parameters are the ones that users write, less a
trailing underscore, and its annotations are all that the parser, the analysis and the compiler know of it:

    @method
    def has_prefix(text: bytes, value: bytes) -> bool: ...

A method's first parameter is its receiver. Receivers and arguments arrive converted as `_CONVERSIONS` says;
a union such as `str | bytes` is checked and not converted. `Value` takes anything and `Numeric` any number,
`Query` and `Lazy` take an expression unevaluated, and the aliases in `INJECTED` are supplied by the compiler.

The compiler trusts the return annotation down to the exact class, so `-> int` is never a bool or a sized
integer. A float is returned bare where the annotation names numbers, and boxed under `Value` or in a container.

With `prepared=True` the function takes only the arguments and returns the function of the receiver. That
runs once if the arguments are constant, and what it raises then refuses the mapping at load.
"""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from types import NoneType
from typing import Any, TypedDict, Union, Unpack, get_args, get_origin, overload

from msgspec import UNSET, Struct

from headrace.bloblang import values
from headrace.bloblang.errors import Failure
from headrace.bloblang.message import Environment, Message
from headrace.bloblang.numbers import NUMBERS
from headrace.bloblang.timestamp import Timestamp
from headrace.bloblang.values import DATA, TYPE_NAMES, Number, Numeric, Value, wrong_type

type Query = Callable[[Value], Value]
type Lazy = Callable[[], Value]

type Content = bytes
type Document = Value
type InputMetadata = dict[str, Value]
type Metadata = dict[str, Value]
type Flag = Failure | None
type Batch = Sequence[Message]
type BatchIndex = int
# Kept from one record to the next, for each place where the function is called.
type State = dict[str, Any]

INJECTED: tuple[object, ...] = (
    Content,
    Document,
    InputMetadata,
    Metadata,
    Flag,
    Batch,
    BatchIndex,
    State,
    Environment,
)

_CONVERSIONS: dict[object, Callable[[Value], Value]] = {
    str: values.as_string,
    bytes: values.as_bytes,
    int: values.as_int,
    float: values.as_float,
    bool: values.as_bool,
    Number: values.as_number,
    Timestamp: values.as_timestamp,
}


class Parameter(Struct, frozen=True):
    name: str
    annotation: Any
    default: Any = UNSET

    @property
    def injected(self) -> bool:
        return self.annotation in INJECTED


class Traits(TypedDict, total=False):
    prepared: bool
    # Older names.
    aliases: Sequence[str]
    # The same arguments may give another result, so a call is never worked out at load.
    varies: bool
    # Results depend on earlier records: always, or when the parameter of this name is given.
    stateful: bool | str
    # A failure on literals refuses the mapping at load, where others fail each record.
    eager: bool
    # Given the arguments (queries aside) at load if all are literals. What it raises refuses the mapping.
    precheck: Callable[..., object]
    # It treats an integer from the input differently from a computed one.
    sees_input_integers: bool
    # It writes its own code, given the compiler, the call, and its unevaluated receiver and arguments.
    form: bool


class Definition:
    def __init__(self, function: Callable[..., Any], is_method: bool, traits: Traits) -> None:
        self.function = function
        self.name = function.__name__.removesuffix("_")
        self.is_method = is_method
        self.traits = traits

    @cached_property
    def _signature(self) -> list[Parameter]:
        # `inspect` would add a tenth to the time that a run takes to start.
        code, annotations = self.function.__code__, self.function.__annotations__
        names = code.co_varnames[: code.co_argcount]
        defaults = dict(zip(reversed(names), reversed(self.function.__defaults__ or ()), strict=False))
        return [
            Parameter(name.removesuffix("_"), _required(annotations[name]), defaults.get(name, UNSET))
            for name in names[2 if self.traits.get("form") else 0 :]
        ]

    @cached_property
    def receiver(self) -> Any:
        if self.traits.get("prepared"):
            return get_args(self.function.__annotations__["return"])[0][0]
        return self._signature[0].annotation

    @cached_property
    def parameters(self) -> list[Parameter]:
        """All but the receiver, injected ones included."""
        return self._signature[1 if self.is_method and not self.traits.get("prepared") else 0 :]

    @cached_property
    def written_parameters(self) -> list[Parameter]:
        return [parameter for parameter in self.parameters if not parameter.injected]

    @cached_property
    def variadic(self) -> Parameter | None:
        code = self.function.__code__
        if not code.co_flags & 0x04:
            return None
        name = code.co_varnames[code.co_argcount]
        return Parameter(name, self.function.__annotations__[name])

    @cached_property
    def result(self) -> Any:
        returned = self.function.__annotations__["return"]
        return get_args(returned)[1] if self.traits.get("prepared") else returned

    @cached_property
    def prepare_cached(self) -> Callable[..., Any]:
        """The function of a prepared method, for arguments that differ from record to record."""
        cached = lru_cache(256, typed=True)(self.function)

        def prepare(*arguments: Value) -> Any:
            hashable = all(type(argument) in (str, bytes, int, bool, NoneType) for argument in arguments)
            return cached(*arguments) if hashable else self.function(*arguments)

        return prepare

    def needs(self, injected: object) -> bool:
        return any(parameter.annotation is injected for parameter in self.parameters)

    def usage(self) -> str:
        names = [p.name if p.default is UNSET else f"[{p.name}]" for p in self.written_parameters]
        return f"{self.name}({', '.join([*names, '...'] if self.variadic else names)})"


def _required(annotation: Any) -> Any:
    """`None` in a parameter's annotation means that it may be left out, not that null may be passed."""
    if get_origin(annotation) is Union:
        return Union[*(part for part in get_args(annotation) if part is not NoneType)]
    return annotation


def types_of(annotation: Any) -> frozenset[type]:
    if annotation is Value:
        return DATA
    if annotation is Numeric:
        return NUMBERS
    if annotation is Number:
        return frozenset({int, float})
    if get_origin(annotation) is Union:
        return frozenset().union(*map(types_of, get_args(annotation)))
    return frozenset({NoneType if annotation is None else get_origin(annotation) or annotation}) & {*TYPE_NAMES}


def conversion_to(annotation: Any) -> Callable[[Value], Value]:
    if annotation in _CONVERSIONS:
        return _CONVERSIONS[annotation]
    accepted = types_of(annotation)
    expected = " or ".join(dict.fromkeys(name for kind, name in TYPE_NAMES.items() if kind in accepted))

    def check(value: Value) -> Value:
        if type(value) in accepted:
            return value
        raise wrong_type(expected, value)

    return check


class Table:
    """The functions or the methods. An instance is the decorator that declares one."""

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.definitions: dict[str, Definition] = {}

    @overload
    def __call__[F: Callable[..., Any]](self, function: F, /) -> F: ...
    @overload
    def __call__[F: Callable[..., Any]](self, /, **traits: Unpack[Traits]) -> Callable[[F], F]: ...
    def __call__(self, function: Callable[..., Any] | None = None, /, **traits: Unpack[Traits]) -> Any:
        def declare(function: Callable[..., Any]) -> Callable[..., Any]:
            definition = Definition(function, self.kind == "method", traits)
            self.definitions |= dict.fromkeys([definition.name, *traits.get("aliases", ())], definition)
            return function

        return declare(function) if function else declare


function = Table("function")
method = Table("method")
