"""A workflow's arguments: declaring them, checking what is given, and passing them to steps' environments."""

import os
import re
from collections.abc import Mapping

from msgspec import Struct

from headrace.diagnostics import Diagnostic, Place, Refused, closest, did_you_mean
from headrace.document import Binder, Map, Node
from headrace.document.scalars import plain
from headrace.formats.lobster.schema import ArgumentSpec
from headrace.workflow.plan import Services
from headrace.workflow.values import MISSING, Value, parse_json, to_json, to_text

_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "number": (int, float),
    "integer": (int,),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
}
# Linux refuses to start a program if one variable is longer than 128 KiB.
_LONGEST_VARIABLE = 120_000


class Typed(str):
    """Text from the command line, which becomes a number, a boolean or JSON if the argument is one."""

    __slots__ = ()


class _Argument(Struct):
    spec: ArgumentSpec
    default: Value
    place: Place

    @property
    def type(self) -> str | None:
        inferred = (name for name, kinds in _TYPES.items() if type(self.default) in kinds)
        return self.spec.type or next(inferred, None)


class Arguments:
    def __init__(self, declared: Mapping[str, Node], binder: Binder) -> None:
        self._declared: dict[str, _Argument] = {}
        # The names that the file reads as `${name}`.
        self.used: set[str] = set()
        specs = binder.bind_each((name, node, ArgumentSpec) for name, node in declared.items() if isinstance(node, Map))
        for name, node in declared.items():
            written = node.entries.get("default") if isinstance(node, Map) else None if node.is_null else node
            self._declared[name] = _Argument(
                specs.get(name, ArgumentSpec()), plain(written) if written else MISSING, node.place
            )

    @property
    def secret(self) -> list[str]:
        return [name for name, argument in self._declared.items() if argument.spec.secret]

    def is_optional(self, name: str) -> bool:
        return name in self._declared and self._declared[name].spec.required is False

    def near_miss(self, name: str, script: str) -> str | None:
        """A hint, if a name that the script does not set itself is nearly an argument's."""
        if name in self._declared or name.isupper() or re.search(rf"(?<!\$\{{)\b{re.escape(name)}\b", script):
            return None
        return did_you_mean(name, self._declared)

    def resolve(self, given: Mapping[str, Value]) -> dict[str, Value]:
        """Defaults first, and then what was given."""
        values = {name: a.default for name, a in self._declared.items() if a.default is not MISSING} | dict(given)
        problems = []
        for name in given.keys() - self._declared.keys():
            if name not in self.used and (meant := closest(name, self._declared.keys() - given.keys(), cutoff=0.8)):
                place, hint = self._declared[meant].place, f"did you mean `{meant}`?"
                problems.append(Diagnostic("arguments", f"there is no argument `{name}`", place, hint))
        for name, argument in self._declared.items():
            if name in values:
                values[name], problem = _checked(values[name], argument) if name in given else (values[name], None)
            elif self.is_optional(name):
                problem = None
            else:
                # Lobster leaves `${name}` to the shell, so the environment may still supply it.
                needed = argument.spec.required or (name in self.used and name not in os.environ)
                problem = "is missing" if needed else None
            if problem:
                hint = f"give it with `--var {name}=...` or `--args-json`"
                problems.append(Diagnostic("arguments", f"the argument `{name}` {problem}", argument.place, hint))
        variables: dict[str, str] = {}
        for name in values:
            if (other := variables.setdefault(variable_of(name), name)) != name:
                message = f"the arguments `{other}` and `{name}` would share the variable {variable_of(name)}"
                problems.append(Diagnostic("arguments", message, help="rename one"))
        if problems:
            raise Refused(*problems)
        return values

    def environment(self, values: Mapping[str, Value], services: Services) -> dict[str, str]:
        variables = {"LOBSTER_ARGS_JSON": to_json(values)} | {variable_of(n): text_of(v) for n, v in values.items()}
        for name in [
            name for name, text in variables.items() if "\0" in text or len(os.fsencode(text)) > _LONGEST_VARIABLE
        ]:
            services.log(f"{name} is not set, as its value is too long for a variable or holds a NUL")
            del variables[name]
        return variables


def _checked(value: Value, argument: _Argument) -> tuple[Value, str | None]:
    kinds = _TYPES.get(argument.type or "string", ())
    if isinstance(value, str) and str not in kinds and (argument.spec.type or isinstance(value, Typed)):
        try:
            value = parsed if isinstance(parsed := parse_json(value), kinds) else value
        except ValueError:
            pass
    if argument.spec.type and not (isinstance(value, kinds) and isinstance(value, bool) == (bool in kinds)):
        return value, f"must be of the type {argument.spec.type}"
    if argument.spec.enum and to_text(value) not in (options := [to_text(plain(node)) for node in argument.spec.enum]):
        return value, f"must be one of {', '.join(options)}"
    return value, None


def variable_of(name: str) -> str:
    return "LOBSTER_ARG_" + re.sub("[^A-Z0-9]+", "_", name.upper()).strip("_")


def text_of(argument: Value) -> str:
    return "null" if argument is None else to_text(argument)
