"""`$step.json.path` and `${argument}`: what they may name at each place in a file, and what they give."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal

from msgspec import Struct

from headrace.diagnostics import Diagnostic, Place, Source, did_you_mean
from headrace.document import Binder, Map, Node, Reported, Scalar, Seq
from headrace.document.scalars import plain
from headrace.formats.lobster.arguments import Arguments, text_of
from headrace.workflow.plan import Of, Scope
from headrace.workflow.results import Result, StepFailed
from headrace.workflow.values import MISSING, Hole, Spliced, Value, follow, to_text

REFERENCE = r"\$(?P<id>[A-Za-z0-9_-]+)(?P<path>(?:\.[A-Za-z0-9_]+(?:-[A-Za-z0-9_]+)*)+)"
ARGUMENT = r"\$\{(?P<argument>[A-Za-z0-9_-]+)\}"
_IN_TEXT = re.compile(f"{ARGUMENT}|{REFERENCE}")
_IN_VARIABLE = re.compile(rf"{ARGUMENT}|\$(?P<bare>LOBSTER_ARG_[A-Z0-9_]+)|{REFERENCE}")
_WHOLE = re.compile(rf"\s*(?:{ARGUMENT}|{REFERENCE})\s*")
_ENDS_A_FOLDER = re.compile(r"[\w.~]/")

# What `${NAME}` is if it is no argument: text for the shell, or an environment variable.
type Unknown = Literal["keep", "variable", "in-env"]


def _passed(read: Callable[[Result], Value]) -> Callable[[Result], Value]:
    return lambda result: read(result) if result.state == "passed" else MISSING


def _answered(kind: str, read: Callable[..., Value]) -> Callable[[Result], Value]:
    return lambda result: read(result.answer) if result.answer and result.answer.question.kind == kind else MISSING


_FIELDS: dict[str, Callable[[Result], Value]] = {
    "json": _passed(lambda result: result.output.json),
    "stdout": _passed(lambda result: result.output.stdout),
    "stderr": lambda result: result.output.stderr,
    "exitCode": lambda result: MISSING if result.output.exit_code is None else result.output.exit_code,
    "success": lambda result: result.state == "passed",
    "skipped": lambda result: result.state == "skipped",
    "error": lambda result: result.state == "failed" or MISSING,
    "errorMessage": lambda result: result.error or MISSING,
    "approved": lambda result: bool(result.answer and result.answer.question.kind == "approval"),
    "approvedBy": _answered("approval", lambda answer: answer.by or MISSING),
    "initiatedBy": _answered("approval", lambda answer: answer.question.initiated_by or MISSING),
    "response": _answered("input", lambda answer: answer.response),
    "subject": _answered("input", lambda answer: answer.question.subject),
}
_STRUCTURED = ("json", "response", "subject")
# A step that was never reached, as a failure handler may ask about.
_NOT_REACHED = Result(state="skipped")


class Reference(Struct, frozen=True):
    step: str
    field: str
    path: tuple[str, ...]
    # `.json` of text that is not JSON fails the step that asks for it.
    strict: bool

    def read(self, scope: Scope) -> tuple[Value, str]:
        """The value, and the end of the reference that turned out to be text, as `.txt` is in `$a.json.name.txt`."""
        result = scope.results.get(self.step, _NOT_REACHED)
        value = self.step if self.field == "id" else _FIELDS[self.field](result)
        no_json = self.field == "json" and value is MISSING and result.state == "passed"
        if self.strict and no_json and result.output.stdout.strip():
            raise StepFailed(f"`${self.step}.json`: the step's output is not JSON", repeatable=False)
        for depth, key in enumerate(self.path):
            rest = "".join(f".{later}" for later in self.path[depth + 1 :])
            if isinstance(value, str | int | float) and not (key == "length" and isinstance(value, str)):
                return value, f".{key}{rest}"
            # A hyphen belongs to the key only if there is such a key.
            name = key
            while "-" in name and follow(value, [name]) is MISSING:
                name = name.rpartition("-")[0]
            value = follow(value, [name])
            if name != key and value is not MISSING:
                return value, key.removeprefix(name) + rest
        return value, ""

    def value(self, scope: Scope) -> Value:
        value, rest = self.read(scope)
        return MISSING if rest else value


class References:
    """Compiles the values of one file, and knows which steps each may see."""

    def __init__(self, binder: Binder, arguments: Arguments, every_id: set[str], typed: bool) -> None:
        self.binder = binder
        self.arguments = arguments
        self.typed = typed
        self.visible: set[str] = set()
        # The step whose values are being compiled, and the steps that they have named so far, with the key.
        self.current = ""
        self.named: list[tuple[str, str]] = []
        # The names that are read as an argument or else a variable, with the first place of each.
        self.needed: dict[str, Place] = {}
        self._every_id = every_id

    @contextmanager
    def inner(self, *names: str) -> Iterator[None]:
        """What becomes visible in here is not visible afterwards."""
        outer, self.visible = self.visible, self.visible | {*names}
        try:
            yield
        finally:
            self.visible = outer

    def error(self, source: Source, offset: int, code: str, message: str, hint: str | None = None) -> Reported:
        self.binder.report(Diagnostic(code, message, source.place(offset), hint))
        return Reported()

    def steps_in(self, node: Node) -> set[str]:
        """The steps of this file that a text names."""
        written = _IN_TEXT.finditer(node.text) if isinstance(node, Scalar) else ()
        names = (found["path"].split(".")[1] if found["id"] == "steps" else found["id"] for found in written)
        return self._every_id.intersection(names)

    def resolve(
        self, found: re.Match[str], source: Source, *, certain: bool, strict: bool
    ) -> tuple[Reference, str] | None:
        """The reference and any text after it. Unless it is `certain` to be one, None if it is the shell's or jq's."""
        step, *path = (found["id"] + found["path"]).split(".")
        if step == "steps" and step not in self.visible and len(path) > 1 and (self.typed or path[0] in self._every_id):
            step, *path = path
            certain = True
        field, hyphen, tail = path[0].partition("-")
        is_field = field in _FIELDS or field == "id"
        if step not in self.visible:
            hint = did_you_mean(step, self.visible)
            elsewhere = step in self._every_id and (certain or step != self.current) and field in _FIELDS
            if not (certain or elsewhere or (hint and field in ("stdout", "stderr", "exitCode", "approved"))):
                return None
            if step in self._every_id:
                message = f"the step `{step}` has no result here: it comes later, or runs beside this one or in a loop"
                raise self.error(source, found.start(), "later-step", message)
            raise self.error(source, found.start(), "unknown-step", f"there is no step `{step}`", hint)
        if not is_field:
            hint = did_you_mean(field, _FIELDS, cutoff=0.8)
            if not (certain or hint):
                return None
            hint = hint or f"the fields are {', '.join(_FIELDS)}"
            raise self.error(source, found.start(), "unknown-field", f"a step's result has no `{field}`", hint)
        self.named.append((step, self.binder.path[-1] if self.binder.path else ""))
        if hyphen or (field not in _STRUCTURED and path[1:] != ["length"]):
            return Reference(step, field, (), strict), hyphen + ".".join([tail, *path[1:]])
        return Reference(step, field, tuple(path[1:]), strict), ""

    def template(
        self, node: Node, unknown: Unknown = "keep", *, has_paths: bool = False, one_line: bool = False
    ) -> Template:
        """With `has_paths` no value may vanish from a path, and with `one_line` an output loses its last line break."""
        source = self.binder.source(node)
        pieces: list[str | _Filling] = []
        position = 0
        for found in (_IN_VARIABLE if unknown == "in-env" else _IN_TEXT).finditer(source.text):
            if name := found["argument"] or found.groupdict().get("bare"):
                self.arguments.used.add(name)
                from_env = unknown == "variable" or (unknown == "in-env" and name.startswith("LOBSTER_ARG_"))
                # With no value it is the shell's, unless it is ours to fill in.
                unset = Hole(None, "") if self.arguments.is_optional(name) else None
                if unknown == "variable" and not unset:
                    self.needed.setdefault(name, source.place(found.start()))
                elif has_paths and (hint := self.arguments.near_miss(name, source.text)):
                    self.binder.warn(
                        node, "unknown-argument", f"`{found[0]}` is no argument, so it is left to the shell", hint
                    )
                filling: list[str | _Filling] = [
                    _argument(name, from_env, unset if unknown == "variable" else found[0])
                ]
            elif resolved := self.resolve(found, source, certain=False, strict=self.typed):
                before, after = source.text[position : found.start()], source.text[found.end() : found.end() + 2]
                in_path = has_paths and (_ENDS_A_FOLDER.fullmatch(before[-2:]) or (after[:1] == "/" and after != "/$"))
                filling = [_result(resolved[0], found[0] if in_path else None, one_line), resolved[1]]
            else:
                continue
            pieces += [source.text[position : found.start()], *filling]
            position = found.end()
        return Template([*pieces, source.text[position:]])

    def whole(self, node: Node) -> Reference | None:
        """The reference, if the value is one and nothing else."""
        found = _WHOLE.fullmatch(node.text) if isinstance(node, Scalar) else None
        resolved = found and found["id"] and self.resolve(found, self.binder.source(node), certain=True, strict=True)
        return resolved[0] if resolved and not resolved[1] else None

    def value(self, node: Node, *, deep: bool, unknown: Unknown = "keep", one_line: bool = False) -> Of[Value]:
        """One reference or argument keeps its type. With `deep`, strings within lists and maps are filled in too."""
        if is_constant(node, deep):
            constant = plain(node)
            return lambda scope: constant
        if isinstance(node, Seq):
            items = [self.value(item, deep=True, unknown=unknown, one_line=one_line) for item in node.items]
            return lambda scope: [None if (value := item(scope)) is MISSING else value for item in items]
        if isinstance(node, Map):
            entries = {
                key: self.value(item, deep=True, unknown=unknown, one_line=one_line)
                for key, item in node.entries.items()
            }
            return lambda scope: {k: None if (v := item(scope)) is MISSING else v for k, item in entries.items()}
        assert isinstance(node, Scalar)
        found = _WHOLE.fullmatch(node.text)
        # Within a structure, `$name.txt` may be mere text.
        is_reference = found and found["id"] and (not deep or found["id"] in {*self.visible, "steps"})
        if is_reference and (reference := self.whole(node)) and not (one_line and reference.field == "stdout"):
            return lambda scope: _joined(*reference.read(scope))
        template = self.template(node, unknown, one_line=one_line)
        if deep and found and (name := found["argument"]):
            if self.arguments.is_optional(name):
                return lambda scope: scope.arguments.get(name)
            return lambda scope: scope.arguments[name] if name in scope.arguments else template(scope)
        return template


def is_constant(node: Node, deep: bool = True) -> bool:
    if isinstance(node, Scalar):
        return not _IN_TEXT.search(node.text)
    inner = node.items if isinstance(node, Seq) else node.entries.values() if isinstance(node, Map) else []
    return not deep or all(map(is_constant, inner))


def _joined(value: Value, rest: str) -> Value:
    return Spliced([Hole(value, to_text(value)), rest]) if rest else value


type _Filling = Callable[[Scope], list[str | Hole]]


class Template:
    """Text with references. Each is filled in once, and what it gives is never looked at again."""

    def __init__(self, pieces: list[str | _Filling]) -> None:
        self._pieces = pieces
        self.constant = pieces[0] if len(pieces) == 1 and isinstance(pieces[0], str) else None

    def __call__(self, scope: Scope) -> str:
        if self.constant is not None:
            return self.constant
        return Spliced(part for piece in self._pieces for part in ([piece] if isinstance(piece, str) else piece(scope)))

    def outline(self) -> str:
        """For checking at load, with holes whose values are not known yet."""
        return Spliced(piece if isinstance(piece, str) else Hole(MISSING, "") for piece in self._pieces)


def _argument(name: str, from_env: bool, otherwise: str | Hole | None) -> _Filling:
    def fill(scope: Scope) -> list[str | Hole]:
        if name in scope.arguments:
            return [Hole(scope.arguments[name], text_of(scope.arguments[name]))]
        if from_env and name in scope.env:
            return [Hole(scope.env[name], scope.env[name])]
        if otherwise is None:
            raise StepFailed(f"`${{{name}}}` is neither an argument nor a variable that is set", repeatable=False)
        return [otherwise]

    return fill


def _result(reference: Reference, in_path: str | None, one_line: bool) -> _Filling:
    def fill(scope: Scope) -> list[str | Hole]:
        value, rest = reference.read(scope)
        if in_path and (value is None or value is MISSING):
            message = f"`{in_path}` has no value, and without it the path would name something else"
            raise StepFailed(message, repeatable=False)
        if one_line and reference.field == "stdout" and isinstance(value, str):
            value = value.removesuffix("\n").removesuffix("\r")
        return [Hole(None if value is MISSING else value, to_text(value)), rest]

    return fill
