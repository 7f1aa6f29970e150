"""The file as a tree of pipelines, stages, jobs and steps, with the levels that it leaves out put in."""

from collections.abc import Collection, Iterator

from msgspec import Struct

from headrace.diagnostics import did_you_mean
from headrace.document import Binder, Map, Node, Reported, Scalar, Seq
from headrace.formats.dataflow.expressions import (
    REF,
    Constant,
    Expression,
    Templated,
    keys_of,
    mapped,
    without_quotes,
    written,
)

# A part's depth is the position here of the list that it holds, so the file's is 0 and a step's is 4.
LEVELS = ("pipelines", "stages", "jobs", "steps")
KINDS = ("file", "pipeline", "stage", "job", "step")
STEP = KINDS.index("step")

SHARED_KEYS = ("name", "notes", "variables", "condition", "skip_warning", "ignore_fail")
_STEP_KEYS = ("action", "params", "loop", "while", "pause", "cache", "output")
_NEVER_QUOTED = ("loop", "pause", "condition", "while", "ignore_fail", "skip_warning")


class Part(Struct, eq=False):
    """A pipeline, a stage, a job or a step, or the scope above them all."""

    node: Node
    depth: int
    parent: Part | None
    position: int = 0
    is_implied: bool = False
    name: str | None = None
    options: dict[str, Expression] = {}
    children: list[Part] = []
    # The first child that has each name.
    named: dict[str, Part] = {}

    @property
    def label(self) -> str:
        return str(self.position) if self.name is None else self.name

    @property
    def words(self) -> str:
        return f"the {KINDS[self.depth]} `{self.label}`"

    @property
    def is_for_errors(self) -> bool:
        return self.literal("condition") == "on_error"

    def literal(self, option: str) -> object:
        """The option's value, if it is written out in full."""
        value = self.options.get(option)
        return value.value if isinstance(value, Constant) else None

    def lineage(self) -> Iterator[Part]:
        """This part, and then those around it."""
        part: Part | None = self
        while part:
            yield part
            part = part.parent

    def at_depth(self, depth: int) -> Part | None:
        return next((part for part in self.lineage() if part.depth == depth), None)

    def add(self, node: Node, *, is_implied: bool = False) -> Part:
        self.children.append(child := Part(node, self.depth + 1, self, len(self.children), is_implied))
        return child


def outline(root: Map, binder: Binder) -> Part:
    top = Part(root, 0, None, is_implied=True)
    # Unless it lists pipelines, the root is the pipeline.
    _read(top if "pipelines" in root.entries else top.add(root, is_implied=True), root, binder)
    return top


def check_keys(node: Map, names: dict[str, str], known: Collection[str], subject: str, binder: Binder) -> None:
    for name, key in names.items():
        if name not in known:
            hint = did_you_mean(name, known) or f"the keys are {', '.join(f'`{each}`' for each in known)}"
            binder.error(node.keys[key], "unknown-field", f"{subject} has no key `{key}`", hint)


def _read(part: Part, node: Map, binder: Binder) -> None:
    subject = "the file" if part.is_implied else f"a {KINDS[part.depth]}"
    lists = LEVELS if part.is_implied else LEVELS[part.depth :]
    # These give the file its shape, so none can be a reference.
    fixed = {key: key for key in node.entries if key.removesuffix(REF) in ("name", *LEVELS)}
    keys = keys_of(node.without(*fixed), binder)
    known = (*SHARED_KEYS, *(lists or _STEP_KEYS))
    check_keys(node, fixed | keys, known, subject, binder)
    for name, key in keys.items():
        if name in known and name != "notes":
            _read_option(part, name, key, node.entries[key], binder)
    _read_name(part, node.entries.get("name"), binder)
    if "loop" in part.options and "while" in part.options:
        binder.error(node.keys[keys["while"]], "conflict", "a step cannot have both `loop` and `while`", "keep one")
    given = [level for level in lists if level in node.entries]
    for level in given[1:]:
        binder.error(node.keys[level], "conflict", f"{subject} cannot hold both `{given[0]}` and `{level}`", "keep one")
    if given:
        _read_list(part, given[0], node.entries[given[0]], binder)
    elif lists:
        binder.error(node, "missing-field", f"{subject} needs {' or '.join(f'`{level}`' for level in lists)}")


def _read_name(part: Part, node: Node | None, binder: Binder) -> None:
    if node is None or node.is_null:
        return
    if not isinstance(node, Scalar):
        binder.error(node, "wrong-type", f"`name` must be text, but is {node.kind}")
        return
    part.name = node.text
    if part.parent:
        part.parent.named.setdefault(node.text, part)


def _read_option(part: Part, name: str, key: str, node: Node, binder: Binder) -> None:
    if node.is_null and key == name and name not in ("condition", "loop", "while"):
        return
    # These are taken apart by their keys, so they stay maps though all in them is constant.
    is_taken_apart = key in ("variables", "params", "output") and isinstance(node, Map)
    value = mapped(binder.map(node), binder) if is_taken_apart else written(key, node, binder)
    if key == "variables" and not is_taken_apart and not (isinstance(value, Templated) and not value.is_quoted):
        binder.error(node, "wrong-type", f"`variables` must be a map, but is {node.kind}")
    else:
        part.options[name] = without_quotes(value) if name in _NEVER_QUOTED else value


def _read_list(part: Part, level: str, node: Node, binder: Binder) -> None:
    while LEVELS[part.depth] != level:
        part = part.add(part.node, is_implied=True)
    try:
        with binder.within(level):
            items = binder.expect(node, Seq, "a list").items
    except Reported:
        return
    for item in items:
        if isinstance(item, Map):
            _read(part.add(item), item, binder)
        else:
            binder.error(item, "wrong-type", f"a {KINDS[part.depth + 1]} must be a map, but is {item.kind}")
