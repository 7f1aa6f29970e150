"""What names mean to a step: `item`, variables, `kwargs`, and the pipelines, stages, jobs and steps of the run."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from math import inf
from types import MappingProxyType
from typing import Any

from msgspec import Struct

from headrace.document import Scalar
from headrace.formats.dataflow.expressions import Constant, Expression, Mapped, Reference
from headrace.formats.dataflow.outline import KINDS, LEVELS, STEP, Part
from headrace.formats.dataflow.state import State
from headrace.workflow.results import StepFailed
from headrace.workflow.values import MISSING, Spliced, Value

# Each word for a level, and the depth of the part that holds that level's list.
LEVEL_WORDS = {word: depth for depth, level in enumerate(LEVELS) for word in (level, KINDS[depth + 1])}


class Context(Struct, frozen=True):
    """Called with a name, it gives the value, or MISSING."""

    # Relative references and `item` are this part's.
    running: State
    # For the definition of a variable: whose it is, and how many of that part's variables come before it.
    owner: State | None = None
    visible: float = inf

    def __call__(self, name: str) -> Value:
        if name in LEVELS:
            return self._level(name)
        if name == "kwargs":
            return self.running.run.inputs
        if name == "item" and self.running.item is not MISSING:
            return self.running.item
        owner: State | None = self.owner or self.running
        visible = self.visible
        while owner:
            if (value := self.variable(owner, name, visible)) is not MISSING:
                return value
            owner, visible = owner.parent, inf
        if name in self.running.run.inputs:
            return self.running.run.inputs[name]
        return self._level(name) if name in LEVEL_WORDS else MISSING

    def variable(self, owner: State, name: str, visible: float = inf) -> Value:
        """One of the owner's own."""
        position, definition = definitions(owner).get(name, (-1, None))
        if position >= visible or name in owner.pending:
            return MISSING
        if name in owner.variables or definition is None:
            return owner.variables.get(name, MISSING)
        is_reference = isinstance(definition, Reference)
        # A reference is looked up from where it is used, unless that is outside its owner.
        from_here = is_reference and self.running.part.at_depth(owner.part.depth) is owner.part
        owner.pending.add(name)
        try:
            value = definition.evaluate(
                Context(self.running if from_here else owner, owner, inf if is_reference else position)
            )
        finally:
            owner.pending.remove(name)
        # Only what the author wrote out is searched: this runs at each use, and other values may be large.
        if isinstance(definition, Constant | Mapped) or not isinstance(value, dict):
            owner.run.conceal({name: value})
        # Text that is written out in full is marked as the author's.
        return Spliced([value]) if isinstance(value, str) and _is_written_out(definition) else value

    def _level(self, word: str) -> Value:
        *_, holder = self.running.part.lineage()
        while holder.depth < LEVEL_WORDS[word]:
            if not holder.children:
                return MISSING
            holder = _current_child(holder, self)
        return Level(self.running.run.of(holder), self)


def definitions(owner: State) -> dict[str, tuple[int, Expression]]:
    if owner.definitions is None:
        written = owner.part.options.get("variables")
        # It is set first, so that a template or a reference that gives the whole map sees only what is outside it.
        owner.definitions = {}
        try:
            entries = written.entries if isinstance(written, Mapped) else _computed(written, owner) if written else {}
        except StepFailed:
            owner.definitions = None
            raise
        owner.definitions = {name: (position, value) for position, (name, value) in enumerate(entries.items())}
    return owner.definitions


def _computed(written: Expression, owner: State) -> dict[str, Expression]:
    if not isinstance(values := written.evaluate(Context(owner)), dict):
        raise StepFailed("`variables` must be a map", repeatable=False)
    return {str(name): Constant(written.node, value) for name, value in values.items()}


def _is_written_out(definition: Expression) -> bool:
    return (
        isinstance(definition, Constant)
        and isinstance(definition.node, Scalar)
        and definition.node.text == definition.value
    )


def fix_variables(owner: State) -> None:
    """On entering a pipeline, a stage or a job."""
    context = Context(owner)
    for name, (_, definition) in definitions(owner).items():
        if not isinstance(definition, Reference):
            owner.variables[name] = context.variable(owner, name)


def _current_child(holder: Part, context: Context) -> Part:
    """The one that is running, or else the first."""
    current = context.running.part.at_depth(holder.depth + 1)
    return current if current and current.parent is holder else holder.children[0]


class _View(Mapping[str, Value]):
    """A part's state, as references and templates see it. A template can reach no attribute that begins with `_`."""

    def __init__(self, state: State, context: Context) -> None:
        self._state = state
        self._context = context

    def __getitem__(self, key: Any) -> Value:
        if (value := self._find(str(key))) is MISSING:
            raise KeyError(key)
        return value

    def __len__(self) -> int:
        return sum(1 for _ in self)

    @abstractmethod
    def _find(self, key: str) -> Value:
        """MISSING if there is no such key."""


class Level(_View):
    """The children of a part, by name and by position."""

    def _find(self, key: str) -> Value:
        holder, run = self._state.part, self._state.run
        if child := self._state.started.get(key) or holder.named.get(key):
            return Node(run.of(child), self._context)
        if key.isdecimal() and len(key) < 19 and int(key) < len(holder.children):
            return Node(run.of(holder.children[int(key)]), self._context)
        if LEVEL_WORDS.get(key) == holder.depth + 1 and holder.children:
            return Level(run.of(_current_child(holder, self._context)), self._context)
        return MISSING

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys(child.label for child in self._state.part.children))

    def __len__(self) -> int:
        return len(self._state.part.children)


class Node(_View):
    """The runtime variables of a part."""

    def _find(self, key: str) -> Value:
        return self._entries().get(LEVELS[LEVEL_WORDS[key]] if key in LEVEL_WORDS else key, MISSING)

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries())

    def _entries(self) -> dict[str, Value]:
        state, depth = self._state, self._state.part.depth
        entries = {
            "data": state.data if depth == STEP else MappingProxyType(state.data),
            "pass": state.passed,
            "fail": None if state.passed is None else not state.passed,
            "error": state.error,
            "skipped": state.is_skipped,
            "variables": Variables(state, self._context),
        }
        if depth < STEP:
            return entries | {LEVELS[depth]: Level(state, self._context)}
        runs = {"response": state.response, "runs": len(state.results), "results": state.results}
        return entries | runs | {"metrics": state.metrics}


class Variables(_View):
    def _find(self, key: str) -> Value:
        return self._context.variable(self._state, key)

    def __iter__(self) -> Iterator[str]:
        """Those that have a value just now."""
        for name in definitions(self._state) | self._state.variables:
            try:
                if self._find(name) is not MISSING:
                    yield name
            except StepFailed:
                continue


def state_of(view: Node) -> State:
    return view._state
