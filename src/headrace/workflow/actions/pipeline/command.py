"""What a command is, and how a stage's words fill it in.

A command is one `Struct`. Each field that is annotated with a `Flag` is a flag, and `words`, if it has that field,
takes the other words. Checks, help and `commands.list` all come from that.
"""

import re
from collections import deque
from collections.abc import Callable, Sequence
from functools import cache
from types import NoneType
from typing import Any, ClassVar, Self, Union, get_args, get_origin

from msgspec import Struct, structs

from headrace.diagnostics import did_you_mean
from headrace.workflow.actions import converted
from headrace.workflow.actions.pipeline.items import count
from headrace.workflow.actions.pipeline.syntax import Invalid, Word, is_unknown
from headrace.workflow.context import StepContext
from headrace.workflow.results import StepFailed
from headrace.workflow.values import Value

type Items = list[Value]
# Flags as they are written, without their dashes. One that has no value has None.
type Given = dict[str, Word | None]

_SWITCHES = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0", ""), False)


class Flow(Struct, kw_only=True):
    """One run of a pipeline, and what its stages leave besides their items."""

    context: StepContext
    passes_items: bool = False
    position: int = 0
    rendered: str | None = None
    deferred: dict[str, str | None] = {}


class Flag(Struct, frozen=True):
    help: str
    # For a value that its annotation does not describe. Raises ValueError with what it must be.
    read: Callable[[Word], Value] | None = None
    aliases: tuple[str, ...] = ()


class Parameter(Struct, frozen=True):
    field: structs.FieldInfo
    flag: Flag
    # The annotation, without its `| None`.
    type: Any

    @property
    def name(self) -> str:
        return self.field.name.replace("_", "-")

    def answers_to(self, name: str) -> bool:
        """Lobster also takes `--dryRun` for `--dry-run`."""
        return re.sub("(?<=[a-z])(?=[A-Z])", "-", name).lower() in (self.name, *self.flag.aliases)

    def read(self, word: Word | None) -> Value:
        if self.type is bool:
            if (switch := _SWITCHES.get("true" if word is None else word.text.strip().lower())) is None:
                raise Invalid(f"`--{self.name}` takes only `true` or `false`", "put other words before it")
            return switch
        if word is None:
            raise Invalid(f"`--{self.name}` needs a value")
        if self.type is Word:
            return word
        try:
            return self.flag.read(word) if self.flag.read else converted(word.text, self.type, f"--{self.name}")
        except ValueError as error:
            raise Invalid(f"`--{self.name}` must be {error}") from None
        except StepFailed as failure:
            raise Invalid(str(failure)) from None


class Command(Struct, kw_only=True, dict=True):
    name: ClassVar[str]
    example: ClassVar[str]
    # By Lobster's names for them.
    side_effects: ClassVar[tuple[str, ...]] = ()
    # It may pause the run.
    asks: ClassVar[bool] = False
    # Whether the step may be tried again once it has come this far.
    repeatable: ClassVar[bool] = True

    def check(self) -> None:
        """Raises `Invalid`. At load, a flag whose value is not known yet holds its `Word`, whatever its type."""

    def run(self, items: Items, flow: Flow) -> Items:
        """Leaves the items as they are, since earlier steps' results share them."""
        raise TypeError(f"{type(self).__name__} must define run")

    @classmethod
    def sort_out(cls, words: Sequence[Word]) -> tuple[Given, list[Word]]:
        given: Given = {}
        others, rest = [], deque(words)
        while rest:
            if rest[0].is_flag:
                given |= take_flag(rest)
            else:
                others.append(rest.popleft())
        return given, others

    @classmethod
    def of(cls, words: Sequence[Word], *, loading: bool = False) -> Self:
        given, others = cls.sort_out(words)
        fields: dict[str, Value] = {}
        for name, word in given.items():
            parameter = cls._parameter(name)
            unknown = loading and word is not None and any(map(is_unknown, word.parts))
            fields[parameter.field.name] = word if unknown else parameter.read(word)
        if takes_words(cls):
            fields["words"] = [each for word in others for each in word.spread()]
        elif others:
            flags = [p.name for p in parameters_of(cls) if p.type is not bool and p.field.name not in fields]
            hint = f"did you mean `--{flags[0]} {others[0].outline}`?" if flags and not given else cls.hint()
            raise Invalid(f"`{cls.name}` has no use for the word `{others[0].outline}`", hint)
        for parameter in parameters_of(cls):
            if parameter.field.required and parameter.field.name not in fields:
                raise Invalid(f"`{cls.name}` needs `--{parameter.name}`", cls.hint())
        command = cls(**fields)
        command.check()
        return command

    @classmethod
    def hint(cls) -> str:
        return f"write it like `{cls.example}`"

    @classmethod
    def _parameter(cls, name: str) -> Parameter:
        for parameter in parameters_of(cls):
            if parameter.answers_to(name):
                return parameter
        flags = [f"--{parameter.name}" for parameter in parameters_of(cls)]
        known = f"its flags are {', '.join(flags)}" if flags else "it takes none"
        raise Invalid(f"`{cls.name}` has no flag `--{name}`", did_you_mean(f"--{name}", flags) or known)

    def flag_or_words[T](self, flag: str, value: T | None, words: list[Word]) -> T | Word:
        """For what may be given either way."""
        if (value is None) == (not words):
            raise Invalid(f"`{self.name}` needs either `--{flag}` or plain words", self.hint())
        return Word.joined(words) if value is None else value


def read_count(word: Word) -> int:
    return count(word.text)


def take_flag(rest: deque[Word], switches: Sequence[str] = ()) -> Given:
    """Takes a flag off the front, with the next word as its value unless that is a flag too."""
    flag, value = rest.popleft().assignment()
    name = flag.text.removeprefix("--")
    if value is None and name not in switches and rest and not rest[0].is_flag:
        value = rest.popleft()
    return {name: value}


@cache
def parameters_of(command: type[Command]) -> list[Parameter]:
    parameters = []
    for field in structs.fields(command):
        if field.name != "words":
            kind, flag = get_args(field.type)
            if get_origin(kind) is Union:
                (kind,) = set(get_args(kind)) - {NoneType}
            parameters.append(Parameter(field, flag, kind))
    return parameters


def takes_words(command: type[Command]) -> bool:
    return "words" in command.__struct_fields__
