"""`{{path | filter argument}}`, and the two commands that use it."""

import re
from functools import cached_property
from pathlib import Path
from typing import Annotated

from headrace.diagnostics import did_you_mean
from headrace.workflow.actions.escaping.paths import confined_path
from headrace.workflow.actions.pipeline.command import Command, Flag, Flow, Items
from headrace.workflow.actions.pipeline.filters import FILTERS
from headrace.workflow.actions.pipeline.items import path_of
from headrace.workflow.actions.pipeline.syntax import Invalid, Word
from headrace.workflow.results import StepFailed
from headrace.workflow.values import MISSING, Spliced, Value, follow, to_text

_PLACEHOLDER = re.compile(r"\{\{([^}]+)\}\}")
_TOKEN = re.compile(r"""\||(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[^\s|])+""", re.DOTALL)
_QUOTED = re.compile(r"""(["'])((?:\\.|(?!\1)[^\\])*)\1""", re.DOTALL)


class Placeholder:
    def __init__(self, word: Word, start: int, end: int) -> None:
        bar = word.outline.find("|", start, end)
        path = word.text[start : end if bar < 0 else bar].strip()
        self.path = [] if path == "this" else path_of(path)
        calls: list[list[re.Match[str]]] = []
        for token in _TOKEN.finditer(word.outline, bar, end) if bar >= 0 else ():
            if token[0] == "|":
                calls.append([])
            else:
                calls[-1].append(token)
        self.filters = [_filter(word, call) for call in calls]

    def fill(self, item: Value) -> str:
        value = item
        for key in self.path:
            # Here a number also picks a character of a string.
            value = follow(list(value) if isinstance(value, str) and key.isdecimal() else value, [key])
        for name, arguments in self.filters:
            try:
                value = FILTERS[name](value, *arguments)
            except ValueError as error:
                raise StepFailed(f"the argument of the filter `{name}` must be {error}", repeatable=False) from None
        return to_text(value)


def _filter(word: Word, call: list[re.Match[str]]) -> tuple[str, list[str]]:
    name = call[0][0] if call else ""
    if name not in FILTERS:
        hint = did_you_mean(name, FILTERS) or f"the filters are {', '.join(FILTERS)}"
        raise Invalid(f"there is no template filter `{name}`", hint)
    if len(call) > FILTERS[name].__code__.co_argcount:
        raise Invalid(f"the filter `{name}` is given too many arguments", "quote an argument that has spaces")
    return name, [_argument(word, *token.span()) for token in call[1:]]


def _argument(word: Word, start: int, end: int) -> str:
    """The text of a span, without the quotes and backslashes that the author wrote."""
    marks = set()
    for quoted in _QUOTED.finditer(word.outline, start, end):
        marks |= {quoted.start(), quoted.end() - 1}
        marks |= {quoted.start(2) + escape.start() for escape in re.finditer(r"(?s)\\.", quoted[2])}
    return "".join(word.text[index] for index in range(start, end) if index not in marks)


class Template:
    def __init__(self, word: Word) -> None:
        self.pieces: list[tuple[str, Placeholder]] = []
        position = 0
        for match in _PLACEHOLDER.finditer(word.outline):
            self.pieces.append((word.text[position : match.start()], Placeholder(word, *match.span(1))))
            position = match.end()
        self.ending = word.text[position:]

    def fill(self, item: Value) -> str:
        return "".join(text + placeholder.fill(item) for text, placeholder in self.pieces) + self.ending


class Render(Command):
    """Gives one string for each item.

    In the text, {{path}} is a part of the item, {{.}} the whole of it, and {{path | filter argument}} a filtered part.
    """

    name = "template"
    example = "template --text '{{id}}: {{title | truncate 40}}'"

    words: list[Word]
    text: Annotated[Word | None, Flag("The template. Plain words do as well.")] = None
    file: Annotated[Word | None, Flag("A file that holds the template.")] = None

    def check(self) -> None:
        if self.file is None:
            self._written()
        elif self.text or self.words:
            raise Invalid("`template` takes `--file` or a text, but not both")

    def _written(self) -> Template:
        return Template(self.flag_or_words("text", self.text, self.words))

    def run(self, items: Items, flow: Flow) -> Items:
        template = self._written() if self.file is None else _read(self.file, flow)
        return list(map(template.fill, items))


def _read(file: Word, flow: Flow) -> Template:
    path = Path(confined_path(Spliced(file.parts), flow.context.started_in))
    try:
        return Template(Word([path.read_bytes().decode("utf-8-sig", "surrogateescape")]))
    except OSError as error:
        raise StepFailed(f"cannot read the template `{file.text}`: {error.strerror}") from None
    except Invalid as invalid:
        raise StepFailed(f"in `{file.text}`, {invalid}", repeatable=False) from None


class Map(Command):
    """Wraps or unwraps each item, and sets string fields with words like name=text.

    The text is a template. An item that is not an object first becomes {value: item}.
    """

    name = "map"
    example = "map kind=order label='#{{id}}'"

    words: list[Word]
    wrap: Annotated[str | None, Flag("Puts each item into an object, under this key.")] = None
    unwrap: Annotated[str | None, Flag("Gives this key of each item, or null.")] = None

    def check(self) -> None:
        if self.unwrap is not None and (self.wrap is not None or self.words):
            raise Invalid("`map --unwrap` does nothing else", "give the rest a `map` of its own")
        _ = self.assignments

    @cached_property
    def assignments(self) -> list[tuple[str, Template]]:
        assignments = []
        for word in self.words:
            name, text = word.assignment()
            if text is None or not name.parts:
                raise Invalid(f"`map` has no use for the word `{word.outline}`", self.hint())
            assignments.append((name.text.strip(), Template(text)))
        return assignments

    def run(self, items: Items, flow: Flow) -> Items:
        if self.unwrap is None:
            return list(map(self._changed, items))
        found = (MISSING if isinstance(item, str) else follow(item, [self.unwrap]) for item in items)
        return [None if value is MISSING else value for value in found]

    def _changed(self, item: Value) -> Value:
        if self.wrap is not None:
            changed = {self.wrap: item}
        elif isinstance(item, dict):
            # Each assignment sees those before it.
            changed = item = dict(item)
        elif self.assignments:
            changed = {"value": item}
        else:
            return item
        for name, template in self.assignments:
            changed[name] = template.fill(item)
        return changed
